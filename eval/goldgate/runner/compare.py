"""`compare` as a result: two finished runs or files, graded again as a run would be today."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..checks.check import Rules
from ..checks.leaks import leaks
from ..checks.registry import known_checks
from ..core import values
from ..core.comparable import require_finished, require_whole, settings_conditions
from ..core.errors import InputError
from ..core.evidence import Evidence
from ..core.figure import FAILED, Figure, Metric
from ..core.findings import Concern, Findings
from ..core.gates import Gate, read_gates
from ..core.options import option, options_of
from ..core.result import Result, build_result
from ..regression.alignment import Aligned, align
from ..regression.baseline import GRADED, load_side
from ..regression.comparison import FIGURES, compare
from ..regression.sides import Side
from ..regression.tables import as_misses
from ..regression.unsure import without_marks
from ..store.history import index_run
from ..store.run_folder import RunFolder, new_run_id
from .baseline import grading_of, joined, limits_of
from .checks_config import ChecksConfig
from .conditions import first_conditions
from .config import GradingConfig, ReportFiles, RuleConfig, RunsDir
from .context import Context
from .judge.calibration import calibrate
from .judge.config import JUDGE
from .judge.judging import Standing, use_stored
from .masking import without_leaks
from .registry import find_benchmark
from .replay import recorded_layer
from .run import dry_run

COMPARE_FIGURES = (*FIGURES, Figure("samples", "higher", "count", "scores paired"), FAILED)

# The settings that bear on grades, as against those that say what to ask and how.
_OF_GRADING = {*options_of(GradingConfig), *options_of(ChecksConfig), "retrieval_only", "perturb", "seed"} - {"budget"}


def _names(raw: object) -> tuple[str, ...]:
    return tuple(name.strip() for item in values.listed(raw) for name in values.text(item).split(","))


@dataclass(frozen=True)
class CompareConfig(RuleConfig, RunsDir, ReportFiles):
    gold: Path | None = option(
        None, values.path, "grade both again with this gold set (default: the current run's)", "FILE"
    )
    lower_is_better: tuple[str, ...] = option((), _names, "metrics in which a rise is the bad direction", "A,B")
    higher_is_better: tuple[str, ...] = option((), _names, "metrics in which a fall is the bad direction", "A,B")
    gates: tuple[Gate, ...] = option(
        (),
        read_gates,
        "also limit how many questions are broken or got worse, as in broken=0,got_worse=3",
        "A=1,B=2",
        repeated=True,
        merge=lambda pinned, given: pinned + given,
    )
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
    whole = old, new
    old, new, found = _compared(*whole, config, judge=new.conditions.get(JUDGE))
    if JUDGE in new.conditions and not _has_failed(found):
        found = joined(found, Findings(concerns=list(_rests_on_judge(*whole, config, _standing(found)))))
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
        shown = as_misses(found) if _has_failed(found) else found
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


def _compared(old: Side, new: Side, config: CompareConfig, judge: object) -> Aligned:
    """`judge` is the model whose stored verdicts count, if any."""
    old, new, shared = _aligned(old, new, config.gold, judge)
    lower, higher = config.lower_is_better, config.higher_is_better
    found = compare(old, new, config.rule, limits_of(config), config.seed, lower, higher, config.gates)
    return Aligned(old, new, joined(shared, found))


def _has_failed(found: Findings) -> bool:
    return bool(found.failures) or any(gate.status == "fail" for gate in found.gate_results or ())


def _standing(found: Findings) -> Standing:
    if _has_failed(found):
        return Standing.FAILS
    return Standing.SUSPECT if found.concerns else Standing.VALID


def _rests_on_judge(old: Side, new: Side, config: CompareConfig, judged: Standing) -> Iterator[Concern]:
    """Sides that cannot be graded again keep their own validity, and nothing more is known of them."""
    with contextlib.suppress(InputError), _as_today(new, config.gold) as context:
        if context and context.grader:
            use_stored(context.grader, judge := new.conditions[JUDGE])
            store = context.grader.rules.verdicts
            fault = calibrate(store.judged, store).fault
            if fault and _standing(_compared(old, new, config, judge=None).findings) < judged:
                command = f"goldgate review {new.run_id or 'RUN'} --out sheet.csv"
                yield Concern(
                    f"The pass rests on the judge {judge}, {fault}. Review the answers that `{command}` lists."
                )


def _aligned(old: Side, new: Side, gold: Path | None, judge: object) -> Aligned:
    with contextlib.ExitStack() as cleanup:
        try:
            context = cleanup.enter_context(_as_today(new, gold))
        except InputError as error:
            if gold:
                raise
            aligned = align(old, new)
            note = f"Both sides are compared as they were graded, since they cannot be graded again: {error}"
            return aligned._replace(findings=joined(aligned.findings, Findings(notes=[note] if old.gradable else [])))
        if context and context.grader:
            use_stored(context.grader, judge)
        return align(old, new, context.gold, grading_of(context)) if context else align(old, new)


@contextlib.contextmanager
def _as_today(side: Side, gold: Path | None) -> Iterator[Context | None]:
    """A run with the side's settings of grading, that is made ready and sends nothing. None if it has no grader."""
    base = side.conditions.get("base") or side.benchmark
    named = gold or side.conditions.get("gold")
    if base not in GRADED or not named:
        if gold:
            raise InputError(f"--gold: {side.name} is no run of {', '.join(GRADED)}, so it cannot be graded again.")
        yield None
        return
    benchmark = find_benchmark("qa" if base == "qa" else "sweep")()
    settings = {name: value for name in _OF_GRADING if (value := side.setting(name)) is not None}
    # A comparison loads no plugin, so a user's check keeps its scores.
    if isinstance(checks := settings.get("checks"), dict):
        settings["checks"] = {name: own for name, own in checks.items() if name in known_checks()}
    layer = recorded_layer({**settings, "gold": named}, benchmark.config_type, side.name)
    with dry_run(benchmark, [layer]) as ready:
        yield ready._context
