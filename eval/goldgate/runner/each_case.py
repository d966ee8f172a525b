"""The one loop over cases. It owns pace, concurrency, resuming and progress, whatever the target."""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence

from ..core.case import Case
from ..core.jsontext import canonical
from ..core.record import Knobs, Record
from ..core.wording import count, duration
from ..load.open_loop import HEARTBEAT_SECONDS, REAL_CLOCK, Clock, Flights
from ..load.schedule import Send
from ..targets.base import Service, Target
from .config import ConcurrencyConfig, PaceConfig
from .context import Context
from .predictions import PredictionsFile

Request = tuple[Case, Knobs]
# The work on one item. It yields each request to the target, gets that request's record, and returns the item's.
Job = Generator[Request, Record, Record]

PACING_CLOCK: Clock = REAL_CLOCK
# Records that cost nothing to make again are saved this many at a time.
_BATCH = 200


def one_request(case: Case, knobs: Knobs) -> Job:
    return (yield case, knobs)


def each_case(
    context: Context,
    target: Target,
    items: Sequence[Request],
    job: Callable[[Case, Knobs], Job] = one_request,
    noun: str = "question",
    asks_others: bool = False,
) -> Iterator[list[Record]]:
    """Each item's record, from the checkpoint or from its job. With `asks_others`, jobs call further services."""
    loop = CaseLoop(context, target, job, asks_others)
    context.progress.expect(len(items))
    if loop.is_live:
        cases = len({case.qid for case, _ in items})
        arms = f" in {len(items) // cases} arms" if len(items) > cases else ""
        at_once = "one" if loop.concurrency == 1 else f"{loop.concurrency:,}"
        apart = f", {duration(loop.pace)} apart" if loop.pace else ""
        context.progress.say(f"Asking {target.name} {count(cases, noun)}{arms}, {at_once} at a time{apart}.")
    return loop.records(items)


def ask_case(context: Context, target: Target, case: Case, knobs: Knobs) -> Record:
    """For a benchmark that steps through its cases itself."""
    return next(itertools.chain.from_iterable(CaseLoop(context, target).records([(case, knobs)])))


def timed_from_send(record: Record) -> Record:
    """With no schedule to keep, a late send is no part of a reply's time."""
    elapsed = record.e2e_ms if record.failure else round(max((record.e2e_ms or 0) - (record.lag_ms or 0), 0), 3)
    return dataclasses.replace(record, e2e_ms=elapsed, lag_ms=None)


class CaseLoop:
    def __init__(
        self,
        context: Context,
        target: Target,
        job: Callable[[Case, Knobs], Job] = one_request,
        asks_others: bool = False,
    ) -> None:
        config = context.config
        self.is_live = asks_others or not isinstance(target, PredictionsFile)
        self.pace = config.pace if isinstance(config, PaceConfig) and self.is_live else 0.0
        self.concurrency = config.concurrency if isinstance(config, ConcurrencyConfig) else 1
        self._context, self._target, self._job = context, target, job
        self._flights = Flights(target, config.timeout, REAL_CLOCK) if isinstance(target, Service) else None
        self._waiting: dict[tuple[str, str], Job] = {}
        self._ended: list[Record] = []

    def records(self, items: Iterable[Request]) -> Iterator[list[Record]]:
        """A live item is handed on before its place is given to the next. Empty batches keep the progress alive."""
        is_first = True
        for case, knobs in items:
            if saved := self._context.saved(case.qid, knobs):
                self._ended.append(saved)
            else:
                if not is_first:
                    yield from self._pause()
                is_first = False
                self._advance(self._job(case, knobs))
                while len(self._waiting) >= self.concurrency:
                    yield self._collect()
            if len(self._ended) >= _BATCH or (self.is_live and not saved):
                yield self._take_ended()
        while self._waiting:
            yield self._collect()
        yield self._take_ended()

    def _pause(self) -> Iterator[list[Record]]:
        end = PACING_CLOCK.now() + self.pace
        while (left := end - PACING_CLOCK.now()) > 0:
            PACING_CLOCK.sleep(min(left, HEARTBEAT_SECONDS))
            yield self._take_ended()

    def _advance(self, job: Job, record: Record | None = None) -> None:
        """Runs a job until it ends, or waits for a service."""
        try:
            case, knobs = next(job) if record is None else job.send(record)
        except StopIteration as ended:
            self._ended.append(ended.value)
            return
        if isinstance(self._target, PredictionsFile):
            self._advance(job, self._target.answer(case, knobs))
            return
        assert self._flights, "a job made a request, and its target takes none"
        self._waiting[case.qid, canonical(knobs)] = job
        now = REAL_CLOCK.now()
        self._flights.launch(Send(now - self._flights.start, case, knobs), now)

    def _collect(self) -> list[Record]:
        assert self._flights
        for record in self._flights.collect(math.inf):
            self._advance(self._waiting.pop((record.qid, canonical(record.knobs))), timed_from_send(record))
        return self._take_ended()

    def _take_ended(self) -> list[Record]:
        ended, self._ended = self._ended, []
        return ended
