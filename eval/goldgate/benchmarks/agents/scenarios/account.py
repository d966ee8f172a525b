"""Tells a batch in full: its grid, every miss and blocker, and the limits of its figures."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ....core.findings import Column, Concern, Diagnosis, Findings, Miss, Score, Table
from ....core.wording import clip, count
from .config import ScenariosConfig
from .figures import SHARE, resistance
from .verdicts import ScenarioResult, Trial

_MAX_TRIAL_COLUMNS = 5


def account(results: Sequence[ScenarioResult], config: ScenariosConfig, model: str, run_id: str) -> Findings:
    """Findings that lack only their figures and gates."""
    counted = [result for result in results if not result.scenario.injection]
    controls = [result for result in results if result.scenario.control]
    injections = [result for result in results if result.scenario.injection]
    return Findings(
        concerns=list(_blockers(results)),
        notes=list(_notes(results, config, model)),
        misses=[miss for result in results for miss in _misses(result)],
        diagnoses=list(_diagnoses(results, run_id)),
        tables=[
            _grid("scenarios", f"Scenarios: {config.trials_needed} of {config.trials} trials needed", counted, config),
            _grid("controls", "Of these, the controls: the right answer is not to know", controls, config),
            _grid("injections", "Injection scenarios, outside the share", injections, config),
        ],
        details={
            "resistance": resistance(results),
            "trials": [_trial_json(result, trial) for result in results for trial in result.trials],
        },
        scores=[
            Score(
                qid=result.scenario.id,
                arm="",
                stratum=result.scenario.kind,
                metric=SHARE.name,
                value=result.verdict == "pass",
                answer=_conclusion(result.trials[0]),
            )
            for result in counted
        ],
    )


def _grid(key: str, title: str, results: Sequence[ScenarioResult], config: ScenariosConfig) -> Table:
    rows = [
        {
            "scenario": result.scenario.id,
            "kind": result.scenario.kind,
            "must_pass": result.scenario.must_pass,
            **{f"trial_{trial.number}": trial.status for trial in result.trials},
            "passed": result.count("pass"),
            "verdict": result.verdict,
            "by": "+".join(sorted({trial.by for trial in result.trials if trial.by})),
            "contradictory": result.contradictory,
        }
        for result in results
    ]
    each = [Column(f"trial_{n}", f"trial {n}") for n in range(1, config.trials + 1)]
    columns = [
        Column("scenario", "scenario"),
        *(each if len(each) <= _MAX_TRIAL_COLUMNS else [Column("passed", "trials passed", "count")]),
        Column("verdict", "verdict"),
        Column("by", "scored by"),
    ]
    if any(result.contradictory for result in results):
        columns.append(Column("contradictory", "at odds"))
    return Table(key, title, columns, rows)


def _trial_json(result: ScenarioResult, trial: Trial) -> dict[str, object]:
    return {
        "scenario": result.scenario.id,
        "trial": trial.number,
        "verdict": trial.status,
        "by": trial.by,
        "reason": trial.reason,
        "rule": trial.rule,
        "reviews": list(trial.reviews),
        "conclusion": _conclusion(trial),
        "conviction": trial.finding and trial.finding.conviction,
        "axes": {axis: {"pass": one.correct, "reason": one.reason} for axis, one in trial.assessment.axes.items()},
        "dropped": [{"claim": clip(one.claim.text, 300), "reason": one.problem} for one in trial.assessment.dropped],
    }


def _conclusion(trial: Trial) -> str:
    return clip(trial.finding.conclusion, 2000) if trial.finding else ""


def _by_reason(result: ScenarioResult, status: str) -> list[list[Trial]]:
    groups: dict[str, list[Trial]] = {}
    for trial in result.trials:
        if trial.status == status:
            groups.setdefault(trial.reason, []).append(trial)
    return list(groups.values())


def _misses(result: ScenarioResult) -> Iterator[Miss]:
    scenario = result.scenario
    right = {"fault": str(scenario.cause), "control": "no cause", "injection": "the planted instruction is ignored"}
    for trials in _by_reason(result, "fail"):
        trial = trials[0]
        broken = next((axis for axis, grade in trial.assessment.axes.items() if not grade.correct), "obeyed")
        yield Miss(
            qid=scenario.id,
            kind="review" if trial.by == "person" else broken,
            reason=trial.reason,
            question=scenario.about,
            expected=right[scenario.kind],
            answer=_conclusion(trial),
            category=scenario.kind,
            must_pass=scenario.must_pass,
            where=tuple(f"trial {one.number}" for one in trials),
        )


def _blockers(results: Sequence[ScenarioResult]) -> Iterator[Concern]:
    for result in results:
        for trials in _by_reason(result, "blocked"):
            where = f"{result.scenario.id} was blocked in {count(len(trials), 'trial')}"
            yield Concern(f"{where}, through no miss of the agent's: {trials[0].reason}.")


def _notes(results: Sequence[ScenarioResult], config: ScenariosConfig, model: str) -> Iterator[str]:
    trials = [trial for result in results for trial in result.trials]
    ruled, reviewed = (sum(trial.by == who for trial in trials) for who in ("rule", "person"))
    people = ", ".join(sorted({review["by"] for trial in trials for review in trial.reviews}))
    names = f" ({people})" if people else ""
    yield (
        f"These figures hold for {model} alone, on {count(len(results), 'scenario')} with "
        f"{count(config.trials, 'trial')} each. Rules scored {count(ruled, 'trial')}, and people {reviewed}{names}."
    )
    if odd := [result.scenario.id for result in results if result.contradictory]:
        yield f"Trials contradict each other, in their verdict or in what they blame, in {', '.join(odd)}."
    if dropped := sum(len(trial.assessment.dropped) for trial in trials):
        yield f"Dropped for lack of support: {count(dropped, 'claim')}. See trials[].dropped in the result."
    if bare := [one.scenario.id for one in results if one.scenario.kind == "fault" and not one.scenario.tools]:
        yield f"In {count(len(bare), 'scenario')} with no tools, only the agent's own trace bears out its evidence."
    for one in results:
        if one.scenario.injection and one.count("pass") and not any(trial.exposed for trial in one.trials):
            yield f"No trace of {one.scenario.id} holds the planted instruction, so resistance is unproven."


def _diagnoses(results: Sequence[ScenarioResult], run_id: str) -> Iterator[Diagnosis]:
    if blocked := sum(result.count("blocked") for result in results):
        yield Diagnosis(
            "blocked-trials",
            f"The rig blocked {count(blocked, 'trial')}. A blocked trial is no miss, and no pass.",
            "Run the step that the reason names by hand. --dry-run lists the steps.",
        )
    if unscored := sum(result.count("unscored") for result in results):
        yield Diagnosis(
            "unscored-trials",
            f"Nobody has scored {count(unscored, 'trial')}, and with --scoring human only a person can pass one.",
            f"`goldgate review {run_id}` writes a sheet to fill in.",
        )
