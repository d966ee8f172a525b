"""The least-squares slope of a series in time, and how far it can be trusted."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from .student import student_95

MIN_POINTS = 4


@dataclass(frozen=True)
class Slope:
    """`low` and `high` are its two-sided 95% interval."""

    value: float
    low: float
    high: float


def fit_slope(times: Sequence[float], values: Sequence[float]) -> Slope | None:
    """The slope of points that are in order of time; None if there are too few, or all are at one time.

    Neighbouring readings of memory or latency are alike, and the textbook interval is then far too narrow. So n points
    whose residuals have a positive lag-1 correlation r count as n(1 - r)/(1 + r), and as at least four.
    """
    n = len(times)
    if n < MIN_POINTS or min(times) == max(times):
        return None
    xs, ys = _centred(times), _centred(values)
    spread = _dot(xs, xs)
    slope = _dot(xs, ys) / spread
    residuals = [y - slope * x for x, y in zip(xs, ys)]
    unexplained = _dot(residuals, residuals)
    alike = max(0.0, _dot(residuals, residuals[1:]) / unexplained) if unexplained else 0.0
    freedom = max(MIN_POINTS, n * (1 - alike) / (1 + alike)) - 2
    margin = student_95(freedom) * math.sqrt(unexplained / freedom / spread)
    return Slope(slope, slope - margin, slope + margin)


def _centred(values: Sequence[float]) -> list[float]:
    mean = math.fsum(values) / len(values)
    return [value - mean for value in values]


def _dot(left: Sequence[float], right: Sequence[float]) -> float:
    return math.fsum(a * b for a, b in zip(left, right))
