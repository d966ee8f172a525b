"""Judges one step of a capacity search: whether the gates held at its rate, and if not, who is to blame."""

from __future__ import annotations

import bisect
import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ....checks.check import Mark
from ....checks.grader import Grader
from ....core.case import Case
from ....core.figure import Figure, Metric
from ....core.gates import GateResult
from ....core.grade import Grade
from ....core.record import NOT_SENT, Record
from ....core.requests import ERROR_RATE, LATENCY, error_rate
from ....runner.standard import Standard
from ....stats.percentiles import percentile
from ....stats.slopes import fit_slope
from .._cells.cells import Grid, Judged, judge_cells
from .._cells.figures import CORRECT

QUEUE_GROWTH = Figure("queue_growth", "lower", about="requests that pile up")
GOODPUT = Figure("goodput", "higher", "rps", "right and on time a second")
TRIAL_FIGURES = (ERROR_RATE, QUEUE_GROWTH)

# A harness that offered less than this share of the rate, or used this share of a core, was at its own limit.
_OFFERED, _BUSY = 0.95, 0.85
# A send that is later than this may have reached the target in a bunch with others.
_LATE_MS = 10
# A stall shorter than this is jitter, even where it is a large share of a short step.
_STALL_MS = 250
# A target settles into a new rate, so at least this much of a step is left out of the queue's slope.
_RAMP = 0.2


@dataclass(frozen=True)
class Trial:
    """`broken` holds the gates that failed, the most telling first."""

    judged: Judged
    ending: Literal["held", "broke", "behind"]
    broken: Sequence[GateResult]


def judge_trial(
    records: Sequence[Record],
    grader: Grader,
    standard: Standard,
    limits: Mapping[str, float],
    timeout: float,
    cpu: float,
    pause: float = 0,
) -> Trial:
    """The records are those of one rate. `cpu` is the share of a core that the harness used meanwhile.

    `pause` is the time between a reply and its conversation's next turn.
    """
    grid, rps = Grid(grader, timeout), records[0].rps or 0
    right = [record for record in records if _is_right(grid.add(record))]
    limits = dict(limits)
    on_time = limits.get("p95", min((limits[name] for name in LATENCY if name in limits), default=timeout * 1000))
    own = {figure.name: limits.pop(figure.name) for figure in TRIAL_FIGURES if figure.name in limits}
    (cell,) = judge_cells(grid, standard, lambda _: limits)
    metrics = {
        **cell.metrics,
        "error_rate": error_rate(cell.cell.traffic),
        "queue_growth": _queue_growth(records, pause),
        "goodput": _goodput(right, grader.cases, sum(not record.history for record in records) / rps, on_time),
    }
    gate_results = [*cell.gate_results, *standard.gates.check(metrics, own)]
    judged = dataclasses.replace(cell, metrics=metrics, gate_results=gate_results)
    broken = sorted((gate for gate in gate_results if gate.status == "fail"), key=_rank)
    if _harness_at_fault(judged, broken, rps, cpu):
        return Trial(judged, "behind", broken)
    return Trial(judged, "broke" if broken else "held", broken)


def is_correct(grader: Grader, record: Record) -> bool:
    return record.reply is not None and _is_right(grader.marks(record.qid, record.reply, record.history))


def _is_right(marks: Mapping[str, Mark]) -> bool:
    grade = marks.get(CORRECT.name)
    return isinstance(grade, Grade) and grade.correct


def _rank(gate: GateResult) -> tuple[bool, bool, bool]:
    """Failures also spoil latency, and refusals leave precision unmeasured, so causes go before their effects."""
    return gate.figure != ERROR_RATE, not gate.breached, gate.figure == QUEUE_GROWTH


def _harness_at_fault(judged: Judged, broken: Sequence[GateResult], rps: float, cpu: float) -> bool:
    traffic = judged.cell.traffic
    if traffic.causes[NOT_SENT]:
        return True
    if max(traffic.lag_ms, default=0) > _STALL_MS and (judged.value("offered_rps") or 0) < _OFFERED * rps:
        return True
    if broken and cpu > _BUSY:
        return True
    # Late sends can spoil any figure of time, but no larger a share of the replies than they are themselves.
    late = sum(lag > _LATE_MS for lag in traffic.lag_ms) / traffic.samples
    beyond_lag = any(
        gate.metric.value is None or abs(gate.metric.value - gate.limit) > late
        for gate in broken
        if gate.figure.unit == "rate" and gate.figure != QUEUE_GROWTH
    )
    return bool(broken and traffic.concerns(None)) and not beyond_lag


def _queue_growth(records: Sequence[Record], pause: float) -> Metric:
    """The share of the requests that surely pile up: the least slope of those in flight, over the rate of sending.

    Without it, a step would hold at any rate whose backlog had no time to reach the latency limit.
    A conversation has one request in flight at most, so it counts once here too.
    """
    flights = sorted(((r.ts or 0) + (r.lag_ms or 0) / 1000, (r.ts or 0) + (r.e2e_ms or 0) / 1000) for r in records)
    ends, began = sorted(end for _, end in flights), flights[0][0]
    # Requests in flight rise until the first ones return, however much room the target has.
    first = percentile((end - left for left, end in flights[: len(flights) // 10 + 1]), 90)
    # With conversations they rise until the longest has ended, and fall again once no more start.
    later = max(record.turns_left for record in records)
    last = max((r.ts or 0) + (r.lag_ms or 0) / 1000 for r in records if not r.history)
    steady = began + max(first + later * (pause + first), _RAMP * (last - began))
    points = [
        (left, n - bisect.bisect_right(ends, left)) for n, (left, _) in enumerate(flights) if steady <= left <= last
    ]
    slope = fit_slope([at for at, _ in points], [flying for _, flying in points])
    if slope is None:
        what = "its first conversations did" if later else "its first replies came"
        return Metric(None, len(points), why=f"the step ended before {what}; raise --duration")
    return Metric(max(0.0, slope.low / (records[0].rps or 1)), len(points))


def _goodput(right: Sequence[Record], cases: Mapping[str, Case], seconds: float, on_time_ms: float) -> Metric:
    """Counted over the step, or over the time that these answers took to come if that was longer.

    That time is taken for each number of turn alone, since later turns come later by their pauses at any load.
    """
    by_turn: dict[int, list[float]] = {}
    for record in right:
        if (ms := record.e2e_ms or 0) <= on_time_ms:
            by_turn.setdefault(max(cases[record.qid].turn, 1), []).append((record.ts or 0) + ms / 1000)
    longest = max((max(ends) - min(ends) for ends in by_turn.values()), default=0)
    return Metric(round(sum(map(len, by_turn.values())) / max(seconds, longest), 3))
