"""Reads the rows of a table, whether it was saved as JSON Lines, JSON, CSV, TSV or .xlsx."""

from __future__ import annotations

import io
import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from .csv_file import delimited_lines
from .files import MAX_TABLE_MB, as_text, open_bytes, read_rest, require_decoded
from .grid import Found, find_header, grid_rows
from .headers import Columns, choose_table, named_table
from .json_table import document_rows, json_rows
from .lists import CellText, cell_list
from .yaml_subset import parse_yaml

__all__ = ["CellText", "cell_list", "read_table"]

MAX_YAML_MB = 16

_YAML = (".yaml", ".yml")
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password. Save it as .xlsx or CSV, without a password.",
    b"\x1f\x8b": "compressed with gzip. Unpack it first.",
    b"PAR1\x15": "a Parquet file. Save it as JSON Lines or CSV.",
    b"%PDF-": "a PDF. Save the table as .xlsx or CSV.",
    b"version https://git-lfs": "only a Git LFS pointer. Run `git lfs pull` to get the file.",
}


def read_table(
    path: Path,
    columns: Iterable[str] | Columns,
    *,
    sheet: str | None = None,
    skip: Callable[[InputError], None] | None = None,
    note: Callable[[str], None] = lambda _: None,
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row with its place, such as `gold.csv, row 3`. An empty file has no rows.

    `columns` are the names that the caller knows, aliases too. They are recognised in any case and spacing, and
    tell the header from a title. Other columns are kept. JSON values keep their types; each value from CSV, TSV
    or a workbook is a `CellText`, which is text without outer spaces ("" if empty). `cell_list` reads a list from
    either.

    `sheet` names a workbook's sheet, or the key of a list in JSON; without it, only one may fit the columns.
    `skip` gets the error of each row that cannot be read, which is otherwise raised. `note` is told of a guess.
    """
    for found in _rows(path, columns if isinstance(columns, Columns) else Columns(columns), sheet, note):
        if not isinstance(found, InputError):
            yield found
        elif skip:
            skip(found)
        else:
            raise found


def _rows(path: Path, columns: Columns, sheet: str | None, note: Callable[[str], None]) -> Iterator[Found]:
    name = str(path)
    with open_bytes(path) as raw:
        start = raw.peek(1024)[:1024]
        for signature, problem in _OTHER_FORMATS.items():
            if start.startswith(signature):
                raise InputError(f"{name} is {problem}")
        if start.startswith((b"PK\3\4", b"PK\5\6")):
            yield from _workbook_rows(name, raw, columns, sheet)
        elif columns.loose and path.suffix.lower() in _YAML:
            with as_text(raw) as file:
                text = require_decoded(name, read_rest(name, file, MAX_YAML_MB))
            yield from document_rows(name, parse_yaml(text, name, as_typed=True) or [], columns, sheet, name)
        elif _is_json(path, start.decode(json.detect_encoding(start[:4]), "ignore").lstrip()):
            with as_text(raw) as file:
                yield from json_rows(name, file, columns, sheet)
        elif sheet:
            raise InputError(f'{name} holds one table, so it has no sheet "{sheet}". Give an .xlsx workbook.')
        else:
            with as_text(raw) as file:
                text = read_rest(name, file, MAX_TABLE_MB)
            yield from grid_rows(name, delimited_lines(name, text, columns, note), columns)


def _is_json(path: Path, start: str) -> bool:
    suffix = path.suffix.lower()
    if suffix in _YAML or start.lower().startswith(("<!doctype", "<html", "<?xml", "<table")):
        raise InputError(f"{path} is YAML, HTML or XML. Save the table as JSON Lines, JSON, CSV or .xlsx.")
    opens = ('{"', "[{") if suffix in (".csv", ".tsv") else ("{", "[")
    return suffix in (".json", ".jsonl", ".ndjson") or start.startswith(opens)


def _workbook_rows(name: str, raw: io.BufferedReader, columns: Columns, sheet: str | None) -> Iterator[Found]:
    from .xlsx import DAMAGE, Workbook

    try:
        book = Workbook(name, raw)
        titles = [named_table(name, "sheet", sheet, book.sheets)] if sheet else book.sheets.keys() - book.hidden
        sheets = {title: book.lines(title) for title in book.sheets if title in titles}
    except DAMAGE:
        raise InputError(f"{name} is a damaged workbook. Open it in a spreadsheet, and save it as .xlsx.") from None
    counts = {title: find_header(lines, columns)[1] for title, lines in sheets.items()}
    title = choose_table(name, "sheet", counts) or max(sheets, key=lambda title: len(sheets[title]), default="")
    if not counts.get(title) and book.hidden and not sheet:
        raise InputError(f'{name} has no table in a visible sheet. If it is in "{min(book.hidden)}", unhide that one.')
    return grid_rows(f'{name}, sheet "{title}"' if len(book.sheets) > 1 else name, sheets.get(title, ()), columns)
