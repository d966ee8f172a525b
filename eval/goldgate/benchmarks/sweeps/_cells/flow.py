"""How requests left and came back at one rate: whether the load was really offered, and whether it was served."""

from __future__ import annotations

import math
from array import array

from ....core.figure import Metric
from ....core.record import NOT_SENT, Record
from ....stats.percentiles import rank, ranked_percentile


class Flow:
    """Its rates count what the schedule starts, so a conversation counts once."""

    def __init__(self, rps: float) -> None:
        self._gap = 1 / rps
        self._lags, self._left, self._ended = array("d"), array("d"), array("d")
        self._due, self._begun, self._replied = _Span(), _Span(), _Span()
        self._broken_off = 0

    def add(self, record: Record) -> None:
        if record.ts is None or record.e2e_ms is None or record.lag_ms is None:
            return
        if is_start := not record.history:
            self._due.add(record.ts)
        elif record.failure:
            self._broken_off += 1
        if record.failure and record.failure.cause == NOT_SENT:
            return
        left, end = record.ts + record.lag_ms / 1000, record.ts + record.e2e_ms / 1000
        self._lags.append(record.lag_ms)
        self._left.append(left)
        self._ended.append(end)
        if is_start:
            self._begun.add(left)
            if not record.failure:
                self._replied.add(end)

    def metrics(self) -> dict[str, Metric]:
        """A rate is counted from its own first event to its last, so a long but steady latency does not lower it."""
        if not self._lags:
            return {}
        lags, left, ended = map(rank, (self._lags, self._left, self._ended))
        planned, served = self._due.seconds, self._replied.n - self._broken_off
        return {
            "offered_rps": Metric(round(self._begun.n / (max(planned, self._begun.seconds) + self._gap), 3)),
            "achieved_rps": Metric(round(served / (max(planned, self._replied.seconds) + self._gap), 3)),
            **{f"lag_p{q}": Metric(round(ranked_percentile(lags, q), 3), len(lags)) for q in (50, 95, 99)},
            "peak_in_flight": Metric(_peak(left, ended)),
        }


class _Span:
    def __init__(self) -> None:
        self.n, self._first, self._last = 0, math.inf, -math.inf

    def add(self, time: float) -> None:
        self.n += 1
        if time < self._first:
            self._first = time
        if time > self._last:
            self._last = time

    @property
    def seconds(self) -> float:
        return self._last - self._first if self.n else 0.0


def _peak(left: array[float], ended: array[float]) -> int:
    peak = gone = 0
    for number, time in enumerate(left):
        while gone < number and ended[gone] <= time:
            gone += 1
        if number + 1 - gone > peak:
            peak = number + 1 - gone
    return peak
