"""The rollback guard: limits on how far p95, the gated rates, tokens, cost and length of a run may move."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ..core.figure import Figure, Metric, is_spending
from ..stats.change import combined_p, difference_interval, exceedance_p, interval_p
from ..stats.proportions import wilson
from .paired import Test
from .tolerance import RATES_PART, SPEED_PART, TAIL_PART, Tolerance, exceeds

P95 = "p95"
FAILED_SHARE = Figure("failed_share", "lower", about="share of requests that failed")
# A request of the slow tail takes this many times the baseline's p95, and this many `p95_ms` more than it.
_TAIL_FACTOR, _TAIL_MARGINS = 2, 10
# Fewer slow requests than this often end together by chance.
_FEWEST_STALLED = 5
# A percentile's bounds are one-sided, and this widens them to two-sided.
_TWO_SIDED = 1.96 / 1.645


@dataclass(frozen=True)
class ArmFigures:
    """The figures of one arm at one rate. `times` are those of its slowest requests, or of all, in order.

    `timeline` has when requests were sent and how long they took, both in ms, if the records are at hand. Unlike the
    `metrics`, neither holds the time by which the harness sent a request late, which is no fault of the target.
    """

    arm: str
    rps: float | None
    metrics: Mapping[str, Metric]
    times: Sequence[float] = ()
    timeline: Sequence[tuple[float, float]] = ()


class Tail(NamedTuple):
    """`slow` of `n` requests took over `ms`, which is far more than is usual in the baseline, and than its slowest."""

    slow: int
    n: int
    ms: float
    p: float


@dataclass(frozen=True)
class Move:
    """How one figure of one cell moved. `why` says why a breach only warns. `tail` is set if it is beyond noise."""

    cell: ArmFigures
    figure: Figure
    before: float
    after: float | None
    ci95: tuple[float, float] | None
    allowed: float
    status: Literal["pass", "warn", "fail"]
    why: str = ""
    tail: Tail | None = None


def guard(
    cells: Sequence[tuple[ArmFigures, ArmFigures]],
    figures: Sequence[Figure],
    limits: Tolerance,
    tests: Sequence[Test] | None,
    same_hardware: bool = True,
) -> list[Move]:
    """With `tests` of None the limits are bare. Otherwise a breach fails only if it is beyond noise."""
    watched = [(before, after, figure) for before, after in cells for figure in _watched(before, figures)]
    timed = [(before, after) for before, after, figure in watched if figure.name == P95]
    # A slow tail shows at every rate, so the cells add their evidence, and do not split the tail's part of alpha.
    has_tail = combined_p([_tail(*cell, limits).p for cell in timed]) < limits.alpha * TAIL_PART
    moves = []
    for before, after, figure in watched:
        old, new = before.metrics[figure.name], after.metrics.get(figure.name, Metric(None))
        was = old.value or 0.0
        allowed = _allowed(figure, was, limits)
        ci95 = _interval(figure, old, new)
        why, tail = "", None
        breached = exceeds(figure.badness(new.value) - figure.badness(was), allowed + _rounding(figure))
        if breached and figure.name == P95 and not same_hardware:
            why = "the hardware differs"
        elif breached and tests is not None and new.value is not None:
            if figure.name == P95:
                own = _tail(before, after, limits)
                tail = own if has_tail and own.slow > own.n / 20 else None
                is_slower = _slower_p(old, after, was + allowed / 2, limits) * len(timed) < limits.alpha * SPEED_PART
                is_real = is_slower or tail is not None
            else:
                p = _rate_p(new.value - was, ci95) * (len(watched) - len(timed))
                is_real = p < limits.alpha * RATES_PART or _paired_drop(tests, after.arm, figure)
            why = "" if is_real else "that is within noise"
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
                tail=tail,
            )
        )
    return moves


def _allowed(figure: Figure, was: float, limits: Tolerance) -> float:
    if figure.name == P95:
        return max(was * (limits.p95 or 0), limits.p95_ms)
    return limits.allowed_rise(figure.unit, was) if is_spending(figure) else limits.rate or 0.0


def _watched(before: ArmFigures, figures: Sequence[Figure]) -> Iterator[Figure]:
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


def _slower_p(old: Metric, after: ArmFigures, threshold: float, limits: Tolerance) -> float:
    """Whether more requests pass `threshold` than the baseline's slowest twentieth explains.

    The threshold lies halfway to the limit, so that a small drift of the machine does not make a stray request count.
    """
    slow, n = _slower_than(threshold, after, limits)
    if not old.n or not n:
        return 0.0
    return exceedance_p(slow, n, old.n - math.floor((old.n - 1) * 0.95), old.n)


def _tail(before: ArmFigures, after: ArmFigures, limits: Tolerance) -> Tail:
    old = before.metrics[P95]
    if not old.n or (slowest := _slowest(before)) is None:
        return Tail(slow=0, n=0, ms=math.inf, p=1.0)
    p95 = old.value or 0.0
    threshold = max(p95 * _TAIL_FACTOR, p95 + limits.p95_ms * _TAIL_MARGINS, slowest)
    slow, n = _slower_than(threshold, after, limits)
    return Tail(slow, n, threshold, exceedance_p(slow, n, 1, old.n))


def _slowest(cell: ArmFigures) -> float | None:
    """A baseline of goldgate 0.1.0 has no times. A small run's p99 lies between its two slowest, and bounds them."""
    if cell.times:
        return cell.times[-1]
    p50, p99 = (cell.metrics.get(name, Metric(None)) for name in ("p50", "p99"))
    if p50.value is None or p99.value is None or not p99.n or not 3 <= p99.n <= 100:
        return None
    return p50.value + (p99.value - p50.value) / ((p99.n - 1) * 0.99 % 1)


def _slower_than(threshold: float, cell: ArmFigures, limits: Tolerance) -> tuple[int, int]:
    """How many requests at least took longer, and of how many. Those that one stall held up count as one."""
    n = max(len(cell.times), cell.metrics.get(P95, Metric(None)).n or 0)
    known = ((q, cell.metrics.get(f"p{q}", Metric(None)).value) for q in (50, 90, 95) if len(cell.times) < n)
    at_least = max((n - math.ceil((n - 1) * q / 100) for q, ms in known if ms and ms > threshold), default=0)
    slow = max(at_least, len(cell.times) - bisect_right(cell.times, threshold))
    bursts = _bursts(sorted((due, due + ms) for due, ms in cell.timeline if ms > threshold))
    stalls = [burst for burst in bursts if _FEWEST_STALLED <= len(burst) <= n / 2 and _is_stall(burst, limits)]
    return max(0, slow - sum(len(stall) - 1 for stall in stalls)), n


def _bursts(requests: Sequence[tuple[float, float]]) -> list[list[tuple[float, float]]]:
    """Requests that overlap in time. Each is its start and its end, and they are in order."""
    bursts: list[list[tuple[float, float]]] = []
    last_end = -math.inf
    for start, end in requests:
        if start > last_end:
            bursts.append([])
        bursts[-1].append((start, end))
        last_end = max(last_end, end)
    return bursts


def _is_stall(burst: Sequence[tuple[float, float]], limits: Tolerance) -> bool:
    """A stall releases together what was sent one by one. Requests that are slow in themselves end as they began."""
    sending, ends = burst[-1][0] - burst[0][0], [end for _, end in burst]
    return sending > limits.p95_ms * _TAIL_MARGINS and max(ends) - min(ends) < sending / 2


def _paired_drop(tests: Sequence[Test], arm: str, figure: Figure) -> bool:
    """Whether the arm's questions show a real drop, however small: in this figure's own scores, if it has any."""
    whole = [test for test in tests if test.stratum is None and arm in (test.arm, "")]
    own = [test for test in whole if test.metric == figure.name]
    others = [test for test in whole if not (test.is_spending or is_spending(figure))]
    return figure.name != P95 and any(test.significant for test in own or others)
