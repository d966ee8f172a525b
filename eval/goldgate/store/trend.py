"""One figure over time, in a separate series for each set of conditions."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from ..core.errors import InputError, suggestion
from .history import Entry


def trend(
    figure: str, entries: Sequence[Entry], conditions: Mapping[str, Mapping[str, Any]], last: int = 0
) -> list[dict[str, Any]]:
    """The series that have the figure, the latest last, each with its `last` runs. An invalid run has no value."""
    series: dict[str, list[Entry]] = {}
    for entry in entries:
        series[entry.series] = series.pop(entry.series, [])
        series[entry.series].append(entry)
    key, found = json.dumps(figure) + ":", []
    for name, runs in series.items():
        if units := next((json.loads(run.units) for run in runs if key in run.units), None):
            points = [_point(run, figure) for run in runs[-last:]]
            found.append({"conditions": conditions.get(name, {}), "unit": units.get(figure, ""), "runs": points})
    known = () if found else {name for units in {entry.units for entry in entries} for name in json.loads(units)}
    if known:
        raise InputError(f'None of these runs measured "{figure}". {suggestion(figure, known)}')
    return found


def _point(run: Entry, figure: str) -> dict[str, object]:
    named = {key: getattr(run, key) for key in ("run_id", "started", "commit", "verdict", "validity")}
    return {**named, "value": json.loads(run.figures).get(figure)}
