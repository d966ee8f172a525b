"""The demo's knobs, checked and typed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..targets.knobs import BUILTIN


class KnobError(ValueError):
    """A knob has a value that the demo cannot use."""


@dataclass(frozen=True)
class Settings:
    k_lex: int
    k_sem: int
    intersect: bool
    rerank_depth: int
    knee: bool
    max_tokens: int


def read_settings(knobs: Mapping[str, Any]) -> Settings:
    """Missing knobs take the first builtin configuration's values, and unknown ones are ignored."""
    given = {**BUILTIN[0], **knobs}
    return Settings(
        k_lex=_count(given, "k_lex", least=0),
        k_sem=_count(given, "k_sem", least=0),
        intersect=_switch(given, "intersect"),
        rerank_depth=_count(given, "rerank_depth", least=1),
        knee=_switch(given, "knee"),
        max_tokens=_count(given, "max_tokens", least=1),
    )


def _count(knobs: Mapping[str, Any], name: str, *, least: int) -> int:
    value = knobs[name]
    if type(value) is not int or value < least:
        raise KnobError(f'The knob "{name}" is {value!r:.40}. Give a whole number, {least} or more.')
    return value


def _switch(knobs: Mapping[str, Any], name: str) -> bool:
    value = knobs[name]
    if not isinstance(value, bool):
        raise KnobError(f'The knob "{name}" is {value!r:.40}. Give true or false.')
    return value
