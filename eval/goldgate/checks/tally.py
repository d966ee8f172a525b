"""Adds up graded replies by question, so that a question that is asked often counts no more than any other."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..core.case import Case
from ..core.figure import Metric
from ..core.findings import Miss
from ..core.record import Failure, Record, Reply
from .correctness import Assessment, Outcome, Rules, assess, expectation
from .figures import CHR, OVER, PRECISION, RECALL, UNDER

MAX_EXAMPLES = 3
_MAX_CACHED = 10_000
_MAX_CACHED_CLAIM = 2000


class Mark(NamedTuple):
    """What the figures need of one reply."""

    outcome: Outcome
    refused: bool
    hit: bool | None
    recalled: bool | None
    retrieved: bool | None


@dataclass
class Asked:
    """One question's requests. `wrong` holds a few of its different wrong replies, by answer and reason."""

    case: Case
    marks: Counter[Mark] = field(default_factory=Counter)
    wrong: dict[tuple[str, str], Assessment] = field(default_factory=dict)
    wordings: set[int] = field(default_factory=set)
    failure: Failure | None = None
    answer: str = ""

    def share(self, holds: Callable[[Mark], bool]) -> float:
        """The share of the replies for which something holds. Failed requests are no replies."""
        replies = sum(self.marks.values())
        return sum(n for mark, n in self.marks.items() if holds(mark)) / replies if replies else 0.0

    @property
    def missed(self) -> bool:
        return bool(self.wrong or self.failure)


class Grader:
    """Under load the same reply comes many times, and is graded once."""

    def __init__(self, cases: Mapping[str, Case], rules: Rules) -> None:
        self.cases, self.rules = cases, rules
        self._seen: dict[object, tuple[Assessment, Mark]] = {}

    def grade(self, qid: str, reply: Reply) -> tuple[Assessment, Mark]:
        key = (qid, reply.claim, reply.citations, reply.retrieved_ids, reply.refused)
        if graded := self._seen.get(key):
            return graded
        found = assess(reply, self.cases[qid], self.rules)
        graded = found, Mark(found.outcome, reply.refused, found.hit, found.recalled, found.retrieved)
        if len(self._seen) < _MAX_CACHED and len(reply.claim) <= _MAX_CACHED_CLAIM:
            self._seen[key] = graded
        return graded


class Tally:
    def __init__(self, grader: Grader) -> None:
        self.grader = grader
        self.questions: dict[str, Asked] = {}
        self._without_ids = False

    def add(self, record: Record) -> Mark | None:
        """The reply's mark; None for a failed request."""
        asked = self.questions.get(record.qid) or self.questions.setdefault(
            record.qid, Asked(self.grader.cases[record.qid])
        )
        if (reply := record.reply) is None:
            asked.failure = asked.failure or record.failure or Failure("no reply", "the record holds none")
            return None
        assessment, mark = self.grader.grade(record.qid, reply)
        asked.marks[mark] += 1
        asked.answer = asked.answer or reply.claim[:500]
        self._without_ids |= reply.retrieved_ids is None
        if len(asked.wordings) < 2:
            asked.wordings.add(hash((reply.claim, reply.citations)))
        if mark.outcome is not Outcome.CORRECT and len(asked.wrong) < MAX_EXAMPLES:
            asked.wrong.setdefault((reply.claim, assessment.reason), assessment)
        return mark

    def rate(self, among: Callable[[Case, Mark], bool], holds: Callable[[Mark], bool], why: str = "") -> Metric:
        """A reply weighs 1 / the replies to its question, and n counts the questions that have one `among` them."""
        whole = part = n = 0.0
        for asked in self.questions.values():
            counted = {mark for mark in asked.marks if among(asked.case, mark)}
            if counted:
                whole += asked.share(counted.__contains__)
                part += asked.share(set(filter(holds, counted)).__contains__)
                n += 1
        return Metric.rate(part / whole * n if n else 0, int(n), why)

    def metrics(self) -> dict[str, Metric]:
        gold = self.grader.cases.values()
        unanswered = "no question was answered"
        precision = self.rate(lambda _, m: not m.refused, lambda m: m.outcome is Outcome.CORRECT, unanswered)
        found = {
            "precision": precision,
            "chr": self.rate(lambda _, m: m.hit is not None, lambda m: bool(m.hit), f"{unanswered} that has citations"),
            "under": self.rate(lambda c, _: not c.answerable, lambda m: not m.refused, _not_asked("unanswerable")),
            "over": self.rate(lambda c, _: c.answerable, lambda m: m.refused, _not_asked("answerable")),
            "recall@k": self.rate(lambda _, m: m.recalled is not None, lambda m: bool(m.recalled), _not_asked("cited")),
            "k": Metric(self.grader.rules.k),
            "coverage": Metric(len(self.questions) / len(gold), len(gold)),
        }
        if self._without_ids:
            found["recall@k"] = Metric(None, 0, why="the service is declared to give no retrieved ids", skipped=True)
        if not any(case.answerable and case.gold_citations for case in gold):
            found.update({figure.name: figure.skipped("the gold set has no citations") for figure in (CHR, RECALL)})
        if all(case.answerable for case in gold):
            found["under"] = UNDER.skipped("the gold set has no unanswerable question")
        if not any(case.answerable for case in gold):
            found["over"] = OVER.skipped(why := "the gold set has no answerable question")
            found["precision"] = precision if precision.n else PRECISION.skipped(why)
        return found

    def count(self, holds: Callable[[Mark], bool]) -> int:
        return sum(n for asked in self.questions.values() for mark, n in asked.marks.items() if holds(mark))

    def misses(self) -> Iterator[Miss]:
        """Wrong replies, and failed requests."""
        for asked in self.questions.values():
            for (answer, reason), assessment in asked.wrong.items():
                yield miss(asked.case, assessment.outcome.value, reason, answer, assessment.span)
            if asked.failure:
                yield miss(asked.case, Outcome.FAILED.value, f"the request failed ({asked.failure})")

    def notes(self) -> list[str]:
        skipped = "The service is declared to give no retrieved ids, so recall@k and the check that each citation"
        return [f"{skipped} was retrieved are skipped."] * self._without_ids


def miss(case: Case, kind: str, reason: str, answer: str = "", span: tuple[int, int] | None = None) -> Miss:
    return Miss(case.qid, kind, reason, case.question, expectation(case), answer, span, case.category, case.must_pass)


def _not_asked(kind: str) -> str:
    return f"no {kind} question was asked and got a reply; ask more questions"
