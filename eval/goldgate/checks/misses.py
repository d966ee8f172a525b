"""Lists the requests that failed and the replies that failed a check, as the misses of a result."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Iterator, Sequence

from ..core.case import Case
from ..core.findings import Miss
from ..core.grade import Grade
from ..core.record import Failure
from ._history import earlier_messages
from .correctness import Assessment, Outcome, expectation
from .tally import Question, Sum, Tally


def miss(case: Case, kind: str, reason: str, answer: str = "", span: tuple[int, int] | None = None) -> Miss:
    return Miss(
        case.qid,
        kind,
        reason,
        question=case.question,
        expected=expectation(case),
        answer=answer,
        span=span,
        category=case.category,
        must_pass=case.must_pass,
        history=tuple(earlier_messages(case)),
    )


def failed_request(case: Case, failure: Failure | None) -> Miss:
    return miss(case, Outcome.FAILED.value, f"the request failed ({failure})")


def gold_misses(tally: Tally, names: Collection[str]) -> Iterator[Miss]:
    """Failed requests, and the replies that failed the checks which decide whether a question was handled."""
    for question in tally.questions.values():
        for name in names:
            for (answer, reason), grade in question.examples(name).items():
                yield miss(question.case, _kind(name, grade), reason or f"fails {name}", answer, grade.span)
        if question.failure:
            yield failed_request(question.case, question.failure)


def check_misses(tally: Tally, names: Collection[str]) -> Iterator[Miss]:
    """The replies that failed added checks. The gold row expects nothing of these, and `must_pass` neither."""
    of_replies, agreements = tally.split(names)
    for question in tally.questions.values():
        for name in of_replies:
            for (answer, reason), grade in question.examples(name).items():
                if isinstance(grade, Assessment):
                    continue  # It made the row wrong, and is listed there.
                said = f"{name}: {reason}" if reason else f"fails {name}"
                yield _check_miss(question.case, name, said, answer, grade)
    for name in agreements:
        for wordings, verdicts in tally.wordings(name):
            if not verdicts.agree:
                yield _flaky(name, wordings, verdicts)


def _flaky(name: str, wordings: Sequence[Question], verdicts: Sum) -> Miss:
    question = next(one for one in wordings if one.examples(name))
    (answer, reason), grade = next(iter(question.examples(name).items()))
    among = f" to {len(wordings):,} wordings" if len(wordings) > 1 else ""
    said = f"{name}: right in {verdicts.total:,.0f} of {verdicts.replies:,} replies{among}; this one: {reason}"
    return _check_miss(question.case, name, said, answer, grade)


def _check_miss(case: Case, name: str, reason: str, answer: str, grade: Grade) -> Miss:
    return dataclasses.replace(miss(case, name, reason, answer, grade.span), expected="", must_pass=False)


def _kind(name: str, grade: Grade) -> str:
    if isinstance(grade, Assessment):
        return grade.outcome.value
    return Outcome.UNSURE.value if grade.unsure else name
