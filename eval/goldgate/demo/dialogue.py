"""Follows a conversation: makes a follow-up question stand alone, and calls the demo's one tool when asked to."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from .text import tags, with_tags
from .words import ASKS_FOR_WORK, ASKS_THE_SAME, IS_URGENT, POINTS_BACK

TOOL = "raise_work_order"
WHICH_ASSET = "Which asset is the work order for?"


def standalone(question: str, history: Sequence[Mapping[str, Any]], aliases: Mapping[str, str]) -> str:
    """The question with what it takes from the conversation put in. The first one stays as it is."""
    before, reply = "", ""
    for message in history:
        if message.get("role") == "user":
            before = _filled(with_tags(str(message.get("content")), aliases), before, reply)
        elif message.get("role") == "assistant":
            reply = str(message.get("content"))
    return _filled(with_tags(question, aliases), before, reply) if before else question


def _filled(question: str, before: str, reply: str) -> str:
    """`before` is the last question, which already stands alone, and `reply` its answer."""
    named, earlier = tags(question), tags(before)
    if named and reply == WHICH_ASSET:
        return f"{before} {named[0]}"
    if named and earlier and re.match(ASKS_THE_SAME, question):
        return before.replace(earlier[0], named[0])
    if not named and (meant := earlier or tags(reply.casefold())):
        return re.sub(POINTS_BACK, meant[0], question, count=1)
    return question


def work_order(question: str, aliases: Mapping[str, str]) -> dict[str, Any] | None:
    """The reply to a request for a work order, or None for any other question. The caller would run the tool."""
    if not re.search(ASKS_FOR_WORK, question.casefold()):
        return None
    plain = with_tags(question, aliases)
    priority = "urgent" if re.search(IS_URGENT, plain) else "routine"
    calls = [{"name": TOOL, "arguments": {"asset": tag.upper(), "priority": priority}} for tag in tags(plain)]
    claim = "" if calls else WHICH_ASSET
    return {"answer_json": {"claim": claim, "citations": []}, "retrieved_ids": [], "tool_calls": calls}
