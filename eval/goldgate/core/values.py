"""Single values as users write them, on a command line or in a file.

Each reader raises ValueError with the remedy, and its caller adds the place.
"""

from __future__ import annotations

import contextlib
import math
import os
from collections.abc import Callable
from pathlib import Path

_YES_NO = {
    **dict.fromkeys(("true", "yes", "y", "on", "1"), True),
    **dict.fromkeys(("false", "no", "n", "off", "0"), False),
}
MAX_SECONDS = 30 * 86400


def yes_no(raw: object) -> bool:
    answer = _YES_NO.get(str(raw).strip().lower())
    if answer is None:
        raise ValueError("Write yes or no.")
    return answer


def text(raw: object) -> str:
    if isinstance(raw, bool) or not isinstance(raw, (str, int, float)):
        raise ValueError("Write it as text.")
    return str(raw).strip()


def identifier(raw: object) -> str:
    """An id as text, so that 7, 7.0 and "7" are one id."""
    if isinstance(raw, float) and raw.is_integer():
        return str(int(raw))
    if isinstance(raw, bool) or not isinstance(raw, (str, int, float)) or not str(raw).strip():
        raise ValueError("An id is text or a number.")
    return str(raw).strip()


def document_id(raw: object) -> str:
    """The id of a document, which may be given as an object that holds it."""
    if isinstance(raw, dict):
        raw = next((raw[key] for key in ("id", "doc_id", "document_id") if key in raw), None)
    return identifier(raw)


def path(raw: object) -> Path:
    if not isinstance(raw, (str, os.PathLike)) or "\0" in str(raw):
        raise ValueError("Write a path.")
    return Path(os.path.expanduser(raw))


def number(raw: object) -> float:
    try:
        value = float(raw) if isinstance(raw, (str, int, float)) and not isinstance(raw, bool) else math.nan
    except (ValueError, OverflowError):
        value = math.nan
    if not math.isfinite(value):
        raise ValueError("Write a number, such as 5 or 0.5.")
    return value


def between(low: float, high: float) -> Callable[[object], float]:
    def read(raw: object) -> float:
        if not low <= (value := number(raw)) <= high:
            raise ValueError(f"Write a number from {low:,.10g} to {high:,.10g}.")
        return value

    return read


def whole(low: int, high: int = 2**53) -> Callable[[object], int]:
    def read(raw: object) -> int:
        with contextlib.suppress(ValueError):
            if (value := number(raw)).is_integer() and low <= value <= high:
                return int(value)
        raise ValueError(f"Write a whole number from {low}{' up' if high == 2**53 else f' to {high:,}'}.")

    return read


def one_of(*choices: str) -> Callable[[object], str]:
    def read(raw: object) -> str:
        for choice in choices:
            if str(raw).strip().lower() == choice.lower():
                return choice
        raise ValueError(f"Choose from: {', '.join(choices)}.")

    return read


def listed(raw: object) -> list[object]:
    """A list as it is, and any other value as a list of one."""
    return list(raw) if isinstance(raw, (list, tuple)) else [raw]


def texts(raw: object) -> tuple[str, ...]:
    return tuple(map(text, listed(raw)))


share = between(0, 1)
seconds = between(0.001, MAX_SECONDS)


def rates(raw: object) -> tuple[float, ...]:
    """Requests a second: one rate, or several as a list or with commas between."""
    found = tuple(map(between(0.001, 1e6), raw.split(",") if isinstance(raw, str) else listed(raw)))
    if not found or len(set(found)) < len(found):
        raise ValueError("Name each rate once, such as 1,5,20.")
    return found
