"""Pictures of a run's gated figures over the earlier runs that were made under the same conditions."""

from __future__ import annotations

from ..core.errors import InputError
from ..store.history import read_history
from ..store.run_folder import RunFolder
from .charts import limits_on, line_chart, plot_axis
from .phrases import Json

MAX_RUNS = 50
MAX_FIGURES = 2


def trend_pictures(result: Json, folder: RunFolder) -> list[str]:
    """Those of gates that failed come first, and then one figure of each unit."""
    try:
        runs = _metrics_so_far(folder) if folder.result_path.exists() else []
    except InputError:
        return []
    if len(runs) < 2:
        return []
    by_unit: dict[str, str] = {}
    for gate in sorted(result["gates"], key=lambda gate: gate["status"] != "fail"):
        if gate["metric"] in runs[-1]:
            by_unit.setdefault(result["metrics"][gate["metric"]]["unit"], gate["metric"])
    oldest, step = 1 - len(runs), -(-len(runs) // 6)
    ticks = [
        (oldest, str(-oldest)),
        *((back, str(-back or "this")) for back in range(0, oldest + step - 1, -step)[::-1]),
    ]
    return [
        line_chart(
            f"History of {name}, under the same conditions",
            {name: [(back, figures[name]) for back, figures in enumerate(runs, oldest) if name in figures]},
            plot_axis(ticks, "runs ago"),
            {"heading": name, "unit": unit},
            limits_on(result, name),
            zero=unit != "rate",
        )
        for unit, name in list(by_unit.items())[:MAX_FIGURES]
    ]


def _metrics_so_far(folder: RunFolder) -> list[dict[str, float]]:
    """The values of the valid runs of this run's series, ending with its own."""
    entries = [entry for entry in read_history(folder.path.parent).entries if entry.validity != "INVALID"]
    if (own := next((entry for entry in entries if entry.run_id == folder.path.name), None)) is None:
        return []
    alike = [entry for entry in entries[: entries.index(own) + 1] if entry.series == own.series]
    results = (RunFolder(folder.path.with_name(entry.run_id)).result() for entry in alike[-MAX_RUNS:])
    return [
        {name: one["value"] for name, one in found["metrics"].items() if one["value"] is not None and one["n"] != 0}
        for found in results
    ]
