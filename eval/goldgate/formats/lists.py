"""A spreadsheet's cell, and the list that it may hold."""

from __future__ import annotations

import ast
import json
import re
import warnings

from ..core.jsontext import parse_json
from ..core.values import listed

_MAX_PYTHON = 1_000_000
_BREAK = re.compile(r"[|\n]")
_PYTHON_TEXT = r"""(?:'[^'\\\n]*(?:\\.[^'\\\n]*)*'|"[^"\\\n]*(?:\\.[^"\\\n]*)*")"""
_PYTHON_LIST = re.compile(rf"\[\s*{_PYTHON_TEXT}(?:\s*,\s*{_PYTHON_TEXT})*\s*\]")
_MEANT_AS_JSON = re.compile(r"""[\[{]\s*["'“‘„{]|\[[^\]]*\]$""")


class CellText(str):
    """Text from CSV or a workbook. Unlike a JSON string, it may stand for a number, a yes or no, or a list."""

    __slots__ = ()


class NumberText(CellText):
    """A workbook's number with all its digits. `shown` is how its format rounds or dresses it, as in `$49.00`."""

    shown: CellText


def cell_list(raw: object) -> list[object]:
    """The items of a field. A cell holds JSON, or items with `|` or line breaks between; a JSON string is one item.

    The ValueError gives the remedy, and its caller adds the place.
    """
    if not isinstance(raw, CellText):
        return [] if raw is None or raw == "" else listed(raw)
    if (whole := cell_value(raw)) is not raw:
        return listed(whole)
    items: list[object] = []
    for piece in pieces(raw):
        value = cell_value(CellText(piece))
        if isinstance(value, CellText) and _MEANT_AS_JSON.match(piece):
            raise ValueError('It is not valid JSON. Write a list as a|b, or as ["a", "b"] with straight double quotes.')
        items += [piece] if isinstance(value, CellText) else listed(value)
    return items


def pieces(text: str) -> list[str]:
    return [piece for part in _BREAK.split(text) if (piece := part.strip())]


def cell_value(raw: object) -> object:
    """The list or object that a cell spells out, in JSON or as pandas writes a list of texts; else `raw` itself."""
    if not isinstance(raw, CellText) or not raw.startswith(("[", "{")):
        return raw
    try:
        return parse_json(raw)
    except ValueError:
        if not _PYTHON_LIST.fullmatch(raw):
            return raw
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.literal_eval(raw)
    except (ValueError, SyntaxError):
        return raw


def cell_structure(raw: object) -> object:
    """As `cell_value`, and also any list or object as Python prints it, which is how pandas puts one in a cell."""
    value = cell_value(raw)
    if not isinstance(value, CellText) or not value.startswith(("{'", "[{'", "[('", "[['")) or len(value) > _MAX_PYTHON:
        return value
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return parse_json(json.dumps(ast.literal_eval(value)))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return value
