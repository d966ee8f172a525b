"""Sorts records into cells, each one knob configuration at one rate, and judges a cell by itself."""

from __future__ import annotations

import dataclasses
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Optional

from ....checks.check import Mark
from ....checks.grader import Grader, place_of
from ....checks.misses import check_misses, gold_misses
from ....checks.tally import scores
from ....core.figure import MUST_PASS, Metric
from ....core.findings import Concern, Miss, Score
from ....core.gates import GateResult
from ....core.jsontext import canonical
from ....core.record import Knobs, Record, Reply
from ....core.requests import PERCENTILES, Traffic
from ....runner.conversations import THROUGHOUT, Askings, Turns, is_shown, turns_of
from ....runner.standard import Standard
from ....stats.percentiles import rank, ranked_percentile
from ....targets.reply import MAX_STAGES
from .figures import ANSWER_CHECKS, CORRECT, COUNTS
from .flow import Flow

# The gates' limits at a rate, or with None those that hold at every rate.
Limits = Callable[[Optional[float]], Mapping[str, float]]


class Cell:
    """`number` is the configuration's, from 1. `flow` is shared by all cells of a rate, as the target is."""

    def __init__(
        self, number: int, knobs: Knobs, rps: float | None, grader: Grader, timeout: float, turns: Turns
    ) -> None:
        self.number, self.knobs, self.rps = number, knobs, rps
        self.grader, self.tally, self.traffic = grader, grader.new_tally(), Traffic(timeout)
        self.askings, self._turns = Askings(turns, CORRECT.name), turns
        self.answered = self.refused = 0
        # The questions that got different answers on repeats.
        self.reworded: set[str] = set()
        self._first_wording: dict[str, int] = {}
        self.flow: Flow | None = None
        self._stages: dict[str, array[float]] = defaultdict(lambda: array("f"))

    def add(self, record: Record) -> Mapping[str, Mark]:
        marks = self.grader.add(self.tally, record)
        self.traffic.add(record)
        if self._turns:
            self.askings.add(self.grader.cases[record.qid], record, marks)
        if self.flow:
            self.flow.add(record)
        if record.reply:
            self._add_reply(record.qid, record.reply)
        return marks

    def _add_reply(self, qid: str, reply: Reply) -> None:
        if reply.refused:
            self.refused += 1
        else:
            self.answered += 1
        wording = hash((reply.claim, reply.citations))
        if self._first_wording.setdefault(qid, wording) != wording:
            self.reworded.add(qid)
        for stage, ms in reply.stage_ms.items():
            if stage in self._stages or len(self._stages) < MAX_STAGES:
                self._stages[stage].append(ms)

    def stage_ms(self) -> dict[str, dict[str, float]]:
        ranked = ((stage, rank(times)) for stage, times in self._stages.items())
        return {stage: {f"p{q}": round(ranked_percentile(ms, q), 3) for q in PERCENTILES} for stage, ms in ranked}

    def metrics(self, standard: Standard) -> dict[str, Metric]:
        timing = self.traffic.metrics()
        p50, p99 = timing["p50"].value, timing["p99"].value
        tail = Metric(p99 / p50) if p50 and p99 else Metric(None, why="no request was timed")
        shown = {figure.name for check in (*ANSWER_CHECKS, *self.grader.added) for figure in check.figures}
        gold = len(self.grader.cases) + standard.unselected
        return {
            **timing,
            "tail_amplification": tail,
            **{name: metric for name, metric in self.grader.metrics(self.tally, CORRECT).items() if name in shown},
            **({THROUGHOUT.name: self.askings.metric()} if is_shown(self._turns, standard.gates) else {}),
            **self.grader.corrected.get(place_of(self.knobs, self.rps), {}),
            "k": Metric(self.grader.rules.k),
            "coverage": Metric(len(self.tally.questions) / gold, gold),
            **totals([self], standard),
        }

    def misses(self) -> Iterator[Miss]:
        yield from gold_misses(self.tally, [CORRECT.name])
        yield from self.askings.misses()
        yield from check_misses(self.tally, self.grader.standing(self.grader.added))

    def lacks(self, qid: str) -> bool:
        """Whether the run never came to a question. A turn after a failed one is no such question."""
        return qid not in self.tally.questions and qid not in self.askings.not_asked

    def notes(self) -> list[str]:
        if self.grader.has_ids:
            return []
        skipped = "recall@k and the check that each citation was retrieved are skipped"
        return [f"The service is declared to give no retrieved ids, so {skipped}."]


def cell_scores(cells: Sequence[Cell], arm: str) -> Iterator[Score]:
    """Whether each question was handled correctly, and how it did on each added check."""
    grader = cells[0].grader
    return scores((cell.tally for cell in cells), [CORRECT.name, *grader.standing(grader.added)], arm)


def totals(cells: Sequence[Cell], standard: Standard) -> dict[str, Metric]:
    """Counts of requests are sums, and a question that several cells asked counts once."""
    answerable = {qid: one.case.answerable for cell in cells for qid, one in cell.tally.questions.items()}
    passed = [cell.tally.passed([CORRECT.name]) for cell in cells]
    at_best = [own | cell.tally.undecided([CORRECT.name]) for cell, own in zip(cells, passed)]
    not_asked = {qid for cell in cells for qid in cell.askings.not_asked}
    missed = standard.must_pass_missed(set.intersection(*passed) - not_asked, set.intersection(*at_best) - not_asked)
    return {
        "samples": Metric(sum(cell.traffic.samples for cell in cells)),
        "answered": Metric(sum(cell.answered for cell in cells)),
        "refused": Metric(sum(cell.refused for cell in cells)),
        "unsure": Metric(sum(cell.tally.unsure(CORRECT.name) for cell in cells)),
        "failed": Metric(sum(cell.traffic.failed for cell in cells)),
        "answerable": Metric(sum(answerable.values())),
        "unanswerable": Metric(len(answerable) - sum(answerable.values())),
        MUST_PASS.name: missed,
        **counted_checks(cells),
    }


def counted_checks(cells: Sequence[Cell]) -> dict[str, Metric]:
    """The figures of the checks that count replies, over all the cells."""
    grader, counts = cells[0].grader, {}
    for check in grader.added:
        if check.adds_up == "count":
            metrics = [grader.metric(check, cell.tally) for cell in cells]
            n = sum(metric.n or 0 for metric in metrics)
            counts[check.name] = Metric(sum(metric.value or 0 for metric in metrics), n) if n else metrics[0]
    return counts


class Grid:
    """Cells that are `planned` exist even if no record comes for them, and are then invalid."""

    def __init__(self, grader: Grader, timeout: float, planned: Iterable[tuple[Knobs, float | None]] = ()) -> None:
        self.grader, self._timeout, self._turns = grader, timeout, turns_of(grader.cases.values())
        self.flows: dict[float, Flow] = {}
        self._numbers: dict[str, int] = {}
        self._cells: dict[tuple[int, float | None], Cell] = {}
        self._spelt: dict[tuple[str, float | None], Cell] = {}
        for knobs, rps in planned:
            self._cell(knobs, rps)

    @property
    def cells(self) -> list[Cell]:
        return list(self._cells.values()) or [self._cell({}, None)]

    def add(self, record: Record) -> Mapping[str, Mark]:
        # repr is several times faster than canonical JSON, and like it tells true from 1.
        key = (repr(record.knobs), record.rps)
        cell = self._spelt.get(key) or self._spelt.setdefault(key, self._cell(record.knobs, record.rps))
        return cell.add(record)

    def _cell(self, knobs: Knobs, rps: float | None) -> Cell:
        number = self._numbers.setdefault(canonical(knobs), len(self._numbers) + 1)
        if (number, rps) not in self._cells:
            cell = self._cells[number, rps] = Cell(number, knobs, rps, self.grader, self._timeout, self._turns)
            cell.flow = self.flows.setdefault(rps, Flow(rps)) if rps else None
        return self._cells[number, rps]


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


def judge_cells(grid: Grid, standard: Standard, limits: Limits) -> list[Judged]:
    cells = grid.cells
    flows = {rps: flow.metrics() for rps, flow in grid.flows.items()}
    several_knobs, several_rates = len({cell.number for cell in cells}) > 1, len({cell.rps for cell in cells}) > 1
    judged = []
    for cell in cells:
        configuration = f"configuration {cell.number}" if several_knobs else ""
        rate = f"at {cell.rps or 0:g} rps" if several_rates else ""
        label = f"{configuration} {rate}".strip()
        metrics = {**cell.metrics(standard), **flows.get(cell.rps or 0, {})}
        gate_results = [
            dataclasses.replace(gate, where=label, rps=(cell.rps,) if cell.rps else ())
            for gate in standard.gates.check(metrics, _cell_limits(limits, cell))
        ]
        concerns = [*standard.concerns(cell.traffic), *grid.grader.concerns(cell.tally)]
        verdict = standard.verdict(concerns, gate_results)
        judged.append(Judged(cell, label, metrics, gate_results, concerns, cell.stage_ms(), verdict))
    return judged


def _cell_limits(limits: Limits, cell: Cell) -> dict[str, float]:
    """A floor on a count is for the run's total, which no single cell need reach. So is a limit on a check's total."""
    floors = {figure.name for figure in COUNTS if figure.better == "higher"} & limits(None).keys()
    of_the_run = floors | {check.total.name for check in cell.grader.added if check.adds_up == "mean"}
    return {name: limit for name, limit in limits(cell.rps).items() if name not in of_the_run}
