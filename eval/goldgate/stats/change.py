"""How large a change is, how sure, and how small a one could have been found."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

from .proportions import Z_95
from .student import student_95

POWER = 0.8

_NORMAL = NormalDist()


@dataclass(frozen=True)
class Spread:
    """The mean and the sample standard deviation of `n` paired differences."""

    n: int
    mean: float
    sd: float

    @classmethod
    def of(cls, differences: Sequence[float]) -> Spread:
        n = len(differences)
        mean = math.fsum(differences) / n
        sd = math.sqrt(math.fsum((difference - mean) ** 2 for difference in differences) / max(n - 1, 1))
        return cls(n, mean, 0.0 if sd <= 1e-9 * abs(mean) else sd)

    @property
    def dz(self) -> float:
        """Cohen's dz. It is infinite when every item moved by the same amount, and 0 when none moved."""
        return self.mean / self.sd if self.sd else math.copysign(math.inf, self.mean) if self.mean else 0.0

    @property
    def ci95(self) -> tuple[float, float] | None:
        """Student's interval for the mean."""
        if self.n < 2:
            return None
        margin = student_95(self.n - 1) * self.sd / math.sqrt(self.n)
        return self.mean - margin, self.mean + margin


def detectable_drop(noise: Spread, step: float, alpha: float, min_dz: float) -> float | None:
    """About the smallest mean drop that is found four times in five; None if no drop can reach `alpha`.

    `step` is 0 for scores that can all shift a little. Scores that are right or wrong move by a whole `step` or
    not at all, so that a drop brings variance of its own.
    """
    fewest = math.floor(-math.log2(alpha)) + 1
    if fewest > noise.n:
        return None
    root = math.sqrt(noise.n)
    dz = max(-_NORMAL.inv_cdf(alpha) / root, min_dz) + _NORMAL.inv_cdf(POWER) / root
    if not step:
        return dz * noise.sd
    # The root of: drop = dz * sqrt(sd^2 + drop * (step - drop)).
    half = dz**2 * step / 2
    drop = (half + math.sqrt(half**2 + (1 + dz**2) * (dz * noise.sd) ** 2)) / (1 + dz**2)
    # An exact test of whole steps needs about one more of them than the normal curve says.
    return min(step, max(drop + step / noise.n, step * fewest / noise.n))


def difference_interval(
    before: float, before_ci: tuple[float, float], after: float, after_ci: tuple[float, float]
) -> tuple[float, float]:
    """The interval of `after - before` from the intervals of two independent figures, by Newcombe's method."""
    down = math.hypot(after - after_ci[0], before_ci[1] - before)
    up = math.hypot(after_ci[1] - after, before - before_ci[0])
    return after - before - down, after - before + up


def interval_p(change: float, ci95: tuple[float, float]) -> float:
    """The one-sided p of a change, from how far its 95% interval reaches back towards zero."""
    reach = change - ci95[0] if change > 0 else ci95[1] - change
    return _NORMAL.cdf(-abs(change) * Z_95 / reach) if reach > 0 else float(not change)


def exceedance_p(exceeding: int, n: int, rank: int, others: int) -> float:
    """The chance that `exceeding` or more of `n` samples pass the `rank`th largest of `others` drawn just like them.

    That happens when the largest `exceeding + rank - 1` of both together hold fewer than `rank` of the others.
    """
    top = exceeding + rank - 1
    ways = (_log_choose(others, theirs) + _log_choose(n, top - theirs) for theirs in range(max(0, top - n), rank))
    return min(1.0, math.fsum(math.exp(way - _log_choose(n + others, top)) for way in ways))


def at_least_p(events: int, chances: Sequence[float]) -> float:
    """The chance of `events` or more, of independent ones that each have a chance of their own."""
    if not events:
        return 1.0
    fewer, enough = [1.0] + [0.0] * (events - 1), 0.0
    for chance in chances:
        enough += fewer[-1] * chance
        fewer = [same * (1 - chance) + one_less * chance for same, one_less in zip(fewer, [0.0, *fewer])]
    return enough


def combined_p(p_values: Sequence[float]) -> float:
    """Fisher's p of several independent tests together."""
    if not all(p_values):
        return 0.0
    total = -math.fsum(map(math.log, p_values))
    if not total:
        return 1.0
    return min(1.0, math.fsum(math.exp(k * math.log(total) - total - math.lgamma(k + 1)) for k in range(len(p_values))))


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
