"""Reads a small JSON or YAML file, such as the configuration."""

from __future__ import annotations

import json
from pathlib import Path

from ..core.errors import InputError
from ..core.jsontext import is_finite, parse_json
from .files import read_text
from .yaml_subset import parse_yaml

MAX_DOCUMENT_MB = 1


def read_document(path: Path) -> object:
    text = read_text(path, MAX_DOCUMENT_MB)
    if path.suffix.lower() != ".json":
        return parse_yaml(text, str(path))
    try:
        value = parse_json(text)
        json.loads(text, object_pairs_hook=_refuse_doubled_keys)
    except json.JSONDecodeError as error:
        place = f"{path}, line {error.lineno}, column {error.colno}"
        raise InputError(f"{place}: not valid JSON ({error.msg}). Correct it there.") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}. Correct the file.") from None
    if not is_finite(value):
        raise InputError(f"{path} holds NaN or an infinite number. Write a finite one.")
    return value


def _refuse_doubled_keys(pairs: list[tuple[str, object]]) -> None:
    seen = set()
    for key, _ in pairs:
        if key in seen:
            raise ValueError(f'the key "{key}" is given twice in one object')
        seen.add(key)
