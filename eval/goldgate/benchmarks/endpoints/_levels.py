"""An endpoint's figures at each number of users, and the knee among them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ...core.figure import Metric
from ...core.record import NOT_SENT, Record
from ...core.requests import Traffic, error_rate

KNEE_FACTOR = 3


# A level at which the harness took this share of the users' time shows the harness's queue, not the target's.
_LAG_SHARE = 0.1


class Level:
    def __init__(self, users: int, timeout: float) -> None:
        self.users, self.traffic = users, Traffic(timeout)
        self._first, self._last, self._spent_ms = math.inf, -math.inf, 0.0

    def add(self, record: Record) -> None:
        self.traffic.add(record)
        if record.ts is not None and record.e2e_ms is not None:
            self._first = min(self._first, record.ts)
            self._last = max(self._last, record.ts + record.e2e_ms / 1000)
            self._spent_ms += record.e2e_ms

    def summary(self) -> Summary:
        traffic, seconds = self.traffic, self._last - self._first
        throughput = round((traffic.samples - traffic.failed) / seconds, 2) if seconds > 0 else None
        metrics = {**traffic.metrics(), "throughput": Metric(throughput), "error_rate": error_rate(traffic)}
        behind = bool(traffic.causes[NOT_SENT]) or math.fsum(traffic.lag_ms) > _LAG_SHARE * self._spent_ms
        return Summary(self.users, metrics, behind)


@dataclass(frozen=True)
class Summary:
    """`behind` says that the harness, and not only the target, held the users up."""

    users: int
    metrics: dict[str, Metric]
    behind: bool = False

    @property
    def p95(self) -> float:
        return self.metrics["p95"].value or 0.0


@dataclass(frozen=True)
class Knee:
    """`users` is None if there is none. `max_users` is the last level known to be before it.

    `hidden_from` is the level from which the harness's own delay could be what made the target look slow.
    """

    users: int | None
    max_users: int
    hidden_from: int | None = None


def slow_tail(levels: Sequence[Summary]) -> list[Summary]:
    """The levels, up to the last, whose p95 is above the limit without a break. The first level is the single user."""
    calm = max(index for index, level in enumerate(levels) if level.p95 <= KNEE_FACTOR * levels[0].p95)
    return list(levels[calm + 1 :])


def find_knee(levels: Sequence[Summary]) -> Knee:
    """The levels are in the order of their running. The last may be a second run of the highest, to confirm it."""
    tail = slow_tail(levels)
    if len(tail) < 2:
        return Knee(None, levels[-1].users)
    before = levels[-len(tail) - 1].users
    users = next((level.users for level in tail if not level.behind), None)
    return Knee(users, before, tail[0].users if tail[0].behind else None)
