"""The knob configurations that a sweep tries: a list, a grid, or the built-in three."""

from __future__ import annotations

import itertools
import math
from pathlib import Path

from ..core.errors import InputError
from ..core.jsontext import canonical
from ..core.record import Knobs
from ..formats.document import read_document
from .secret_knobs import masked

MAX_CONFIGURATIONS = 1000

BUILTIN: tuple[Knobs, ...] = (
    {"k_lex": 40, "k_sem": 40, "intersect": True, "rerank_depth": 32, "knee": True, "max_tokens": 256},
    {"k_lex": 20, "k_sem": 20, "intersect": True, "rerank_depth": 16, "knee": True, "max_tokens": 192},
    {"k_lex": 60, "k_sem": 60, "intersect": False, "rerank_depth": 64, "knee": False, "max_tokens": 256},
)

_FORMS = 'Give a list such as [{"k": 5}, {"k": 10}], or a grid such as {"k": [5, 10]}.'


def read_knobs(path: Path) -> tuple[Knobs, ...]:
    try:
        return parse_knobs(read_document(path))
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def parse_knobs(raw: object) -> tuple[Knobs, ...]:
    """A list holds whole configurations. In a grid each key lists its values, and all combinations are tried."""
    if isinstance(raw, dict):
        axes = {key: value if isinstance(value, list) else [value] for key, value in raw.items()}
        if empty := [key for key, values in axes.items() if not values]:
            raise ValueError(f'The knob "{empty[0]}" lists no value. Give it one or more.')
        _require_few(math.prod(map(len, axes.values())))
        raw = [dict(zip(axes, values)) for values in itertools.product(*axes.values())]
    if not isinstance(raw, (list, tuple)) or not raw:
        raise ValueError(f"There is no configuration here. {_FORMS}")
    _require_few(len(raw))
    numbers: dict[str, int] = {}
    for number, knobs in enumerate(raw, 1):
        if not isinstance(knobs, dict):
            raise ValueError(f"Configuration {number} is not an object. {_FORMS}")
        try:
            first = numbers.setdefault(canonical(knobs), number)
        except (TypeError, ValueError):
            raise ValueError(f"Configuration {number} cannot be sent as JSON. Use plain, finite values.") from None
        if first != number:
            raise ValueError(f"Configurations {first} and {number} are the same. Remove one.")
    return masked(raw)


def _require_few(configurations: int) -> None:
    if configurations > MAX_CONFIGURATIONS:
        raise ValueError(f"That is more than the limit of {MAX_CONFIGURATIONS:,} configurations. List fewer values.")
