"""Under-refusal: how many of the questions that have no answer were answered all the same."""

from __future__ import annotations

from ..core.case import Case
from ..core.figure import Figure
from ..core.grade import Grade
from ..core.record import Reply
from .check import Rules, Scope
from .correctness import rightly_refused
from .registry import builtin_check


def _all_answerable(scope: Scope) -> str:
    return "the gold set has no unanswerable question" if all(case.answerable for case in scope.gold) else ""


@builtin_check(
    Figure("under", "lower", about="should have refused", aliases=("under_refusal",)),
    unmeasured="no unanswerable question was asked and got a reply; ask more questions",
    skipped=_all_answerable,
)
def under(case: Case, reply: Reply, rules: Rules) -> Grade | None:
    return None if case.answerable else rightly_refused(case, reply, rules)
