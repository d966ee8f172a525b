"""Small pieces of the sentences that goldgate prints."""

from __future__ import annotations

import json
from collections.abc import Mapping
from decimal import Decimal


def count(n: int, noun: str) -> str:
    """`1 question`, `1,200 questions`."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def clip(text: str, limit: int) -> str:
    """`text` on one line, cut to `limit` characters."""
    line = " ".join(text[: limit * 8].split())
    return line if len(line) <= limit and len(text) <= limit * 8 else line[: limit - 3] + "..."


def duration(seconds: float) -> str:
    """`9 s`, `2 min 30 s`, `1 h 5 min`."""
    if seconds < 9.95:
        return f"{round(seconds, 1):g} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 2:
        return f"{round(seconds)} s"
    parts = ((minutes, "min"), (rest, "s")) if minutes < 60 else ((minutes // 60, "h"), (minutes % 60, "min"))
    return " ".join(f"{n} {unit}" for n, unit in parts if n)


def amount(value: float, unit: str) -> str:
    """A figure as people read it: `0.912`, `412 ms`, `4.2 ms`, `1,200`."""
    if unit == "rate":
        return f"{value:.3f}"
    if unit == "count":
        return f"{value:,.0f}"
    if unit in ("tokens", "words"):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 1):g}"
    if unit == "money":
        return f"{value:,.2f}" if abs(value) >= 1 else significant(value, 3)
    digits = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.1f}" if unit == "ms" else f"{value:.2f}"
    return f"{digits} {unit}".rstrip()


def significant(value: float, digits: int) -> str:
    """`0.0000123`, with no exponent."""
    return f"{Decimal(f'{value:.{digits}g}'):,f}"


def pairs(settings: Mapping[str, object]) -> str:
    """`k=5 knee=true model=small`."""
    return " ".join(
        f"{key}={value if isinstance(value, str) else json.dumps(value)}" for key, value in settings.items()
    )
