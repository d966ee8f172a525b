"""JSON as goldgate reads and writes it: bounded in depth on the way in, and free of NaN on the way out."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from typing import Any

MAX_DEPTH = 64

_TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"
# An escaped backslash and a whole pair are matched too, so that neither is taken for a half.
_SURROGATES = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)")


def parse_json(text: str) -> Any:
    """Parse `text` or raise ValueError. NaN is let through, so that the caller can say which case holds it."""
    try:
        value = json.loads(text)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    if text.count("[") + text.count("{") > MAX_DEPTH and any(n > MAX_DEPTH for n, _ in enumerate(_levels(value))):
        raise ValueError(_TOO_DEEP)
    return value


def is_finite(value: object) -> bool:
    """Whether a JSON value holds no NaN or infinity, at any depth."""
    return all(math.isfinite(item) for level in _levels(value) for item in level if isinstance(item, float))


def _levels(value: object) -> Iterator[list[object]]:
    level = [value]
    while level:
        yield level
        below: list[object] = []
        for item in level:
            if isinstance(item, dict):
                below.extend(item.values())
            elif isinstance(item, list):
                below.extend(item)
        level = below


compact = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode
canonical = json.JSONEncoder(separators=(",", ":"), allow_nan=False, sort_keys=True).encode


def for_any_reader(value: object) -> str:
    """Half of a surrogate pair, as in an answer that was cut inside an emoji, would stop jq 1.6 and other parsers."""
    return _SURROGATES.sub(lambda found: "?" if found[1] else found[0], json.dumps(value, allow_nan=False))


def require_text(value: object) -> str:
    """Raises TypeError, as picking apart JSON of another shape does."""
    if not isinstance(value, str):
        raise TypeError(f"text was expected, not {kind_of(value)}")
    return value


def kind_of(value: object) -> str:
    """The name of a value's JSON type, for messages that must not quote the value."""
    for kind, name in ((bool, "true or false"), (str, "text"), ((int, float), "a number"), (list, "a list")):
        if isinstance(value, kind):
            return name
    return "null" if value is None else "an object"
