"""Draws the four kinds of plot that a table can ask for."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence

from ..core.gates import limit_text
from ..core.wording import clip
from . import svg
from .phrases import Json, interval_text, table_rows, value_text
from .svg import COLOURS, WIDTH, Axis

MAX_POINTS = 400
MAX_BARS = 60

_LEFT, _RIGHT, _TOP, _BOTTOM, _HEIGHT = 54, WIDTH - 22, 28, 228, 268
_NAMES_WIDTH, _ROW = 140, 22
# A gate further out than this many times the data would squash it flat, and is named under the picture instead.
_REACH = 4

Point = tuple[float, float]


def table_pictures(result: Json) -> Iterator[str]:
    drawers = {"lines": _lines, "points": _points, "bars": _bars, "stack": _stack}
    for table in result["tables"]:
        for plot in table.get("plots", ()):
            if picture := drawers[plot["kind"]](plot, table_rows(result, table), result):
                yield picture


def limits_on(result: Json, key: str) -> list[float]:
    return sorted({gate["limit"] for gate in result["gates"] if gate["metric"] == key and gate["status"] != "skipped"})


def line_chart(
    title: str,
    series: Mapping[str, Sequence[Point]],
    x: Axis | Json,
    y: Json,
    limits: Sequence[float] = (),
    zero: bool = True,
) -> str:
    """`x` and `y` are columns, or `x` is an axis that is made already. `limits` are gates on `y`."""
    series = dict([(name, points) for name, points in series.items() if points][: 2 * COLOURS])
    if not series:
        return ""
    every = [point for points in series.values() for point in points]
    across = x if isinstance(x, Axis) else _axis([at for at, _ in every], (), _LEFT, _RIGHT, x, zero=False)
    up = _axis([value for _, value in every], limits, _BOTTOM, _TOP, y, zero=zero)
    parts = [*svg.x_rules(across, _TOP, _BOTTOM), *svg.y_rules(up, _LEFT, _RIGHT), *_level_gates(up, limits, y)]
    for number, (name, points) in enumerate(series.items()):
        kept = list(points[:: math.ceil(len(points) / MAX_POINTS)])
        colour = f"c{number % COLOURS}"
        style = f"trace {colour}" if number < COLOURS else f"trace {colour} dashed"
        parts.append(svg.path([(across.at(a), up.at(b)) for a, b in kept], style))
        if len(kept) <= 40:
            for at, value in kept:
                parts.append(svg.dot(across.at(at), up.at(value), colour, f"{name}: {value_text(value, y['unit'])}"))
    return svg.figure(title, _HEIGHT, parts, list(series) if len(series) > 1 else (), _off_scale(up, limits, y))


def plot_axis(ticks: Sequence[tuple[float, str]], title: str) -> Axis:
    """A horizontal axis with ticks of its own."""
    return Axis(low=ticks[0][0], high=ticks[-1][0], start=_LEFT, end=_RIGHT, ticks=ticks, title=title)


def _lines(plot: Json, rows: Sequence[Json], result: Json) -> str:
    series: dict[str, list[Point]] = {}
    for row in rows:
        for y in plot["y"]:
            at, value = _number(row.get(plot["x"]["key"])), _number(row.get(y["key"]))
            names = [str(row.get(plot["by"], ""))] if plot["by"] else []
            if len(plot["y"]) > 1:
                names.append(y["heading"])
            if at is not None and value is not None:
                series.setdefault(" ".join(names) or y["heading"], []).append((at, value))
    limits = [limit for y in plot["y"] for limit in limits_on(result, y["key"])]
    y = plot["y"][0] if len(plot["y"]) == 1 else {"heading": plot["y"][0]["unit"], "unit": plot["y"][0]["unit"]}
    series = {name: sorted(points) for name, points in series.items()}
    # From zero, a leak in a large process would look flat.
    return line_chart(plot["title"], series, plot["x"], y, limits, zero=y["unit"] != "MB")


def _points(plot: Json, rows: Sequence[Json], result: Json) -> str:
    x, y = plot["x"], plot["y"][0]
    placed = [(_number(row.get(x["key"])), _number(row.get(y["key"])), row) for row in rows[:MAX_POINTS]]
    points = [(a, b, row) for a, b, row in placed if a is not None and b is not None]
    if not points:
        return ""
    x_limits, y_limits = limits_on(result, x["key"]), limits_on(result, y["key"])
    across = _axis([a for a, _, _ in points], x_limits, _LEFT, _RIGHT, x)
    up = _axis([b for _, b, _ in points], y_limits, _BOTTOM, _TOP, y, zero=False)
    parts = [*svg.x_rules(across, _TOP, _BOTTOM), *svg.y_rules(up, _LEFT, _RIGHT), *_level_gates(up, y_limits, y)]
    parts += _upright_gates(across, x_limits, _TOP, _BOTTOM)
    parts.append(svg.path(sorted((across.at(a), up.at(b)) for a, b, row in points if row.get("pareto")), "trace c0"))
    for a, b, row in points:
        name = str(row.get(plot["by"], ""))
        tip = f"{name}: {value_text(a, x['unit'])}, {value_text(b, y['unit'])}"
        parts.append(svg.dot(across.at(a), up.at(b), "c0" if row.get("pareto") else "c1", tip, 5))
        if len(points) <= 20:
            parts.append(svg.text(across.at(a) - 7, up.at(b) - 5, clip(name, 12), "end", "name"))
    legend = ["on the frontier"]
    if not all(row.get("pareto") for _, _, row in points):
        legend.append("beaten")
    note = f"{_off_scale(across, x_limits, x)} {_off_scale(up, y_limits, y)}".strip()
    return svg.figure(plot["title"], _HEIGHT, parts, legend if "pareto" in rows[0] else (), note)


def _bars(plot: Json, rows: Sequence[Json], result: Json) -> str:
    y = plot["y"][0]
    bars = [(row, value) for row in rows if (value := _number(row.get(y["key"]))) is not None][:MAX_BARS]
    if not bars:
        return ""
    metrics = [row[y["key"]] if isinstance(row[y["key"]], Mapping) else row for row, _ in bars]
    ends = [bound for metric in metrics for bound in metric.get("ci95") or () if bound is not None]
    limits, bottom = limits_on(result, y["key"]), 18 + _ROW * len(bars)
    covered = [value for _, value in bars] + ends
    if y["unit"] == "rate":
        covered.append(1.0)
    across = _axis(covered, limits, _NAMES_WIDTH, _RIGHT, y)
    parts = svg.x_rules(across, 18, bottom)
    for number, ((row, value), metric) in enumerate(zip(bars, metrics)):
        name, level, bounds = str(row.get(plot["x"]["key"], "")), 18 + _ROW * (number + 0.5), metric.get("ci95")
        size = f" ({metric['n']:,})" if isinstance(metric.get("n"), int) else ""
        tip = f"{name}{size}: {value_text(value, y['unit'])} {interval_text(bounds, y['unit'])}".rstrip()
        parts.append(svg.text(_NAMES_WIDTH - 6, level + 4, clip(name, 21 - len(size)) + size, "end"))
        parts.append(svg.bar(across.at(0), across.at(value), level, "c0 pale", tip))
        if bounds and None not in bounds:
            low, high = map(across.at, bounds)
            parts.append(svg.line(low, level, high, level, "whisker"))
            parts += [svg.line(end, level - 4, end, level + 4, "whisker") for end in (low, high)]
    note = "Whiskers are 95% intervals, and n is in brackets." if ends else ""
    note += _more(len(rows))
    return svg.figure(plot["title"], bottom + 40, [*parts, *_upright_gates(across, limits, 18, bottom)], note=note)


def _stack(plot: Json, rows: Sequence[Json], result: Json) -> str:
    y = plot["y"][0]
    stacks = [
        (
            str(row.get(plot["x"]["key"]) or "all requests").replace("configuration", "config"),
            {name: _number(one, plot["by"] or "value") or 0 for name, one in row[y["key"]].items()},
        )
        for row in rows[:MAX_BARS]
        if row.get(y["key"])
    ]
    if not stacks:
        return ""
    names, bottom = list(dict.fromkeys(name for _, sizes in stacks for name in sizes)), 8 + _ROW * len(stacks)
    across = _axis([sum(sizes.values()) for _, sizes in stacks], (), _NAMES_WIDTH, _RIGHT, y)
    parts = svg.x_rules(across, 8, bottom)
    for number, (label, sizes) in enumerate(stacks):
        level, done = 8 + _ROW * (number + 0.5), 0.0
        parts.append(svg.text(_NAMES_WIDTH - 6, level + 4, clip(label, 21), "end"))
        for name, size in sizes.items():
            tip = f"{name}: {value_text(size, y['unit'])}"
            parts.append(
                svg.bar(across.at(done), across.at(done + size), level, f"c{names.index(name) % COLOURS}", tip)
            )
            done += size
    return svg.figure(plot["title"], bottom + 40, parts, names, _more(len(rows)))


def _more(rows: int) -> str:
    return f" The first {MAX_BARS} of {rows:,} are drawn." if rows > MAX_BARS else ""


def _number(value: object, key: str = "value") -> float | None:
    value = value.get(key) if isinstance(value, Mapping) else value
    return value if isinstance(value, (int, float)) and not isinstance(value, bool) else None


def _axis(values: list[float], limits: Sequence[float], start: float, end: float, of: Json, zero: bool = True) -> Axis:
    near = [limit for limit in limits if of["unit"] == "rate" or abs(limit) <= _REACH * max(map(abs, values))]
    return svg.axis([*values, *near], start, end, title=of["heading"], unit=of["unit"], zero=zero)


def _level_gates(up: Axis, limits: Sequence[float], of: Json) -> Iterator[str]:
    for limit in filter(up.holds, limits):
        yield svg.line(_LEFT, up.at(limit), _RIGHT, up.at(limit), "gate")
        yield svg.text(_RIGHT, up.at(limit) - 5, f"gate {limit_text(limit, of['unit'])}", "end", "gate")


def _upright_gates(across: Axis, limits: Sequence[float], top: float, bottom: float) -> Iterator[str]:
    for limit in filter(across.holds, limits):
        yield svg.line(across.at(limit), top, across.at(limit), bottom, "gate")
        yield svg.text(across.at(limit), top - 5, "gate", kind="gate")


def _off_scale(along: Axis, limits: Sequence[float], of: Json) -> str:
    beyond = [limit_text(limit, of["unit"]) for limit in limits if not along.holds(limit)]
    return f"The gate of {' and '.join(beyond)} lies far beyond this scale." if beyond else ""
