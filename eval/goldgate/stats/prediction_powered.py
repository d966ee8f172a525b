"""A rate from a grader's verdicts on all answers, corrected by people's on a random sample of them.

This is prediction-powered inference. The prediction for an answer is how often people found those right that got the
same verdict from the grader, so a useless grader costs little, and a good one narrows the interval.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from .proportions import wilson


class Group(NamedTuple):
    """The answers that got one verdict from the grader. Of those that people `labelled`, they found some `right`.

    With no label, the group counts as `assumed`, and may be anything for the interval.
    """

    size: float
    labelled: float
    right: float
    assumed: float

    @property
    def rate(self) -> float:
        return min(self.right / self.labelled, 1) if self.labelled else self.assumed


def corrected_rate(groups: Sequence[Group], sampled: float, clusters: float) -> tuple[float, tuple[float, float]]:
    """The rate with its 95% interval.

    `sampled` is the share of the questions that was drawn, and `clusters` the number of independent ones among all.

    Chance chose the questions, and then the sample of each group. Their Wilson intervals add up as variances do, each
    side by itself. The usual normal interval would be too narrow where the sample shows few of the grader's errors.
    A group with no label is a guess, whose error no other cancels, so all of it is added.
    """
    size = sum(group.size for group in groups)
    rate = min(sum(group.size * group.rate for group in groups) / size, 1)
    below, above = _squared_arms(rate, clusters)
    for group in (group for group in groups if group.labelled):
        weight = (1 - sampled) * (group.size / size) ** 2
        down, up = _squared_arms(group.rate, group.labelled)
        below, above = below + weight * down, above + weight * up
    low, high = rate - math.sqrt(below), rate + math.sqrt(above)
    for group in (group for group in groups if not group.labelled):
        low -= group.size / size * group.assumed
        high += group.size / size * (1 - group.assumed)
    return rate, (max(low, 0.0), min(high, 1.0))


def _squared_arms(rate: float, n: float) -> tuple[float, float]:
    low, high = wilson(rate * n, n)
    return (rate - low) ** 2, (high - rate) ** 2
