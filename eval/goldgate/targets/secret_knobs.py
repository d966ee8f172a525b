"""A knob may hold a credential. Knobs name every record and cell, so it is masked everywhere but in the request."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ..core.record import Knobs
from .secrets import MASK

# Narrower than for a header, since knobs such as `sort_key` and `stop_token` are what a sweep compares.
_NAME = re.compile(
    r"(?:api|access|secret|private|auth|bearer)[_-]?(?:key|token)$|^token$|^authorization$|secret$|password$", re.I
)


class _Masked(str):
    """Written anywhere, it is only its mask."""

    secret: str


def masked(configurations: Sequence[Knobs]) -> tuple[Knobs, ...]:
    """The masks are numbered, so that configurations which differ only in a credential stay apart."""
    numbers: dict[str, int] = {}

    def hide(name: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: hide(str(key), item) for key, item in value.items()}
        if isinstance(value, list):
            return [hide(name, item) for item in value]
        if not (isinstance(value, str) and value and _NAME.search(name)):
            return value
        secret = revealed(value)
        mask = _Masked(f"{MASK}{numbers.setdefault(secret, len(numbers) + 1)}")
        mask.secret = secret
        return mask

    return tuple(hide("", knobs) for knobs in configurations)


def masked_saved(saved: Any) -> Any:
    """goldgate 0.1.0 saved credentials as they were. This masks those under each key `knobs` of a result or the like.

    Configurations were saved in their order, so each gets the number that it has in a new run.
    """
    found = list(_saved_knobs(saved))
    masks = {id(knobs): hidden for knobs, hidden in zip(found, masked(found))}

    def copied(value: Any) -> Any:
        if isinstance(value, dict):
            return masks.get(id(value)) or {key: copied(item) for key, item in value.items()}
        return list(map(copied, value)) if isinstance(value, list) else value

    return copied(saved) if any(map(is_unmasked, found)) else saved


def is_unmasked(saved: Knobs) -> bool:
    return any(not secret.startswith(MASK) for secret in secrets_in(masked([saved])))


def _saved_knobs(value: Any, is_knobs: bool = False) -> Iterator[Knobs]:
    if isinstance(value, dict) and is_knobs:
        yield value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _saved_knobs(item, key == "knobs")
    elif isinstance(value, list):
        for item in value:
            yield from _saved_knobs(item, is_knobs)


def revealed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: revealed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [revealed(item) for item in value]
    return value.secret if isinstance(value, _Masked) else value


def secrets_in(value: Any) -> Iterator[str]:
    if isinstance(value, _Masked):
        yield value.secret
    elif isinstance(value, (dict, list, tuple)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from secrets_in(item)
