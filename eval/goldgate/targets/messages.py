"""A conversation's messages in the form that each protocol takes. The gold set's own form is OpenAI's."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..core.case import Message
from ..core.jsontext import compact

_SYSTEM_ROLES = ("system", "developer")
_LANGCHAIN_TYPES = {"user": "human", "assistant": "ai", "developer": "system"}


def is_system(message: Message) -> bool:
    return message.get("role") in _SYSTEM_ROLES


def is_message(value: object) -> bool:
    """In any of the forms below."""
    return isinstance(value, list) or (isinstance(value, dict) and bool(value.keys() & {"role", "type", "parts"}))


def _text(message: Message) -> str:
    content = message.get("content")
    if isinstance(content, list):
        return "".join(str(part.get("text", "")) if isinstance(part, dict) else str(part) for part in content)
    return content if isinstance(content, str) else compact(content or message.get("tool_calls") or "")


def _spoken(messages: Sequence[Message]) -> list[Message]:
    return [message for message in messages if not is_system(message)]


def _responses(messages: Sequence[Message]) -> list[object]:
    """OpenAI can do without the type, but llama.cpp rejects an assistant's message that has none."""
    return [{"type": "message", **message} for message in messages]


def _gemini(messages: Sequence[Message]) -> list[object]:
    return [
        {"role": "model" if one["role"] in ("assistant", "model") else "user", "parts": [{"text": _text(one)}]}
        for one in _spoken(messages)
    ]


def _langchain(messages: Sequence[Message]) -> list[object]:
    return [
        {"type": _LANGCHAIN_TYPES.get(str(one["role"]), one["role"]), "content": _text(one)}
        | {key: value for key, value in one.items() if key in ("name", "tool_call_id")}
        for one in messages
    ]


def _pairs(messages: Sequence[Message]) -> list[list[str]]:
    pairs: list[list[str]] = []
    for message in _spoken(messages):
        if message["role"] == "user":
            pairs.append([_text(message), ""])
        elif pairs:
            pairs[-1][1] = f"{pairs[-1][1]}\n{_text(message)}".strip()
        else:
            pairs.append(["", _text(message)])
    return pairs


def _transcript(messages: Sequence[Message]) -> str:
    return "\n".join(f"{str(message['role']).capitalize()}: {_text(message)}" for message in messages)


def _system_text(messages: Sequence[Message]) -> str | None:
    return "\n\n".join(map(_text, filter(is_system, messages))) or None


def _gemini_system(messages: Sequence[Message]) -> object:
    return (text := _system_text(messages)) and {"parts": [{"text": text}]}


# By what follows `messages` or `history` in a placeholder.
FORMS: dict[str, Callable[[Sequence[Message]], object]] = {
    "": list,
    ".responses": _responses,
    ".anthropic": _spoken,
    ".gemini": _gemini,
    ".langchain": _langchain,
    ".pairs": _pairs,
    ".text": _transcript,
}
# These have no place for a system message, which one of SYSTEM_FORMS gives. That is None if there is no such message.
WITHOUT_SYSTEM = (".anthropic", ".gemini", ".pairs")
SYSTEM_FORMS: dict[str, Callable[[Sequence[Message]], object]] = {
    "system.text": _system_text,
    "system.gemini": _gemini_system,
}
