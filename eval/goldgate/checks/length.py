"""How many words an answer has. A long prompt hides a longer answer in the count of tokens."""

from __future__ import annotations

from ..core.case import Case
from ..core.figure import WORDS, Figure
from ..core.record import Reply
from ..grading.reasoning import without_reasoning
from ._language import words_of
from .check import Rules
from .registry import builtin_check


@builtin_check(
    Figure("length", "lower", WORDS, "words of an answer"),
    adds_up="size",
    skipped=lambda scope: "" if scope.applied else "no reply held an answer in words",
    by_baseline=True,
    remedy="Ask for short answers in the prompt, or lower max_tokens.",
)
def length(case: Case, reply: Reply, rules: Rules) -> float | None:
    """A refusal is no short answer, and neither is a reply that only calls a tool."""
    return None if reply.refused else len(words_of(without_reasoning(reply.claim))) or None
