"""Splits CSV and TSV into lines of cells, at the separator under which the header shows."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from ..core.errors import InputError
from .files import is_decoded, require_decoded
from .grid import HEADER_WITHIN, Line, find_header
from .headers import Columns

_SEPARATORS = ",\t;|"
_DECLARED = re.compile(r'"?sep=([^\w\n" ])"?[,;\t ]*\n', re.IGNORECASE)
_LINE = re.compile(r"[^\n]*\n|[^\n]+")

# Any bytes can be read as Windows-1252. Text that was in another code page then shows as runs of accented letters,
# as signs inside words, or as letters that Western languages hardly use.
_LETTERS = "À-ÏÑ-ÖØ-Üß-ïñ-öø-üŒœ"
_SIGNS = "\xa0¡£§©«®°±²³´µ·ªº»¼½¾¿×÷€‘’‚“”„•–—…™"
_NOT_WESTERN = re.compile(
    f"[^\0-\x7f{_LETTERS}{_SIGNS}]|[{_LETTERS}]{{3}}|[a-z][À-Ü]|[A-Za-z][¡£§©«±²³µªº»¼½¾¿×÷‚„•][a-z]"
    f"|(?<![A-Za-z])(?![Çç]à)[{_LETTERS}]{{2}}(?![A-Za-z])|[aeiouyó]³|[a-z]¿|£[a-zó]"
)


def delimited_lines(name: str, text: str, columns: Columns, note: Callable[[str], None]) -> Iterator[Line]:
    text = _decoded(name, text, note)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    if declared := _DECLARED.match(text):
        return _lines(name, text[declared.end() :], declared[1])

    def fit(separator: str) -> tuple[int, int, bool]:
        first: list[Line] = []
        with suppress(InputError):
            for _, line in zip(range(HEADER_WITHIN), _lines(name, text, separator)):
                first.append(line)
        index, known = find_header(first, columns)
        return known, len(first[index].cells) if first else 0, separator == "\t" and name.lower().endswith(".tsv")

    return _lines(name, text, max(_SEPARATORS, key=fit))


def _decoded(name: str, text: str, note: Callable[[str], None]) -> str:
    if not is_decoded(text) and not re.search("[^\0-\x7f\udc80-\udcff]", text):
        western = text.encode("ascii", "surrogateescape").decode("cp1252", "replace")
        if not _NOT_WESTERN.search(western):
            note(f"{name} is not UTF-8, and was read as Windows-1252. Save it as UTF-8 to be sure of its accents.")
            return western
    return require_decoded(name, text)


def _lines(name: str, text: str, separator: str) -> Iterator[Line]:
    """Rows are numbered as a spreadsheet shows them, so a cell of several lines counts once."""
    # Files that were joined with `cat` have a byte-order mark at each seam.
    lines = (match[0].lstrip("\ufeff") for match in _LINE.finditer(text))
    number = 0
    try:
        for number, row in enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), 1):
            if cells := {index: value for index, cell in enumerate(row) if (value := cell.strip())}:
                yield Line(number, cells, len(row))
    except csv.Error as error:
        if "NUL" in str(error):
            raise InputError(f"{name}, row {number + 1} holds a NUL character. Remove it.") from None
        raise InputError(
            f"{name}, row {number + 1}: a cell opens with a double quote but does not end with one. "
            'Put quotes around the whole cell, and write each quote inside it twice ("").'
        ) from None
