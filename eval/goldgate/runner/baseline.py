"""Comparisons as results: that of `compare`, and what --baseline adds to a run's own."""

from __future__ import annotations

import contextlib
import dataclasses
from dataclasses import dataclass

from ..checks.check import Rules
from ..checks.leaks import leaks
from ..core import values
from ..core.comparable import require_finished, require_whole, settings_conditions
from ..core.errors import InputError
from ..core.evidence import Evidence
from ..core.figure import FAILED, Figure, Metric
from ..core.findings import Concern, Findings
from ..core.options import option
from ..core.result import Result, build_result
from ..load.shard import WHOLE
from ..regression.baseline import load_side, run_side
from ..regression.comparison import BREACHES, FIGURES, REGRESSIONS, compare
from ..regression.sides import Side, require_same_terms, require_scores
from ..regression.tables import as_misses
from ..regression.tolerance import Tolerance
from ..regression.unsure import without_marks
from ..store.history import index_run
from ..store.run_folder import RunFolder, new_run_id
from .conditions import first_conditions
from .config import ReportFiles, RuleConfig, RunsDir
from .context import Context
from .masking import without_leaks

COMPARE_FIGURES = (*FIGURES, Figure("samples", "higher", "count", "scores paired"), FAILED)
# What a run with --baseline has beside its own figures.
BASELINE_FIGURES = (REGRESSIONS, BREACHES)


def _names(raw: object) -> tuple[str, ...]:
    return tuple(name.strip() for item in values.listed(raw) for name in values.text(item).split(","))


@dataclass(frozen=True)
class CompareConfig(RuleConfig, RunsDir, ReportFiles):
    lower_is_better: tuple[str, ...] = option((), _names, "metrics in which a rise is the bad direction", "A,B")
    seed: int = option(0, values.whole(0), "fixes the sign flips (default 0)", "N")
    strict: bool = option(
        False,
        values.yes_no,
        "pass only if both sides are VALID, and every question is paired",
        ignored_by=("resume", "compare"),
    )


def compare_named(baseline: str, current: str, config: CompareConfig) -> tuple[Result, RunFolder | None]:
    """The comparison is saved like a run, if the runs folder can be written."""
    old, new = (load_side(name, config.runs_dir) for name in (baseline, current))
    for side in (old, new):
        require_finished(side.name, side.conditions, "compared")
    require_whole(old.name, old.conditions, "a baseline")
    found = compare(old, new, config.rule, _limits(config), config.seed, config.lower_is_better)
    if any(leaks.name in side.figures for side in (old, new)):
        found = without_leaks(found, Rules())
    counts = {
        "samples": Metric(
            len({score[:4] for score in without_marks(old).scores} & {score[:4] for score in new.scores})
        ),
        "failed": Metric(sum(side.metrics.get("failed", Metric(0)).value or 0 for side in (old, new))),
    }
    notes = list(found.notes)
    if (old.run_id or old.name) == (new.run_id or new.name):
        notes.append("Both sides are the same run, so they cannot differ.")
    found = dataclasses.replace(found, metrics={**found.metrics, **counts}, notes=notes)
    own = first_conditions()
    conditions = {
        **{key: value for key, value in new.conditions.items() if key not in ("sweep", "cautions")},
        "target": new.conditions.get("target") or new.name,
        "baseline": old.name,
        "current": new.name,
        **{key: own[key] for key in ("goldgate", "python", "started")},
        **settings_conditions(config),
    }
    evidence = Evidence("contract" if "contract" in (old.level, new.level) else "deployment")
    folder = RunFolder(config.runs_dir / new_run_id())

    def result(run_id: str | None) -> Result:
        shown = as_misses(found) if found.failures else found
        return build_result("compare", run_id, COMPARE_FIGURES, shown, conditions, config.strict, evidence=evidence)

    with contextlib.suppress(OSError):
        folder.path.mkdir(parents=True)
        folder.save_result(saved := result(folder.path.name))
        index_run(folder)
        return saved, folder
    return result(None), None


def failed_comparison(message: str, error: bool = True) -> Result:
    findings = Findings(concerns=[Concern(message, fatal=True)])
    return build_result("compare", None, COMPARE_FIGURES, findings, {}, error=error)


def load_baseline(context: Context, benchmark: str) -> Side | None:
    """Refuses what can be seen before the first request, so that no run is spent on it."""
    config, conditions = context.config, context.conditions
    if getattr(config, "shard", WHOLE) != WHOLE:
        context.notes.append("A shard is not compared with the baseline; `goldgate merge` compares the whole run.")
        return None
    try:
        baseline = load_side(str(config.baseline), config.runs_dir)
        if baseline.validity == "INVALID":
            raise InputError(f"{baseline.name} is invalid, so nothing can be compared with it. Name a valid run.")
        require_whole(baseline.name, baseline.conditions, "a baseline")
        require_scores(baseline, config.rule)
        require_same_terms(baseline, Side("", benchmark=benchmark, conditions=conditions))
    except InputError as error:
        raise InputError(f"--baseline: {error} To run without a baseline, give --baseline off.") from None
    return baseline


def with_baseline(findings: Findings, baseline: Side, result: Result, context: Context) -> Findings:
    """A valid run's findings with the comparison's added. `result` is the run's own."""
    config = context.config
    # What weakens this run is among its findings already.
    current = dataclasses.replace(run_side(context.folder, result), validity="VALID")
    found = compare(baseline, current, config.rule, _limits(config), getattr(config, "seed", 0))
    if context.grader and leaks in context.checks:
        # The baseline may have been blessed before the check was on.
        found = without_leaks(found, context.grader.rules)
    return dataclasses.replace(
        findings,
        metrics={**findings.metrics, **{figure.name: found.metrics[figure.name] for figure in BASELINE_FIGURES}},
        gate_results=[*(findings.gate_results or ()), *(found.gate_results or ())],
        concerns=[*findings.concerns, *found.concerns],
        failures=[*findings.failures, *found.failures],
        notes=[*findings.notes, *found.notes],
        diagnoses=[*findings.diagnoses, *found.diagnoses],
        tables=[*findings.tables, *found.tables],
    )


def _limits(config: RuleConfig) -> Tolerance:
    return Tolerance(**(config.tolerance or {}))
