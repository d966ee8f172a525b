"""Turns lines of cells into rows: finds the header, and refuses a line that does not fit under it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple, Union

from ..core.errors import InputError
from ..core.wording import clip, count
from .headers import SURE, Columns, quoted
from .lists import CellText, NumberText

HEADER_WITHIN = 50
MAX_COLUMNS = 1_000

_ERRORS = frozenset({"#N/A", "#REF!", "#NAME?", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#ERROR!"})

# A row with its place, or the reason why one row cannot be read.
Found = Union[tuple[str, dict[str, Any]], InputError]


class Unreadable(str):
    """In place of a cell's text: why it has none, and the remedy. It matters only below the header."""


class Line(NamedTuple):
    """The cells that are not empty, by column from 0. Only delimited text has a `width`."""

    number: int
    cells: dict[int, str]
    width: int | None = None


def error_cell(text: str) -> Unreadable:
    return Unreadable(f"holds the spreadsheet error {clip(text, 20)}. Correct the formula, or type the value.")


def find_header(lines: Sequence[Line], columns: Columns) -> tuple[int, int]:
    """The header's index among the first lines, and how many known columns it names."""
    counts = [columns.count(line.cells.values()) for line in lines[:HEADER_WITHIN]]
    ranks = [(SURE, 0) if n >= SURE else (n, len(line.cells)) for n, line in zip(counts, lines)]
    index = ranks.index(max(ranks)) if ranks else 0
    return index, counts[index] if counts else 0


def grid_rows(where: str, lines: Iterable[Line], columns: Columns) -> Iterator[Found]:
    rest = iter(lines)
    first = list(islice(rest, HEADER_WITHIN))
    if not first:
        return
    index, known = find_header(first, columns)
    header = first[index]
    if not known:
        raise InputError(
            f"{where} has no header that names a known column; row {header.number} holds "
            f"{quoted(header.cells.values())}. {columns.remedy}"
        )
    names = _names(f"{where}, row {header.number}", header, columns)
    for line in chain(first[index + 1 :], rest):
        if line.cells == header.cells:
            continue  # Exports that were joined, or printed page by page, repeat their header.
        place = f"{where}, row {line.number}"
        if columns.count(line.cells.values()) >= max(SURE, len(line.cells) / 2):
            raise InputError(f"{place} is a second header, unlike row {header.number}. Keep one table and one header.")
        try:
            yield place, _loose_row(place, line, header, names) if columns.loose else _row(place, line, header, names)
        except InputError as error:
            yield error


def _names(place: str, header: Line, columns: Columns) -> dict[int, str]:
    if len(header.cells) > MAX_COLUMNS:
        raise InputError(f"{place} has more than the limit of {MAX_COLUMNS:,} columns. Remove those not needed.")
    indexes: dict[str, int] = {}
    for index, cell in sorted(header.cells.items()):
        if isinstance(cell, Unreadable):
            raise InputError(f"{place}: column {_letters(index)} {cell}")
        name = columns.of_header(cell)
        if (first := indexes.setdefault(name, index)) != index:
            raise InputError(
                f'{place}: columns {_letters(first)} and {_letters(index)} are both "{clip(name, 60)}". '
                "Keep one; a cell can hold several values, with | between them."
            )
    return {index: name for name, index in indexes.items()}


def _require_width(place: str, line: Line, header: Line, names: dict[int, str]) -> None:
    if line.width and header.width and not max(names) < line.width <= header.width:
        raise InputError(
            f"{place} has {count(line.width, 'cell')}, and the header has {header.width}. Give it one for each "
            "column, with double quotes around any that holds the separator or a line break."
        )


def _unnamed(place: str, index: int, text: str, header: Line) -> InputError:
    return InputError(
        f'{place}: column {_letters(index)} holds "{clip(text, 40)}" but has no name in row {header.number}. '
        "Name the column, or empty it."
    )


def _is_row_number(index: int, text: str) -> bool:
    """pandas and R number their rows in a first column without a name."""
    return index == 0 and text.isdigit()


def _row(place: str, line: Line, header: Line, names: dict[int, str]) -> dict[str, Any]:
    _require_width(place, line, header, names)
    for index, text in line.cells.items():
        if index not in names:
            if _is_row_number(index, text):
                continue
            raise _unnamed(place, index, text, header)
        if isinstance(text, Unreadable) or text in _ERRORS:
            raise InputError(f'{place}: "{names[index]}" {error_cell(text) if text in _ERRORS else text}')
    return {name: _cell(line.cells.get(index, "")) for index, name in names.items()}


def _loose_row(place: str, line: Line, header: Line, names: dict[int, str]) -> dict[str, Any]:
    """In delimited text, a cell past the last name is more likely the rest of one that holds the separator."""
    alone = len(line.cells) == 1
    if not alone:
        _require_width(place, line, header, names)
    row = dict.fromkeys(names.values(), "")
    for index, text in line.cells.items():
        if index in names:
            row[names[index]] = text
        elif line.width and index > max(names) and not alone:
            raise _unnamed(place, index, text, header)
        elif not _is_row_number(index, text):
            row[f"column_{_letters(index)}"] = text
    return {name: error_cell(text) if text in _ERRORS else _cell(_shown(text)) for name, text in row.items()}


def _shown(text: str) -> str:
    return text.shown if isinstance(text, NumberText) else text


def _cell(text: str) -> str:
    return text if isinstance(text, (CellText, Unreadable)) else CellText(text)


def _letters(index: int) -> str:
    return (_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)
