"""Whether a resource grows over a soak: its slope per hour, held against a limit."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ....core.figure import Figure, Metric
from ....core.findings import Concern, Diagnosis
from ....core.wording import count, duration
from ....stats.slopes import MIN_POINTS, fit_slope

NO_DATA, TOO_SHORT, GROWING = "NO DATA", "TOO SHORT", "GROWING"

_HOUR = 3600
# Samples that span less of the window than this say nothing of the rest of it.
_MIN_COVER = 0.5


@dataclass(frozen=True)
class Resource:
    """`grain` is the least growth that samples show: allocators take memory in blocks, and connections are whole."""

    name: str
    key: str
    figure: Figure
    default_limit: float
    grain: float
    steady: str
    leak: Diagnosis


MEMORY = Resource(
    name="memory",
    key="memory_mb",
    figure=Figure("memory_growth", "lower", "MB/h", "memory gained"),
    default_limit=10,
    grain=1,
    steady="FLAT",
    leak=Diagnosis(
        "memory-leak",
        "Memory keeps growing under steady load.",
        "Look for a cache with no bound, or a list that each request adds to. If it only fills a bounded cache, "
        "raise --warmup-minutes.",
    ),
)
CONNECTIONS = Resource(
    name="connections",
    key="connections",
    figure=Figure("connection_growth", "lower", "/h", "sockets gained"),
    default_limit=5,
    grain=1,
    steady="STABLE",
    leak=Diagnosis(
        "connection-leak",
        "Connections keep growing under steady load.",
        "Look for a client or session that is made for each request, or not closed when a request fails.",
    ),
)
RESOURCES = (MEMORY, CONNECTIONS)


@dataclass(frozen=True)
class Growth:
    metric: Metric
    label: str
    concern: Concern | None = None


def judge_growth(
    resource: Resource, points: Sequence[tuple[float, float]], window: float, limit: float | None, advice: str = ""
) -> Growth:
    """`points` are seconds and readings after the warm-up, and `window` is the seconds that they should span."""
    slope = fit_slope([at / _HOUR for at, _ in points], [reading for _, reading in points])
    if slope is None:
        why = f"there is NO DATA, with {count(len(points), 'sample')} after the warm-up where {MIN_POINTS} are needed"
        return Growth(Metric(None, len(points), why=why + advice), NO_DATA)
    span = points[-1][0] - points[0][0]
    if span < _MIN_COVER * window:
        why = f"there is NO DATA for most of the window, as samples span {duration(span)} of {duration(window)}"
        return Growth(Metric(None, len(points), why=why + advice), NO_DATA)
    metric = Metric(slope.value, len(points), (slope.low, slope.high))
    bar = resource.default_limit if limit is None else limit
    margin = max(slope.high - slope.value, resource.grain * _HOUR / span)
    if not slope.value - margin <= bar < slope.value + margin:
        return Growth(metric, GROWING if slope.value > bar else resource.steady)
    # The margin falls at least in proportion as the window grows.
    minutes = math.ceil(span / 60 * margin / bar) if margin > bar > 0 else None
    text = (
        f"A window of {duration(span)} is too short to tell {resource.figure.name} ({slope.value:,.1f}, give or take "
        f"{margin:,.1f} an hour) from its limit of {bar:g}. Raise --minutes"
        f"{f': a steady target needs about {minutes:,} min after the warm-up' if minutes else ''}."
    )
    return Growth(metric, TOO_SHORT, None if limit is None else Concern(text))
