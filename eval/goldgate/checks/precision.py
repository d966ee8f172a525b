"""Of the questions that were answered, how many were answered rightly and with a gold source."""

from __future__ import annotations

from ..core.case import Case
from ..core.figure import Figure
from ..core.grade import Grade
from ..core.record import Reply
from .check import Rules, Scope
from .correctness import assess
from .registry import builtin_check


def nothing_to_answer(scope: Scope) -> str:
    if scope.applied or any(case.needs_answer for case in scope.gold):
        return ""
    return "the gold set has no answerable question"


@builtin_check(
    Figure("precision", about="right, with a source"), unmeasured="no question was answered", skipped=nothing_to_answer
)
def precision(case: Case, reply: Reply, rules: Rules) -> Grade | None:
    return None if reply.refused else assess(case, reply, rules)
