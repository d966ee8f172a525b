"""Whether retrieved texts hold what a gold question is looking for."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from ..core.case import Case
from ..core.fact import Fact
from ..grading.answer import mentions

# Groups of keywords. One of each group must be found.
Wanted = Sequence[Sequence[Fact]]

FACTS_STAND_IN = "The gold set has no expect_any, so its facts stand in as the keywords."


def wanted_keywords(cases: Collection[Case]) -> dict[str, Wanted]:
    """By question, for those that have any. Facts stand in only if no row has keywords, so that n means one thing."""
    if uses_facts(cases):
        return {case.qid: _facts(case) for case in cases if case.answerable and case.has_facts}
    return {case.qid: [case.expect_any] for case in cases if case.expect_any}


def uses_facts(cases: Iterable[Case]) -> bool:
    return not any(case.expect_any for case in cases)


def texts_needed(texts: Iterable[str], wanted: Wanted) -> int | None:
    """How many texts must be read, in order, to have seen the keywords; None if they are not there."""
    for number, text in enumerate(texts, 1):
        if not (wanted := [group for group in wanted if not any(mentions(text, fact) for fact in group)]):
            return number
    return None


def keywords_text(wanted: Wanted) -> str:
    return " and ".join(" or ".join(f'"{fact}"' for fact in group) for group in wanted)


def _facts(case: Case) -> Wanted:
    return [group for group in (*((fact,) for fact in case.must_all), case.answer_any, case.reference_answers) if group]
