"""Undoes the damage to text that lost its markup: "played byJack Scanlon1." was "played by **Jack Scanlon**[1]."."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .lexicon import FUNCTION_WORDS, MONTH_NAMES

_NOTE = r"(?P<note>[1-9][1-9]?|[1-5]{3})(?=[.,]?(?:\s|$))"
_YEAR = r"(?:1\d|20)\d\d"
_LOST_SPACE = re.compile(
    r"\b(?:[a-z]{2,}(?=[A-Z][a-z.]|\d{4})|(?:of|is|are|was|has|about|around)(?=\d)|\d{4}(?=[a-z]{2}))"
)
_AFTER_WORD = re.compile(rf"[A-Za-z][a-z]{{2}}{_NOTE}")
_AFTER_DATE = re.compile(rf"(?:{'|'.join(MONTH_NAMES)})\s(?:\d\d?,?\s)?{_YEAR}{_NOTE}", re.IGNORECASE)
_AFTER_YEAR = re.compile(rf"\b(?:in|since|until)\s{_YEAR}(?P<note>[1-9]{{1,2}})(?=\.(?:\s|$))")
_LETTERS = re.compile("[A-Za-z]+")
_GLUED = FUNCTION_WORDS - {"an", "in", "a", "s", "i", "us", "am", "it", "on"} | {"after", "before", "during"}
_ASKS_FOR_TIME = re.compile(r"\b(?:when|year|date)\b", re.IGNORECASE)
_ANY_DAMAGE = re.compile(r"[a-z][A-Z\d]|\d{4}\w")


def repairs(answer: str, question: str, references: Sequence[str]) -> dict[int, str]:
    """What to read in the place of single characters. Digits come off a number only where it has to be a year."""
    if not _ANY_DAMAGE.search(answer):
        return {}
    changes = {match.end(): f" {answer[match.end()]}" for match in _LOST_SPACE.finditer(answer)}
    for pattern in (_AFTER_WORD, _AFTER_DATE, *([_AFTER_YEAR] if _ASKS_FOR_TIME.search(question) else [])):
        for match in pattern.finditer(answer):
            changes.update(dict.fromkeys(range(*match.span("note")), " "))
    # A space lost between two small letters shows only against a reference, so other damage has to vouch for it.
    if not changes:
        return {}
    for reference in references:
        start = answer.find(reference)
        end = start + len(reference)
        if start >= 0 and reference[0].isalpha() and reference[-1].isalpha():
            left, right = _LETTERS.match(answer[max(start - 9, 0) : start][::-1]), _LETTERS.match(answer, end)
            glued = {start: left[0][::-1] if left else "", end: right[0] if right else ""}
            # Emphasis is lost at both ends, so a space that is plainly missing at one end speaks for the other.
            plain = glued[start].lower() in _GLUED or (glued[start] and reference[0].isupper())
            if (plain and len(reference) > 4) or all(not word or word.lower() in _GLUED for word in glued.values()):
                changes.update({at: f" {answer[at]}" for at, word in glued.items() if word})
    return changes
