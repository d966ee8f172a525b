"""Tells the rows of a sheet that are no questions: the titles of sections, totals and footers."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping

from ..formats.grid import Unreadable
from ..formats.lists import CellText

# In words. A longer text under the question's header may be a question that still lacks its answer.
_TITLE_WORDS = 6

_TOTAL = re.compile(r"(?:grand |sub-?)?(?:totals?|sum|count|average|mean|pass rate)(?: \w+){0,2}:?", re.I)
_FIGURE = re.compile(r"[-\d.,%/ $€£]+(?: questions| rows| passed)?", re.I)
_FOOTER = re.compile(
    r"(?:last |prepared |written |created |reviewed |approved |updated |modified |exported |generated )+"
    r"(?:by|on|at)\b|last (?:updated|modified|reviewed)|(?:notes?|author|owner|version|source|legend) ?:"
    r"|confidential$|page \d|end of|©|\*|#",
    re.I,
)
_ASKS = re.compile(
    r"[?？؟]|^(?:who|whom|whose|what|when|where|which|why|how|is|are|was|were|do|does|did|can|could|should|will|would"
    r"|may|tell|list|name|give|show|explain|describe|summari[sz]e|compare|define|write|find|ignore|please|i)\b",
    re.I,
)


def aside(row: Mapping[str, object], question: Collection[str], graded: Collection[str]) -> str | None:
    """The words of a row that is no question; None if it may be one. The collections are names of columns."""
    if not row or not all(isinstance(value, (CellText, Unreadable)) for value in row.values()):
        return None
    filled = {name: str(value) for name, value in row.items() if value}
    texts = [text for name, text in filled.items() if not isinstance(row[name], Unreadable)]
    asked = next((filled[name] for name in question if name in filled), "")
    if not texts or any(isinstance(row.get(name), Unreadable) for name in question) or "?" in asked:
        return None
    has_expectation = any(name in filled for name in graded)
    if _TOTAL.fullmatch(texts[0]) and all(map(_FIGURE.fullmatch, texts[1:])):
        # "Total revenue" beside an amount is a question and its answer.
        is_bare = len(texts[0].split()) == 1 or re.search(r"total:?$|questions|rows|cases|pass", texts[0], re.I)
        return texts[0] if is_bare or not (asked and has_expectation) else None
    if (
        _FOOTER.match(texts[0])
        and len(filled) <= 2
        and (not has_expectation or _FOOTER.fullmatch(texts[0].rstrip(" :")))
    ):
        return texts[0]
    if has_expectation:
        return None
    if not asked:
        return None if any("?" in text for text in texts) else texts[0]
    is_title = len(filled) == 1 and len(asked.split()) <= _TITLE_WORDS and not _ASKS.search(asked)
    return asked if is_title else None
