"""The rollback guard: limits on how far p95, the gated rates, tokens and cost of a run may move."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ..core.figure import Figure, Metric
from ..stats.change import difference_interval, exceedance_p, interval_p
from ..stats.proportions import wilson
from .paired import Test
from .tolerance import Tolerance, exceeds

P95 = "p95"
FAILED_SHARE = Figure("failed_share", "lower", about="share of requests that failed")
# The paired rule spends `alpha`, so the guard's own tests get only this share of it between them.
_ALPHA_SHARE = 0.1
# A percentile's bounds are one-sided, and this widens them to two-sided.
_TWO_SIDED = 1.96 / 1.645


@dataclass(frozen=True)
class ArmFigures:
    """The figures of one arm at one rate. If the records are at hand, `times` are its requests' in order, and
    `timeline` has when requests were due and how long they took, both in ms.
    """

    arm: str
    rps: float | None
    metrics: Mapping[str, Metric]
    times: Sequence[float] = ()
    timeline: Sequence[tuple[float, float]] = ()


@dataclass(frozen=True)
class Move:
    """How one figure of one cell moved. `why` says why a breach only warns."""

    cell: ArmFigures
    figure: Figure
    before: float
    after: float | None
    ci95: tuple[float, float] | None
    allowed: float
    status: Literal["pass", "warn", "fail"]
    why: str = ""


def guard(
    cells: Sequence[tuple[ArmFigures, ArmFigures]],
    figures: Sequence[Figure],
    limits: Tolerance,
    tests: Sequence[Test] | None,
    same_hardware: bool = True,
) -> list[Move]:
    """With `tests` of None the limits are bare. Otherwise a breach fails only if it is beyond noise."""
    watched = [(before, after, figure) for before, after in cells for figure in _watched(before, after, figures)]
    moves = []
    for before, after, figure in watched:
        old, new = before.metrics[figure.name], after.metrics.get(figure.name, Metric(None))
        was = old.value or 0.0
        allowed = _allowed(figure, was, limits)
        ci95 = _interval(figure, old, new)
        why = ""
        breached = exceeds(figure.badness(new.value) - figure.badness(was), allowed + _rounding(figure))
        if breached and figure.name == P95 and not same_hardware:
            why = "the hardware differs"
        elif breached and tests is not None and new.value is not None:
            p = _slower_p(old, after, was + allowed / 2) if figure.name == P95 else _rate_p(new.value - was, ci95)
            if not (p * len(watched) < limits.alpha * _ALPHA_SHARE or _paired_drop(tests, after.arm, figure)):
                why = "that is within noise"
        moves.append(
            Move(
                cell=after,
                figure=figure,
                before=was,
                after=new.value,
                ci95=ci95,
                allowed=allowed,
                status="warn" if why else "fail" if breached else "pass",
                why=why,
            )
        )
    return moves


def _allowed(figure: Figure, was: float, limits: Tolerance) -> float:
    if figure.name == P95:
        return max(was * (limits.p95 or 0), limits.p95_ms)
    return was * (limits.usage or 0) if figure.is_spending else limits.rate or 0.0


def _watched(before: ArmFigures, after: ArmFigures, figures: Sequence[Figure]) -> Iterator[Figure]:
    """A figure that only the current run lacks is watched, and is a breach."""
    for figure in figures:
        old = before.metrics.get(figure.name)
        if old and old.value is not None and old.n != 0:
            yield figure


def _rounding(figure: Figure) -> float:
    """A result holds rates to six places, so the difference of two can be off by one in the last."""
    return 1e-6 if figure.unit == "rate" else 0.0


def _interval(figure: Figure, old: Metric, new: Metric) -> tuple[float, float] | None:
    before, after = _bounds(figure, old), _bounds(figure, new)
    if before is None or after is None or old.value is None or new.value is None:
        return None
    return difference_interval(old.value, before, new.value, after)


def _bounds(figure: Figure, metric: Metric) -> tuple[float, float] | None:
    value, (low, high) = metric.value, metric.ci95 or (None, None)
    if value is None:
        return None
    if low is not None and high is not None:
        widen = _TWO_SIDED if figure.name == P95 else 1
        return value - (value - low) * widen, value + (high - value) * widen
    # No mean of scores from 0 to 1 varies more than a share of the same size does.
    return wilson(value * metric.n, metric.n) if figure.unit == "rate" and metric.n and 0 <= value <= 1 else None


def _rate_p(change: float, ci95: tuple[float, float] | None) -> float:
    """Where the noise is not known, a breach is taken at its word."""
    return interval_p(change, ci95) if ci95 else 0.0


def _slower_p(old: Metric, after: ArmFigures, threshold: float) -> float:
    """Whether more requests pass `threshold` than the baseline's slowest twentieth explains.

    The threshold lies halfway to the limit, so that a small drift of the machine does not make a stray request count.
    """
    n = len(after.times) or after.metrics[P95].n
    if not old.n or not n:
        return 0.0
    known = ((q, after.metrics.get(f"p{q}", Metric(None)).value) for q in (50, 90, 95))
    at_least = max((n - math.ceil((n - 1) * q / 100) for q, ms in known if ms and ms > threshold), default=0)
    slow = max(at_least, len(after.times) - bisect_right(after.times, threshold))
    return exceedance_p(slow, n, old.n - math.floor((old.n - 1) * 0.95), old.n)


def _paired_drop(tests: Sequence[Test], arm: str, figure: Figure) -> bool:
    """Whether the arm's questions show a real drop, however small: in this figure's own scores, if it has any."""
    whole = [test for test in tests if test.stratum is None and arm in (test.arm, "")]
    own = [test for test in whole if test.metric == figure.name]
    others = [test for test in whole if not (test.is_spending or figure.is_spending)]
    return figure.name != P95 and any(test.significant for test in own or others)
