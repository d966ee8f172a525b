"""The Wilson interval of a rate."""

from __future__ import annotations

import math

# The normal quantile of a two-sided 95% interval.
Z_95 = 1.959963984540054


def wilson(successes: float, n: float) -> tuple[float, float]:
    """The two-sided 95% Wilson interval for `successes` out of `n`. With no trials it is all of 0 to 1."""
    if not 0 <= successes <= n:
        raise ValueError("successes must be from 0 to n")
    if n == 0:
        return 0.0, 1.0
    centre = successes + Z_95**2 / 2
    spread = Z_95 * math.sqrt(successes * (n - successes) / n + Z_95**2 / 4)
    return (
        0.0 if successes == 0 else (centre - spread) / (n + Z_95**2),
        1.0 if successes == n else (centre + spread) / (n + Z_95**2),
    )


def trials_to_exclude(rate: float, limit: float) -> int | None:
    """How many trials at `rate` put `limit` outside the Wilson interval; None if no number does."""
    if rate == limit:
        return None
    return math.ceil(Z_95**2 * limit * (1 - limit) / (rate - limit) ** 2)
