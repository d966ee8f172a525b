"""Runs pieces of work that each take one or more HTTP calls, any number at once, on the caller's thread."""

from __future__ import annotations

import itertools
from collections.abc import Generator, Mapping
from dataclasses import dataclass
from time import perf_counter
from typing import Any, TypeVar, cast

from ...core.record import Failure, RequestFailed
from ...core.wording import duration
from ..base import Arrival, RequestOutcome
from ..http.call import Call, Transport
from ..http.status import raised
from ..reply import BAD_REPLY

T = TypeVar("T")
Json = Mapping[str, Any]
# A job yields each call and is sent its arrival. What it returns is its outcome.
Steps = Generator[Call, Arrival, T]

# What code that picks a reply apart raises when the reply has another shape.
WRONG_SHAPE = (LookupError, TypeError, AttributeError, ValueError)

_OWN_TICKET = 0
_HEARTBEAT_SECONDS = 0.25


def wrong_shape(error: Exception) -> RequestFailed:
    return RequestFailed(BAD_REPLY, f"it is not what this --engine sends ({type(error).__name__}: {error})")


def exchange(call: Call) -> Steps[tuple[Json, float]]:
    """One call's reply, and when the call was sent. A failure is raised."""
    arrival = yield call
    if isinstance(arrival.outcome, Failure):
        raise raised(arrival.outcome)
    return cast(Json, arrival.outcome), arrival.sent


@dataclass
class _Job:
    ticket: int
    steps: Steps[Json]
    sent: float | None = None


class Jobs:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._numbers = itertools.count(1)
        self._waiting: dict[int, _Job] = {}
        self._arrivals: list[Arrival] = []

    def submit(self, ticket: int, steps: Steps[Json]) -> None:
        self._advance(_Job(ticket, steps), None)
        # In a burst of sends, the first would otherwise be written, and its tokens stamped, only after the last.
        self._collect(0)

    def poll(self, wait: float) -> list[Arrival]:
        self._collect(0 if self._arrivals else wait)
        arrivals, self._arrivals = self._arrivals, []
        return arrivals

    def cancel(self, ticket: int) -> None:
        for number in [number for number, job in self._waiting.items() if job.ticket == ticket]:
            self._transport.cancel(number)
            del self._waiting[number]

    def close(self) -> None:
        self._transport.close()

    def run(self, steps: Steps[Json], timeout: float) -> Json:
        """Do one job while no other is under way. Raises RequestFailed."""
        deadline = perf_counter() + timeout
        self.submit(_OWN_TICKET, steps)
        while (left := deadline - perf_counter()) > 0:
            for ticket, outcome, _, _ in self.poll(min(left, _HEARTBEAT_SECONDS)):
                if ticket == _OWN_TICKET and isinstance(outcome, Failure):
                    raise raised(outcome)
                if ticket == _OWN_TICKET:
                    return cast(Json, outcome)
        self.cancel(_OWN_TICKET)
        raise RequestFailed("timeout", f"no whole reply within {duration(timeout)}")

    def _collect(self, wait: float) -> None:
        for arrival in self._transport.poll(wait):
            if job := self._waiting.pop(arrival.ticket, None):
                job.sent = job.sent or arrival.sent
                self._advance(job, arrival)

    def _advance(self, job: _Job, arrival: Arrival | None) -> None:
        outcome: RequestOutcome
        try:
            call = job.steps.send(arrival) if arrival else next(job.steps)
        except StopIteration as end:
            outcome = end.value
        except RequestFailed as error:
            outcome = error.failure
        except WRONG_SHAPE as error:
            outcome = wrong_shape(error).failure
        else:
            number = next(self._numbers)
            self._waiting[number] = job
            self._transport.submit(number, call)
            return
        done = arrival.done if arrival else perf_counter()
        self._arrivals.append(Arrival(job.ticket, outcome, job.sent or done, done))
