"""Chooses the columns of a table that hold each gold field: those of `--map`, then by their names."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..core.errors import InputError
from ..formats.headers import bare, quoted
from ..formats.json_path import JsonPath, json_path
from ..formats.lists import CellText, cell_structure
from . import cells
from .column_map import ALIASES
from .names import WRAPPERS, rank_of, role_of
from .rows import COLUMNS, PlacedRow
from .source import Source

CALLS = ("expect_calls", "forbid_calls")
EXPECTATIONS = ("must_all", "answer_any", "expect_any", "reference_answers", "gold_citations", "answerable", *CALLS)

_FACTS = ("must_all", "answer_any", "reference_answers")
_ANSWER_ROLES = ("answer", "reference", "plain_answer")
_QUOTED = re.compile(r"""(['"])(.*)\1""")


@dataclass(frozen=True)
class Column:
    """A column, a path into one, or a constant. `role` is that of its name if it was chosen by that."""

    label: str
    steps: tuple[str | int | None, ...] = ()
    constant: str = ""
    role: str | None = None

    @property
    def name(self) -> str:
        return str(self.steps[0]) if self.steps else ""

    def value(self, row: Mapping[str, Any]) -> object:
        if not self.steps:
            return CellText(self.constant)
        whole = row.get(self.name)
        return JsonPath(self.label, self.steps[1:]).find(cell_structure(whole)) if self.steps[1:] else whole

    def filled(self, rows: Sequence[PlacedRow]) -> Iterator[object]:
        return (value for _, row in rows if not cells.is_empty(value := self.value(row)))


Chosen = dict[str, list[Column]]


def choose_columns(source: Source, rows: Sequence[PlacedRow], *, replies: bool = False) -> Chosen:
    """Columns by field. With `replies`, what a system said stands for the expected answer."""
    names = dict.fromkeys(name for _, row in rows for name in row)
    chosen: Chosen = {}
    for field, text in source.pairs:
        chosen.setdefault(field, []).append(_mapped(source, rows, names, field, text))
    mapped_fields, mapped_names = set(chosen), {column.name for columns in chosen.values() for column in columns}
    for name in (name for name in (*COLUMNS, *CALLS) if name in names and name not in mapped_names):
        field = ALIASES.get(name, name)
        if field not in mapped_fields and (field not in chosen or field == "answer_any"):
            chosen.setdefault(field, []).append(Column(source.columns.as_written.get(name, name), (name,), role="own"))
    # A map that leaves nothing open is the last word, so that a column can be left unread.
    if (source.pairs or source.separator) and "question" in chosen and chosen.keys() & EXPECTATIONS:
        return chosen
    by_role: dict[str | None, list[Column]] = {}
    for column in _candidates(source, rows, [name for name in names if name not in COLUMNS]):
        if all(column.steps != other.steps for columns in chosen.values() for other in columns):
            by_role.setdefault(column.role, []).append(column)
    _guess(rows, chosen, by_role, replies)
    for field in ("question", "reference_answers"):
        _require_agreement(source, rows, chosen, field)
    return chosen


def map_text(chosen: Chosen) -> str:
    """The `--map` that chooses the same columns."""
    return ",".join(
        f"{field}={column.label}"
        for field, columns in chosen.items()
        for column in columns
        if column.role not in ("own", "unanswerable")
    )


def _mapped(source: Source, rows: Sequence[PlacedRow], names: Mapping[str, None], field: str, text: str) -> Column:
    def find(wanted: str) -> str | None:
        return wanted if wanted in names else next((name for name in names if bare(name) == bare(wanted)), None)

    constant = _QUOTED.fullmatch(text)
    if (not constant or text in names) and (name := find(text)):
        return Column(text, (name,))
    if constant or (field in ("answerable", "must_pass") and text.lower() in ("true", "false", "yes", "no")):
        return Column(text, constant=constant[2] if constant else text)
    try:
        first, *rest = json_path(text).steps
    except ValueError:
        first, rest = None, []
    if rest and isinstance(first, str) and (name := find(first)):
        column = Column(text, (name, *rest))
        if any(column.value(row) is not None for _, row in rows):
            return column
        raise InputError(f'{source.path}: no row has anything at "{text}". Check the path against "{name}".')
    labels = quoted(source.columns.as_written.get(name, name) for name in names)
    raise InputError(
        f'{source.path} has no column "{text}". Choose from: {labels}. '
        """A constant goes in quotes, as in --map 'category="Billing"'."""
    )


def _candidates(source: Source, rows: Sequence[PlacedRow], names: Sequence[str]) -> Iterator[Column]:
    """The filled columns that have a usual name, and the keys inside those that hold objects."""
    for name in sorted(names, key=rank_of):
        role = role_of(name)
        if role is None and name not in WRAPPERS:
            continue
        column = Column(source.columns.as_written.get(name, name), (name,), role=role)
        # JSON in a cell of expected answers is what the system should say. LangSmith's is a set of fields.
        is_literal = role in _ANSWER_ROLES and name != "outputs"
        found = [value if is_literal else cell_structure(value) for value in column.filled(rows)]
        objects = [value for value in found if isinstance(value, dict)]
        if found and len(objects) == len(found) and role not in ("gold_citations", "history", "expect_calls"):
            keys = list(dict.fromkeys(key for value in objects for key in value))
            for key in sorted(keys, key=rank_of):
                yield Column(f"{column.label}.{key}", (name, key), role=_inner_role(role, key, len(keys) == 1))
        elif role == "reference" and 2 * sum(map(cells.is_file, found)) > len(found):
            yield Column(column.label, (name,), role="gold_citations")
        elif found or role in ("question", "answer"):
            yield column


def _inner_role(outer: str | None, key: str, alone: bool) -> str | None:
    inner = role_of(key) or (key if key in ("category", "answerable") else None)
    if outer in (*_ANSWER_ROLES, "reply"):
        is_answer = inner in (*_ANSWER_ROLES, "reply") or key in ("text", "claim", "content") or (alone and not inner)
        return outer if is_answer else None if inner in ("question", "messages") else inner
    return "question" if alone and not inner and outer in ("question", None) else inner


def _guess(
    rows: Sequence[PlacedRow], chosen: Chosen, by_role: Mapping[str | None, list[Column]], replies: bool
) -> None:
    def of(*roles: str) -> list[Column]:
        return [column for role in roles for column in by_role.get(role, ())]

    def take(field: str, columns: list[Column]) -> None:
        if columns and field not in chosen:
            chosen[field] = columns

    take("question", of("question") or of("messages"))
    if replies:
        take("reference_answers", of("reply") or of("plain_answer"))
    elif of("log") or of("reply") or chosen.keys() & _FACTS or of("answer"):
        # Beside a reply, "answer" is the expected one; beside what was retrieved, it is the reply.
        plain = of("plain_answer") if of("reply") and not (of("log") or chosen.keys() & _FACTS) else []
        take("reference_answers", of("answer", "reference") or plain)
    else:
        take("reference_answers", of("reference", "plain_answer"))
    take("answer_any", of("answer_any"))
    take("must_all", of("must_all") or ([] if chosen.keys() & _FACTS else of("keywords")[:1]))
    take("must_not", of("must_not"))
    named = [column for column in of("gold_citations") if not any(map(cells.is_passage, column.filled(rows)))]
    take("gold_citations", named[:1])
    take("answerable", of("answerable", "unanswerable")[:1])
    take("history", [column for column in of("history", "messages") if column not in chosen.get("question", ())][:1])
    take("expect_calls", of("expect_calls")[:1])
    take("forbid_calls", of("forbid_calls")[:1])
    if of("conversation") and of("turn"):
        take("conversation", of("conversation")[:1])
        take("turn", of("turn")[:1])
    take("category", of("category")[:1])
    take("qid", [column for column in of("qid") if _is_unique(column, rows)][:1])


def _is_unique(column: Column, rows: Sequence[PlacedRow]) -> bool:
    found = [str(value) for value in column.filled(rows)]
    return len(set(found)) == len(found)


def _require_agreement(source: Source, rows: Sequence[PlacedRow], chosen: Chosen, field: str) -> None:
    """Columns that were guessed for one field may fill each other's gaps, but not differ."""
    columns = [column for column in chosen.get(field, ()) if column.role not in (None, "own")]
    if len(columns) < 2:
        return
    for place, row in rows:
        given = [cell_structure(value) for column in columns if not cells.is_empty(value := column.value(row))]
        if len({str(value[0] if isinstance(value, list) and len(value) == 1 else value) for value in given}) > 1:
            what = "question" if field == "question" else "expected answer"
            maps = [map_text({**chosen, field: [column]}) for column in columns]
            raise InputError(
                f"{source.path}: the columns {quoted(column.label for column in columns)} could each be the {what}, "
                f"and they differ in {place.removeprefix(f'{source.path}, ')}. Choose one, and use the new file:\n"
                + "\n".join(f"  {source.import_command('--map', text)}" for text in maps)
            )
