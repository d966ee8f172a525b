"""Reads any table as gold questions, given which of its columns hold which fields."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...core import values
from ...core.errors import InputError, suggestion
from ...formats.fields import optional
from ...formats.headers import Columns, quoted
from ...formats.lists import CellText, cell_list, cell_value
from ...formats.tables import read_table
from ..dataset import Dataset, all_cases, with_the_rest
from ..reader import COLUMNS

ColumnMap = Sequence[tuple[str, str]]

_ALIASES = {"id": "qid", "q": "question", "gold_claim_substr": "answer_any"}
_SINGLE = ("qid", "question", "answerable", "category", "must_pass")
_FORM = "Write FIELD=COLUMN with commas between, such as question=Prompt,reference_answers=Answer."


def read_column_map(raw: object) -> ColumnMap:
    """Pairs of field and column. A list field may take several columns, and a column's name may hold a comma."""
    pairs: list[tuple[str, str]] = []
    for item in values.listed(raw):
        if isinstance(item, Mapping):
            pairs += [(str(field), values.text(name)) for field, names in item.items() for name in values.listed(names)]
        else:
            parts = (part.partition("=") for part in re.split(r",(?=[^,=]*=)", values.text(item)))
            pairs += [(field.strip(), column.strip()) for field, _, column in parts]
    for field, column in pairs:
        if not column:
            raise ValueError(_FORM)
        if field not in COLUMNS:
            raise ValueError(f'"{field}" is not a gold field, and the field comes first. {suggestion(field, COLUMNS)}')
    pairs = [(_ALIASES.get(field, field), column) for field, column in pairs]
    for field in _SINGLE:
        if sum(name == field for name, _ in pairs) > 1:
            raise ValueError(f'"{field}" holds one value. Give it one column.')
    return tuple(pairs)


def read_mapped(path: Path, pairs: ColumnMap = (), sheet: str | None = None, separator: str | None = None) -> Dataset:
    """Columns that are not mapped keep their names. `separator` parts the items of a list, in place of `|`."""
    gold = Columns(COLUMNS)
    columns = Columns([*COLUMNS, *(column for _, column in pairs if not gold.known(column))])
    pairs = [(field, columns.known(column) or column) for field, column in pairs]
    notes: list[str] = []
    table = list(read_table(path, columns.names, sheet=sheet, note=notes.append))
    present = dict.fromkeys(name for _, row in table for name in row)
    for _, column in pairs:
        if table and column not in present:
            raise InputError(f'{path} has no column "{column}". Choose from: {quoted(present)}.')
    rows = [(place, _row(place, row, pairs, separator)) for place, row in table]
    return Dataset(all_cases(path, rows), notes=tuple(notes))


def _row(place: str, source: Mapping[str, Any], pairs: ColumnMap, separator: str | None) -> dict[str, Any]:
    spoken_for = {name for pair in pairs for name in pair}
    lists = [name for name in source if name in COLUMNS and _ALIASES.get(name, name) not in (*_SINGLE, *spoken_for)]
    pairs = [*pairs, *((name, name) for name in lists if name not in spoken_for)]
    fields: dict[str, Any] = {}
    for field, column in pairs:
        if field in _SINGLE:
            fields[field] = source.get(column)
            continue
        items: list[object] = optional(place, source, [column], lambda raw: _items(raw, separator), [])
        if items or field != "context_sources":
            fields[field] = [*fields.get(field, ()), *items]
    if "answer_any" in spoken_for:
        # Naming the alias sets a column of that name aside, as it would the field's own.
        fields.setdefault("gold_claim_substr", [])
    return with_the_rest(fields, source, {column for _, column in pairs})


def _items(raw: object, separator: str | None) -> list[object]:
    if separator and isinstance(raw, str) and isinstance(cell_value(CellText(raw)), str):
        return [item for part in raw.split(separator) if (item := part.strip())]
    return cell_list(raw)
