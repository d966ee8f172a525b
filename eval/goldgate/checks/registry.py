"""Finds checks by name. Every module of this folder is imported, so a built-in check is one new file."""

from __future__ import annotations

import dataclasses
import functools
import importlib
import inspect
import re
from collections.abc import Callable
from typing import Any, TypeVar

from ..core.case import Case
from ..core.errors import InputError
from ..core.figure import Figure
from ..core.grade import Grade
from ..core.record import Reply
from ..core.registry import Registry, modules_in
from ..core.wording import clip
from .check import Check, Mark, Rules

F = TypeVar("F", bound=Callable[..., Any])

CHECKS: Registry[Check] = Registry("a check", list, str)

_MAX_ABOUT = 32
# The figures that commands have by default.
_DEFAULT = ("accuracy", "chr", "over", "precision", "provenance", "recall@k", "retrieval", "under")
_NEEDS_TEXTS = "It needs the retrieved texts. Return them as contexts, or set reply.contexts to their path."
_NEEDS_USAGE = "It needs the counts of tokens. Return them as usage, or set reply.usage to their path."


def register_check(
    name: str, *, limit: float | None = None, settings: type | None = None, remedy: str = ""
) -> Callable[[F], F]:
    """A decorator that makes a function of `(case, reply)`, which gives a `Grade` or None, available to --checks.

    `limit` is the gate that the check has when it is on, and `remedy` the advice when its gate fails. `settings` is a
    dataclass with defaults; the function then gets an instance of it as its third argument.
    """
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z][\w-]{0,63}", name, re.ASCII):
        raise InputError('Name a check with letters, digits, _ and -, as in @register_check("polite").')
    if limit is not None and not (isinstance(limit, (int, float)) and 0 <= limit <= 1):
        raise InputError(f'The limit of the check "{name}" is a share of the replies. Write 0.9 for 90%.')
    if settings is not None and not (isinstance(settings, type) and dataclasses.is_dataclass(settings)):
        raise InputError(f'The settings of the check "{name}" must be a class with @dataclass.')

    def register(function: F) -> F:
        _require_parameters(name, function, ["case", "reply", "settings"] if settings else ["case", "reply"])

        def grade(case: Case, reply: Reply, rules: Rules) -> Grade | None:
            given = function(case, reply, rules.settings[name]) if settings else function(case, reply)
            if given is None:
                return None
            if not isinstance(given, Grade):
                raise TypeError(f"it gave {clip(repr(given), 40)}, and must give Grade(correct, reason) or None")
            return dataclasses.replace(given, correct=bool(given.correct), reason=str(given.reason))

        about = (inspect.getdoc(function) or "pass this check").partition("\n")[0].rstrip(".")
        figure = Figure(name, about=clip(about, _MAX_ABOUT))
        _import_builtin()
        CHECKS.add(
            name, Check(figure, grade, needs_texts=None, limit=limit, settings=settings, remedy=remedy), function
        )
        return function

    return register


def builtin_check(figure: Figure, **traits: Any) -> Callable[[Callable[[Case, Reply, Rules], Mark]], Check]:
    """As `register_check`, for a function that also takes the run's rules. `traits` are fields of `Check`.

    One that has a remedy has a row of its own name in the problem map.
    """
    if traits.get("remedy"):
        traits.setdefault("code", figure.name)

    def register(function: Callable[[Case, Reply, Rules], Mark]) -> Check:
        check = Check(figure, function, **traits)
        CHECKS.add(figure.name, check, function)
        return check

    return register


def known_checks() -> dict[str, Check]:
    """By name, and by the other names of their figures."""
    _import_builtin()
    checks = filter(None, map(CHECKS.get, CHECKS.names()))
    return {name: check for check in checks for one in check.figures for name in (one.name, *one.aliases)}


def allowed_by(reply: Reply) -> dict[str, str]:
    """Each built-in check that a user can turn on, with "" if such a reply allows it, or else with what it needs."""
    needs = {}
    for name, check in known_checks().items():
        if name != check.name or name in _DEFAULT or check.needs_texts is None:
            continue
        if check.needs_texts and not reply.contexts:
            needs[name] = _NEEDS_TEXTS
        elif check.needs_usage and not (reply.usage and reply.usage.total_tokens):
            needs[name] = f"{_NEEDS_USAGE} {check.needs_settings}".rstrip()
        else:
            needs[name] = check.needs_settings
    return needs


@functools.cache
def _import_builtin() -> None:
    for module in modules_in(__package__):
        importlib.import_module(module)


def _require_parameters(name: str, function: Any, parameters: list[str]) -> None:
    try:
        if not inspect.isfunction(function) or inspect.iscoroutinefunction(function):
            raise TypeError
        inspect.signature(function).bind(*parameters)
    except TypeError:
        raise InputError(f'The check "{name}" must be a plain function of ({", ".join(parameters)}).') from None
    except NameError:
        pass  # Python 3.14 evaluates annotations here, and they may name what only a type checker imports.
