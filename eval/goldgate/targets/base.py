"""What every system under test offers to a benchmark."""

from __future__ import annotations

import queue
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Union

from ..core.case import Case
from ..core.record import Failure, Knobs, Reply
from .secret_knobs import secrets_in
from .secrets import Secrets

# A mapping is a record's `data`, from a target whose replies are not answers to questions.
RequestOutcome = Union[Reply, Failure, Mapping[str, object]]
# From a reply's JSON to a record's `data`, or to its `reply`. It raises RequestFailed for a reply that does not fit.
DataReader = Callable[[object], Union[Reply, Mapping[str, object]]]


class Arrival(NamedTuple):
    """The end of a request. `sent` and `done` are readings of `time.perf_counter`.

    `sent` is when the request was handed to the system: just before it was written, or its connection was begun.
    """

    ticket: int
    outcome: RequestOutcome
    sent: float
    done: float


class Target:
    """Where a run's records come from. `name` is recorded, so it holds no secret."""

    name = "none"
    is_demo = False

    def start(self, wait: float) -> None:
        """Get ready, taking at most about `wait` seconds. Raises RequestFailed if that was not enough."""

    def close(self) -> None:
        """Release processes and connections."""


class Service(Target, ABC):
    """A live system. No method waits for a reply, so one caller can keep any number of requests in flight."""

    secrets: Secrets

    # When this is a list, the text of each reply is added to it.
    transcript: list[str] | None = None
    # When this is a list, what the user should know of the requests is added to it.
    notes: list[str] | None = None
    # When this is set, it reads each reply, whole, in place of the mapping for answers.
    read_data: DataReader | None = None
    # When this is set, a request that would lose a conversation is an error with any gold set.
    must_converse = False

    def check(self, cases: Sequence[Case], configurations: Sequence[Knobs]) -> None:
        """Raise InputError if one of these cannot be asked."""
        for secret in secrets_in(configurations):
            self.secrets.add("token", secret)
        self.secrets.spare(cases)

    def _note(self, notes: Sequence[str]) -> None:
        if self.notes is not None:
            self.notes += [note for note in notes if note not in self.notes]

    @abstractmethod
    def show_request(self, case: Case, knobs: Knobs) -> str:
        """The request as a person would read it, without secrets."""

    @abstractmethod
    def submit(self, ticket: int, case: Case, knobs: Knobs) -> None:
        """Send a request now. Its arrival will carry the ticket."""

    @abstractmethod
    def poll(self, wait: float) -> list[Arrival]:
        """The requests that have ended, waiting up to `wait` seconds if there is none."""

    @abstractmethod
    def cancel(self, ticket: int) -> None:
        """Give up on a request. It may still arrive."""


class Inbox:
    """Arrivals on their way from other threads to `poll`."""

    def __init__(self) -> None:
        # Not SimpleQueue: on Python 3.11 its `get` waits for ever if the timeout runs out as the wait begins.
        self._queue: queue.Queue[Arrival] = queue.Queue()
        self.put = self._queue.put

    def take(self, wait: float) -> list[Arrival]:
        try:
            first = self._queue.get(timeout=max(wait, 0))
        except queue.Empty:
            return []
        return [first, *(self._queue.get() for _ in range(self._queue.qsize()))]
