"""How many replies make the tool calls that their gold rows expect. No tool is ever run."""

from __future__ import annotations

from ..core.case import Case
from ..core.figure import Figure
from ..core.grade import Grade
from ..core.record import Reply
from .check import Rules
from .correctness import assess_calls
from .registry import builtin_check


@builtin_check(
    Figure("tools", about="make the expected tool calls"),
    unmeasured="no question with expect_calls got a reply",
    asked_by=lambda case: case.expect_calls is not None,
    limit=0.8,
    needs_settings="It runs for the gold rows that have expect_calls.",
    remedy="Read the misses, and describe the tool and its arguments more clearly to the model. If another value is "
    "right too, list it under any_of. If no call was found at all, `goldgate probe` shows what is read from a reply.",
)
def tools(case: Case, reply: Reply, rules: Rules) -> Grade | None:
    return None if case.expect_calls is None else assess_calls(case, reply, rules)
