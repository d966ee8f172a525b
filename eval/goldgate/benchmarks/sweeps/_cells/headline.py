"""From judged cells to the findings of a run: the worst cell's figures, and every cell's misses."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping, Sequence

from ....checks.misses import miss
from ....core.figure import Figure, Metric
from ....core.findings import SELECTED, Concern, Diagnosis, Findings, Miss, Score, arm_name
from ....core.gates import GateResult, worst_results
from ....core.requests import Traffic
from ....core.wording import count
from ....runner.standard import Standard
from .cells import Cell, Judged, Limits, cell_scores, counted_checks, totals
from .diagnosis import diagnose
from .figures import COUNTS
from .pareto import Configuration, configurations, pareto
from .tables import cell_tables

_MAX_NAMED_CELLS = 3


def run_findings(
    cells: Sequence[Judged],
    figures: Sequence[Figure],
    standard: Standard,
    limits: Limits,
    selected: Configuration | None,
) -> Findings:
    """With a `selected` configuration only its cells count, though all are shown."""
    counted = [judged for judged in cells if selected is None or judged.cell.number == selected.number]
    added = [figure for check in cells[0].cell.grader.added for figure in check.figures]
    figures = list(dict.fromkeys([*figures, *added]))
    metrics = {
        **{figure.name: figure.worst(_metrics(counted, figure.name)) for figure in figures},
        **totals([judged.cell for judged in counted], standard),
    }
    traffic = Traffic.joined(judged.cell.traffic for judged in counted)
    of_the_run = [check.total for check in cells[0].cell.grader.added]
    options = configurations(cells)
    front = pareto(options)
    gate_results = _gate_results(counted, metrics, standard, limits)
    return Findings(
        metrics,
        gate_results,
        concerns=_concerns(counted, traffic, standard),
        notes=[note for judged in counted for note in judged.cell.notes()],
        misses=_misses(counted, standard),
        diagnoses=[*traffic.diagnoses(), *diagnose(counted), *_must_pass(counted, gate_results, standard)],
        tables=cell_tables(cells, [figure for figure in figures if figure not in of_the_run], front, selected),
        details={"pareto": [option.to_json() for option in front], "selected": selected and selected.to_json()},
        scores=list(_scores(counted, selected is not None)),
    )


def _scores(cells: Sequence[Judged], selected: bool) -> Iterator[Score]:
    """An arm is a configuration at all its rates, so that answers can be compared across loads.

    The one that --select chose is what would ship, and is compared as such even if the next run chooses another.
    """
    arms: dict[str, list[Cell]] = {}
    for judged in cells:
        arms.setdefault(SELECTED if selected else arm_name(judged.cell.knobs), []).append(judged.cell)
    for arm, at_rates in arms.items():
        yield from cell_scores(at_rates, arm)


def _metrics(cells: Sequence[Judged], name: str) -> Iterator[Metric]:
    return (judged.metrics.get(name, Metric(None)) for judged in cells)


def _gate_results(
    cells: Sequence[Judged], metrics: Mapping[str, Metric], standard: Standard, limits: Limits
) -> list[GateResult]:
    counts = {*(figure.name for figure in COUNTS), *counted_checks([judged.cell for judged in cells])}
    on_totals = {name: limit for name, limit in limits(None).items() if name in counts}
    of_cells = [gate for one in cells for gate in one.gate_results if on_totals.get(gate.figure.name) != gate.limit]
    return [*worst_results(of_cells), *standard.gates.check(metrics, on_totals)]


def _concerns(cells: Sequence[Judged], traffic: Traffic, standard: Standard) -> list[Concern]:
    """A fault that all cells share is said once."""
    shared = standard.concerns(traffic)
    if all(judged.verdict == "invalid" for judged in cells) and any(concern.fatal for concern in shared):
        return shared
    troubled = sorted((judged for judged in cells if judged.concerns), key=lambda judged: judged.verdict != "invalid")
    concerns = [
        Concern(f"{judged.label}: {concern.text}" if judged.label else concern.text, concern.fatal)
        for judged in troubled[:_MAX_NAMED_CELLS]
        for concern in judged.concerns
    ]
    if more := troubled[_MAX_NAMED_CELLS:]:
        concerns.append(Concern(f'{count(len(more), "further cell")} had such faults; see "cells" in the result.'))
    return concerns


def _misses(cells: Sequence[Judged], standard: Standard) -> list[Miss]:
    """The same wrong reply in several cells is one miss. Those of cells that failed come first."""
    found: dict[Miss, list[str]] = {}
    for judged in sorted(cells, key=lambda judged: judged.verdict == "pass"):
        cell = judged.cell
        unasked = [cell.grader.cases[qid] for qid in standard.must_pass if cell.lacks(qid)]
        for one in (*cell.misses(), *(miss(case, "not asked", "it was not asked") for case in unasked)):
            found.setdefault(one, []).append(judged.label)
    return [
        dataclasses.replace(one, where=tuple(labels) if len(labels) < len(cells) else ())
        for one, labels in found.items()
    ]


def _must_pass(cells: Sequence[Judged], gate_results: Sequence[GateResult], standard: Standard) -> Iterator[Diagnosis]:
    valid = all(judged.verdict != "invalid" for judged in cells)
    if valid and any(gate.figure.name == "must_pass_missed" and gate.breached for gate in gate_results):
        unasked = sum(any(judged.cell.lacks(qid) for judged in cells) for qid in standard.must_pass)
        if unasked:
            remedy = "Raise --duration or --rps, or leave --duration out to ask every question."
            yield Diagnosis("must-pass-missed", f"The run was too short to ask {unasked} that must pass.", remedy)
        else:
            remedy = "These come first among the misses. Fix the system, or correct the gold row."
            yield Diagnosis("must-pass-missed", "A question that must pass was missed.", remedy)
