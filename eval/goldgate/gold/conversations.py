"""Live conversations in a gold set. A row with `turns` becomes a row for each turn, marked as a table marks them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from ..core import values
from ..core.case import Case
from ..core.errors import InputError
from ..formats.headers import Columns, bare
from ..formats.lists import cell_list, cell_structure
from .cells import is_empty
from .further import MARKS
from .names import role_of
from .rows import COLUMNS, PlacedRow
from .source import Source

_SPELLING = Columns((*COLUMNS, "turns", *MARKS, "history", "forbid_calls"))
# `turns` may also hold a chat, as in DeepEval; ShareGPT has `conversations`.
_TALKS = ("turns", "conversation", "conversations", "chat", "dialog", "dialogue")
_TURN_NUMBER = values.whole(0)
_FORM = 'Write "turns": [{"question": "Which port?", "must_all": ["8443"]}, ...].'
_HALF = 'a row is asked alone unless it has a "conversation" and a number as "turn": {rows}.'
_DOUBLE = "a conversation has a turn twice, so each of its rows is asked alone: {rows}. Give each turn its own number."
_GAP = "a conversation lacks the turn before {rows}, and is asked without it. Add it, or number the turns 1, 2, 3."
_Doubts = dict[str, list[tuple[str, str]]]


class _Turn(NamedTuple):
    number: int
    place: str
    case: Case


class _NameOfTurns(str):
    """The name of a conversation that was written as `turns`."""


def turn_rows(rows: Iterable[PlacedRow]) -> Iterator[PlacedRow]:
    """`turns` is a further field in a row that has a question of its own."""
    for number, (place, row) in enumerate(rows, 1):
        key = next((name for name in row if bare(name) in _TALKS and _is_list(row[name])), None)
        if key is None or _asks(row):
            yield place, row
        elif _is_chat(row[key]):
            yield place, {"messages" if name == key else name: value for name, value in row.items()}
        elif bare(key) == "turns":
            yield from _turns(place, _filled(row), number)
        else:
            yield place, row


def is_mark(name: str) -> bool:
    """Whether a further field of this name says which conversation or turn its row is."""
    return bare(name) in MARKS


def _is_list(raw: object) -> bool:
    return not is_empty(raw) and (isinstance(raw, list) or str(raw).startswith("["))


def _is_chat(raw: object) -> bool:
    """Messages that say who speaks, as against rows of questions."""
    items = values.listed(cell_structure(raw))
    return all(
        isinstance(item, dict) and item.keys() & {"role", "speaker", "from"} and not _asks(item) for item in items
    )


def _asks(row: Mapping[str, Any]) -> bool:
    return any((name == "q" or role_of(name) in ("question", "messages")) and not is_empty(row[name]) for name in row)


def _filled(row: Mapping[str, Any]) -> dict[str, Any]:
    return _SPELLING.respell({name: value for name, value in row.items() if value not in (None, "")})


def _turns(place: str, shared: dict[str, Any], number: int) -> Iterator[PlacedRow]:
    turns, start = cell_structure(shared.pop("turns")), shared.pop("history", None)
    if not isinstance(turns, list) or not all(isinstance(turn, dict) for turn in turns):
        raise InputError(f'{place} has no question, and its "turns" is no list of rows. {_FORM}')
    ids = [shared.pop(key) for key in ("qid", "id", "conversation", "conversation_id") if key in shared]
    try:
        name = values.identifier(ids[0] if ids else number)
    except ValueError as error:
        raise InputError(f"{place}: the id of the conversation cannot be read. {error}") from None
    for turn, given in enumerate(map(_filled, turns), 1):
        here = f"{place}, turn {turn}"
        if turn > 1 and not is_empty(given.get("history")):
            raise InputError(f'{here} has a "history", but its history is the turns before it. Remove it.')
        row = {**shared, **({"history": start} if start and turn == 1 else {}), **given}
        # What a whole conversation forbids is not lifted by a turn that forbids more.
        for field in {"must_not", "forbid_calls"} & shared.keys() & given.keys():
            try:
                row[field] = [*cell_list(shared[field]), *cell_list(given[field])]
            except ValueError as error:
                raise InputError(f'{here}: "{field}" cannot be read. {error}') from None
        row = {key: value for key, value in row.items() if not is_mark(key)}
        if not given.keys() & {"qid", "id"}:
            row["qid"] = f"{name}/{turn}"
        yield here, {**row, "conversation": _NameOfTurns(name), "turn": turn}


def linked(source: Source, placed: Sequence[tuple[str, Case]]) -> list[tuple[str, Case]]:
    """The turns of each conversation come together and in order, where the first of its rows was."""
    if not any(is_mark(name) for _, case in placed for name in case.extra):
        return list(placed)
    groups: dict[str | int, list[_Turn]] = {}
    halves, last = [], ("", 0)
    for index, (place, case) in enumerate(placed):
        name, number = _marks(case)
        # A sheet may name a conversation once, in a merged cell.
        if not name and number == last[1] + 1:
            name = last[0]
        last = (name, number or 0)
        if bool(name) != (number is not None):
            halves.append((place, name))
        groups.setdefault(name if name and number is not None else index, []).append(_Turn(number or 0, place, case))
    found = []
    # A set that has only one of the two fields uses it for something else.
    has_both = {*MARKS} <= {bare(name) for _, case in placed for name in case.extra}
    doubts: _Doubts = {_HALF: halves if has_both else [], _DOUBLE: [], _GAP: []}
    for key, turns in groups.items():
        if isinstance(key, str):
            turns.sort(key=lambda turn: turn.number)
            found += _conversation(key, turns, doubts)
        else:
            found.append((turns[0].place, turns[0].case))
    for doubt, rows in doubts.items():
        if rows and not source.faults:
            kind = source.errors if doubt == _DOUBLE else source.warnings
            kind.append(f"{source.path}: {doubt.format(rows=source.some(rows))}")
    return found


def _marks(case: Case) -> tuple[str, int | None]:
    """The row's conversation and the number of its turn, as far as it has them."""
    given = {bare(name): value for name, value in case.extra.items()}
    name, number = map(given.get, MARKS)
    try:
        turn = _TURN_NUMBER(number)
    except ValueError:
        turn = None
    try:
        return values.identifier(name), turn
    except ValueError:
        return "", turn


def _conversation(name: str, turns: Sequence[_Turn], doubts: _Doubts) -> list[tuple[str, Case]]:
    cluster = next((turn.case.cluster for turn in turns if turn.case.cluster), name)
    alone = [(place, replace(case, cluster=case.cluster or cluster)) for _, place, case in turns]
    first = turns[0]
    start = first.case.history if first.number <= 1 else ()
    # Rows that each bring the messages before them are excerpts of a conversation that is already over.
    if any(turn.case.history not in ((), start) for turn in turns):
        return alone
    steps = [(turn.number - before.number, turn) for before, turn in zip(turns, turns[1:])]
    if doubles := [(turn.place, name) for step, turn in steps if step == 0]:
        doubts[_DOUBLE] += doubles
        return alone
    doubts[_GAP] += [(turn.place, name) for step, turn in [(first.number, first), *steps] if step > 1]
    from_turns = isinstance(first.case.extra.get("conversation"), _NameOfTurns)
    as_turn = partial(replace, conversation=name, cluster=cluster, from_turns=from_turns)
    return [
        (place, as_turn(case, turn=number, history=start if number == 1 else ()))
        for number, (_, place, case) in enumerate(turns, 1)
    ]
