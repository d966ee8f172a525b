"""Plays users, each of whom waits for a reply before asking again."""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator

from ..core.record import NOT_SENT, Record
from ..targets.base import Service
from .open_loop import HEARTBEAT_SECONDS, REAL_CLOCK, Clock, Flights
from .schedule import Send


def closed_loop(
    service: Service,
    sends: Iterator[Send],
    users: int,
    seconds: float,
    timeout: float,
    pause: float = 0,
    clock: Clock = REAL_CLOCK,
) -> Iterator[list[Record]]:
    """The records of one turn at a time. The users take their requests from `sends`, whose times are not used.

    A request is due `pause` after its user's last one ended, and none is due later than `seconds` after the start.
    The loop also ends when `sends` runs out.
    """
    flights = Flights(service, timeout, clock)
    free = [min(pause, seconds) * user / users for user in range(users)]
    while True:
        while free and flights.start + free[0] <= (now := clock.now()):
            due = heapq.heappop(free)
            if send := next(sends, None):
                flights.launch(send._replace(at=due), now)
        if not (free or flights.flying):
            return
        records = list(flights.collect(free[0] if free else math.inf).values())
        for record in records:
            # A request that never left ends at once, and its user would otherwise fill the disk with more.
            rest = max(pause, HEARTBEAT_SECONDS) if record.failure and record.failure.cause == NOT_SENT else pause
            if (due := (record.ts or 0) - flights.unix_start + (record.e2e_ms or 0) / 1000 + rest) < seconds:
                heapq.heappush(free, due)
        yield records
