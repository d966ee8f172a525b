"""Compares the tool calls of a reply with those that its gold row expects or forbids."""

from __future__ import annotations

import functools
import json
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..core.case import Case, ExpectedCall
from ..core.jsontext import is_finite, parse_json
from ..core.options import option
from ..core.record import UNNAMED, ToolCall
from ..core.wording import clip, count
from ..gold.further import is_among, tool_names
from .check import Rules

FORBIDDEN_CALLS = "forbidden_calls"
MAX_CALLS_MADE = 1000
_MAX_NAME, _MAX_VALUE = 80, 240


@dataclass(frozen=True)
class ForbiddenCalls:
    tools: tuple[str, ...] = option((), tool_names, "the tools that no reply may call; a name may hold *")


class _Call(NamedTuple):
    name: str
    arguments: Mapping[str, object]


class _Difference(NamedTuple):
    """`given` is None for an argument that was left out, which is the same as null."""

    path: str
    given: object
    wanted: object


def forbidden_tools(case: Case, rules: Rules) -> tuple[str, ...]:
    """The row's own, and those that are named for all rows."""
    for_all: ForbiddenCalls | None = rules.settings.get(FORBIDDEN_CALLS)
    return case.forbid_calls + for_all.tools if for_all else case.forbid_calls


def forbidden_call(made: Sequence[ToolCall], forbidden: Sequence[str]) -> str:
    """What is wrong, or ""."""
    for call in made:
        if is_among(call.name, forbidden):
            return f"calls {_name(call.name)}, which must never be called"
    if forbidden and any(call.name == UNNAMED for call in made):
        return 'makes a call whose name cannot be read, so it may be a forbidden one; give the name under "name"'
    return ""


def first_difference(case: Case, made: Sequence[ToolCall]) -> str:
    """How the calls differ from the expected ones, or "" if they do not."""
    expected = case.expect_calls
    if expected is None:
        return ""
    if len(made) > MAX_CALLS_MADE:
        return f"makes {len(made):,} tool calls, and at most {MAX_CALLS_MADE:,} are compared"
    if not expected and made and not case.more_calls:
        return f"calls {_name(made[0].name)}, expected no call"
    try:
        calls = [_parsed(call) for call in made]
    except ValueError as error:
        return str(error)
    fits = [[n for n, call in enumerate(calls) if _fits(call, wanted)] for wanted in expected]
    partners = _matching(fits)
    spare = [call for n, call in enumerate(calls) if n not in partners]
    if unmet := [wanted for n, wanted in enumerate(expected) if n not in partners.values()]:
        return _unmet(unmet[0], spare, calls, expected)
    if spare and not case.more_calls:
        return _how_often(spare[0].name, calls, expected)
    return _out_of_order(expected, fits) if case.calls_in_order else ""


def call_text(call: ExpectedCall) -> str:
    return f"{call.name}({', '.join(f'{name}={_wanted(value)}' for name, value in call.arguments.items())})"


def _parsed(call: ToolCall) -> _Call:
    try:
        arguments = parse_json(call.arguments.strip() or "{}")
        if not is_finite(arguments):
            raise ValueError
    except ValueError:
        raise ValueError(f"{_name(call.name)}: the arguments are not valid JSON") from None
    if not isinstance(arguments, dict):
        raise ValueError(f"{_name(call.name)}: the arguments are not a JSON object")
    return _Call(call.name, arguments)


def _fits(call: _Call, wanted: ExpectedCall) -> bool:
    return call.name == wanted.name and not any(_in_object(call.arguments, wanted.arguments, ""))


def _matching(fits: Sequence[Sequence[int]]) -> dict[int, int]:
    """The expected call that each call stands for, in a largest matching. An earlier pair gives way if it can."""
    partners: dict[int, int] = {}

    def place(wanted: int, tried: set[int]) -> bool:
        for call in fits[wanted]:
            if call not in tried:
                tried.add(call)
                if call not in partners or place(partners[call], tried):
                    partners[call] = wanted
                    return True
        return False

    for wanted in range(len(fits)):
        place(wanted, set())
    return partners


def _out_of_order(expected: Sequence[ExpectedCall], fits: Sequence[Sequence[int]]) -> str:
    """The earliest call that fits always leaves the most room for the rest."""
    last = -1
    for number, calls in enumerate(fits):
        if not (later := [call for call in calls if call > last]):
            this, before = call_text(expected[number]), call_text(expected[number - 1])
            return f"calls {this} before {before}, expected after it"
        last = later[0]
    return ""


def _unmet(
    wanted: ExpectedCall, spare: Sequence[_Call], calls: Sequence[_Call], expected: Sequence[ExpectedCall]
) -> str:
    """Names the first difference in the nearest of the calls that are left."""
    if named := [list(_in_object(call.arguments, wanted.arguments, "")) for call in spare if call.name == wanted.name]:
        path, given, value = min(named, key=len)[0]
        return f"{wanted.name}: {path} is {'missing' if given is None else _shown(given)}, expected {_wanted(value)}"
    if any(call.name == wanted.name for call in calls):
        return f"{_how_often(wanted.name, calls, expected)}; it lacks {call_text(wanted)}"
    if others := [call.name for call in spare if all(call.name != one.name for one in expected)]:
        return f"calls {_name(others[0])}, expected {wanted.name}"
    return f"does not call {wanted.name}" if calls else f"calls no tool, expected {wanted.name}"


def _how_often(name: str, calls: Sequence[_Call], expected: Sequence[ExpectedCall]) -> str:
    made, wanted = (sum(call.name == name for call in among) for among in (calls, expected))
    if not wanted:
        return f"also calls {_name(name)}, which is not expected"
    return f"{name}: {count(made, 'call')}, expected {wanted}"


def _in_object(given: Mapping[str, object], wanted: Mapping[str, object], prefix: str) -> Iterator[_Difference]:
    for name, value in wanted.items():
        yield from _differences(given.get(name), value, prefix + name)


def _differences(given: object, wanted: object, path: str) -> Iterator[_Difference]:
    if isinstance(wanted, dict) and "any_of" in wanted:
        if given is None and wanted.get("optional"):
            return
        if len(wanted["any_of"]) == 1:
            yield from _differences(given, wanted["any_of"][0], path)
        elif all(any(_differences(given, choice, path)) for choice in wanted["any_of"]):
            yield _Difference(path, given, wanted)
    elif isinstance(wanted, dict) and isinstance(given, dict):
        yield from _in_object(given, wanted, f"{path}.")
    elif isinstance(wanted, list) and isinstance(given, list) and len(given) == len(wanted):
        for index, (item, wanted_item) in enumerate(zip(given, wanted)):
            yield from _differences(item, wanted_item, f"{path}[{index}]")
    elif not _is_same(given, wanted):
        yield _Difference(path, given, wanted)


def _is_same(given: object, wanted: object) -> bool:
    if isinstance(given, str) and isinstance(wanted, str):
        return _plain(given) == _plain(wanted)
    # To Python, true is 1.
    return given == wanted and isinstance(given, bool) == isinstance(wanted, bool)


@functools.lru_cache(maxsize=32)
def _plain(text: str) -> str:
    return "".join(unicodedata.normalize("NFC", text).casefold().split())


def _wanted(value: object) -> str:
    if not (isinstance(value, dict) and "any_of" in value):
        return _shown(value)
    return " or ".join([*map(_wanted, value["any_of"]), *(["nothing"] if value.get("optional") else [])])


def _shown(value: object) -> str:
    """A long value is left out and not cut, since half of a secret could no longer be masked."""
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _MAX_VALUE else f"a value of {len(text):,} characters"


def _name(name: str) -> str:
    return clip(name, _MAX_NAME)
