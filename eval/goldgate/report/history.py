"""Past runs as text: a list, and the trend of a figure."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from ..core.comparable import condition_text, differing
from ..core.wording import amount, clip, count
from ..store.history import Entry
from .text import printable, wrap

_BAR = 16


def entries_json(entries: Sequence[Entry], total: int) -> str:
    """Each run's figures are JSON already, and to parse and write ten thousand again would take most of a second."""
    names = Entry._fields[: Entry._fields.index("figures")]
    runs = (f'{json.dumps(dict(zip(names, entry)))[:-1]}, "figures": {entry.figures}}}' for entry in entries)
    return f'{{"schema": 1, "total": {total}, "runs": [{", ".join(runs)}]}}\n'


def listing(entries: Sequence[Entry], total: int) -> str:
    """A line for each run, so that the list can be searched."""
    rows = [("run", "benchmark", "verdict", "commit", "target")]
    rows += [(e.run_id, e.benchmark, _verdict(e.verdict, e.validity), e.commit[:7] or "-", e.target) for e in entries]
    widths = [max(map(len, column)) for column in zip(*rows)][:-1]
    room = max(12, 80 - sum(widths) - 2 * len(widths))
    lines = ["  ".join([*map(str.ljust, row, widths), _tail(row[-1], room)]).rstrip() for row in rows]
    if total > len(entries):
        lines.append(f"The newest {len(entries):,} of {count(total, 'run')}; --last 0 shows all.")
    return printable("".join(line.replace("\n", " ") + "\n" for line in lines))


def trend_text(figure: str, series: Sequence[Mapping[str, Any]]) -> str:
    if not series:
        return f"No valid run has measured {printable(figure)}.\n"
    apart = {key for one in series for key in differing(one["conditions"], series[-1]["conditions"])}
    sections = [_series(figure, one, sorted(apart - {"benchmark", "target"})) for one in series]
    if len(series) > 1:
        sections.append([f"The conditions of these {len(series)} series differ, so they are kept apart."])
    return "\n\n".join("\n".join(section) for section in sections) + "\n"


def _series(figure: str, series: Mapping[str, Any], apart: Sequence[str]) -> list[str]:
    conditions, unit, runs = series["conditions"], series["unit"], series["runs"]
    own = "; ".join(f"{key} {clip(condition_text(key, conditions[key]), 60)}" for key in apart if key in conditions)
    title = f"{figure} in {conditions.get('benchmark')} on {conditions.get('target', 'no target')}"
    top = 1 if unit == "rate" else max((abs(run["value"] or 0) for run in runs), default=0) or 1
    shown = ["-" if run["value"] is None else amount(run["value"], unit) for run in runs]
    width = max(map(len, shown))
    lines = wrap(f"{title}, with {own}" if own else title, rest="  ")
    for run, value in zip(runs, shown):
        bar = "#" * round(_BAR * min(1, abs(run["value"] or 0) / top))
        verdict = _verdict(run["verdict"], run["validity"])
        line = f"  {run['run_id']}  {run['commit'][:7] or '-':<7}  {value:>{width}}  {bar:<{_BAR}}  {verdict}"
        lines.append(printable(line))
    return lines


def _verdict(verdict: str, validity: str) -> str:
    return f"{verdict}, suspect" if validity == "SUSPECT" else verdict


def _tail(text: str, room: int) -> str:
    """The end of a target, a path or a function, tells most."""
    return text if len(text) <= room else "..." + text[3 - room :]
