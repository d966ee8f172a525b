"""Questions and documents that were read from another tool's format."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.case import Case
from ..core.errors import InputError
from ..core.wording import count
from .corpus import Document
from .rows import FIELDS, SET_ASIDE, PlacedRow, no_questions, placed_cases

_FAULTS_SHOWN = 10


@dataclass(frozen=True)
class Dataset:
    """`notes` tell the user of whatever was left out or guessed."""

    cases: tuple[Case, ...]
    documents: tuple[Document, ...] = ()
    notes: tuple[str, ...] = ()


def all_cases(path: Path, rows: Iterable[PlacedRow]) -> tuple[Case, ...]:
    """The cases of gold rows. One faulty row refuses them all, so that no question goes missing."""
    faults: list[InputError] = []
    cases = tuple(case for _, case in placed_cases(rows, faults.append))
    require_sound(path, cases, faults)
    return cases


def require_sound(path: Path, cases: Sequence[Case], faults: Sequence[InputError]) -> None:
    if faults:
        # Where every row fails, they fail alike.
        shown = _FAULTS_SHOWN if cases else 1
        rest = len(faults) - shown
        more = [f"{path} has {count(rest, 'more fault')}."] if rest > 0 else []
        raise InputError("\n".join([*map(str, faults[:shown]), *more]))
    if not cases:
        raise no_questions(path)


def with_the_rest(fields: Mapping[str, Any], source: Mapping[str, Any], used: Collection[str]) -> dict[str, Any]:
    """`fields`, and each unused value of the source row. One that they would hide is kept under another name."""
    taken = {*fields, *(alias for name, alias in (("qid", "id"), ("question", "q")) if name in fields)}
    taken |= {alias for name, alias in (("qid", "id"), ("question", "q")) if source.get(name) not in (None, "")}
    row = dict(fields)
    for name, value in source.items():
        if name not in used:
            while name in taken or (name not in FIELDS and name in row):
                name = SET_ASIDE + name
            row[name] = value
    return row
