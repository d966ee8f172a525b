"""Grades the records of `qa`, in which the retrieved texts may come from a question's context sources."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ....checks.check import Mark, shown_answer
from ....checks.grader import Grader
from ....checks.tally import Tally
from ....core.case import Case
from ....core.grade import Grade
from ....core.record import Record, Reply
from .routing import Gathered


@dataclass(frozen=True)
class Graded:
    """One asking of a question. `marks` has the checks that applied, and whose grades stand."""

    case: Case
    record: Record
    gathered: Gathered
    marks: Mapping[str, Mark]

    @property
    def answer(self) -> str:
        return shown_answer(self.record.reply, self.marks) if self.record.reply else ""

    def fault(self, name: str) -> Grade | None:
        """The check's grade, if the reply failed it."""
        mark = self.marks.get(name)
        return mark if isinstance(mark, Grade) and not mark.correct else None


def grade_records(records: Iterable[Record], grader: Grader) -> tuple[list[Graded], Tally]:
    tally, found = grader.new_tally(), []
    for record in records:
        data: Mapping[str, Any] = record.data
        case, gathered = grader.as_asked(record.qid, record.history), Gathered(**data)
        seen = record
        if gathered.sources:
            grader.has_texts = True
            seen = record if record.failure else dataclasses.replace(record, reply=_routed(case, record, gathered))
        found.append((case, record, gathered, grader.add(tally, seen)))
    standing = grader.standing(grader.checks)
    graded = [
        Graded(case, record, gathered, {name: marks[name] for name in standing if marks.get(name) is not None})
        for case, record, gathered, marks in found
    ]
    return graded, tally


def by_question(graded: Iterable[Graded]) -> list[list[Graded]]:
    """The askings of each question."""
    found: dict[str, list[Graded]] = {}
    for one in graded:
        found.setdefault(one.case.qid, []).append(one)
    return list(found.values())


def _routed(case: Case, record: Record, gathered: Gathered) -> Reply:
    """The reply with the sources' texts, and with all that it could rightly cite, or None if that is not known."""
    reply = record.reply or Reply("")
    citable = None
    if reply.retrieved_ids is not None and gathered.ids is not None:
        working = (name for name in gathered.sources if name not in gathered.degraded)
        citable = (*reply.retrieved_ids, *gathered.ids, *working)
    # A source's reply may repeat the question, which is no context.
    texts = tuple(text.replace(case.question, " ") for text in gathered.texts)
    return dataclasses.replace(reply, retrieved_ids=citable, contexts=texts)
