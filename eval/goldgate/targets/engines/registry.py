"""Finds engines by name."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from ...core.errors import InputError, suggestion
from ...core.registry import Registry, modules_in
from . import builtin

if TYPE_CHECKING:
    from .base import Engine

E = TypeVar("E", bound="type[Engine]")

ENGINES: Registry[type[Engine]] = Registry(
    "an engine", lambda: modules_in(builtin.__name__), lambda name: re.sub(r"[._-]", "", name.lower())
)


def register_engine(name: str) -> Callable[[E], E]:
    """A class decorator that makes a subclass of `Engine` available as `--engine NAME`."""
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,63}", name, re.ASCII):
        raise InputError('Name an engine with letters, digits, ., - and _, as in @register_engine("my-server").')

    def register(engine: E) -> E:
        from .base import Engine

        if not (isinstance(engine, type) and issubclass(engine, Engine)):
            raise InputError(f'The engine "{name}" must be a subclass of goldgate.Engine.')
        ENGINES.add(name, engine, engine)
        engine.kind = name
        return engine

    return register


def engine_names() -> list[str]:
    return sorted(engine.kind for engine in map(ENGINES.get, ENGINES.names()) if engine)


def find_engine(name: str | None) -> type[Engine]:
    if name is None:
        raise InputError(
            f"No model server is named. Add --engine {'|'.join(engine_names())}, with its --url and --model, as in "
            "--engine ollama --model llama3.2. For vLLM and other compatible servers, use --engine openai."
        )
    if not (found := ENGINES.get(name)):
        advice = suggestion(name, engine_names())
        raise InputError(f'There is no engine "{name}". {advice} "openai" covers vLLM and other compatible servers.')
    return found
