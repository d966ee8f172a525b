"""The one-sided sign-flip test of paired differences, and Holm's adjustment of a family of p-values."""

from __future__ import annotations

import math
import random
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from operator import itemgetter

MAX_EXACT = 24

_LEAST_DRAWS = 4_999
# Once this many draws are as extreme as the data, p is known to about 5% of itself, and more would change nothing.
_ENOUGH_HITS = 500
_NO_HIT = 0.1
_FIRST_BLOCK, _LARGEST_BLOCK = 1_000, 8_000
_ITEMS_AT_ONCE = 256
_TIE = 1e-9


def draws_for(alpha: float) -> int:
    """Enough draws for the least p to be a tenth of `alpha`, the test's own part."""
    return max(_LEAST_DRAWS, math.ceil(10 / alpha))


def sign_flip_p(differences: Sequence[float], draws: int = _LEAST_DRAWS, seed: int = 0) -> float:
    """The chance of a sum at least this large, if each difference were as likely to have the other sign.

    It is exact if at most MAX_EXACT differences are not zero, or if those are all of one size. Otherwise it is
    (b + 1) / (B + 1), where b of B seeded draws were as extreme.
    """
    # Sorted, so that the order of rows cannot change a seeded result.
    moved = sorted(difference for difference in differences if difference)
    if not moved:
        return 1.0
    sizes = list(map(abs, moved))
    if max(sizes) - min(sizes) <= _TIE * max(sizes):
        return _heads_at_least(sum(difference > 0 for difference in moved), len(moved))
    # Flipping a subset leaves the sum at least as large just when the subset's own sum is at most zero.
    zero = _TIE * max(sizes)
    if len(moved) <= MAX_EXACT:
        left, right = _subset_sums(moved[::2]), sorted(_subset_sums(moved[1::2]))
        return sum(bisect_right(right, zero - part) for part in left) / (1 << len(moved))
    # Hoeffding's bound. Where it shows that the draws would hardly hold one hit, they need not be made.
    if math.exp(-((max(math.fsum(moved), 0) / math.hypot(*moved)) ** 2) / 2) * (draws + 1) < _NO_HIT:
        return 1 / (draws + 1)
    generator, hits, drawn = random.Random(seed), 0, 0
    while drawn < draws and hits < _ENOUGH_HITS:
        block = max(2, min(max(_FIRST_BLOCK, 3 * drawn), _LARGEST_BLOCK, draws - drawn))
        hits += sum(total <= zero for total in _random_subset_sums(moved, block, generator))
        drawn += block
    return (hits + 1) / (drawn + 1)


def holm(p_values: Sequence[float], weights: Sequence[float] | None = None) -> list[float]:
    """Adjusted p-values, in the order given. Each test's part of alpha is in proportion to its weight."""
    parts = weights or [1.0] * len(p_values)
    order = sorted(range(len(p_values)), key=lambda index: p_values[index] / parts[index])
    remaining = list(accumulate(parts[index] for index in reversed(order)))
    adjusted, floor = [1.0] * len(p_values), 0.0
    for index in order:
        adjusted[index] = floor = max(floor, min(1.0, p_values[index] * remaining.pop() / parts[index]))
    return adjusted


def _heads_at_least(heads: int, tosses: int) -> float:
    ways, total = 1, 0
    for tails in range(tosses - heads + 1):
        total += ways
        ways = ways * (tosses - tails) // (tails + 1)
    return total / (1 << tosses)


def _subset_sums(items: Sequence[float]) -> list[float]:
    sums = [0.0]
    for item in items:
        sums += [total + item for total in sums]
    return sums


def _random_subset_sums(items: Sequence[float], draws: int, generator: random.Random) -> list[float]:
    """One random byte chooses among eight items, by a look-up in their 256 sums. The inner loops all run in C."""
    totals = [0.0] * draws
    for start in range(0, len(items), _ITEMS_AT_ONCE):
        columns = [totals]
        for first in range(start, min(start + _ITEMS_AT_ONCE, len(items)), 8):
            sums = _subset_sums(items[first : first + 8])
            columns.append(itemgetter(*generator.randbytes(draws))(sums * (256 // len(sums))))
        totals = list(map(sum, zip(*columns)))
    return totals
