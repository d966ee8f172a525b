"""Reads JSON Lines a row at a time."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from ..core.errors import InputError
from ..core.jsontext import kind_of, parse_json
from .files import MB, as_text, is_decoded, open_bytes

MAX_LINE_MB = 64

_REMEDY = "Write one JSON object on each line."


def read_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, with its place, such as `gold.jsonl, line 3`."""
    name = str(path)
    with open_bytes(path) as raw, as_text(raw) as file:
        for number, line in numbered_lines(name, file, MAX_LINE_MB):
            yield f"{name}, line {number}", line


def numbered_lines(name: str, file: TextIO, max_mb: int) -> Iterator[tuple[int, str]]:
    number = 0
    while line := file.readline(max_mb * MB + 1):
        number += 1
        if len(line) > max_mb * MB:
            raise InputError(f"{name}, line {number} is longer than the limit of {max_mb} MB. {_REMEDY}")
        # Files that were joined with `cat` have a byte-order mark at each seam.
        if line := line.lstrip("\ufeff").strip():
            yield number, line


def parse_row(place: str, line: str) -> dict[str, Any]:
    if not is_decoded(line):
        raise InputError(f"{place}: this is not UTF-8 text. Save the file as UTF-8.")
    try:
        row = parse_json(line)
    except json.JSONDecodeError as error:
        raise InputError(f"{place}, column {error.colno}: not valid JSON ({error.msg}). {_REMEDY}") from None
    except ValueError as error:
        raise InputError(f"{place}: {error}. Simplify the row.") from None
    if not isinstance(row, dict):
        raise InputError(f"{place}: this is {kind_of(row)}, not an object. {_REMEDY}")
    return row
