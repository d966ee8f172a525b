"""Joins the runs of a suite's benchmarks into one verdict, with each figure's spread over the runs."""

from __future__ import annotations

import dataclasses
import re
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..core.figure import FAILED, SAMPLES, UNMEASURED, Figure, Metric
from ..core.findings import Column, Concern, Diagnosis, Findings, Table
from ..core.gates import GateResult, worst_results
from ..core.record import Failure, Record
from ..core.result import metric_json
from ..core.wording import count

Json = Mapping[str, Any]

GPU_MEMORY = Figure("peak_gpu_mb", "lower", "MB", "GPU memory at its highest")

_KEPT = ("run_id", "verdict", "validity", "reasons", "notes", "metrics", "gates", "diagnoses", "level")
_BEST_FIRST = ("pass", "fail", "unrun", "invalid", "error")
_FIGURE_COLUMNS = (*(Column(key, key, "number") for key in ("mean", "stddev", "min", "max")), Column("unit", "unit"))
_BENCHMARK_COLUMNS = (
    Column("verdict", "verdict"),
    Column("passed", "passed", "count"),
    Column("runs", "of runs", "count"),
    Column("id", "worst run"),
)
_MAX_REASONS = 3


def qualified(benchmark: str, figure: Figure) -> Figure:
    """A benchmark's figure as the suite names it, such as `mmlu_accuracy`, which needs no quotes in jq."""
    return dataclasses.replace(figure, name=_key(f"{benchmark}_{figure.name}"), aliases=())


def _key(name: str) -> str:
    return re.sub(r"^(?=\d)|\W", "_", name, flags=re.ASCII)


def run_record(benchmark: str, knobs: Json, result: Json, gpu: Metric | None) -> Record:
    """One run of one benchmark. A run with no verdict is a failure, and so is made again when the suite resumes."""
    data = {**{key: result[key] for key in _KEPT}, "model": result["conditions"].get("model")}
    if gpu and GPU_MEMORY.name not in result["metrics"]:
        data["metrics"] = {**data["metrics"], GPU_MEMORY.name: metric_json(gpu, GPU_MEMORY)}
    judged = result["verdict"] in ("pass", "fail")
    failure = None if judged else Failure(result["verdict"], " ".join(result["reasons"][:1]))
    return Record(benchmark, knobs=knobs, failure=failure, data=data)


@dataclass(frozen=True)
class Runs:
    """What one benchmark gave in the runs that it has had, of those `planned`."""

    name: str
    declared: Sequence[Figure]
    planned: int
    results: Sequence[Json]

    @property
    def figures(self) -> list[Figure]:
        seen = {
            name: Figure(name, metric["better"], metric["unit"], metric["about"])
            for result in self.results
            for name, metric in result["metrics"].items()
        }
        return list({**{figure.name: figure for figure in self.declared}, **seen}.values())

    @property
    def verdict(self) -> str:
        verdicts = [result["verdict"] for result in self.results]
        if len(self.results) < self.planned:
            verdicts.append("unrun")
        return str(max(verdicts, key=_BEST_FIRST.index))

    @property
    def judged(self) -> bool:
        return self.verdict in ("pass", "fail")

    def metrics(self, figure: Figure) -> list[Metric]:
        found = [result["metrics"].get(figure.name, {}) for result in self.results]
        return [Metric(one.get("value"), one.get("n"), _bounds(one), one.get("why", "")) for one in found]

    def worst(self, figure: Figure) -> Metric:
        """Counts of requests are totals. A figure that has no direction has no worst run, and is the mean."""
        metrics = self.metrics(figure)
        if figure.name in (SAMPLES.name, FAILED.name):
            return Metric(sum(metric.value or 0 for metric in metrics), len(metrics))
        if not self.judged:
            return Metric(None, why=f"a run of {self.name} has no verdict")
        values = [metric.value for metric in metrics if metric.value is not None]
        return (
            figure.worst(metrics) if figure.better or len(values) < len(metrics) else Metric(statistics.fmean(values))
        )


def suite_figures(benchmarks: Sequence[Runs]) -> list[Figure]:
    own = [qualified(runs.name, figure) for runs in benchmarks for figure in runs.figures]
    return [*own, GPU_MEMORY] if _on_gpu(benchmarks) else own


def suite_findings(benchmarks: Sequence[Runs]) -> Findings:
    """A gate holds only if it held in every run, and each headline figure is the worst run's."""
    metrics = {qualified(runs.name, figure).name: runs.worst(figure) for runs in benchmarks for figure in runs.figures}
    for figure in (SAMPLES, FAILED):
        metrics[figure.name] = Metric(sum(runs.worst(figure).value or 0 for runs in benchmarks))
    if watched := _on_gpu(benchmarks):
        metrics[GPU_MEMORY.name] = GPU_MEMORY.worst(runs.worst(GPU_MEMORY) for runs in watched)
    judged = all(runs.judged for runs in benchmarks)
    failures = [text for runs in benchmarks for text in _reasons(runs, "fail", beside_gates=judged)]
    concerns = [concern for runs in benchmarks for concern in _concerns(runs)]
    return Findings(
        metrics,
        worst_results(gate for runs in benchmarks for gate in _gate_results(runs)),
        # An invalid result lists no failures, though those of its other benchmarks are known.
        concerns=concerns if judged else [*concerns, *map(Concern, failures)],
        failures=failures,
        notes=_notes(benchmarks, metrics.get(GPU_MEMORY.name)),
        diagnoses=[found for runs in benchmarks for found in _diagnoses(runs)],
        tables=[_overview(benchmarks), *map(_spreads, benchmarks)],
    )


def _on_gpu(benchmarks: Sequence[Runs]) -> list[Runs]:
    return [runs for runs in benchmarks if any(figure.name == GPU_MEMORY.name for figure in runs.declared)]


def _bounds(measured: Json) -> tuple[float | None, float | None] | None:
    return (measured["ci95"][0], measured["ci95"][1]) if measured.get("ci95") else None


def _where(runs: Runs, number: int) -> str:
    return f"{runs.name}, run {number}" if runs.planned > 1 else runs.name


def _gate_results(runs: Runs) -> Iterable[GateResult]:
    figures = {figure.name: figure for figure in runs.figures}
    for number, result in enumerate(runs.results, 1):
        for gate in result["gates"]:
            value = None if isinstance(gate["value"], str) else gate["value"]
            reason, skipped = gate.get("reason", ""), gate["status"] == "skipped"
            yield GateResult(
                figure=qualified(runs.name, figures[gate["metric"]]),
                limit=gate["limit"],
                metric=Metric(value, gate["n"], _bounds(gate), skipped=skipped),
                status=gate["status"],
                reason=f"{runs.name}: {reason}" if skipped else reason,
                needs=gate.get("needs"),
                where=", ".join(filter(None, (_where(runs, number), gate.get("where")))),
                rps=tuple(gate.get("rps", ())),
            )


def _reasons(runs: Runs, verdict: str, beside_gates: bool = True) -> list[str]:
    """Those of the first run with the verdict. Beside the gates, what a failed gate says itself is left out."""
    for number, result in enumerate(runs.results, 1):
        gated = tuple(gate["reason"] for gate in result["gates"] if gate["status"] == "fail" and beside_gates)
        reasons = [reason for reason in result["reasons"] if not reason.endswith(gated)]
        if result["verdict"] == verdict and reasons:
            return [f"{_where(runs, number)}: {reason}" for reason in reasons[:_MAX_REASONS]]
    return []


def _concerns(runs: Runs) -> Iterable[Concern]:
    yield from (Concern(text, fatal=True) for verdict in ("error", "invalid") for text in _reasons(runs, verdict))
    if not runs.judged and not any(result["verdict"] in ("error", "invalid") for result in runs.results):
        yield Concern(f"{runs.name} had {len(runs.results)} of {count(runs.planned, 'run')}. Run it again.", fatal=True)
    if any(result["validity"] == "SUSPECT" for result in runs.results):
        yield from map(Concern, _reasons(runs, "pass") or [f"{runs.name} has a run that is SUSPECT."])


def _notes(benchmarks: Sequence[Runs], gpu: Metric | None) -> list[str]:
    """Those of each benchmark's last run. What several say is said once."""
    said: dict[str, list[str]] = {}
    for runs in benchmarks:
        if not runs.results:
            continue
        last = runs.results[-1]
        # A stored result keeps its notes as bare text. Those on gates are left out, since the suite writes its own.
        on_gates = ("This run gated nothing", *(gate["reason"] for gate in last["gates"] if "reason" in gate))
        for note in last["notes"]:
            if not note.startswith(on_gates):
                said.setdefault(note, []).append(runs.name)
    if gpu and gpu.value is None and all(runs.judged for runs in benchmarks):
        said[f"GPU memory is unmeasured: {gpu.why}."] = [runs.name for runs in benchmarks]
    ungated = [runs.name for runs in benchmarks if runs.judged and not any(one["gates"] for one in runs.results)]
    if 0 < len(ungated) < len(benchmarks):
        said["Nothing of this was gated."] = ungated
    return [note if len(names) == len(benchmarks) else f"{', '.join(names)}: {note}" for note, names in said.items()]


def _diagnoses(runs: Runs) -> list[Diagnosis]:
    found = {one["code"]: one for result in runs.results for one in result["diagnoses"]}
    return [Diagnosis(code, f"{runs.name}: {one['finding']}", one["remedy"]) for code, one in found.items()]


def _overview(benchmarks: Sequence[Runs]) -> Table:
    rows = {
        runs.name: {
            "verdict": runs.verdict,
            "passed": sum(result["verdict"] == "pass" for result in runs.results),
            "runs": runs.planned,
            "id": next((one["run_id"] for one in runs.results if one["verdict"] == runs.verdict), None),
            "run_ids": [result["run_id"] for result in runs.results],
        }
        for runs in benchmarks
    }
    return Table("benchmarks", "Benchmarks", _BENCHMARK_COLUMNS, rows)


def _spreads(runs: Runs) -> Table:
    rows = {
        figure.name: {
            "metric": qualified(runs.name, figure).name,
            **_spread(figure, runs.metrics(figure), runs.judged),
            "unit": figure.unit,
        }
        for figure in runs.figures
    }
    title = f"{runs.name}, over {count(runs.planned, 'run')}"
    return Table(_key(f"{runs.name}_figures"), title, _FIGURE_COLUMNS if runs.judged else (), rows)


def _spread(figure: Figure, metrics: Sequence[Metric], judged: bool) -> dict[str, object]:
    """A mean of the runs that went well would flatter, so one run without the figure leaves it unmeasured."""
    observed = [metric.value if metric.n != 0 else None for metric in metrics]
    values = [value for value in observed if value is not None]
    if not judged or len(values) < len(metrics):
        closed = figure.headline(Metric(None), False)
        return {"mean": closed, "stddev": UNMEASURED, "min": closed, "max": closed, "values": observed}
    stddev = round(statistics.stdev(values), 6) if len(values) > 1 else UNMEASURED
    mean = round(statistics.fmean(values), 6)
    return {"mean": mean, "stddev": stddev, "min": min(values), "max": max(values), "values": observed}
