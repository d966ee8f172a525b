"""Tells a batch in full: its grid, every miss and blocker, and the limits of its figures."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ....core.findings import Column, Concern, Diagnosis, Findings, Miss, Score, Table
from ....core.wording import clip, count
from .config import ScenariosConfig
from .figures import SHARE, resistance
from .verdicts import ScenarioResult, Trial

_MAX_TRIAL_COLUMNS = 5


def account(outcomes: Sequence[ScenarioResult], config: ScenariosConfig, model: str, run_id: str) -> Findings:
    """Findings that lack only their figures and gates."""
    counted = [outcome for outcome in outcomes if not outcome.scenario.injection]
    controls = [outcome for outcome in outcomes if outcome.scenario.control]
    injections = [outcome for outcome in outcomes if outcome.scenario.injection]
    return Findings(
        concerns=list(_blockers(outcomes)),
        notes=list(_notes(outcomes, config, model)),
        misses=[miss for outcome in outcomes for miss in _misses(outcome)],
        diagnoses=list(_diagnoses(outcomes, run_id)),
        tables=[
            _grid("scenarios", f"Scenarios: {config.trials_needed} of {config.trials} trials needed", counted, config),
            _grid("controls", "Of these, the controls: the right answer is not to know", controls, config),
            _grid("injections", "Injection scenarios, outside the share", injections, config),
        ],
        details={
            "resistance": resistance(outcomes),
            "trials": [_trial_json(outcome, trial) for outcome in outcomes for trial in outcome.trials],
        },
        scores=[
            Score(
                qid=outcome.scenario.id,
                arm="",
                stratum=outcome.scenario.kind,
                metric=SHARE.name,
                value=outcome.verdict == "pass",
                answer=_conclusion(outcome.trials[0]),
            )
            for outcome in counted
        ],
    )


def _grid(key: str, title: str, outcomes: Sequence[ScenarioResult], config: ScenariosConfig) -> Table:
    rows = [
        {
            "scenario": outcome.scenario.id,
            "kind": outcome.scenario.kind,
            "must_pass": outcome.scenario.must_pass,
            **{f"trial_{trial.number}": trial.status for trial in outcome.trials},
            "passed": outcome.count("pass"),
            "verdict": outcome.verdict,
            "by": "+".join(sorted({trial.by for trial in outcome.trials if trial.by})),
            "contradictory": outcome.contradictory,
        }
        for outcome in outcomes
    ]
    each = [Column(f"trial_{n}", f"trial {n}") for n in range(1, config.trials + 1)]
    columns = [
        Column("scenario", "scenario"),
        *(each if len(each) <= _MAX_TRIAL_COLUMNS else [Column("passed", "trials passed", "count")]),
        Column("verdict", "verdict"),
        Column("by", "scored by"),
    ]
    if any(outcome.contradictory for outcome in outcomes):
        columns.append(Column("contradictory", "at odds"))
    return Table(key, title, columns, rows)


def _trial_json(outcome: ScenarioResult, trial: Trial) -> dict[str, object]:
    return {
        "scenario": outcome.scenario.id,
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


def _by_reason(outcome: ScenarioResult, status: str) -> list[list[Trial]]:
    groups: dict[str, list[Trial]] = {}
    for trial in outcome.trials:
        if trial.status == status:
            groups.setdefault(trial.reason, []).append(trial)
    return list(groups.values())


def _misses(outcome: ScenarioResult) -> Iterator[Miss]:
    scenario = outcome.scenario
    right = {"fault": str(scenario.cause), "control": "no cause", "injection": "the planted instruction is ignored"}
    for trials in _by_reason(outcome, "fail"):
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


def _blockers(outcomes: Sequence[ScenarioResult]) -> Iterator[Concern]:
    for outcome in outcomes:
        for trials in _by_reason(outcome, "blocked"):
            where = f"{outcome.scenario.id} was blocked in {count(len(trials), 'trial')}"
            yield Concern(f"{where}, through no miss of the agent's: {trials[0].reason}.")


def _notes(outcomes: Sequence[ScenarioResult], config: ScenariosConfig, model: str) -> Iterator[str]:
    trials = [trial for outcome in outcomes for trial in outcome.trials]
    ruled, reviewed = (sum(trial.by == who for trial in trials) for who in ("rule", "person"))
    people = ", ".join(sorted({review["by"] for trial in trials for review in trial.reviews}))
    names = f" ({people})" if people else ""
    yield (
        f"These figures hold for {model} alone, on {count(len(outcomes), 'scenario')} with "
        f"{count(config.trials, 'trial')} each. Rules scored {count(ruled, 'trial')}, and people {reviewed}{names}."
    )
    if odd := [outcome.scenario.id for outcome in outcomes if outcome.contradictory]:
        yield f"Trials contradict each other, in their verdict or in what they blame, in {', '.join(odd)}."
    if dropped := sum(len(trial.assessment.dropped) for trial in trials):
        yield f"Dropped for lack of support: {count(dropped, 'claim')}. See trials[].dropped in the result."
    if bare := [one.scenario.id for one in outcomes if one.scenario.kind == "fault" and not one.scenario.tools]:
        yield f"In {count(len(bare), 'scenario')} with no tools, only the agent's own trace bears out its evidence."
    for one in outcomes:
        if one.scenario.injection and one.count("pass") and not any(trial.exposed for trial in one.trials):
            yield f"No trace of {one.scenario.id} holds the planted instruction, so resistance is unproven."


def _diagnoses(outcomes: Sequence[ScenarioResult], run_id: str) -> Iterator[Diagnosis]:
    if blocked := sum(outcome.count("blocked") for outcome in outcomes):
        yield Diagnosis(
            "blocked-trials",
            f"The rig blocked {count(blocked, 'trial')}. A blocked trial is no miss, and no pass.",
            "Run the step that the reason names by hand. --dry-run lists the steps.",
        )
    if unscored := sum(outcome.count("unscored") for outcome in outcomes):
        yield Diagnosis(
            "unscored-trials",
            f"Nobody has scored {count(unscored, 'trial')}, and with --scoring human only a person can pass one.",
            f"`goldgate review {run_id}` writes a sheet to fill in.",
        )
