"""Completes what a benchmark measured with what every run has: counts of requests, validity and gates."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any

from ..core.figure import FAILED, SAMPLES, Figure, Metric
from ..core.findings import Findings
from ..core.requests import Traffic
from .benchmark import Benchmark


def all_figures(benchmark: Benchmark[Any], measured: Mapping[str, Metric] | None = None) -> list[Figure]:
    """A figure that was measured but not declared is shown, and cannot be gated since it has no direction."""
    figures = {figure.name: figure for figure in benchmark.figures}
    for figure in (SAMPLES, FAILED):
        figures.setdefault(figure.name, figure)
    return [*figures.values(), *(Figure(name, None, "") for name in measured or () if name not in figures)]


def judge(benchmark: Benchmark[Any]) -> Findings:
    """A benchmark that counts its own `samples` judges its requests itself, as one with cells must."""
    context = benchmark._context
    config, measured = context.config, benchmark._measure(context.folder.records(), context.config)
    if not isinstance(measured, Findings):
        measured = Findings({name: m if isinstance(m, Metric) else Metric(m) for name, m in measured.items()})
    if "samples" not in measured.metrics:
        traffic = Traffic(getattr(config, "timeout", 0))
        for record in context.folder.records():
            if not record.warmup:
                traffic.add(record)
        declared = {figure.name for figure in all_figures(benchmark)}
        limit = None if benchmark._overloads else config.max_error_rate
        measured = dataclasses.replace(
            measured,
            metrics={**{name: m for name, m in traffic.metrics().items() if name in declared}, **measured.metrics},
            concerns=[*measured.concerns, *traffic.concerns(limit, getattr(config, "pin_provider", None))],
            diagnoses=[*traffic.diagnoses(), *measured.diagnoses],
        )
    if measured.gate_results is None:
        return dataclasses.replace(measured, gate_results=context.gates.check(measured.metrics))
    return measured
