"""Reads a chat, as tools and people write it down, into messages of `role` and `content`."""

from __future__ import annotations

import re
from typing import Any

from ..formats.lists import CellText, cell_structure
from .names import SPEAKERS, role_of

Message = dict[str, Any]

_TURN = re.compile(rf"(?:^|\n|\|) *({'|'.join(SPEAKERS)}) *: *", re.I)


def messages(raw: object) -> list[Message] | None:
    """None if the value is no chat."""
    value = cell_structure(CellText(raw.strip())) if isinstance(raw, str) else raw
    if isinstance(value, str):
        before, *parts = _TURN.split(value)
        turns = [_message(speaker, text.strip()) for speaker, text in zip(parts[::2], parts[1::2])]
        return None if before or not turns else [message for turn in turns for message in turn]
    if isinstance(value, dict):
        value = value.get("messages")
    if not isinstance(value, list):
        return None
    turns = [_turn(item) for item in value]
    return [message for turn in turns for message in turn] if all(turns) else None


def _turn(item: object) -> list[Message]:
    """A message, or a question with its reply. Empty if it is neither."""
    if isinstance(item, list) and len(item) == 2:
        return _message(*item) or _exchange(*item)
    if not isinstance(item, dict):
        return []
    if "role" in item and (item.get("tool_calls") or item["role"] == "tool"):
        return [item]
    if speaker := next((item[key] for key in ("role", "speaker", "from", "type") if key in item), None):
        body = item["data"] if isinstance(item.get("data"), dict) else item
        return _message(
            speaker, next((body[key] for key in ("content", "text", "value", "parts") if key in body), None)
        )
    said: dict[str | None, object] = {}
    for name, value in item.items():
        # Prompt flow has {"inputs": {"question": ...}, "outputs": {"answer": ...}}.
        for key, text in value.items() if isinstance(value, dict) else [(name, value)]:
            said.setdefault(SPEAKERS.get(key.lower()) or _speaker_of(key), text)
    return _exchange(said.get("user"), said.get("assistant"))


def _speaker_of(name: str) -> str | None:
    role = role_of(name)
    return "user" if role == "question" else "assistant" if role in ("answer", "plain_answer", "reply") else None


def _exchange(asked: object, replied: object) -> list[Message]:
    both = [*_message("user", asked), *_message("assistant", replied)]
    return both if len(both) == 2 else []


def _message(speaker: object, content: object) -> list[Message]:
    if isinstance(content, list):
        texts = [part.get("text") if isinstance(part, dict) else part for part in content]
        content = "\n".join(map(str, texts)) if all(isinstance(text, str) for text in texts) else None
    role = SPEAKERS.get(speaker.lower()) if isinstance(speaker, str) else None
    return [{"role": role, "content": str(content)}] if role and isinstance(content, str) else []
