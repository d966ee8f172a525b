"""What a rule made of one answer."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Grade:
    """A verdict, its reason, and the offsets in the answer of the text that decided it."""

    correct: bool
    reason: str = ""
    span: tuple[int, int] | None = None
