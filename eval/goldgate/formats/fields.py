"""Reads one field of a row that may have it under any of several names."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from ..core.errors import InputError

T = TypeVar("T")


def optional(place: str, row: Mapping[str, Any], names: Sequence[str], read: Callable[[Any], T], default: T) -> T:
    """The first of `names` that is filled in."""
    for name in names:
        if (raw := row.get(name)) is not None and raw != "":
            try:
                return read(raw)
            except ValueError as remedy:
                raise InputError(f'{place}: "{name}" cannot be read. {remedy}') from None
    return default


def required(place: str, row: Mapping[str, Any], names: Sequence[str], read: Callable[[Any], T]) -> T:
    if (value := optional(place, row, names, read, None)) is None:
        raise InputError(f'{place}: "{names[0]}" is missing or empty. Fill it in.')
    return value
