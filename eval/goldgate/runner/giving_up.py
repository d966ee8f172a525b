"""Stops a run of quality whose service only fails, so that nobody waits out a timeout for every question."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..core.errors import RunStopped
from ..core.record import Failure, Record
from ..core.wording import count, duration
from ..load.conversation import not_asked
from ..load.lane import TIMEOUT
from ..targets.base import Target
from ..targets.retries import BUSY, MAX_WAIT_SECONDS, asked_wait
from .config import ConcurrencyConfig
from .loop_state import LoopContext

_LEAST_IN_A_ROW = 5
_BY_CHANCE = 1e-6
# Each further failure of these kinds costs a wait. Others are borne until the run is sure to be invalid.
_SLOW = (TIMEOUT, *BUSY)


def failures_to_stop(max_error_rate: float) -> float:
    """So many in a row that a service which fails as often as is allowed would hardly ever have them."""
    if max_error_rate >= 1:
        return math.inf
    return max(_LEAST_IN_A_ROW, math.ceil(math.log(_BY_CHANCE, max_error_rate)) if max_error_rate else 0)


class FailureWatch:
    """A consumer of the run's records. "In a row" is in the order of asking, and so the same at any concurrency."""

    def __init__(self, context: LoopContext) -> None:
        self._context, self._needed = context, failures_to_stop(context.config.max_error_rate)
        self._seen = self._not_asked = 0
        # The cause and the qid of each failure, by its place.
        self._failed: dict[int, tuple[str, str]] = {}

    def add(self, records: Sequence[Record], rows: bytes) -> None:
        context, problem = self._context, ""
        for number, record in enumerate(records, self._seen):
            if record.failure and context.is_patient and math.isfinite(self._needed):
                place = context.places[number] if number < len(context.places) else number
                # A later turn follows one that was answered, so it is in no row of failures.
                self._failed[place] = "" if record.history else record.failure.cause, record.qid
                problem = self._problem(place, record.failure) or problem
        self._seen += len(records)
        self._not_asked += sum(map(not_asked, records))
        if problem and self._seen + self._not_asked != self._planned():
            done = f"{self._seen:,} of {len(context.items):,}" if context.items else f"{self._seen:,}"
            raise RunStopped(f"The run was stopped with {done} done, because {problem} {_how_to_go_on(context)}")

    def _planned(self) -> int:
        """A plugin does not say how many items it has, so the gold set stands in."""
        context = self._context
        return len(context.items) or (len(context.gold.cases) if context.gold else 0)

    def _problem(self, place: int, failure: Failure) -> str:
        if (asked := asked_wait(failure) or 0) > MAX_WAIT_SECONDS:
            most = duration(MAX_WAIT_SECONDS)
            return f"the service asks to wait {duration(asked)} ({failure.cause}), and goldgate waits at most {most}."
        is_invalid = len(self._failed) > self._context.config.max_error_rate * self._planned()
        if not (is_invalid or failure.cause in _SLOW) or not self._is_in_a_row(place, failure.cause):
            return ""
        config, advice = self._context.config, ""
        if failure.cause in _SLOW and isinstance(config, ConcurrencyConfig) and config.concurrency > 1:
            advice = f" If the service cannot take {config.concurrency:,} at a time, lower --concurrency."
        return f'{self._needed:,} requests in a row failed with "{failure.cause}".{advice}'

    def _is_in_a_row(self, place: int, cause: str) -> bool:
        """A question counts once, since one that always fails is asked in every arm."""
        qids: set[str] = set()
        for step in (-1, 1):
            at = place
            while len(qids) < self._needed and at in self._failed and self._failed[at][0] == cause:
                qids.add(self._failed[at][1])
                at += step
        return len(qids) >= self._needed


def require_alive(context: LoopContext, target: Target) -> None:
    """An item goes on without a side service that fails, so no failed record shows that one hangs."""
    for lane in context.lanes.values():
        is_aside = lane.service is not target and context.items
        if is_aside and lane.timeouts_in_a_row >= failures_to_stop(context.config.max_error_rate):
            problem = f"{count(lane.timeouts_in_a_row, 'request')} in a row to {lane.service.name} timed out"
            raise RunStopped(f"The run was stopped, because {problem}. {_how_to_go_on(context)}")


def _how_to_go_on(context: LoopContext) -> str:
    if context.checkpoint is None:
        return "Run it again once the service answers."
    by_itself = context.config.checkpoint or context.config._resumes()
    how = "run the same command again" if by_itself else "add --resume to the same command"
    return f"The answers so far are saved. Once the service answers, {how}."
