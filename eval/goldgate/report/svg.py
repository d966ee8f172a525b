"""Draws on axes, as inline SVG. Colours come from the page's classes, so pictures follow its theme."""

from __future__ import annotations

import html
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..core.wording import clip
from .text import printable

WIDTH = 420
COLOURS = 6


def escape(text: str) -> str:
    return html.escape(printable(text))


@dataclass(frozen=True)
class Axis:
    """Maps values from `low` to `high` onto the pixels from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float
    ticks: Sequence[tuple[float, str]]
    title: str

    def at(self, value: float) -> float:
        return round(self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start), 1)

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high


def axis(values: Iterable[float], start: float, end: float, title: str, unit: str, zero: bool = True) -> Axis:
    """An axis with round ticks that covers the values. One of rates never runs past 1."""
    found = [*values, 0.0] if zero else list(values)
    low, high = min(found, default=0), max(found, default=1)
    if high - low <= 1e-9 * max(abs(high), 1):
        low, high = (low - 0.1, high) if unit == "rate" and high == 1 else (low, high + max(abs(high) / 10, 0.1))
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(power * factor for factor in (1, 2, 5, 10) if (high - low) / (power * factor) <= 5)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    ticks = [(n * step, f"{round(n * step, 9):,.10g}") for n in range(first, last + 1)]
    named = f"{title} ({unit})" if unit not in ("", "rate", "count", "number", title) else title
    return Axis(low=first * step, high=last * step, start=start, end=end, ticks=ticks, title=named)


def text(x: float, y: float, content: str, anchor: str = "middle", kind: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}" class="{kind}">{escape(content)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, kind: str) -> str:
    return f'<path d="M{x1:g} {y1:g}L{x2:g} {y2:g}" class="{kind}"/>'


def path(points: Sequence[tuple[float, float]], kind: str) -> str:
    return f'<path d="M{"L".join(f"{x:g} {y:g}" for x, y in points)}" class="{kind}"/>' if len(points) > 1 else ""


def dot(x: float, y: float, kind: str, tip: str, radius: float = 3) -> str:
    return f'<circle cx="{x:g}" cy="{y:g}" r="{radius}" class="{kind}"><title>{escape(tip)}</title></circle>'


def bar(x1: float, x2: float, y: float, kind: str, tip: str) -> str:
    size = f'x="{min(x1, x2):g}" y="{y - 7:g}" width="{abs(x2 - x1):.1f}" height="14"'
    return f'<rect {size} class="{kind}"><title>{escape(tip)}</title></rect>'


def x_rules(x: Axis, top: float, bottom: float) -> list[str]:
    marks = [(line(x.at(v), top, x.at(v), bottom, "rule"), text(x.at(v), bottom + 16, name)) for v, name in x.ticks]
    return [*(part for mark in marks for part in mark), text((x.start + x.end) / 2, bottom + 34, x.title)]


def y_rules(y: Axis, left: float, right: float) -> list[str]:
    marks = [
        (line(left, y.at(v), right, y.at(v), "rule"), text(left - 6, y.at(v) + 4, name, "end")) for v, name in y.ticks
    ]
    return [*(part for mark in marks for part in mark), text(4, y.end - 12, y.title, "start")]


def figure(title: str, height: float, parts: Iterable[str], legend: Sequence[str] = (), note: str = "") -> str:
    keys = "".join(
        f'<span><i class="c{number % COLOURS}"></i>{escape(clip(name, 40))}</span>'
        for number, name in enumerate(legend)
    )
    return (
        f"<figure><figcaption>{escape(title)}</figcaption>"
        f'<svg viewBox="0 0 {WIDTH} {height:g}" role="img" aria-label="{escape(title)}">{"".join(parts)}</svg>'
        + (f'<p class="legend">{keys}</p>' if keys else "")
        + (f'<p class="quiet">{escape(note)}</p>' if note else "")
        + "</figure>"
    )
