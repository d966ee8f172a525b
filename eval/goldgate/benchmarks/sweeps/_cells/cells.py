"""Sorts records into cells, each one knob configuration at one rate, and judges a cell by itself."""

from __future__ import annotations

import dataclasses
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from ....checks.figures import COUNTS
from ....checks.tally import Grader, Tally
from ....core.figure import Metric
from ....core.findings import Concern, verdict
from ....core.gates import GateResult, Gates
from ....core.jsontext import canonical
from ....core.record import Knobs, Record
from ....core.requests import PERCENTILES, Traffic
from ....stats.percentiles import rank, ranked_percentile
from ....targets.reply import MAX_STAGES
from .flow import Flow


class Cell:
    """`number` is the configuration's, from 1. `flow` is shared by all cells of a rate, as the target is."""

    def __init__(self, number: int, knobs: Knobs, rps: float | None, grader: Grader, timeout: float) -> None:
        self.number, self.knobs, self.rps = number, knobs, rps
        self.tally, self.traffic = Tally(grader), Traffic(timeout)
        self.flow: Flow | None = None
        self._stages: dict[str, array[float]] = defaultdict(lambda: array("f"))

    def add(self, record: Record) -> None:
        self.tally.add(record)
        self.traffic.add(record)
        if self.flow:
            self.flow.add(record)
        for stage, ms in record.reply.stage_ms.items() if record.reply else ():
            if stage in self._stages or len(self._stages) < MAX_STAGES:
                self._stages[stage].append(ms)

    def stage_ms(self) -> dict[str, dict[str, float]]:
        ranked = ((stage, rank(times)) for stage, times in self._stages.items())
        return {stage: {f"p{q}": round(ranked_percentile(ms, q), 3) for q in PERCENTILES} for stage, ms in ranked}

    def metrics(self, must_pass: Collection[str]) -> dict[str, Metric]:
        timing = self.traffic.metrics()
        p50, p99 = timing["p50"].value, timing["p99"].value
        tail = Metric(p99 / p50) if p50 and p99 else Metric(None, why="no request was timed")
        return {**timing, "tail_amplification": tail, **self.tally.metrics(), **totals([self], must_pass)}


def totals(cells: Sequence[Cell], must_pass: Collection[str]) -> dict[str, Metric]:
    """Counts of requests are sums, and a question that several cells asked counts once."""
    answerable = {qid: asked.case.answerable for cell in cells for qid, asked in cell.tally.questions.items()}
    missed = [
        qid
        for qid in must_pass
        if any(qid not in cell.tally.questions or cell.tally.questions[qid].missed for cell in cells)
    ]
    counts = {
        "samples": sum(cell.traffic.samples for cell in cells),
        "answered": sum(cell.tally.count(lambda mark: not mark.refused) for cell in cells),
        "refused": sum(cell.tally.count(lambda mark: mark.refused) for cell in cells),
        "failed": sum(cell.traffic.failed for cell in cells),
        "answerable": sum(answerable.values()),
        "unanswerable": len(answerable) - sum(answerable.values()),
        "must_pass_missed": len(missed),
    }
    return {name: Metric(n) for name, n in counts.items()}


class Grid:
    """Cells that are `planned` exist even if no record comes for them, and are then invalid."""

    def __init__(self, grader: Grader, timeout: float, planned: Iterable[tuple[Knobs, float | None]] = ()) -> None:
        self.grader, self._timeout = grader, timeout
        self.flows: dict[float, Flow] = {}
        self._numbers: dict[str, int] = {}
        self._cells: dict[tuple[int, float | None], Cell] = {}
        self._spelt: dict[tuple[str, float | None], Cell] = {}
        for knobs, rps in planned:
            self._cell(knobs, rps)

    @property
    def cells(self) -> list[Cell]:
        return list(self._cells.values()) or [self._cell({}, None)]

    def add(self, record: Record) -> None:
        # repr is several times faster than canonical JSON, and like it tells true from 1.
        key = (repr(record.knobs), record.rps)
        cell = self._spelt.get(key) or self._spelt.setdefault(key, self._cell(record.knobs, record.rps))
        cell.add(record)

    def _cell(self, knobs: Knobs, rps: float | None) -> Cell:
        number = self._numbers.setdefault(canonical(knobs), len(self._numbers) + 1)
        if (number, rps) not in self._cells:
            cell = self._cells[number, rps] = Cell(number, knobs, rps, self.grader, self._timeout)
            cell.flow = self.flows.setdefault(rps, Flow(rps)) if rps else None
        return self._cells[number, rps]


@dataclass(frozen=True)
class Standard:
    """What a cell is held to. `limits` gives the gates at a rate, and `must_pass` the questions that may not miss."""

    gates: Gates
    limits: Callable[[float | None], Mapping[str, float]]
    must_pass: Collection[str]
    max_error_rate: float | None
    provider: str | None = None
    strict: bool = False


@dataclass(frozen=True)
class Judged:
    """`label` is empty when the cell is the run's only one."""

    cell: Cell
    label: str
    metrics: Mapping[str, Metric]
    gate_results: Sequence[GateResult]
    concerns: Sequence[Concern]
    stage_ms: Mapping[str, Mapping[str, float]]
    verdict: str

    def value(self, name: str) -> float | None:
        return self.metrics[name].value if name in self.metrics else None

    def breached(self, *names: str) -> bool:
        return any(gate.breached for gate in self.gate_results if gate.figure.name in names)


def judge_cells(grid: Grid, standard: Standard) -> list[Judged]:
    cells = grid.cells
    flows = {rps: flow.metrics() for rps, flow in grid.flows.items()}
    several_knobs, several_rates = len({cell.number for cell in cells}) > 1, len({cell.rps for cell in cells}) > 1
    judged = []
    for cell in cells:
        parts = [f"configuration {cell.number}"] * several_knobs + [f"at {cell.rps or 0:g} rps"] * several_rates
        label = " ".join(parts)
        metrics = {**cell.metrics(standard.must_pass), **flows.get(cell.rps or 0, {})}
        gate_results = [
            dataclasses.replace(gate, where=label, rps=(cell.rps,) if cell.rps else ())
            for gate in standard.gates.check(metrics, _cell_limits(standard, cell.rps))
        ]
        concerns = cell.traffic.concerns(standard.max_error_rate, standard.provider)
        outcome = verdict(concerns, gate_results, standard.strict)
        judged.append(Judged(cell, label, metrics, gate_results, concerns, cell.stage_ms(), outcome))
    return judged


def _cell_limits(standard: Standard, rps: float | None) -> dict[str, float]:
    """A floor on a count is for the run's total, which no single cell need reach."""
    floors = {figure.name for figure in COUNTS if figure.better == "higher"} & standard.limits(None).keys()
    return {name: limit for name, limit in standard.limits(rps).items() if name not in floors}
