"""Finds the rows in JSON: one on each line, a list, a list under a key, or a list for each column."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any, TextIO

from ..core.errors import InputError
from ..core.jsontext import kind_of, parse_json
from ..core.wording import clip
from .files import MAX_TABLE_MB, read_rest, require_decoded
from .grid import HEADER_WITHIN, Found
from .headers import SURE, Columns, choose_table, named_table
from .jsonl import numbered_lines, parse_row

_SPEAKER = {"role", "from"}


def json_rows(name: str, file: TextIO, columns: Columns, key: str | None) -> Iterator[Found]:
    lines = numbered_lines(name, file, MAX_TABLE_MB)
    number, line = next(lines, (0, ""))
    if not line:
        return
    if _is_line_of_chat(line, columns):
        for at, text in chain([(number, line)], lines):
            try:
                yield f"{name}, line {at}", {"messages": parse_json(text)}
            except ValueError:
                yield InputError(f"{name}, line {at}: not valid JSON. Write one list of messages on each line.")
    elif _opens_document(name, line):
        text = require_decoded(name, "\n" * (number - 1) + line + "\n" + read_rest(name, file, MAX_TABLE_MB))
        yield from document_rows(name, parse_document(name, text), columns, key, name)
    elif second := next(lines, None):
        for place, text in ((f"{name}, line {n}", text) for n, text in chain([(number, line), second], lines)):
            try:
                yield place, columns.respell(_line(place, text))
            except InputError as error:
                yield error
    else:
        place = f"{name}, line {number}"
        yield from document_rows(name, _line(place, line), columns, key, place)


def _is_line_of_chat(line: str, columns: Columns) -> bool:
    try:
        return columns.loose and line.startswith("[") and _is_chat(parse_json(line), columns)
    except ValueError:
        return False


def _is_chat(value: object, columns: Columns) -> bool:
    """A bare list of messages is one row, and no table."""
    if not (columns.loose and isinstance(value, list) and value):
        return False
    return all(isinstance(item, dict) and item.keys() & _SPEAKER and not columns.count(item) for item in value)


def _opens_document(name: str, line: str) -> bool:
    if line.startswith("[") or line.endswith(("{", "[")):
        return True
    try:
        parse_json(line)
    except ValueError:
        return not name.lower().endswith((".jsonl", ".ndjson"))
    return False


def _line(place: str, line: str) -> dict[str, Any]:
    row = parse_row(place, line)
    _refuse_doubled_keys(place, line)
    return row


def parse_document(name: str, text: str) -> object:
    try:
        document = parse_json(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg}). "
            "Write one list of objects, or one object on each line, without comments or a comma after the last item."
        ) from None
    except ValueError as error:
        raise InputError(f"{name}: {error}. Simplify it.") from None
    _refuse_doubled_keys(name, text)
    return document


def _doubled_key(pairs: list[tuple[str, object]]) -> None:
    if len(dict(pairs)) < len(pairs):
        raise KeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])


_find_doubled_key = json.JSONDecoder(object_pairs_hook=_doubled_key).decode


def _refuse_doubled_keys(place: str, text: str) -> None:
    try:
        _find_doubled_key(text)
    except KeyError as error:
        key = clip(error.args[0], 60)
        raise InputError(f'{place}: an object has the key "{key}" twice, so one would be lost. Keep one.') from None


def _holds_a_chat(lists: Mapping[str, list[object]]) -> bool:
    """Messages and a list of answers are one row, and no two columns."""
    items = (item for one in lists.values() for item in one)
    return len(lists) == 2 and any(isinstance(item, dict) and {"role", "content"} <= item.keys() for item in items)


def document_rows(name: str, document: object, columns: Columns, key: str | None, place: str) -> Iterator[Found]:
    """`place` is that of the document, should it be a single row."""
    if isinstance(document, dict):
        lists = {label: value for label, value in document.items() if isinstance(value, list)}
        key = named_table(name, "list", key, lists) if key else _list_key(name, document, lists, columns)
        if key is not None:
            name, document = f'{name}, "{clip(key, 40)}"', lists[key]
        elif len(lists) == len(document) and columns.count(lists) >= SURE and not _holds_a_chat(lists):
            if len(set(map(len, lists.values()))) > 1:
                raise InputError(f"{name} has a list for each column, but they differ in length. Make them equal.")
            document = [dict(zip(lists, values)) for values in zip(*lists.values())]
        elif (rows := _indexed_rows(document, columns)) is not None:
            document = rows
        else:
            yield place, columns.respell(document)
            return
    if not isinstance(document, list):
        raise InputError(f"{name} holds {kind_of(document)}. Write a list of objects, or one object on each line.")
    for number, row in enumerate([document] if _is_chat(document, columns) else document, 1):
        if _is_chat(row, columns):
            yield f"{name}, item {number}", {"messages": row}
        elif isinstance(row, dict):
            yield f"{name}, item {number}", columns.respell(row)
        else:
            yield InputError(f"{name}, item {number}: this is {kind_of(row)}, not an object. Write its fields in {{}}.")


def _indexed_rows(document: dict[str, Any], columns: Columns) -> list[dict[str, Any]] | None:
    """The rows of a table that pandas wrote by columns (its default), by index or split; None for any other object."""
    names, data = document.get("columns"), document.get("data")
    if isinstance(names, list) and isinstance(data, list):
        whole = all(isinstance(row, list) and len(row) == len(names) for row in data)
        return [dict(zip(map(str, names), row)) for row in data] if whole else None
    parts = list(document.values())
    if not parts or not all(isinstance(part, dict) for part in parts):
        return None
    if not columns.count(document):
        if not all(columns.count(part) >= SURE for part in parts):
            return None
        return [part if label.isdigit() else {"id": label, **part} for label, part in document.items()]
    if columns.count(parts[0]) or len(parts) < SURE or any(part.keys() != parts[0].keys() for part in parts):
        return None
    if not any(character.isdigit() for label in parts[0] for character in label):
        return None
    return [{name: part[label] for name, part in document.items()} for label in parts[0]]


def _list_key(name: str, document: dict[str, Any], lists: dict[str, list[Any]], columns: Columns) -> str | None:
    """The key of the list that holds the rows; None if the object looks more like a row than that list's items do."""
    outer = columns.count(document)
    if columns.loose:
        lists = {key: rows for key, rows in lists.items() if all(isinstance(row, dict) for row in rows[:1])}
    if not outer and len(lists) == 1:
        return next(iter(lists))
    if columns.loose:
        outer = columns.count(key for key in document if not isinstance(document[key], list))
    counts = {
        key: columns.count(field for row in rows[:HEADER_WITHIN] if isinstance(row, dict) for field in row)
        for key, rows in lists.items()
        if not columns.known(key)
    }
    return choose_table(name, "list", {key: count for key, count in counts.items() if count > outer})
