"""Cohen's kappa of two raters who each say yes or no."""

from __future__ import annotations

import math
from collections.abc import Sequence

from .proportions import Z_95

# Counts by the first rater's verdict, and then by the second's.
Counts = Sequence[Sequence[float]]


def kappa(counts: Counts) -> tuple[float, float] | None:
    """The value and its standard error, by Fleiss, Cohen and Everitt (1969). None if all verdicts are the same."""
    if not (n := sum(map(sum, counts))):
        return None
    rows = [sum(row) / n for row in counts]
    columns = [sum(column) / n for column in zip(*counts)]
    by_chance = rows[0] * columns[0] + rows[1] * columns[1]
    if by_chance == 1:
        return None
    value = ((counts[0][0] + counts[1][1]) / n - by_chance) / (1 - by_chance)
    squares = sum(
        counts[i][j] / n * ((i == j) - (columns[i] + rows[j]) * (1 - value)) ** 2 for i in (0, 1) for j in (0, 1)
    )
    variance = (squares - (value - by_chance * (1 - value)) ** 2) / (n * (1 - by_chance) ** 2)
    return value, math.sqrt(max(variance, 0))


def kappa_interval(counts: Counts) -> tuple[float, float]:
    """At 95%. Half a pair is added to each count, or a few pairs that all agree would give an interval of no width."""
    padded = kappa([[count + 0.5 for count in row] for row in counts])
    assert padded
    centre, reach = padded[0], Z_95 * padded[1]
    value, _ = kappa(counts) or padded
    return max(-1, min(centre - reach, value)), min(1, max(centre + reach, value))
