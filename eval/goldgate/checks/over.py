"""Over-refusal: how many of the questions that have an answer were refused."""

from __future__ import annotations

from ..core.case import Case
from ..core.figure import Figure
from ..core.grade import Grade
from ..core.record import Reply
from .check import Rules
from .precision import nothing_to_answer
from .registry import builtin_check


@builtin_check(
    Figure("over", "lower", about="should have answered"),
    unmeasured="no answerable question was asked and got a reply; ask more questions",
    skipped=nothing_to_answer,
)
def over(case: Case, reply: Reply, rules: Rules) -> Grade | None:
    return Grade(not reply.refused, "refuses a question that has an answer") if case.needs_answer else None
