"""CSV that is safe to open in a spreadsheet."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "'")
_NEEDS_QUOTES = re.compile(r'[",\r\n;\t]')


def csv_line(cells: Iterable[object]) -> str:
    texts = ["" if cell is None else _text(cell) if isinstance(cell, str) else f"{cell}" for cell in cells]
    return ",".join(texts) + "\n"


@lru_cache(maxsize=1024)  # Ids and knobs repeat from row to row.
def _text(cell: str) -> str:
    """A leading apostrophe makes a spreadsheet show text that it would otherwise run as a formula."""
    cell = cell.replace("\0", " ")
    if cell.lstrip(" ").startswith(_FORMULA_STARTS):
        cell = "'" + cell
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES.search(cell) else cell
