"""Resamples documents, for intervals on figures that are made of counts."""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping, Sequence

from .percentiles import ALPHA, ranked_percentile

ROUNDS = 1000
MAX_BLOCKS = 500


def resampled_totals(documents: Sequence[Mapping[int, int]], width: int, seed: int) -> Iterator[list[int]]:
    """The totals of each resample. A document maps some of the columns below `width` to its counts.

    Past MAX_BLOCKS, documents are split into that many blocks at random, and the blocks are resampled. The totals
    have the same variance, and the cost no longer grows with the set.
    """
    chance = random.Random(seed)
    blocks = [[0] * width for _ in range(min(len(documents), MAX_BLOCKS))]
    for turn, document in enumerate(chance.sample(documents, len(documents))):
        block = blocks[turn % len(blocks)]
        for column, n in document.items():
            block[column] += n
    # Each block is packed into one integer, so that a single `sum` adds up every column.
    bits = (max(map(max, blocks)) * len(blocks)).bit_length() + 1
    packed = [sum(n << bits * column for column, n in enumerate(block) if n) for block in blocks]
    for _ in range(ROUNDS):
        total = sum(chance.choices(packed, k=len(packed)))
        yield [total >> bits * column & (1 << bits) - 1 for column in range(width)]


def central_interval(values: Sequence[float]) -> tuple[float, float]:
    """The middle 95% of a figure's resampled values."""
    ranked = sorted(values)
    return ranked_percentile(ranked, 50 * ALPHA), ranked_percentile(ranked, 100 - 50 * ALPHA)
