"""Reads several tables that belong together: lists in one JSON or YAML file, sheets, or the files of a folder."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ...core.jsontext import kind_of
from ...formats.document import read_document
from ...formats.files import MAX_TABLE_MB, open_bytes, read_text
from ...formats.headers import Columns, bare, quoted
from ...formats.json_table import parse_document
from ...formats.tables import read_table

# A table's row, after the place that messages name.
Row = tuple[str, dict[str, Any]]
Rows = list[Row]
# For each table, the names that it may have, with its own first, and its columns.
Layout = Mapping[tuple[str, ...], Sequence[str]]

_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".ndjson")


def read_bundle(path: Path, layout: Layout, note: Callable[[str], None]) -> dict[str, Rows]:
    """The tables that are there. A file that is one plain table has none."""
    if path.is_dir():
        files = [file.name for file in sorted(path.iterdir()) if file.suffix.lower() in _SUFFIXES]
        chosen = _chosen(str(path), layout, files, lambda name: Path(name).stem)
        return {table: list(read_table(filled(path / name), columns, note=note)) for table, name, columns in chosen}
    filled(path)
    if path.suffix.lower() in (".yaml", ".yml"):
        return listed_tables(str(path), read_document(path), layout)
    if (sheets := _sheets(path)) is not None:
        chosen = _chosen(str(path), layout, sheets)
        return {table: list(read_table(path, columns, sheet=name)) for table, name, columns in chosen}
    if path.suffix.lower() in (".csv", ".tsv"):
        return {}
    text = read_text(path, MAX_TABLE_MB).strip()
    # In JSON Lines, the first line closes its object and more follow.
    lines = text.partition("\n")[0].rstrip().endswith("}") and "\n" in text
    if lines or text.startswith("[") or not (text.startswith("{") or path.suffix.lower() == ".json"):
        return {}
    return listed_tables(str(path), parse_document(str(path), text), layout)


def filled(path: Path) -> Path:
    """The path, unless its file is blank: that is more likely a failed export than an empty table."""
    with open_bytes(path) as file:
        if not file.read(1024).strip():
            raise InputError(f"{path} is empty, as a crash would leave it. For no rows, write a header or [].")
    return path


def listed_tables(place: str, document: object, layout: Layout) -> dict[str, Rows]:
    """The tables that a JSON object holds as lists."""
    if not isinstance(document, dict):
        return {}
    chosen = _chosen(place, layout, map(str, document))
    return {table: listed_rows(f'{place}, "{key}"', document[key], columns) for table, key, columns in chosen}


def listed_rows(place: str, items: object, columns: Sequence[str]) -> Rows:
    """Text in place of a row stands for its id."""
    if not isinstance(items, list):
        raise InputError(f"{place} is {kind_of(items)}. Write a list of objects, or [] for none.")
    known, rows = Columns(columns), []
    for number, item in enumerate(items, 1):
        if not isinstance(item, (dict, str)):
            raise InputError(f"{place}, item {number} is {kind_of(item)}, not an object. Write its fields in {{}}.")
        rows.append((f"{place}, item {number}", known.respell(dict(item)) if isinstance(item, dict) else {"id": item}))
    return rows


def _chosen(
    place: str, layout: Layout, present: Iterable[str], stem: Callable[[str], str] = str
) -> list[tuple[str, str, Sequence[str]]]:
    """Each table that is present: its own name, the name that it has here, and its columns."""
    chosen, stems = [], {name: bare(stem(name)) for name in present}
    for names, columns in layout.items():
        found = [name for name in stems if stems[name] in names]
        if len(found) > 1:
            raise InputError(f"{place} has its {names[0]} in each of {quoted(found)}. Keep one.")
        chosen += [(names[0], name, columns) for name in found]
    return chosen


def _sheets(path: Path) -> list[str] | None:
    with open_bytes(path) as raw:
        if not raw.peek(2).startswith(b"PK"):
            return None
        from ...formats.xlsx import DAMAGE, Workbook

        try:
            return list(Workbook(str(path), raw).sheets)
        except DAMAGE:
            raise InputError(f"{path} is a damaged workbook. Open it in a spreadsheet, and save it as .xlsx.") from None
