"""A judge's part in a run: it is asked about what is new, the run is graded again, and the result says what it did."""

from __future__ import annotations

import dataclasses
import math
import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import IntEnum
from pathlib import Path

from ...checks.accuracy import accuracy
from ...checks.grader import Grader
from ...checks.grounded import grounded, suspected
from ...checks.precision import precision
from ...core.errors import InputError
from ...core.figure import FINE_PLACES, MONEY
from ...core.findings import Column, Concern, Findings, Table
from ...core.grade import Grade
from ...core.result import metric_json
from ...core.wording import amount, clip, count
from ...gold.verdicts import Verdict
from ...targets.engines.registry import ENGINES, find_engine
from ..answers import Answer, read_answers
from ..budget import Budget
from ..context import Context
from ..plugins import import_plugins
from .asking import Asking, cut_off_key
from .calibration import Calibration, calibrate
from .config import JUDGE, JudgeConfig, JudgeSettings, judge_of
from .questions import RIGHT_PROMPT, SUPPORT_PROMPT, Question, about_answer, about_sentence, safe_answer


class Standing(IntEnum):
    """How a run ends, from worst to best. A pass rests on a judge if the run stands lower without it."""

    FAILS = 0
    SUSPECT = 1
    VALID = 2


# Of a run that ended with some findings, its baseline included.
StandingOf = Callable[[Context, Findings], Standing]

_MAX_SENTENCES = 200
# In the order in which they are listed.
_SUPPORT = {False: "unsupported", None: "unsure", True: "supported"}
_SENTENCE_COLUMNS = (
    Column("qid", "id"),
    Column("verdict", "verdict"),
    Column("answer", "sentence"),
    Column("reasons", "the judge's reason"),
)


def check_judge(context: Context) -> None:
    """Refuses wrong settings before the first request. A key that is not set is no fault: it may not be needed."""
    if not (settings := judge_of(context.config)):
        return
    if context.config.budget and settings.input_per_million is None:
        raise InputError(
            "--budget needs the judge's prices. Put input_per_million and output_per_million under judge; "
            "for a local one, both are 0."
        )
    if settings.grounded and grounded not in context.checks:
        context.notes.append("judge.grounded does nothing, since the check is off. Add --checks grounded.")
    if not ENGINES.get(str(settings.engine)):
        import_plugins(context.config.plugins)
    try:
        find_engine(settings.engine)
    except InputError as error:
        raise InputError(f"judge.engine: {error}") from None


def with_judge(context: Context, unjudged: Findings, measure: Callable[[], Findings], standing: StandingOf) -> Findings:
    """With no judge in its settings, a run that is graded again uses the stored verdicts of the judge that it had."""
    config, grader = context.config, context.grader
    if not isinstance(config, JudgeConfig) or not grader or not {accuracy, precision} & {*grader.checks}:
        return unjudged
    recorded = context.conditions.pop(JUDGE, None)
    model = config.judge.model if config.judge else recorded if config.judge is None else None
    if not isinstance(model, str) or any(concern.fatal for concern in unjudged.concerns):
        return unjudged
    context.conditions[JUDGE] = model
    return _Judging(context, grader, model).findings(unjudged, measure, standing)


def use_stored(grader: Grader, model: object) -> None:
    """Makes the grader go by the stored verdicts of the judge that a run's conditions name, if they name one."""
    store = grader.rules.verdicts
    store.judged.update(store.of_judge(str(model), RIGHT_PROMPT) if model else {})


class _Judging:
    def __init__(self, context: Context, grader: Grader, model: str) -> None:
        self._context, self._rules, self._model = context, grader.rules, model
        self._settings, self._store = judge_of(context.config), grader.rules.verdicts
        self._known = {**self._store.of_judge(model, RIGHT_PROMPT), **self._store.of_judge(model, SUPPORT_PROMPT)}
        self._asking: Asking | None = None
        self._unsure: dict[str, Question] = {}
        self._sentences: dict[str, tuple[Question, str]] = {}
        wants_sentences = self._settings and self._settings.grounded and grounded in context.checks
        main, seen = accuracy if accuracy in grader.checks else precision, set()
        for answer in read_answers(context, grader, context.folder.records()):
            if answer.key not in self._unsure and isinstance(mark := answer.marks[main.name], Grade) and mark.unsure:
                self._unsure[answer.key] = about_answer(answer.key, answer.case, answer.reply, self._rules)
            if wants_sentences and (same := (answer.key, answer.reply.contexts)) not in seen:
                seen.add(same)
                self._note_sentences(answer)

    def findings(self, unjudged: Findings, measure: Callable[[], Findings], standing: StandingOf) -> Findings:
        self._ask()
        decided = {key: one for key, one in self._known.items() if one.right is not None and not one.check}
        calibration = calibrate(decided, self._store)
        unsettled = [key for key in self._unsure if key not in self._store.people]
        used = sum(key in decided for key in unsettled)
        is_unproven = bool(used and calibration.fault)
        without = standing(self._context, unjudged) if is_unproven else Standing.VALID
        self._store.judged.update(decided)
        found = unjudged if decided.keys().isdisjoint(self._unsure) else measure()
        concerns, notes = list(found.concerns), list(found.notes)
        if without < Standing.VALID and without < standing(self._context, found):
            concerns.append(self._concern(calibration, len(unsettled), used))
        elif is_unproven:
            notes.append(f"The figures count {count(used, 'verdict')} of the judge {self._model}, {calibration.fault}.")
        undecided = [key for key in unsettled if key not in decided]
        notes += self._notes(calibration, undecided)
        details = {**found.details, JUDGE: self._details(calibration, len(undecided))}
        tables = [*found.tables, *self._sentence_tables()]
        return dataclasses.replace(found, concerns=concerns, notes=notes, details=details, tables=tables)

    def _note_sentences(self, answer: Answer) -> None:
        if answer.reply.contexts and (suspects := list(suspected(answer.case, answer.reply))):
            safe = safe_answer(answer.case, answer.reply, self._rules)
            for sentence in (safe[slice(*statement.span)] for statement, _, _ in suspects):
                question = about_sentence(sentence, answer.case, answer.reply, self._rules)
                self._sentences[question.key] = question, sentence

    def _verdict(self, key: str) -> Verdict | None:
        return self._known.get(key) or self._known.get(cut_off_key(key, (self._settings or JudgeSettings).max_tokens))

    def _ask(self) -> None:
        """Answers that people have settled are asked about too, since they calibrate it.

        They take their turn with the others. If a budget left out just them, a random sample would check none of the
        judge's verdicts, and the corrected figure would take them on trust.
        """
        questions = [*self._unsure.values(), *(question for question, _ in self._sentences.values())]
        new = [question for question in questions if not self._verdict(question.key)]
        if not (new and self._settings):
            return
        context = self._context
        budget = context.budget.left if isinstance(context.budget, Budget) else context.config.budget
        self._asking = Asking(self._settings, self._rules, budget, context.progress)
        self._asking.ask(new)
        self._known.update({verdict.key: verdict for verdict in self._asking.verdicts})

    def _concern(self, calibration: Calibration, unsettled: int, used: int) -> Concern:
        """The sheet lists every unsure answer, and those that the judge left undecided do not calibrate it."""
        context = self._context
        run = context.run_id if context.config.runs_dir == Path("runs") else shlex.quote(str(context.folder.path))
        which = f"the {count(unsettled, 'answer')}"
        if 0 < (wanted := math.ceil(calibration.lacking() * unsettled / used)) < unsettled:
            which = f"the first {wanted:,} of {which}"
        other = "Name a better judge, or review" if calibration.has_enough else "Review"
        return Concern(
            f"The pass rests on the judge {self._model}, {calibration.fault}. {other} {which} that "
            f"`goldgate review {run} --out sheet.csv` lists."
        )

    def _notes(self, calibration: Calibration, undecided: Sequence[str]) -> Iterator[str]:
        name, asking = f"The judge {self._model}", self._asking
        if asking and asking.spent:
            yield f"{name} gave {count(len(asking.verdicts), 'new verdict')}, for {amount(asking.spent, MONEY)}."
        if asking and asking.unsaved:
            yield f"{name} will be asked again, since its verdicts were not stored: {asking.unsaved}"
        if asking and asking.other_model:
            yield f'judge.model is "{self._model}", but "{asking.other_model}" answered. Check that they are the same.'
        if calibration.n:
            yield f"{name} against people, on {count(calibration.n, 'answer')}: {calibration.in_words()}."
        verdicts = [self._verdict(key) for key in undecided]
        problem = asking.problem if asking else "Only its stored verdicts were used."
        if lacking := verdicts.count(None):
            yield f"{name} left {count(lacking, 'answer')} unsure. {problem}"
        elif asking and problem:
            yield f"{name} did not reply to every question. {problem}"
        for reason, n in Counter(one.reason.partition(":")[0] for one in verdicts if one).most_common():
            yield f"{name} left {count(n, 'answer')} unsure: {reason}."
        if said := [self._verdict(key) for key in self._sentences]:
            yes, no = (sum(one.right is side for one in said if one) for side in (True, False))
            yield (
                f"Of {count(len(said), 'sentence')} that grounded suspects, the judge finds {no:,} unsupported and "
                f"{yes:,} supported. That is advice, and changes no figure."
            )

    def _details(self, calibration: Calibration, undecided: int) -> Mapping[str, object]:
        return {
            "model": self._model,
            "prompt": RIGHT_PROMPT,
            "new_verdicts": len(self._asking.verdicts) if self._asking else 0,
            "spent": round(self._asking.spent, FINE_PLACES) if self._asking else 0,
            "undecided": undecided,
            "calibrated": not calibration.fault,
            **{name: metric_json(getattr(calibration, name)) for name in ("agreement", "kappa", "false_passes")},
        }

    def _sentence_tables(self) -> Iterator[Table]:
        rows = []
        for key, (question, sentence) in self._sentences.items():
            verdict = self._verdict(key) or Verdict(key, None)
            said = {"verdict": _SUPPORT[verdict.right], "reasons": verdict.reason}
            rows.append({"qid": question.qid, "answer": clip(sentence, 300), **said})
        rows.sort(key=lambda row: [*_SUPPORT.values()].index(row["verdict"]))
        if rows:
            yield Table("judged_sentences", "Suspected sentences", _SENTENCE_COLUMNS, rows[:_MAX_SENTENCES])
