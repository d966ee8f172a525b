"""Student's t, for a 95% interval from a small sample."""

from __future__ import annotations

import math
from functools import lru_cache

_INTEGRAL_STEPS = 400


@lru_cache(maxsize=1024)
def student_95(freedom: float) -> float:
    """The 0.975 quantile of Student's t, for any degrees of freedom from 1 up, whole or not."""
    scale = math.exp(math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)) / math.sqrt(freedom * math.pi)

    def density(t: float) -> float:
        return scale * math.exp(-(freedom + 1) / 2 * math.log1p(t * t / freedom))

    # Newton's method on Simpson's integral. It starts below the root of a concave function, so it never overshoots.
    t, change = 1.9, 1.0
    while abs(change) > 1e-9:
        width = t / _INTEGRAL_STEPS
        inner = sum((4 if i % 2 else 2) * density(i * width) for i in range(1, _INTEGRAL_STEPS))
        change = (0.475 - (density(0) + inner + density(t)) * width / 3) / density(t)
        t += change
    return t
