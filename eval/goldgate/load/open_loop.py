"""Follows a schedule: each request leaves when it is due, whatever the earlier ones are doing."""

from __future__ import annotations

import dataclasses
import heapq
import itertools
import math
import time
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from ..core.case import Case
from ..core.record import Failure, Knobs, Record, Reply
from ..core.wording import duration
from ..targets.base import Arrival, Service
from .conversation import Conversation
from .schedule import Send

# The loop wakes at least this often, so that its consumer can show progress or stop it.
HEARTBEAT_SECONDS = 0.25
# A loop that has fallen behind still collects replies between this many sends.
_BURST = 64

# Unique in the process, so that a late reply is never taken for that of a later schedule.
_tickets = itertools.count(1)


@dataclass(frozen=True)
class Clock:
    """`now` must be the clock that the service stamps arrivals with; `unix` is the time of day."""

    now: Callable[[], float] = time.perf_counter
    unix: Callable[[], float] = time.time
    sleep: Callable[[float], None] = time.sleep


REAL_CLOCK = Clock()


class Flights:
    """The requests that are under way. A send's `at` counts from `start`, the moment at which this was made."""

    def __init__(self, service: Service, timeout: float, clock: Clock) -> None:
        self.start, self.unix_start = clock.now(), clock.unix()
        self.flying: OrderedDict[int, tuple[Send, float]] = OrderedDict()
        self._service, self._timeout, self._clock = service, timeout, clock
        self._timed_out = Failure("timeout", f"no whole reply within {duration(timeout)}")

    def launch(self, send: Send, now: float) -> int:
        """Returns the request's ticket."""
        ticket = next(_tickets)
        self.flying[ticket] = send, now
        self._service.submit(ticket, send.case, send.knobs)
        return ticket

    def collect(self, until: float) -> dict[int, Record]:
        """Those that have ended or timed out, by ticket. With none, it waits at most until the next send is due."""
        flying = self.flying
        if flying:
            until = min(until, next(iter(flying.values()))[0].at + self._timeout)
        # Deadlines are judged by the time before the poll, so a reply that was in time is always collected first.
        now = self._clock.now()
        arrivals = self._service.poll(min(self.start + until - now, HEARTBEAT_SECONDS))
        records = {arrival.ticket: self._record(arrival) for arrival in arrivals if arrival.ticket in flying}
        while flying:
            ticket, (send, sent) = next(iter(flying.items()))
            if self.start + send.at + self._timeout > now:
                break
            self._service.cancel(ticket)
            records[ticket] = self._record(Arrival(ticket, self._timed_out, sent, now))
        return records

    def _record(self, arrival: Arrival) -> Record:
        at, case, knobs, rps, _ = self.flying.pop(arrival.ticket)[0]
        due = self.start + at
        outcome = self._timed_out if (taken := arrival.done - due) > self._timeout else arrival.outcome
        reply = failure = None
        if isinstance(outcome, Reply):
            reply = self._service.secrets.clean_reply(outcome)
            if reply is not outcome and (reply.claim, reply.tool_calls) != (outcome.claim, outcome.tool_calls):
                # The check on leaks would otherwise see only the mask.
                reply = dataclasses.replace(reply, held_secret=True)
            outcome = {}
        elif isinstance(outcome, Failure):
            failure, outcome = self._service.secrets.clean_failure(outcome), {}
        # To the microsecond, and several times faster than `round` with digits.
        ts = round((self.unix_start + at) * 1e6) / 1e6
        e2e_ms, lag_ms = round(min(taken, self._timeout) * 1e6) / 1e3, round((arrival.sent - due) * 1e6) / 1e3
        return Record(case.qid, case.question, reply, failure, ts, e2e_ms, lag_ms, knobs, rps, data=outcome)


class _Conversations:
    """Those under way. A turn is due `pause` seconds after the reply before it came, however late that was noticed."""

    def __init__(self, flights: Flights, pause: float) -> None:
        self.flying: dict[int, tuple[Conversation, Send]] = {}
        self.pausing: list[tuple[float, int, Conversation, Send]] = []
        self._flights, self._pause = flights, pause

    def launch(self, conversation: Conversation, send: Send, now: float) -> None:
        assert conversation.case
        ticket = self._flights.launch(send._replace(case=conversation.case), now)
        self.flying[ticket] = conversation, send

    def launch_due(self, until: float, clock: Clock) -> float:
        """Sends the turns that are due, up to the time `until`. Returns that time, or the next turn's if earlier."""
        pausing = self.pausing
        for _ in range(_BURST):
            if not pausing or pausing[0][0] > min(until, (now := clock.now()) - self._flights.start):
                break
            at, _, conversation, send = heapq.heappop(pausing)
            self.launch(conversation, send._replace(at=at), now)
        return min(until, pausing[0][0]) if pausing else until

    def hear(self, ended: dict[int, Record]) -> None:
        for ticket in ended.keys() & self.flying.keys():
            conversation, send = self.flying.pop(ticket)
            record = ended[ticket] = conversation.heard(ended[ticket])
            if conversation.case:
                at = send.at + (record.e2e_ms or 0) / 1000 + self._pause
                heapq.heappush(self.pausing, (at, ticket, conversation, send))


def open_loop(
    service: Service, schedule: Iterable[Send], timeout: float, clock: Clock = REAL_CLOCK, pause: float = 0
) -> Iterator[list[Record]]:
    """The records of one pass of the loop at a time, until every request has ended or timed out.

    A conversation starts on the schedule, and each later turn is due `pause` seconds after the reply before it.
    """
    sends = iter(schedule)
    upcoming = next(sends, None)
    flights = Flights(service, timeout, clock)
    talks = _Conversations(flights, pause)
    while upcoming or flights.flying or talks.pausing:
        for _ in range(_BURST):
            if upcoming is None or flights.start + upcoming.at > (now := clock.now()):
                break
            if upcoming.turns:
                talks.launch(Conversation(upcoming.turns), upcoming, now)
            else:
                flights.launch(upcoming, now)
            upcoming = next(sends, None)
        until = upcoming.at if upcoming else math.inf
        if talks.pausing:
            until = talks.launch_due(until, clock)
        ended = flights.collect(until)
        if talks.flying:
            talks.hear(ended)
        yield list(ended.values())


def ask(service: Service, case: Case, knobs: Knobs, timeout: float, clock: Clock = REAL_CLOCK) -> Record:
    """Send one request and wait for its record."""
    return next(itertools.chain.from_iterable(open_loop(service, [Send(0, case, knobs)], timeout, clock)))
