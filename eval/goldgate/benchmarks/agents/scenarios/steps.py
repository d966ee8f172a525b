"""A step of a scenario: a command or an HTTP call, with a deadline."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import Any

from ....core import values
from ....core.errors import InputError, suggestion
from ....core.fact import Fact, parse_fact
from ....targets.template import PLACEHOLDER

PROBE = ("expect", "wait")

_HTTP_KEYS = ("method", "json", "headers", "ca_file")
_SHELL = re.compile(r"(?:(?:a|ba|c|da|fi|k|s|tc|z)?sh|su|cmd|powershell|pwsh|watch|xargs)(?:\.exe)?|.*\.(?:bat|cmd)")
_INTERPRETER = re.compile(r"(?:python|perl|ruby|node|php)[\d.]*(?:\.exe)?")
_LAUNCHERS = ("env", "sudo", "doas", "nohup", "nice", "time", "-exec")
_OWN_ARGUMENT = re.compile(r"(?:--?[\w-]+=)?\{\{[^{}]*\}\}")


@dataclass(frozen=True)
class Step:
    """Either `argv` or `url` is set. `${NAME}` is still unfilled, so a step can be shown and stored.

    A probe holds when it succeeds and its output has `expect`, and is tried for up to `wait` seconds.
    `tolerance` is the share by which a tool's numbers may move between two runs.
    """

    argv: tuple[str, ...] = ()
    url: str = ""
    method: str = "GET"
    body: object = None
    headers: tuple[tuple[str, str], ...] = ()
    ca_file: str = ""
    timeout: float = 60
    expect: Fact | None = None
    wait: float = 300
    tolerance: float = 0
    written: Mapping[str, object] = field(default_factory=dict, compare=False)

    def __str__(self) -> str:
        body = "" if self.body is None else f" {json.dumps(self.body, ensure_ascii=False)}"
        return shlex.join(self.argv) if self.argv else f"{self.method} {self.url}{body}"


class Keys:
    """A mapping in a user's file, which has no keys but the `known` ones."""

    def __init__(self, raw: object, place: str, known: Iterable[str]) -> None:
        names = list(known)
        if not isinstance(raw, dict):
            raise InputError(f"{place} must have keys under it, from: {', '.join(names)}.")
        for key in raw:
            if key not in names:
                raise InputError(f'{place}: "{key[:60]}" does not belong here. {suggestion(key, names)}')
        self.raw: dict[str, Any] = raw
        self.place = place

    def read(self, key: str, reader: Callable[[Any], Any], default: Any = None) -> Any:
        try:
            return reader(self.raw[key]) if key in self.raw else default
        except ValueError as remedy:
            raise InputError(f'{self.place}: "{key}" is wrong. {remedy}') from None


def read_steps(raw: object, place: str, more: Iterable[str] = ()) -> tuple[Step, ...]:
    """One step or a list of them. `more` names the keys that this kind of step may add."""
    items = values.listed(raw)
    if not items or not all(isinstance(item, dict) for item in items):
        raise InputError(f"{place} must be a step or a list of steps, such as run: [./break.sh, db] or http: URL.")
    if len(items) == 1:
        return (read_step(items[0], place, more),)
    return tuple(read_step(item, f"{place}, step {n}", more) for n, item in enumerate(items, 1))


def read_step(raw: object, place: str, more: Iterable[str] = ()) -> Step:
    step = _step(raw, place, more)
    if found := PLACEHOLDER.search(step.url):
        raise InputError(f"{place}: {found[0]} cannot be filled here. Remove it, or use ${{NAME}} for a variable.")
    return step


def read_tool(raw: object, place: str) -> Step:
    """A step that takes an agent's query, and only where the query stays data."""
    step = _step(raw, place, ("tolerance",))
    for name in PLACEHOLDER.findall(f"{step.url} {json.dumps([step.argv, step.body])}"):
        if name.partition(".")[0] != "query":
            raise InputError(f"{place}: {{{{{name}}}}} cannot be filled. Write {{{{query}}}} or {{{{query.NAME}}}}.")
    if PLACEHOLDER.search(step.url.partition("?")[0]):
        raise InputError(f"{place}: the agent's query would choose the address. Put it after the ? in the URL.")
    programs = [PureWindowsPath(word).name.lower() for word in step.argv]
    for at, word in enumerate(step.argv):
        if not PLACEHOLDER.search(word):
            continue
        as_code = any(map(_INTERPRETER.fullmatch, programs[:at])) and (
            _INTERPRETER.fullmatch(programs[at - 1]) or re.fullmatch(r"-[a-zA-Z]*[cemrp]|--eval", step.argv[at - 1])
        )
        as_program = not at or programs[at - 1] in _LAUNCHERS or (programs[at - 1] == "--" and "exec" in programs[:at])
        if as_program or as_code or any(map(_SHELL.fullmatch, programs[:at])) or not _OWN_ARGUMENT.fullmatch(word):
            raise InputError(
                f"{place}: the agent's query could be run as code. Give it as an argument of its own to a program "
                'that is not a shell, as in run: [./search-logs, "{{query}}"].'
            )
    return step


def _step(raw: object, place: str, more: Iterable[str]) -> Step:
    keys = Keys(raw, place, ("run", "http", *_HTTP_KEYS, "timeout", *more))
    if ("run" in keys.raw) == ("http" in keys.raw):
        raise InputError(f'{place} needs one of "run" and "http". Give a command\'s arguments, or a URL.')
    if "run" in keys.raw and (stray := keys.raw.keys() & _HTTP_KEYS):
        raise InputError(f'{place}: "{min(stray)}" belongs to an "http" step. Remove it.')
    method = values.one_of("GET", "POST", "PUT", "PATCH", "DELETE")
    return Step(
        argv=keys.read("run", _argv, ()),
        url=keys.read("http", _url, ""),
        method=keys.read("method", method, "POST" if "json" in keys.raw else "GET"),
        body=keys.raw.get("json"),
        headers=keys.read("headers", texts, ()),
        ca_file=keys.read("ca_file", values.text, ""),
        timeout=keys.read("timeout", values.seconds, Step.timeout),
        expect=keys.read("expect", parse_fact),
        wait=keys.read("wait", values.seconds, Step.wait),
        tolerance=keys.read("tolerance", values.share, 0),
        written=keys.raw,
    )


def texts(raw: object) -> tuple[tuple[str, str], ...]:
    if not isinstance(raw, dict):
        raise ValueError("Write names with their values, as in name: value.")
    return tuple((name, values.text(value)) for name, value in raw.items())


def _argv(raw: object) -> tuple[str, ...]:
    if not isinstance(raw, list) or not raw or raw[0] == "":
        raise ValueError("Write a list of arguments, as in [kubectl, get, pods]. No shell splits a line into words.")
    # YAML would turn 1.10 into 1.1, and yes into true.
    if not all(type(word) is int or (isinstance(word, str) and "\0" not in word) for word in raw):
        raise ValueError("Put each argument that is not plain text in quotes.")
    return tuple(map(str, raw))


def _url(raw: object) -> str:
    if not isinstance(raw, str) or not raw.strip():
        raise ValueError("Write a URL.")
    return raw.strip()
