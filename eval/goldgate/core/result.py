"""The one result type: findings, judged, as the JSON object of the contract."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .evidence import Evidence, evidence_json
from .figure import Figure, Metric
from .findings import Findings, Miss, Table, validity, verdict
from .gates import GateResult
from .jsontext import for_any_reader

SCHEMA = 1
MAX_MISSES = 2000
MAX_TEXT = 2000

_EXIT_CODES = {"pass": 0, "fail": 1, "invalid": 3, "error": 3}


class Result(Mapping[str, Any]):
    """What a run found, with the keys of its JSON form: `result["p95"]`. It is true only if the run passed."""

    def __init__(self, content: Mapping[str, Any]) -> None:
        self._content = dict(content)

    def __getitem__(self, key: str) -> Any:
        return self._content[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._content)

    def __len__(self) -> int:
        return len(self._content)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"<Result {self['run_id']}: {' '.join([self['verdict'], *self['reasons']])}>"

    @property
    def passed(self) -> bool:
        return bool(self["verdict"] == "pass")

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES[self["verdict"]]

    def to_json(self) -> str:
        return for_any_reader(self._content)


def base_name(result: Result) -> str:
    """The benchmark in code that made a result. One from a benchmark file has that file's own name."""
    return str(result["conditions"].get("base") or result["benchmark"])


def build_result(
    benchmark: str,
    run_id: str | None,
    figures: Sequence[Figure],
    findings: Findings,
    conditions: Mapping[str, object],
    strict: bool = False,
    error: bool = False,
    evidence: Evidence = Evidence(),  # noqa: B008
) -> Result:
    """An `error` is a wrong call or a crash; its findings hold the message as a fatal concern."""
    gate_results, concerns = (
        findings.gate_results or (),
        sorted(findings.concerns, key=lambda concern: not concern.fatal),
    )
    outcome = "error" if error else verdict(concerns, gate_results, strict)
    outcome = "fail" if outcome == "pass" and findings.failures else outcome
    valid = outcome in ("pass", "fail")
    failures = []
    if valid:
        failures = [*findings.failures, *(_placed(gate) for gate in gate_results if gate.status == "fail")]
    if valid and strict and concerns:
        failures.append("--strict passes only a VALID run.")
    notes = [*findings.notes, *(gate.reason for gate in gate_results if gate.status == "skipped")]
    if valid and all(gate.status == "skipped" for gate in gate_results):
        notes.append("This run gated nothing. Set limits with --gates.")
    head = {
        "schema": SCHEMA,
        "benchmark": benchmark,
        "run_id": run_id,
        "verdict": outcome,
        "pass": outcome == "pass",
        "validity": validity(concerns),
        "reasons": list(dict.fromkeys([*failures, *(concern.text for concern in concerns)])),
        "notes": list(dict.fromkeys(notes)),
        **evidence_json(evidence, findings.metrics.get("failed", Metric(None)).value, valid),
    }
    content = {
        **head,
        **figures_json(figures, findings.metrics, valid),
        # Again, so that no figure can take the place of the verdict.
        **head,
        "gates": [gate_json(gate, valid) for gate in gate_results],
        "diagnoses": [
            {**dataclasses.asdict(found), "see": f"ProblemMap/README.md#{found.code}"} for found in findings.diagnoses
        ],
        "misses": [_miss_json(miss) for miss in _most_telling(findings.misses)[:MAX_MISSES]],
        "misses_total": len(findings.misses),
        "tables": [_table_json(table) for table in findings.tables if table.columns or table.plots],
        "conditions": dict(conditions),
    }
    more = {**findings.details, **{table.key: table.rows for table in findings.tables}}
    if taken := content.keys() & more.keys():
        raise ValueError(f"{min(taken)} is already a key of the result")
    return Result({**content, **more})


def figures_json(
    figures: Sequence[Figure], metrics: Mapping[str, Metric], valid: bool, described: bool = True
) -> dict[str, object]:
    """Every figure as a key of its own, and what was observed under `metrics`."""
    measured = [(figure, metrics.get(figure.name, Metric(None))) for figure in figures]
    return {
        **{name: fig.headline(metric, valid) for fig, metric in measured for name in (fig.name, *fig.aliases)},
        "metrics": {figure.name: metric_json(metric, figure if described else None) for figure, metric in measured},
    }


def metric_json(metric: Metric, figure: Figure | None = None) -> dict[str, object]:
    return {
        "value": metric.value,
        "n": metric.n,
        "ci95": list(metric.ci95) if metric.ci95 else None,
        **({"unit": figure.unit, "better": figure.better, "about": figure.about} if figure else {}),
        **({"why": metric.why} if metric.why else {}),
        **({"clusters": metric.clusters} if metric.clusters else {}),
        **({"at_best": metric.at_best} if metric.at_best is not None else {}),
    }


def gate_json(gate: GateResult, valid: bool) -> dict[str, object]:
    """No gate passes in an invalid run."""
    optional = {"reason": gate.reason, "needs": gate.needs, "where": gate.where, "rps": list(gate.rps)}
    return {
        "metric": gate.figure.name,
        "op": gate.op,
        "limit": int(gate.limit) if gate.limit == int(gate.limit) else gate.limit,
        "value": gate.figure.headline(gate.metric, valid),
        "status": gate.status if valid else "fail",
        "n": gate.metric.n,
        "ci95": list(gate.metric.ci95) if gate.metric.ci95 else None,
        **({key: value for key, value in optional.items() if value} if valid else {"reason": "The run is invalid."}),
    }


def _table_json(table: Table) -> dict[str, object]:
    plots = [{**vars(plot), "x": plot.x._asdict(), "y": [y._asdict() for y in plot.y]} for plot in table.plots]
    return {"key": table.key, "title": table.title, "columns": [one._asdict() for one in table.columns], "plots": plots}


def _placed(gate: GateResult) -> str:
    return f"{gate.where}: {gate.reason}" if gate.where else gate.reason


def _most_telling(misses: Sequence[Miss]) -> list[Miss]:
    """Those that must pass, and then each kind in turn, so that the first few show every kind."""
    kinds: dict[str, list[Miss]] = {}
    for miss in misses:
        kinds.setdefault(miss.kind, []).append(miss)
    turns = itertools.zip_longest(*sorted(kinds.values(), key=len, reverse=True))
    return sorted((miss for turn in turns for miss in turn if miss), key=lambda miss: not miss.must_pass)


def _miss_json(miss: Miss) -> dict[str, object]:
    row = {key: value[:MAX_TEXT] if isinstance(value, str) else value for key, value in vars(miss).items()}
    if row.pop("history"):
        row["history"] = [{"role": role, "content": text[:MAX_TEXT]} for role, text in miss.history]
    return {**row, "span": list(miss.span) if miss.span and miss.span[1] <= MAX_TEXT else None, "where": [*miss.where]}
