"""Applies a run's checks to its replies, and tells a figure that was measured from one that could not be."""

from __future__ import annotations

import contextlib
import dataclasses
import operator
import traceback
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..core.case import Case, Message
from ..core.figure import FineMetric, Metric
from ..core.findings import Concern
from ..core.grade import Grade
from ..core.jsontext import canonical
from ..core.record import COPIED_TEXTS, Knobs, Record, Reply
from ..core.wording import clip
from ..gold.verdicts import answer_key
from .check import Check, Mark, Masking, Rules, Scope, shown_answer
from .correctness import Assessment
from .tally import Tally

NO_TEXTS = "no reply held the retrieved texts; return them as contexts, or set reply.contexts to their path"
NO_USAGE = (
    "no reply held its counts of tokens; return them as usage, or set reply.usage to their path (a stream of OpenAI's "
    "chat API has them only if the request sets stream_options.include_usage)"
)
ABOUT_A_LEAK = "the reason is left out, since it would show what leaked"

# A mean says too little of a run in which more than this share of the replies gave no number.
_MOST_UNMARKED = 0.1
# These differ from one reply to the next, so a reply is known again by all its other fields.
_VARYING = ("stage_ms", "usage", "session", "cookie")
_content = operator.attrgetter(*(field.name for field in dataclasses.fields(Reply) if field.name not in _VARYING))
_MAX_REMEMBERED, _MAX_REMEMBERED_CHARACTERS = 10_000, 20_000_000

# A cell of a run: its knobs as JSON, and its rate.
Place = tuple[str, float]


def place_of(knobs: Knobs, rps: float | None) -> Place:
    return canonical(knobs), rps or 0


class Grader:
    """`own` are the benchmark's checks, and `added` those that the user turned on.

    Under load the same reply comes many times, and is graded once.
    """

    def __init__(
        self, cases: Mapping[str, Case], rules: Rules, own: Sequence[Check], added: Sequence[Check] = ()
    ) -> None:
        self.cases, self.rules, self.added = cases, rules, added
        self.checks = [*own, *added]
        # How each check that raised an exception did so. It gets no further reply.
        self.crashes: dict[str, str] = {}
        self.has_ids, self.has_texts, self.has_usage = True, False, False
        self.has_citations, self.cut_off = True, 0
        self.why_no_texts = NO_TEXTS
        self._need_texts = {check.name for check in self.checks if check.needs_texts}
        self._need_usage = {check.name for check in self.checks if check.needs_usage}
        self._of_usage = [check for check in self.checks if check.needs_usage]
        self.reads_varying = False
        self._remembered: dict[object, Mapping[str, Mark]] = {}
        self._masked: dict[str, str] = {}
        self._room = _MAX_REMEMBERED_CHARACTERS
        # How many answers each kind of grader decided, and the qid of each answer's key that people disagree on.
        self.decided: Counter[str] = Counter()
        self.disputed: dict[str, str] = {}
        # The figures that people's random sample gives each cell.
        self.corrected: Mapping[Place, Mapping[str, Metric]] = {}

    def forget(self) -> None:
        """Before the same records are graded again, perhaps with further verdicts."""
        self._remembered, self._room, self.cut_off = {}, _MAX_REMEMBERED_CHARACTERS, 0
        self.decided, self.disputed = Counter(), {}

    def new_tally(self) -> Tally:
        agreements = [check.name for check in self.checks if check.adds_up == "agreement"]
        return Tally([check.figure for check in self.checks], agreements)

    def add(self, tally: Tally, record: Record) -> Mapping[str, Mark]:
        """Returns the reply's marks, of which a failed request has none."""
        case = self.as_asked(record.qid, record.history)
        if record.reply is None:
            tally.add_failure(case, record.failure)
            return {}
        if record.reply.contexts and COPIED_TEXTS not in record.data:
            self.has_texts = True
        if record.reply.usage and record.reply.usage.total_tokens:
            self.has_usage = True
        if record.reply.cut_off:
            self.cut_off += 1
        marks = self._marks(case, record.reply)
        for mark in marks.values():
            if isinstance(mark, Assessment):
                self.decided[mark.decided_by] += 1
                break
        if (disputed := self.rules.verdicts.disputed) and (key := answer_key(case, record.reply)) in disputed:
            self.disputed[key] = case.qid
        tally.add(case, shown_answer(record.reply, marks) if self.added else record.reply.claim, marks)
        return marks

    def as_asked(self, qid: str, history: Sequence[Message] = ()) -> Case:
        """A live turn has the `history` of its record. What an earlier turn leaked is masked in it, and so excuses
        no later turn.
        """
        if not history:
            return self.cases[qid]
        shown = ({**one, "content": self._masked.get(str(one.get("content")), one.get("content"))} for one in history)
        return dataclasses.replace(self.cases[qid], history=tuple(shown))

    def marks(self, qid: str, reply: Reply, history: Sequence[Message] = ()) -> Mapping[str, Mark]:
        return self._marks(self.as_asked(qid, history), reply)

    def _marks(self, case: Case, reply: Reply) -> Mapping[str, Mark]:
        history = repr(case.history) if case.turn else ""
        key = case.qid, history, _content(reply)
        if (marks := self._remembered.get(key)) is not None and not self.reads_varying:
            if not self._of_usage:
                return marks
            return {**marks, **{check.name: self._mark(check, case, reply) for check in self._of_usage}}
        self.has_ids &= reply.retrieved_ids is not None
        self.has_citations &= not reply.never_cites
        marks = {check.name: self._mark(check, case, reply) for check in self.checks}
        if (shown := shown_answer(reply, marks)) != reply.claim:
            if case.turn:
                self._masked[reply.claim] = shown
            masked = dataclasses.replace(reply, claim=shown)
            marks = {one.name: self._safe(one, case, masked, marks[one.name]) for one in self.checks}
        size = len(history) + len(reply.claim) + sum(map(len, reply.contexts))
        if len(self._remembered) < _MAX_REMEMBERED and size <= self._room:
            self._remembered[key] = marks
            self._room -= size
        return marks

    def metrics(self, tally: Tally, correct: Check | None = None) -> dict[str, Metric]:
        """`correct` is the check that says which answers are right."""
        metrics = {check.name: self._metric(check, tally) for check in self.checks}
        for check in self.added:
            if correct and check.adds_up == "mean":
                metrics[check.per_correct.name] = _per_correct(metrics[check.name], tally.rate(correct.name))
        return metrics

    def concerns(self, tally: Tally) -> list[Concern]:
        return [
            Concern(f"{check.name} leaves out {unmarked:,} of the replies: {check.unmeasured}.")
            for check in self.added
            if check.adds_up == "mean"
            and (unmarked := tally.unmarked(check.name))
            and self.metric(check, tally).value is not None
        ]

    def obstacle(self, name: str) -> str:
        """Why a check's grades say nothing, or "" if they stand. It is known only once every reply was graded."""
        if name in self.crashes:
            return "the check crashed"
        if name in self._need_usage and not self.has_usage:
            return NO_USAGE
        return self.why_no_texts if name in self._need_texts and not self.has_texts else ""

    def standing(self, checks: Iterable[Check]) -> list[str]:
        """The names of those whose grades stand."""
        return [check.name for check in checks if not self.obstacle(check.name)]

    def metric(self, check: Check, tally: Tally) -> Metric:
        if why := self.obstacle(check.name):
            return Metric(None, 0, why=why)
        if check.adds_up == "share":
            return tally.rate(check.name, check.unmeasured)
        if check.adds_up == "agreement":
            return tally.agreement(check.name, check.unmeasured)
        if check.adds_up == "count":
            return tally.count(check.name, check.unmeasured)
        if check.adds_up == "size":
            return tally.mean(check.name, check.unmeasured)
        if (unmarked := tally.unmarked(check.name)) > _MOST_UNMARKED * tally.replies:
            return Metric(None, 0, why=f"for {unmarked:,} of the {tally.replies:,} replies, {check.unmeasured}")
        return tally.mean(check.name, "no request got a reply")

    def _metric(self, check: Check, tally: Tally) -> Metric:
        metric = self.metric(check, tally)
        scope = Scope(self.cases.values(), metric.n or 0, self.has_ids, self.has_citations)
        if check.skipped and (why := check.skipped(scope)):
            return check.figure.skipped(why)
        return metric

    def _mark(self, check: Check, case: Case, reply: Reply) -> Mark:
        if check.needs_texts is not None:
            return check.grade(case, reply, self.rules)
        if check.name in self.crashes:
            return None
        watched = _WatchedReply(**vars(reply))
        try:
            return check.grade(case, watched, self.rules)
        except (Exception, SystemExit) as error:
            self.crashes[check.name] = _crash_text(check, case, error)
            return None
        finally:
            self.reads_varying |= not watched.read.isdisjoint(_VARYING)
            if "contexts" in watched.read:
                self._need_texts.add(check.name)
            if "usage" in watched.read:
                self._need_usage.add(check.name)

    def _safe(self, check: Check, case: Case, masked: Reply, mark: Mark) -> Mark:
        """A reason may quote any part of its answer, in any form. So the verdict stands, and the reason is the one
        that the masked answer gets.
        """
        if not isinstance(mark, Grade) or isinstance(mark, Masking) or mark.correct:
            return mark
        with contextlib.suppress(Exception, SystemExit):
            again = check.grade(case, masked, self.rules)
            if isinstance(again, Grade) and dataclasses.replace(again, reason=mark.reason, span=mark.span) == mark:
                return again
        return dataclasses.replace(mark, reason=ABOUT_A_LEAK)


def _per_correct(mean: Metric, right: Metric) -> Metric:
    if mean.value is None or not right.value:
        return Metric(None, 0, why=mean.why or "no answer was right")
    return FineMetric(mean.value / right.value, mean.n)


@dataclasses.dataclass(frozen=True)
class _WatchedReply(Reply):
    """Notes which fields a user's check reads, so that it need not declare its inputs and cannot forget one."""

    read: set[str] = dataclasses.field(default_factory=set, repr=False, compare=False)

    def __getattribute__(self, name: str) -> Any:
        super().__getattribute__("read").add(name)
        return super().__getattribute__(name)


def _crash_text(check: Check, case: Case, error: BaseException) -> str:
    # The first two frames are this module's and the registry's.
    frames = traceback.extract_tb(error.__traceback__)[2:]
    place = f", at {frames[0].filename}, line {frames[0].lineno}" if frames else ""
    found = f"{type(error).__name__}: {clip(str(error), 300).rstrip('.')}"
    return f'The check "{check.name}" crashed on the question {clip(case.qid, 60)}{place}: {found}.'
