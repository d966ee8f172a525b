"""How many tokens a reply takes, by the service's own count."""

from __future__ import annotations

from ..core.case import Case
from ..core.figure import TOKENS, Figure
from ..core.record import Reply
from .check import Rules
from .registry import builtin_check


@builtin_check(
    Figure("tokens", "lower", TOKENS, "tokens in and out, a reply"),
    adds_up="mean",
    needs_usage=True,
    by_baseline=True,
    unmeasured="the counts of tokens are missing; return them with every answer, and check reply.usage",
    remedy="Retrieve fewer or shorter chunks, shorten the prompt, or lower max_tokens.",
)
def tokens(case: Case, reply: Reply, rules: Rules) -> float | None:
    """A refusal without usage is taken to have asked no model."""
    if reply.usage is None:
        return 0 if reply.refused else None
    return reply.usage.total_tokens
