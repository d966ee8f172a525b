"""Finds the entities in a text by their shape: dates, reference numbers, equipment tags, firms and people."""

from __future__ import annotations

import re

from .shapes import Mention
from .words import STOP_WORDS

_MONTH = "(?:January|February|March|April|May|June|July|August|September|October|November|December)"
_FIRM_ENDINGS = ("AB", "GmbH", "Inc", "Ltd", "Laboratories", "Services", "Systems", "Instruments")
# Where two shapes fit, the earlier wins. A reference number has a longer number than a tag has.
_SHAPES = re.compile(
    rf"\b(?:(?P<DATE>(?:\d{{1,2}} )?{_MONTH} \d{{4}}|(?<=in )(?:19|20)\d\d)"
    r"|(?P<DOCUMENT>[A-Z]{2,3}-\d{4}(?:-\d+)?)"
    r"|(?P<EQUIPMENT>[A-Z]{1,3}-\d+(?:-\d+)?[A-Z]?)"
    r"|(?P<NAME>[A-Z][a-z]+(?: [A-Z][A-Za-z]+\b(?!-))+))\b"
)


def find_entities(text: str) -> list[Mention]:
    found = []
    for shape in _SHAPES.finditer(text):
        kind, words = str(shape.lastgroup), shape[0].split()
        if kind == "NAME":
            if words[0].casefold() in STOP_WORDS:
                continue
            kind = "ORG" if words[-1] in _FIRM_ENDINGS or len(words) > 2 else "PERSON"
        found.append(Mention(kind, shape[0], *shape.span()))
    return found
