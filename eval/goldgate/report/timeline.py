"""Pictures of any run's timed records: latency over time, and the percentile curve."""

from __future__ import annotations

import math
from array import array
from collections import defaultdict

from ..core.errors import InputError
from ..stats.percentiles import ranked_percentile
from ..store.run_folder import RunFolder
from .charts import Point, limits_on, line_chart, plot_axis
from .phrases import Json

MAX_BINS = 120

_MIN_RECORDS = 5
_PER_BIN = 10
_LATENCY = {"heading": "latency", "unit": "ms"}


def timing_pictures(result: Json, folder: RunFolder) -> list[str]:
    """As in the figures, a failed request stands at the timeout."""
    timeout_ms = 1000 * (result["conditions"].get("settings", {}).get("timeout") or 0)
    starts, times = array("d"), array("d")
    by_rate: dict[float | None, array[float]] = defaultdict(lambda: array("d"))
    try:
        for record in folder.records():
            if record.e2e_ms is not None and not record.warmup:
                ms = max(record.e2e_ms, timeout_ms) if record.failure else record.e2e_ms
                by_rate[record.rps].append(ms)
                if record.ts is not None:
                    starts.append(record.ts)
                    times.append(ms)
    except (InputError, OSError):
        return []
    limits = limits_on(result, "p95")
    return [picture for picture in (_over_time(starts, times, limits), _curve(by_rate, limits)) if picture]


def _over_time(starts: array[float], times: array[float], limits: list[float]) -> str:
    if len(times) < _MIN_RECORDS:
        return ""
    first, across = min(starts), {"heading": "time into the run", "unit": "s"}
    if len(times) < 4 * _PER_BIN:
        each = sorted((start - first, ms) for start, ms in zip(starts, times))
        return line_chart("Latency over time", {"request": each}, across, _LATENCY, limits)
    count = min(MAX_BINS, len(times) // _PER_BIN)
    width = (max(starts) - first) / count or 1
    bins: dict[int, array[float]] = defaultdict(lambda: array("d"))
    for start, ms in zip(starts, times):
        bins[min(int((start - first) / width), count - 1)].append(ms)
    series: dict[str, list[Point]] = {"p50": [], "p95": [], "slowest": []}
    for number in sorted(bins):
        ranked = sorted(bins[number])
        for points, q in zip(series.values(), (50, 95, 100)):
            points.append(((number + 0.5) * width, ranked_percentile(ranked, q)))
    return line_chart("Latency over time", series, across, _LATENCY, limits)


def _curve(by_rate: dict[float | None, array[float]], limits: list[float]) -> str:
    """Each step along the axis is ten times further into the tail, as far as the samples reach."""
    series = {}
    for rps, times in by_rate.items():
        if len(times) >= _MIN_RECORDS:
            ranked, reach = sorted(times), min(math.log10(len(times)), 4)
            depths = [reach * step / 60 for step in range(61)]
            series[f"{rps:g} rps" if rps else "all"] = [
                (depth, ranked_percentile(ranked, 100 * (1 - 10**-depth))) for depth in depths
            ]
    deepest = math.ceil(max((points[-1][0] for points in series.values()), default=1))
    ticks = [(-math.log10(1 - q / 100), f"{q:g}") for q in (0, 50, 90, 95, 99, 99.9, 99.99)]
    across = plot_axis([tick for tick in ticks if tick[0] <= deepest + 1e-6], "percentile")
    return line_chart("Latency by percentile", series, across, _LATENCY, limits)
