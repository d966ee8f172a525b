"""The requests to one service that have no schedule to keep: sent as it allows, and again if it is busy."""

from __future__ import annotations

import dataclasses
import math
from dataclasses import dataclass, field

from ..core.case import Case
from ..core.record import Failure, Knobs, Record
from ..core.wording import count, duration
from ..targets.base import Service
from ..targets.retries import BUSY, MAX_WAIT_SECONDS, RATE_LIMITED, OnRetry, Retries, asked_wait
from .open_loop import REAL_CLOCK, Clock, Flights
from .schedule import Send
from .throttle import Throttle

TIMEOUT = "timeout"


@dataclass(eq=False)
class _Request:
    number: int
    case: Case
    knobs: Knobs
    due: float
    was_spaced: bool = False
    retries: Retries = field(default_factory=Retries)


class Lane:
    """Without `on_retry`, nothing is retried or held back. `clock` times the waits, and never a reply."""

    def __init__(self, service: Service, timeout: float, clock: Clock, on_retry: OnRetry | None) -> None:
        self.service = service
        self.timeouts_in_a_row = 0
        self._clock, self._on_retry = clock, on_retry
        self._flights, self._throttle = Flights(service, timeout, REAL_CLOCK), Throttle()
        self._queued: list[_Request] = []
        self._flying: dict[int, _Request] = {}
        self._has_answered = False
        # Once a request has used up its retries, no other gets any until the service stops turning them away.
        self._has_given_up = False

    @property
    def is_flying(self) -> bool:
        return bool(self._flying)

    def submit(self, number: int, case: Case, knobs: Knobs, wait: float = 0) -> None:
        """Its record comes back with the number. Of the requests that are held back, the lowest number goes first."""
        self._queued.append(_Request(number, case, knobs, self._clock.now() + wait))
        self.send_due()

    def send_due(self) -> float:
        """Returns the seconds until there is more to send."""
        while self._queued:
            now = self._clock.now()
            request = min(self._queued, key=lambda one: (max(one.due, now), one.number))
            if (due := max(request.due, self._throttle.opens_at(request.retries.made))) > now:
                return due - now
            self._queued.remove(request)
            request.was_spaced = self._throttle.gap > 0
            self._throttle.sent(now)
            sent = REAL_CLOCK.now()
            ticket = self._flights.launch(Send(sent - self._flights.start, request.case, request.knobs), sent)
            self._flying[ticket] = request
        return math.inf

    def collect(self, wait: float) -> list[tuple[int, Record]]:
        """The requests that have ended for good, each timed by its last try alone."""
        ended = []
        for ticket, record in self._flights.collect(REAL_CLOCK.now() - self._flights.start + wait).items():
            request, failure = self._flying.pop(ticket), record.failure
            self.timeouts_in_a_row = self.timeouts_in_a_row + 1 if failure and failure.cause == TIMEOUT else 0
            if not (failure and failure.cause in BUSY and self._on_retry):
                self._has_answered |= failure is None
                self._has_given_up = False
                ended.append((request.number, _timed_from_send(record)))
            elif (pause := self._turned_away(request, failure)) is None:
                last = dataclasses.replace(record, failure=_explained(failure, request.retries))
                ended.append((request.number, _timed_from_send(last)))
            else:
                self._on_retry(self.service.name, failure, pause)
        return ended

    def _turned_away(self, request: _Request, failure: Failure) -> float | None:
        """Slows down, and queues the request again if it has a try left. Returns the wait before that."""
        # A service that is at work on other requests will have room again, and a rate limit will lift.
        is_promising = self.is_flying or (self._has_answered and failure.cause == RATE_LIMITED)
        now, wait = self._clock.now(), None if self._has_given_up else request.retries.take(failure, is_promising)
        self._throttle.turned_away(now, request.was_spaced)
        if (asked := asked_wait(failure) or 0) <= MAX_WAIT_SECONDS:
            self._throttle.hold(now, asked)
        if wait is None:
            self._has_given_up = True
        else:
            request.due = now + wait
            self._queued.append(request)
        return wait


def _explained(failure: Failure, retries: Retries) -> Failure:
    facts = []
    if retries.made:
        facts.append(f"retried {count(retries.made, 'time')}")
    if asked := asked_wait(failure):
        facts.append(f"Retry-After is {duration(asked)}")
    return dataclasses.replace(failure, detail=f"{failure.detail} ({'; '.join(facts)})") if facts else failure


def _timed_from_send(record: Record) -> Record:
    """With no schedule to keep, a late send is no part of a reply's time."""
    elapsed = record.e2e_ms if record.failure else round(max((record.e2e_ms or 0) - (record.lag_ms or 0), 0), 3)
    return dataclasses.replace(record, e2e_ms=elapsed, lag_ms=None)
