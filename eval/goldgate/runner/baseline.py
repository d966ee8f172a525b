"""What --baseline adds to a run's own result."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection

from ..checks.leaks import leaks
from ..core.comparable import UNCOMPARED
from ..core.errors import InputError
from ..core.figure import Figure
from ..core.findings import Findings
from ..core.gates import Gate
from ..core.result import Result
from ..load.shard import WHOLE
from ..regression.alignment import align
from ..regression.baseline import run_side
from ..regression.comparison import BREACHES, GATEABLE, REGRESSIONS, compare
from ..regression.regrading import Grading
from ..regression.sides import Side
from ..regression.tolerance import Tolerance
from .config import RuleConfig
from .context import Context
from .masking import without_leaks

# What a run with --baseline has beside its own figures.
BASELINE_FIGURES = (REGRESSIONS, BREACHES, *GATEABLE)


def baseline_figures(own: Collection[str]) -> list[Figure]:
    """A benchmark may have a figure of its own that is named as a gateable one is, and keeps it."""
    return [figure for figure in BASELINE_FIGURES if figure not in GATEABLE or figure.name not in own]


def explain_gates_without_baseline(context: Context) -> None:
    """A file's gate may wait for the first baseline, and a shard's for the merge. A typed one must not pass unseen."""
    for gate in _gates(context):
        if gate.limit is None or getattr(context.config, "shard", WHOLE) != WHOLE:
            continue
        if context.is_live and not gate.pinned:
            raise InputError(f"The gate {gate} would check nothing without a baseline. Name one with --baseline.")
        context.notes.append(f"The gate {gate} was not checked, since there is no baseline.")


def with_baseline(findings: Findings, baseline: Side, result: Result, context: Context) -> Findings:
    """A valid run's findings with the comparison's added. `result` is the run's own."""
    config = context.config
    # If this run is blessed, what the comparison says is no fault of the new baseline.
    context.conditions[UNCOMPARED] = {key: result[key] for key in ("validity", "reasons")}
    # What weakens this run is among its findings already.
    current = dataclasses.replace(run_side(context.folder, result), validity="VALID")
    baseline, current, shared = align(baseline, current, context.gold, grading_of(context))
    seed = getattr(config, "seed", 0)
    found = joined(shared, compare(baseline, current, config.rule, limits_of(config), seed, gates=_gates(context)))
    if context.grader and leaks in context.checks:
        # The baseline may have been blessed before the check was on.
        found = without_leaks(found, context.grader.rules)
    metrics = {figure.name: found.metrics[figure.name] for figure in baseline_figures(findings.metrics)}
    return joined(findings, dataclasses.replace(found, metrics=metrics))


def _gates(context: Context) -> list[Gate]:
    return [gate for gate in context.gates.given if gate.figure in context.gates.deferred]


def grading_of(context: Context) -> Grading | None:
    return Grading(context.grader, context.as_graded, context.run_id) if context.grader else None


def joined(first: Findings, second: Findings) -> Findings:
    """`second` is of a comparison, and so has no scores or misses of its own."""
    return dataclasses.replace(
        first,
        metrics={**first.metrics, **second.metrics},
        gate_results=[*(first.gate_results or ()), *(second.gate_results or ())],
        concerns=[*first.concerns, *second.concerns],
        failures=[*first.failures, *second.failures],
        notes=[*first.notes, *second.notes],
        diagnoses=[*first.diagnoses, *second.diagnoses],
        tables=[*first.tables, *second.tables],
        details={**first.details, **second.details},
    )


def limits_of(config: RuleConfig) -> Tolerance:
    return Tolerance(**(config.tolerance or {}))
