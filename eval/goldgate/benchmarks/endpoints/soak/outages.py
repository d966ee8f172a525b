"""The requests of a soak: each endpoint's figures, and its errors by cause and time."""

from __future__ import annotations

from collections import Counter, defaultdict

from ....core.figure import Figure, Metric
from ....core.findings import Column, Table
from ....core.record import NOT_SENT, Record
from ....core.requests import ERROR_RATE, LATENCY, Traffic, error_rate

LOST_TIME = Figure("lost_time", "lower", about="time on failures")

_PERIODS = 12
_ERROR_COLUMNS = (
    *(Column("from_minute", "minute", "number"), Column("to_minute", "to", "number")),
    *(Column("endpoint", "endpoint"), Column("cause", "cause"), Column("count", "requests", "count")),
)
_ENDPOINT_COLUMNS = (
    *(Column("endpoint", "endpoint"), Column("samples", "requests", "count"), Column("p50", "p50", "ms")),
    *(Column("p95", "p95", "ms"), Column("error_rate", "errors", "rate"), Column("probe", "after idling")),
)


class Visits:
    def __init__(self, seconds: float, users: int, timeout: float) -> None:
        self.traffic: dict[str, Traffic] = defaultdict(lambda: Traffic(timeout))
        self._seconds, self._users = seconds, users
        self._lost_seconds = 0.0
        self._errors: Counter[tuple[int, str, str]] = Counter()

    def add(self, endpoint: str, record: Record, at: float) -> None:
        """`at` is the seconds since the load began."""
        self.traffic[endpoint].add(record)
        if record.failure:
            period = min(max(int(at / self._seconds * _PERIODS), 0), _PERIODS - 1)
            self._errors[period, endpoint, record.failure.cause] += 1
            if record.failure.cause != NOT_SENT:
                self._lost_seconds += (record.e2e_ms or 0) / 1000

    def metrics(self) -> dict[str, dict[str, Metric]]:
        return {name: {**own.metrics(), "error_rate": error_rate(own)} for name, own in self.traffic.items()}

    def headline(self) -> dict[str, Metric]:
        """The worst endpoint's figures. Users who wait send little, so a long hang shows in `lost_time` alone."""
        each = self.metrics().values()
        worst = {fig.name: fig.worst(own[fig.name] for own in each) for fig in (*LATENCY.values(), ERROR_RATE)}
        return {**worst, "lost_time": Metric(min(1.0, self._lost_seconds / (self._seconds * self._users)))}

    def tables(self, probes: dict[str, Record]) -> list[Table]:
        endpoints = [
            {
                "endpoint": name,
                **{key: metric.value for key, metric in metrics.items()},
                "probe": None if name not in probes else str(getattr(probes[name].failure, "cause", "ok")),
            }
            for name, metrics in self.metrics().items()
        ]
        step = self._seconds / 60 / _PERIODS
        errors = [
            {
                "from_minute": round(period * step, 3),
                "to_minute": round((period + 1) * step, 3),
                "endpoint": endpoint,
                "cause": cause,
                "count": n,
            }
            for (period, endpoint, cause), n in sorted(self._errors.items())
        ]
        return [
            Table("endpoints", "Each endpoint", _ENDPOINT_COLUMNS, endpoints),
            Table("errors", "Errors by time and cause", _ERROR_COLUMNS, errors),
        ]
