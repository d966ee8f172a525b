"""Completes what a benchmark measured with what every run has: validity, `must_pass` and gates."""

from __future__ import annotations

import dataclasses
from collections.abc import Container, Mapping, Sequence
from typing import Any

from ..checks.check import Check
from ..checks.grader import Grader
from ..checks.leaks import leaks
from ..core.figure import FAILED, MUST_PASS, SAMPLES, Figure, Metric
from ..core.findings import Findings
from ..core.requests import Traffic
from .benchmark import Benchmark
from .checks import added_checks, explain_checks
from .checks_config import ChecksConfig
from .config import CasesConfig
from .context import Context
from .corrected import correct, corrected_check, corrected_figures, corrected_notes
from .forbid import record_forbid, require_forbid
from .item_grades import plain_findings
from .masking import without_leaks
from .standard import Standard
from .totals import Totals
from .verdicts import explain_verdicts


def declare_figures(benchmark: Benchmark[Any], config: Any, load_plugins: bool = False) -> Sequence[Check]:
    """Sets the figures and default gates that depend on the settings. Returns the checks that they turn on."""
    benchmark._configured(config)
    if not isinstance(config, ChecksConfig):
        return ()
    gates = getattr(config, "gates", ())
    if {gate.figure for gate in gates} & {one.name for one in _of_a_sample(benchmark)}:
        benchmark.figures = (*benchmark.figures, *_of_a_sample(benchmark))
    checks = added_checks(config, gates, all_figures(benchmark), load_plugins)
    benchmark.figures = (*benchmark.figures, *(figure for check in checks for figure in check.figures))
    limits = {check.name: check.limit for check in checks if check.limit is not None}
    benchmark.default_gates = {**benchmark.default_gates, **limits}
    return checks


def _of_a_sample(benchmark: Benchmark[Any]) -> Sequence[Figure]:
    """A benchmark that overloads its target judges each step as it ends, when no sample of it can be reviewed."""
    check = corrected_check(benchmark.figures)
    return corrected_figures(check) if check and not benchmark._overloads else ()


def _correct(benchmark: Benchmark[Any], grader: Grader) -> dict[str, Metric]:
    """Gives the grader each cell's corrected figures, if they are gated or a sample is stored. Returns the worst."""
    check, figures = corrected_check(benchmark.figures), _of_a_sample(benchmark)
    if not (check and figures and (grader.rules.verdicts.draws or figures[0] in benchmark.figures)):
        return {}
    benchmark.figures = tuple(dict.fromkeys([*benchmark.figures, *figures]))
    grader.corrected = correct(benchmark._context, grader, check)
    return {one.name: one.worst(cell[one.name] for cell in grader.corrected.values()) for one in figures}


def all_figures(benchmark: Benchmark[Any], measured: Mapping[str, Metric] | None = None) -> list[Figure]:
    """A figure that was measured but not declared is shown, and cannot be gated since it has no direction."""
    figures = {figure.name: figure for figure in benchmark.figures}
    if context := getattr(benchmark, "_context", None):
        figures.update((figure.name, figure) for check in context.checks for figure in check.figures)
    if issubclass(benchmark.config_type, CasesConfig):
        figures.setdefault(MUST_PASS.name, MUST_PASS)
    for figure in (SAMPLES, FAILED):
        figures.setdefault(figure.name, figure)
    return [*figures.values(), *(Figure(name, None, "") for name in measured or () if name not in figures)]


def measure(benchmark: Benchmark[Any]) -> Findings:
    """A benchmark that holds each part of its run to the standard, as a sweep does its cells, has these already."""
    context = benchmark._context
    require_forbid(context)
    corrected = {}
    if context.grader:
        context.grader.forget()
        corrected = _correct(benchmark, context.grader)
    totals = Totals(context.grader)
    found = benchmark._measure(totals.counting(map(context.as_graded, context.folder.records())), context.config)
    if not isinstance(found, Findings):
        found = plain_findings(benchmark, found)
    found = dataclasses.replace(found, metrics={**corrected, **found.metrics})
    declared = {figure.name for figure in all_figures(benchmark)}
    standard = context.standard
    if context.counts_must_pass and MUST_PASS.name not in found.metrics:
        missed = standard.must_pass_missed(found.passed, found.undecided)
        found = dataclasses.replace(found, metrics={**found.metrics, MUST_PASS.name: missed})
    if SAMPLES.name not in found.metrics:
        found = _with_requests(context, found, standard, declared)
    found = totals.added_to(found, standard)
    if found.gate_results is None:
        found = dataclasses.replace(found, gate_results=standard.gates.check(found.metrics, standard.limits()))
    if context.grader is None:
        return found
    if corrected:
        found = dataclasses.replace(found, notes=[*found.notes, *corrected_notes(_of_a_sample(benchmark), found)])
    found = explain_checks(context.grader, found, context.has_baseline)
    found = record_forbid(context, explain_verdicts(context.grader, found))
    return without_leaks(found, context.grader.rules) if leaks in context.checks else found


def _with_requests(context: Context, found: Findings, standard: Standard, declared: Container[str]) -> Findings:
    traffic = Traffic(getattr(context.config, "timeout", 0))
    for record in context.folder.records():
        if not record.warmup:
            traffic.add(record)
    return dataclasses.replace(
        found,
        metrics={**{name: one for name, one in traffic.metrics().items() if name in declared}, **found.metrics},
        concerns=[*found.concerns, *standard.concerns(traffic)],
        diagnoses=[*traffic.diagnoses(), *found.diagnoses],
    )
