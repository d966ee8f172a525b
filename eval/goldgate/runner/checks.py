"""Which checks a run adds to its benchmark's own, and what the result says of them."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from ..checks.accuracy import accuracy
from ..checks.check import Check, Rules
from ..checks.correctness import Outcome
from ..checks.forbidden_calls import forbidden_calls
from ..checks.grader import Grader
from ..checks.precision import precision
from ..checks.registry import known_checks
from ..checks.retrieval import uses_facts
from ..checks.stable import stable
from ..checks.tools import tools
from ..core.errors import InputError, suggestion
from ..core.figure import UNSURE, Figure
from ..core.findings import Concern, Diagnosis, Findings
from ..core.gates import Gate
from ..core.options import Layer, configure
from ..core.wording import clip, count
from ..formats.document import read_document
from ..gold.reader import GoldSet
from ..gold.verdicts import read_verdicts
from ..grading.answer import is_paragraph
from ..grading.negation.cues import Cues, parse_cues
from ..grading.reasons import few
from ..regression.comparison import GATEABLE
from .budget import Budget
from .checks_config import ChecksConfig
from .config import AnswerRulesConfig, GradingConfig, PipelineConfig, predictions_path
from .context import Context
from .plugins import import_plugins
from .verdicts import store_path

# A figure is a top-level key of the result, so a check cannot have the name of another key, or of a score.
RESERVED = {
    *("schema", "benchmark", "run_id", "verdict", "pass", "validity", "reasons", "notes", "metrics", "gates"),
    *("level", "level_claim", "publishable", "publishable_needs", "diagnoses", "misses", "misses_total", "tables"),
    *("conditions", "resumed", "retried", "correct", "cells", "configurations", "by_category", "load", "pareto"),
    *("selected", "warmup", "steps", "broke_first", "broke_at_rps", "limited_by", "refusals", "questions"),
    *("context_sent", "providers", "regressions", "breaches", "paired", "guard", "flipped", "arm_names"),
    *("config", "label", "knobs", "rps", "stage_ms", "status", "confirming", "broken"),
    *("changes", "differences", "shown_better", "shown_worse", "shown_checks", "cut_off"),
    *("decided_by", "disagreements", "shared", "removed_failing", "judge", "judged_sentences"),
    *("changed_answers", "shown_changed", "flaky", "got_worse", "by_turn", "shown_refusals"),
}
_OWN_CHECKS = "If it is a check of your own, load its file with --plugins."
_FINDINGS = {
    "share": 'Too many replies fail the check "{}".',
    "count": 'Too many replies fail the check "{}".',
    "agreement": "Too many questions get different verdicts from one reply to the next.",
    "mean": "The replies are over their limit on {}.",
    "size": "The answers are over their limit on {}.",
}


def added_checks(config: ChecksConfig, gates: Sequence[Gate], figures: Sequence[Figure], load: bool) -> list[Check]:
    """Those that --checks names or a gate needs, and that are not among the benchmark's `figures` anyway.

    Unless told to `load` them, it loads plugins only for a name that it does not know.
    """
    own = {name for figure in figures for name in (figure.name, *figure.aliases)}
    named = list(config.named_checks())
    gated = [gate for gate in gates if gate.figure not in {*own, *(figure.name for figure in GATEABLE)}]
    wanted = [*named, *(gate.figure for gate in gated)]
    if not (wanted or load):
        return []
    broken = import_plugins(config.plugins) if load or set(wanted) - known_checks().keys() else []
    known = known_checks()
    for name in wanted:
        if name not in known:
            raise InputError(" ".join([_unknown(name, known, own, is_gate=name not in named), *broken[:3]]))
    checks = {known[name].name: known[name] for name in wanted if known[name].figure not in figures}
    if taken := {figure.name for check in checks.values() for figure in check.figures} & {*own, *RESERVED}:
        raise InputError(f'The check "{min(taken)}" has the name of a key of the result. Give it another name.')
    return list(checks.values())


def _unknown(name: str, checks: Collection[str], figures: Collection[str], is_gate: bool) -> str:
    if not is_gate:
        return f'There is no check "{clip(name, 80)}". {suggestion(name, checks)} {_OWN_CHECKS}'
    advice = suggestion(name, {*checks, *figures})
    return f'The gate on "{clip(name, 80)}": there is no such figure to gate. {advice} {_OWN_CHECKS}'


def check_settings(config: ChecksConfig, checks: Sequence[Check]) -> dict[str, Any]:
    """By name, for the checks that declare some."""
    given = {name: settings for name, settings in (config.checks or {}).items() if settings}
    if stray := given.keys() - {check.name for check in checks if check.settings}:
        raise InputError(f"checks.{min(stray)} has no settings. Give only its name.")
    return {
        check.name: configure(check.settings, [Layer(given.get(check.name, {}), f"checks.{check.name}.{{}}".format)])
        for check in checks
        if check.settings
    }


def make_grader(context: Context, gold: GoldSet, own: Sequence[Check]) -> Grader:
    """For a benchmark whose figures of answers are the `own` checks."""
    verdicts = read_verdicts(store := store_path(context.config, gold.path))
    if getattr(context.config, "verdict_store", None) and not store.exists():
        context.notes.append(f"There are no stored verdicts, since {store} does not exist.")
    rules = grading_rules(context.config)
    rules = dataclasses.replace(rules, facts_are_keywords=uses_facts(gold.cases), verdicts=verdicts)
    if isinstance(context.config, ChecksConfig):
        _add_late_checks(context, gold, own)
        rules = _prepare_checks(context, rules)
    context.grader = Grader(gold.by_qid, rules, own, context.checks)
    return context.grader


def _prepare_checks(context: Context, rules: Rules) -> Rules:
    """Returns the rules with the settings of the added checks."""
    config = context.config
    totals = [check.total.name for check in context.checks if check.adds_up == "mean"]
    if by_rate := [gate for gate in context.gates.given if gate.rps is not None and gate.figure in totals]:
        raise InputError(f"The gate {by_rate[0]}: a total is of the whole run. Leave the rate out.")
    of_calls = [check.name for check in context.checks if check in (tools, forbidden_calls)]
    if of_calls and config.reply.tool_calls is None:
        raise InputError(f"The check {of_calls[0]} would see no call, since reply.tool_calls is off. Remove that line.")
    context.check_settings = check_settings(config, context.checks)
    rules = dataclasses.replace(rules, settings=context.check_settings, forbid=config.forbid or ())
    if config.forbid:
        # The texts are not recorded, so this is what keeps the check on when the run is graded again.
        context.record_settings(checks={**(config.checks or {}), **config.named_checks()})
    asks_target = isinstance(context.config, PipelineConfig) and context.is_live and not predictions_path(config)
    if config.budget and asks_target:
        context.budget = Budget(config.budget, rules)
    return rules


def _add_late_checks(context: Context, gold: GoldSet, own: Sequence[Check]) -> None:
    """Those that a gold row asks for, and those that the benchmark has named in its settings since they were read."""
    config: ChecksConfig = context.config
    turned_off = (config.checks or {}).keys() - config.named_checks().keys()
    grades_answers = accuracy in own or precision in own
    for name, check in known_checks().items():
        if name != check.name or check in own or (name in turned_off and check not in context.checks):
            continue
        is_asked_for = grades_answers and _is_asked_for(check, gold)
        if (is_asked_for or name in config.named_checks()) and check not in context.checks:
            context.checks = [*context.checks, check]
            context.gates.add(check.figures, {} if check.limit is None else {name: check.limit})


def _is_asked_for(check: Check, gold: GoldSet) -> bool:
    """Every row is looked at, so that a wrong one is refused before the first request."""
    if check.asked_by is None:
        return False
    asked = False
    for case in gold.cases:
        try:
            asked |= check.asked_by(case)
        except ValueError as error:
            raise InputError(f"{gold.path}, question {clip(case.qid, 60)}: {error}") from None
    return asked


def grading_rules(config: AnswerRulesConfig) -> Rules:
    k = config.k if isinstance(config, GradingConfig) else Rules.k
    return Rules(k, config.max_citations, _read_cues(config.cues) if config.cues else None)


def _read_cues(path: Path) -> Cues:
    document = read_document(path)
    try:
        return parse_cues(document)
    except (InputError, ValueError) as error:
        raise InputError(f"{path}: {error}") from None


def explain_checks(grader: Grader, found: Findings, has_baseline: bool) -> Findings:
    """A check that crashed fails the run, gated or not, and leaves its records fit to be graded again."""
    gated = {gate.figure.name for gate in found.gate_results or ()}
    breached = {gate.figure.name for gate in found.gate_results or () if gate.breached}
    again = "Fix the check; `goldgate regrade` then grades this run again, without asking the target."
    concerns, notes, diagnoses = [*found.concerns], [*found.notes], [*_unsure_answers(grader, found), *found.diagnoses]
    unlimited, by_baseline = [], []
    for check in grader.added:
        metric = found.metrics.get(check.name)
        if metric is None or check.name in grader.crashes:
            continue
        names = {figure.name for figure in check.figures}
        if names & breached and check.remedy:
            diagnoses.append(Diagnosis(check.code, _FINDINGS[check.adds_up].format(check.name), check.remedy))
        elif not names & gated and metric.value is None:
            concerns.append(Concern(f"{check.name} could not be measured: {metric.why}."))
        elif not names & gated and check.by_baseline:
            by_baseline.append(check.name)
        elif not names & gated and check.adds_up != "agreement":
            unlimited.append(check.name)
    if flaky := sorted({miss.qid for miss in found.misses if miss.kind == stable.name}):
        named = few([clip(qid, 60) for qid in flaky], 5)
        notes.append(f"Flaky: {named}. The misses of the kind stable show a wrong answer of each.")
    if by_baseline and not has_baseline:
        notes.append(f"With no limit, only a baseline judges {', '.join(by_baseline)}. `goldgate bless` makes one.")
    if unlimited:
        notes.append(f"Measured, but with no limit: {', '.join(unlimited)}. Set one with --gates {unlimited[0]}=LIMIT.")
    failures = [*found.failures, *(f"{crash} {again}" for crash in grader.crashes.values())]
    if grader.cut_off:
        cut_off = count(grader.cut_off, "answer")
        notes.append(f"The model's token limit cut off {cut_off}. Each is graded as it stands; raise the limit.")
        found = dataclasses.replace(found, details={**found.details, "cut_off": grader.cut_off})
    return dataclasses.replace(found, concerns=concerns, failures=failures, notes=notes, diagnoses=diagnoses)


def _unsure_answers(grader: Grader, found: Findings) -> Iterator[Diagnosis]:
    breached = [gate for gate in found.gate_results or () if gate.breached]
    unsure = {miss.qid for miss in found.misses if miss.kind == Outcome.UNSURE.value}
    if not unsure or not any(gate.metric.at_best is not None or gate.figure == UNSURE for gate in breached):
        return
    finding = f"For {count(len(unsure), 'question')} the rules cannot tell if the answer is right, so it does not pass."
    references = (grader.cases[qid].reference_answers for qid in unsure)
    if paragraphs := sum(any(map(is_paragraph, map(str, own))) for own in references):
        finding += f" For {paragraphs:,} of them the reference is a paragraph, which rules cannot grade."
    remedy = (
        "Settle them once, with `goldgate review latest --out review.html`. Or, in those rows, put the key facts under "
        "must_all in place of the reference."
    )
    yield Diagnosis("unsure-answers", finding, remedy)
