"""Reads `--map`: which of a table's columns hold which gold fields."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from ..core import values
from ..core.errors import suggestion
from .further import KNOWN, MARKS
from .rows import COLUMNS

ColumnMap = Sequence[tuple[str, str]]

ALIASES = {"id": "qid", "q": "question", "gold_claim_substr": "answer_any"}
FURTHER = (*KNOWN, *MARKS)
SINGLE = ("qid", "question", "answerable", "category", "must_pass", *FURTHER)
_FIELDS = (*COLUMNS, *FURTHER)
_FORM = "Write FIELD=COLUMN with commas between, such as question=Prompt,reference_answers=Answer."


def read_column_map(raw: object) -> ColumnMap:
    """Pairs of field and column. A list field may take several columns, and a column's name may hold a comma."""
    pairs: list[tuple[str, str]] = []
    for item in values.listed(raw):
        if isinstance(item, Mapping):
            pairs += [(str(field), _name(name)) for field, names in item.items() for name in values.listed(names)]
        else:
            parts = (part.partition("=") for part in re.split(r",(?=[^,=]*=)", values.text(item)))
            pairs += [(field.strip(), column.strip()) for field, _, column in parts]
    for field, column in pairs:
        if not column:
            raise ValueError(_FORM)
        if field not in _FIELDS:
            raise ValueError(f'"{field}" is not a gold field, and the field comes first. {suggestion(field, _FIELDS)}')
    pairs = [(ALIASES.get(field, field), column) for field, column in pairs]
    for field in SINGLE:
        if sum(name == field for name, _ in pairs) > 1:
            raise ValueError(f'"{field}" holds one value. Give it one column.')
    return tuple(pairs)


def _name(raw: object) -> str:
    """In a configuration file, the constant of `answerable: no` is not text."""
    return str(raw).lower() if isinstance(raw, bool) else values.text(raw)
