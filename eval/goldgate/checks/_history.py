"""The text of the messages that came before a question."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ..core.case import Case


def earlier_messages(case: Case) -> Iterator[tuple[str, str]]:
    """Each one's role and text. Content that comes in parts gives those that are text."""
    for message in case.history:
        content = message.get("content")
        parts = content if isinstance(content, list) else [content]
        texts = (part.get("text") if isinstance(part, Mapping) else part for part in parts)
        yield str(message.get("role", "")), "\n".join(text for text in texts if isinstance(text, str))
