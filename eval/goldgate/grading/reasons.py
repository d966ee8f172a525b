"""How a reason quotes the text that decided a verdict."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

_QUOTE_CHARS = 80


class Objection(NamedTuple):
    """Why an occurrence of a fact is no statement of it. `why` is followed by a quotation of the text at `span`."""

    why: str
    span: tuple[int, int]


def quote(text: str) -> str:
    line = " ".join(text.split())
    return f'"{line}"' if len(line) <= _QUOTE_CHARS else f'"{line[:_QUOTE_CHARS]}..."'


def few(quotes: Sequence[str], most: int = 3) -> str:
    """The first few, and a count of the rest."""
    shown = ", ".join(quotes[:most])
    return f"{shown} and {len(quotes) - most} more" if len(quotes) > most else shown
