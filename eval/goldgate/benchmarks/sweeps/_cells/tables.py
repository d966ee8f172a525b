"""The tables and plots of a run that has cells."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ....core.figure import Figure, Metric
from ....core.findings import Column, Plot, Table, validity
from ....core.result import figures_json, gate_json, metric_json
from ....runner.conversations import by_turn
from .cells import Judged
from .figures import CORRECT, LOAD_FIGURES
from .pareto import Configuration, configurations

_CONFIG, _P95, _PRECISION = (
    Column("config", "config", "count"),
    Column("p95", "p95", "ms"),
    Column("precision", "precision", "rate"),
)
_CELL_COLUMNS = (
    *(_CONFIG, Column("rps", "rps", "number")),
    *(Column("p50", "p50", "ms"), _P95, _PRECISION),
    *(Column(name, name, "rate") for name in ("chr", "under", "over")),
    Column("verdict", "verdict"),
)
_LOAD_COLUMNS = (
    *(Column("rps", "rps", "number"), Column("offered_rps", "offered", "rps")),
    Column("achieved_rps", "achieved", "rps"),
    *(Column(f"lag_p{q}", f"lag p{q}", "ms") for q in (50, 95, 99)),
    Column("peak_in_flight", "in flight", "count"),
)


def cell_tables(
    cells: Sequence[Judged], figures: Sequence[Figure], front: Sequence[Configuration], selected: Configuration | None
) -> list[Table]:
    """A table of one row would only repeat the headline, so reports are not given its columns."""
    stages = Plot("stack", "Median time by stage", Column("label", "cell"), [Column("stage_ms", "p50", "ms")], "p50")
    rows = [_cell(one, figures) for one in cells]
    counted = [one for one in cells if selected is None or one.cell.number == selected.number]
    tables = [
        Table("cells", "Each configuration at each rate", _CELL_COLUMNS if len(cells) > 1 else (), rows, [stages]),
        *_added_checks(cells),
        _configurations(cells, front, selected),
        _categories(counted),
        *by_turn((one.cell.tally for one in counted), CORRECT.name),
    ]
    if any(figure.name == LOAD_FIGURES[0].name for figure in figures):
        loads = {one.cell.rps: {figure.name: one.value(figure.name) for figure in LOAD_FIGURES} for one in cells}
        title = "Load (lag: how late the harness sent)"
        tables.append(Table("load", title, _LOAD_COLUMNS, [{"rps": rps, **row} for rps, row in loads.items()]))
    return tables


def _added_checks(cells: Sequence[Judged]) -> Iterator[Table]:
    """Apart from the other figures of the cells, beside which they would not fit."""
    added = [check.figure for check in cells[0].cell.grader.added]
    if added and len(cells) > 1:
        columns = [*_CELL_COLUMNS[:2], *(Column(one.name, one.name, one.unit) for one in added)]
        rows = [
            {
                "config": one.cell.number,
                "rps": one.cell.rps,
                **{figure.name: one.value(figure.name) for figure in added},
            }
            for one in cells
        ]
        yield Table("shown_checks", "Their added checks", columns, rows)


def _configurations(cells: Sequence[Judged], front: Sequence[Configuration], selected: Configuration | None) -> Table:
    on_front = {option.number for option in front}
    measured = {option.number: option.to_json() for option in configurations(cells)}
    rows = [
        {
            **measured.get(number, {"config": number, "knobs": knobs, "p95": "unmeasured", "precision": None}),
            "pareto": number in on_front,
            "selected": selected is not None and selected.number == number,
        }
        for number, knobs in {judged.cell.number: judged.cell.knobs for judged in cells}.items()
    ]
    columns = [_CONFIG, Column("knobs", "knobs"), Column("pareto", "pareto")]
    if selected is not None:
        columns.append(Column("selected", "selected"))
    plot = Plot("points", "Latency against precision, by configuration", _P95, [_PRECISION], "config")
    title = "Configurations (pareto: no other is both faster and more precise)"
    return Table("configurations", title, columns, rows, [plot]).shown_if(len(rows) > 1)


def _categories(cells: Sequence[Judged]) -> Table:
    """Each question counts once, by the mean over the cells of the share of its replies that were right."""
    shares: dict[str, dict[str, list[float]]] = {}
    for judged in cells:
        for qid, question in judged.cell.tally.questions.items():
            if question.case.category and (right := question.mean(CORRECT.name)) is not None:
                shares.setdefault(question.case.category, {}).setdefault(qid, []).append(right)
    rows = {
        name: {"correct": metric_json(Metric.rate(sum(sum(one) / len(one) for one in found.values()), len(found)))}
        for name, found in sorted(shares.items())
    }
    plot = Plot(
        "bars",
        "Questions handled correctly, by category",
        Column("", "category"),
        [Column("correct", "correct", "rate")],
    )
    return Table("by_category", "By category", (), rows, [plot]).shown_if(len(rows) > 1)


def _cell(judged: Judged, figures: Sequence[Figure]) -> dict[str, object]:
    valid = judged.verdict != "invalid"
    failures = [gate.reason for gate in judged.gate_results if gate.status == "fail" and valid]
    return {
        "config": judged.cell.number,
        "label": judged.label,
        "knobs": judged.cell.knobs,
        "rps": judged.cell.rps,
        "verdict": judged.verdict,
        "pass": judged.verdict == "pass",
        "validity": validity(judged.concerns),
        "reasons": [*failures, *(concern.text for concern in judged.concerns)],
        **figures_json(figures, judged.metrics, valid, described=False),
        "stage_ms": judged.stage_ms,
        "gates": [gate_json(gate, valid) for gate in judged.gate_results],
    }
