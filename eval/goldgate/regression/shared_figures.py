"""The figures that the guard watches, over only the questions that both sides share."""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..checks.tally import Tally
from ..core.case import Case
from ..core.figure import Metric, is_spending
from ..core.record import Record
from ..core.requests import LATENCY, Traffic
from .guard import FAILED_SHARE, P95, ArmFigures
from .regrading import CellKey, Regraded
from .sides import Request, Side

_MAX_TIMELINE = 100_000


def with_times(cells: Sequence[ArmFigures], requests: Iterable[Request], timeout: float = 0) -> list[ArmFigures]:
    once_sent = {(cell.arm, cell.rps): Traffic(timeout) for cell in cells}
    timelines: dict[CellKey, list[tuple[float, float]]] = defaultdict(list)
    for arm, record, _ in requests:
        lag = record.lag_ms or 0
        ms = record.e2e_ms and max(record.e2e_ms - lag, 0)
        once_sent[arm, record.rps].add(Record(record.qid, failure=record.failure, e2e_ms=ms))
        if record.ts is not None and ms is not None and len(timelines[arm, record.rps]) < _MAX_TIMELINE:
            timelines[arm, record.rps].append((record.ts * 1000 + lag, ms))
    return [
        dataclasses.replace(cell, times=once_sent[cell.arm, cell.rps].ranked(), timeline=timelines[cell.arm, cell.rps])
        for cell in cells
    ]


def with_failed_share(metrics: Mapping[str, Metric]) -> dict[str, Metric]:
    samples, failed = (metrics.get(name, Metric(None)).value for name in ("samples", "failed"))
    if samples and failed is not None:
        return {**metrics, FAILED_SHARE.name: Metric.rate(failed, int(samples))}
    return dict(metrics)


def retimed(side: Side) -> Side:
    """Latency and failures from the requests that a run has left. Figures of some other requests stay as they are."""
    if not side.is_run or any(len(cell.times) != cell.metrics.get(P95, Metric(None)).n for cell in side.cells):
        return side
    setting = side.setting("timeout")
    timeout = setting if isinstance(setting, (int, float)) else 0
    traffic = {(cell.arm, cell.rps): Traffic(timeout) for cell in side.cells}

    def counted() -> Iterator[Request]:
        for request in side.requests():
            traffic[request.arm, request.record.rps].add(request.record)
            yield request

    cells = []
    for cell in with_times(side.cells, counted(), timeout):
        again = {name: metric for name, metric in traffic[cell.arm, cell.rps].metrics().items() if name in cell.metrics}
        cells.append(dataclasses.replace(cell, metrics=with_failed_share({**cell.metrics, **again})))
    return dataclasses.replace(side, cells=cells)


def of_answers(side: Side) -> set[str]:
    """The figures that move with the questions, apart from the times."""
    rates = {name for name, figure in side.figures.items() if figure.unit == "rate" or is_spending(figure)}
    return rates - {FAILED_SHARE.name}


def with_regraded(side: Side, regraded: Regraded) -> Side:
    cells = [
        dataclasses.replace(cell, metrics={**cell.metrics, **regraded.metrics.get((cell.arm, cell.rps), {})})
        for cell in side.cells
    ]
    return dataclasses.replace(side, cells=cells)


def from_scores(side: Side, names: set[str]) -> Side:
    """Each of these figures as the mean of its scores. Those are of an arm at all its rates."""
    tallies: dict[str, Tally] = defaultdict(Tally)
    marks: dict[tuple[str, str, str], dict[str, float]] = defaultdict(dict)
    for score in side.scores:
        if score.metric in names:
            marks[score.arm, score.qid, score.cluster][score.metric] = score.value
    for (arm, qid, cluster), values in marks.items():
        for key in {arm, ""}:
            tallies[key].add(Case(qid, "", cluster=cluster), "", values)

    def metric(tally: Tally, name: str) -> Metric:
        return tally.mean(name, "") if is_spending(side.figures[name]) else tally.rate(name)

    cells = []
    for cell in side.cells:
        means = {name: metric(tallies[cell.arm], name) for name in names & side.figures.keys()}
        cells.append(dataclasses.replace(cell, metrics={**cell.metrics, **means}))
    return dataclasses.replace(side, cells=cells)


def without(side: Side, names: set[str]) -> Side:
    """A figure that the baseline's cells lack is not watched."""
    cells = [
        dataclasses.replace(cell, metrics={name: one for name, one in cell.metrics.items() if name not in names})
        for cell in side.cells
    ]
    return dataclasses.replace(side, cells=cells)


def untimed(side: Side) -> Side:
    return without(side, set(LATENCY))
