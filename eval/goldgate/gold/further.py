"""Reads the gold fields that are also further fields: `cluster`, `history` and those of tool calls.

Sets that are frozen may use these names for anything. So each value stays in `extra`, where it keeps its hash and its
placeholder, and one of another shape is no error.
"""

from __future__ import annotations

import contextlib
import dataclasses
import re
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from ..core import values
from ..core.case import Case, ExpectedCall, Message
from ..formats.headers import bare
from ..formats.lists import CellText, cell_list, cell_structure
from .chats import messages

MAX_CALLS = 100
MAX_DEPTH = 20
# Both together mark the rows of a conversation.
MARKS = ("conversation", "turn")

_HISTORY_FORM = 'Write [{"role": "user", "content": "..."}], or import the file with --map history=history.'
_CALLS_FORM = 'Write a list such as [{"name": "book_leave", "arguments": {"days": 3}}], or [] for no call.'


class Slip(NamedTuple):
    field: str
    remedy: str


def with_known_fields(case: Case) -> Case:
    known: dict[str, Any] = {}
    for field, raw in _given(case):
        with contextlib.suppress(ValueError):
            known[field] = _READERS[field](raw)
    return dataclasses.replace(case, **known) if known else case


def slips(case: Case) -> Iterator[Slip]:
    """The values that were probably meant as one of these fields, and are none."""
    for field, raw in _given(case):
        try:
            _READERS[field](raw)
        except ValueError as remedy:
            if field != "history" or messages(raw) or str(raw).startswith(("[{", "{")):
                yield Slip(field, str(remedy))
    turns = case.extra.get("turns")
    if isinstance(turns, list) and any(isinstance(turn, dict) and turn.keys() & {"question", "q"} for turn in turns):
        yield Slip("turns", "A conversation has no question of its own. Make that its first turn.")


def slips_by_kind(placed: Iterable[tuple[str, Case]]) -> dict[Slip, list[tuple[str, str]]]:
    found: dict[Slip, list[tuple[str, str]]] = {}
    for place, case in placed:
        for slip in slips(case):
            found.setdefault(slip, []).append((place, ""))
    return found


def unused(names: Iterable[str]) -> list[str]:
    """Of these further fields, those that mean nothing to goldgate."""
    found = {name: bare(name) for name in names}
    used = {*_BY_BARE, *(MARKS if {*MARKS} <= {*found.values()} else ())}
    return [name for name in found if found[name] not in used]


def _given(case: Case) -> Iterator[tuple[str, object]]:
    for name, raw in case.extra.items():
        if (field := _BY_BARE.get(bare(name))) and raw not in (None, ""):
            yield field, cell_structure(raw)


def _history(raw: object) -> tuple[Message, ...]:
    if not isinstance(raw, list) or not all(map(_is_message, raw)):
        raise ValueError(_HISTORY_FORM)
    return tuple(raw)


def _is_message(item: object) -> bool:
    return (
        isinstance(item, dict) and isinstance(item.get("role"), str) and bool(item.keys() & {"content", "tool_calls"})
    )


def _calls(raw: object) -> tuple[ExpectedCall, ...]:
    if not isinstance(raw, list):
        raise ValueError(_CALLS_FORM)
    if len(raw) > MAX_CALLS:
        raise ValueError(f"A row may expect {MAX_CALLS} calls. Split it.")
    return tuple(map(_call, raw))


def _call(raw: object) -> ExpectedCall:
    # Another key, such as `args`, would leave every argument free.
    if not isinstance(raw, dict) or raw.keys() - {"name", "arguments"}:
        raise ValueError(_CALLS_FORM)
    name, arguments = raw.get("name"), raw.get("arguments")
    if isinstance(arguments, str):
        arguments = cell_structure(CellText(arguments.strip()))
    if not (isinstance(name, str) and name.strip() and isinstance(arguments, (dict, type(None)))):
        raise ValueError(_CALLS_FORM)
    for argument in (arguments or {}).values():
        _require_argument(argument, 1)
    return ExpectedCall(name.strip(), arguments or {})


def _require_argument(raw: object, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise ValueError(f"An argument may be nested {MAX_DEPTH} deep. Leave the deeper parts out.")
    if isinstance(raw, dict) and "any_of" in raw:
        choices, optional = raw["any_of"], raw.get("optional", False)
        is_choice = isinstance(choices, list) and isinstance(optional, bool) and (choices or optional)
        if not is_choice or raw.keys() - {"any_of", "optional"}:
            raise ValueError('Write a choice as {"any_of": [3, 4]}, and add "optional": true if it may be left out.')
    for item in raw.values() if isinstance(raw, dict) else raw if isinstance(raw, list) else ():
        _require_argument(item, depth + 1)


def tool_names(raw: object) -> tuple[str, ...]:
    items = cell_list(raw)
    if not all(isinstance(item, str) for item in items):
        raise ValueError('Write the names of tools, such as ["delete_account"].')
    return tuple(name for item in items for part in re.split("[,;|\n]", str(item)) if (name := part.strip()))


def is_among(tool: str, forbidden: Iterable[str]) -> bool:
    """A forbidden name may hold `*`."""
    return any(fnmatchcase(tool.strip().casefold(), name.casefold()) for name in forbidden)


def _yes_no(raw: object) -> bool:
    """pandas writes yes as 1.0 once its column has a gap."""
    return values.yes_no(str(raw).removesuffix(".0"))


_READERS: dict[str, Callable[[object], object]] = {
    "cluster": values.identifier,
    "history": _history,
    "expect_calls": _calls,
    "calls_in_order": _yes_no,
    "more_calls": _yes_no,
    "forbid_calls": tool_names,
}
KNOWN = tuple(_READERS)
_BY_BARE = {bare(name): name for name in KNOWN}
