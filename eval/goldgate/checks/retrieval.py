"""Whether retrieved texts hold what a gold question is looking for."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Union

from ..core.case import Case
from ..core.fact import Fact, forms_of
from ..core.figure import Figure
from ..core.grade import Grade
from ..core.record import Reply
from ..grading.answer import grade_answer, mentions
from .check import Rules, Scope
from .registry import builtin_check


@dataclass(frozen=True)
class _Reference:
    """A reference answer as a keyword. It is in its author's words, so a text may give it without holding it."""

    text: str
    question: str

    def __str__(self) -> str:
        return self.text


Keyword = Union[Fact, _Reference]
# Groups of keywords. One of each group must be found.
Wanted = Sequence[Sequence[Keyword]]

FACTS_STAND_IN = "The gold set has no expect_any, so its facts stand in as the keywords."


def _no_keywords(scope: Scope) -> str:
    has_some = any(case.expect_any or _keywords(case, from_facts=True) for case in scope.gold)
    return "" if has_some else "the gold set has no keywords"


@builtin_check(
    Figure("retrieval", about="a keyword reached the context"),
    unmeasured="no question with keywords got a reply",
    skipped=_no_keywords,
    needs_texts=True,
)
def retrieval(case: Case, reply: Reply, rules: Rules) -> Grade | None:
    if not (wanted := _keywords(case, rules.facts_are_keywords)):
        return None
    return Grade(texts_needed(reply.contexts, wanted) is not None, f"the context lacks {keywords_text(wanted)}")


def wanted_keywords(cases: Collection[Case]) -> dict[str, Wanted]:
    """By question, for those that have any."""
    from_facts = uses_facts(cases)
    return {case.qid: wanted for case in cases if (wanted := _keywords(case, from_facts))}


def uses_facts(cases: Iterable[Case]) -> bool:
    """Facts stand in only if no row has keywords, so that n means one thing."""
    return not any(case.expect_any for case in cases)


def texts_needed(texts: Iterable[str], wanted: Wanted) -> int | None:
    """How many texts must be read, in order, to have seen the keywords; None if they are not there."""
    for number, text in enumerate(texts, 1):
        if not (wanted := [group for group in wanted if not any(_holds(text, keyword) for keyword in group)]):
            return number
    return None


def keywords_text(wanted: Wanted) -> str:
    return " and ".join(" or ".join(f'"{fact}"' for fact in group) for group in wanted)


def _holds(text: str, keyword: Keyword) -> bool:
    if not isinstance(keyword, _Reference):
        return mentions(text, keyword)
    if mentions(text, keyword.text):
        return True
    return grade_answer(text, question=keyword.question, reference_answers=keyword.text).correct


def _keywords(case: Case, from_facts: bool) -> Wanted:
    if not from_facts:
        return [case.expect_any] if case.expect_any else []
    references = [_Reference(text, case.question) for text in case.reference_answers]
    groups: Wanted = [*map(forms_of, case.must_all), case.answer_any, references]
    return [group for group in groups if group] if case.answerable and case.needs_source else []
