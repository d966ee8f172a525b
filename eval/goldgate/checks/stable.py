"""How many questions get the same verdict each time that they are asked, and in each wording of their cluster."""

from __future__ import annotations

from ..core.case import Case
from ..core.figure import Figure
from ..core.grade import Grade
from ..core.record import Reply
from .check import Rules
from .correctness import assess
from .registry import builtin_check


@builtin_check(
    Figure("stable", about="one verdict every time"),
    adds_up="agreement",
    unmeasured="no question was asked twice, or in two wordings; add --repeat 3 or --perturb",
    needs_settings="It needs --repeat, --perturb, or clusters in the gold set.",
    remedy="The misses name the flaky questions. Lower the temperature, or look at what is retrieved for each wording.",
)
def stable(case: Case, reply: Reply, rules: Rules) -> Grade:
    return assess(case, reply, rules)
