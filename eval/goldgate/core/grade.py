"""What a rule made of one answer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Grade:
    """A verdict, its reason, and the offsets in the answer of the text that decided it.

    An `unsure` answer is one that the rules can call neither right nor wrong. It is never `correct`.
    """

    correct: bool
    reason: str = ""
    span: tuple[int, int] | None = None
    unsure: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.correct, str):
            # Any text is true, so Grade("too long") would pass.
            raise TypeError("A grade starts with True or False, and then has its reason.")
        if self.correct and self.unsure:
            raise ValueError("A grade cannot be both correct and unsure.")

    @property
    def verdict(self) -> Literal["pass", "fail", "unsure"]:
        if self.unsure:
            return "unsure"
        return "pass" if self.correct else "fail"
