"""The one loop over cases. It owns pace, concurrency, retries, resuming and progress, whatever the target."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import NamedTuple, Union

from ..core.case import Case
from ..core.errors import InputError
from ..core.record import Knobs, Record
from ..core.wording import clip, count, duration
from ..load.conversation import Conversation
from ..load.lane import Lane
from ..load.open_loop import HEARTBEAT_SECONDS, REAL_CLOCK, Clock
from ..targets.base import Service, Target
from .config import ConcurrencyConfig, PaceConfig
from .follow_ups import WHO_ASKS
from .giving_up import require_alive
from .loop_state import LoopContext, Request
from .predictions import PredictionsFile


class SideRequest(NamedTuple):
    """A request to another service than the target."""

    service: Service
    timeout: float
    case: Case
    knobs: Knobs


# The work on one item. It yields each request, gets that request's record, and returns the item's.
Job = Generator[Union[Request, SideRequest], Record, Record]

PACING_CLOCK: Clock = REAL_CLOCK
# Records that cost nothing to make again are saved this many at a time.
_BATCH = 200
# With requests at several services, each is watched for this long in turn.
_GLANCE_SECONDS = 0.0005


def one_request(case: Case, knobs: Knobs) -> Job:
    return (yield case, knobs)


def each_case(
    context: LoopContext,
    target: Target,
    items: Sequence[Request],
    job: Callable[[Case, Knobs], Job] = one_request,
    noun: str = "question",
    asks_others: bool = False,
    repeat: int = 1,
    converses: bool = False,
) -> Iterator[list[Record]]:
    """Each item's record, from the checkpoint or from its job. With `asks_others`, jobs call further services.

    Every item is done once before any is repeated. If it `converses`, the items hold whole conversations in order.
    """
    loop = CaseLoop(context, target, job, asks_others, converses=converses)
    context.expect([*items] * repeat)
    if loop.is_live:
        cases = len({case.qid for case, _ in items})
        arms = f" in {len(items) // cases} arms" if len(items) > cases else ""
        times = f" {repeat:,} times each" if repeat > 1 else ""
        at_once = "one" if loop.concurrency == 1 else f"{loop.concurrency:,}"
        apart = f", {duration(loop.pace)} apart" if loop.pace else ""
        context.progress.say(f"Asking {target.name} {count(cases, noun)}{arms}{times}, {at_once} at a time{apart}.")
    return loop.records(context.items)


def ask_case(context: LoopContext, target: Target, case: Case, knobs: Knobs, is_patient: bool) -> Record:
    """For a benchmark that steps through its cases itself."""
    return next(
        itertools.chain.from_iterable(CaseLoop(context, target, is_patient=is_patient).records([(case, knobs)]))
    )


class CaseLoop:
    """A benchmark of load or speed is not `is_patient`: a busy service is its finding, so it never retries."""

    def __init__(
        self,
        context: LoopContext,
        target: Target,
        job: Callable[[Case, Knobs], Job] = one_request,
        asks_others: bool = False,
        is_patient: bool = True,
        converses: bool = False,
    ) -> None:
        config = context.config
        self.is_live = asks_others or not isinstance(target, PredictionsFile)
        self.pace = config.pace if isinstance(config, PaceConfig) and self.is_live else 0.0
        self.concurrency = 1
        if isinstance(config, ConcurrencyConfig):
            self.concurrency = min(config.concurrency, getattr(config, "max_in_flight", None) or config.concurrency)
        context.is_patient = is_patient
        self._context, self._target, self._job, self._converses = context, target, job, converses
        # The jobs that wait for a reply, by their item's place.
        self._waiting: dict[int, Job] = {}
        # The places of conversations whose next request must keep the pace.
        self._between_turns: set[int] = set()
        self._ended: list[Record] = []

    def records(self, items: Iterable[Request]) -> Iterator[list[Record]]:
        """A live item is handed on before its place is given to the next. Empty batches keep the progress alive."""
        is_first = True
        for place, (turns, knobs) in enumerate(self._grouped(items), len(self._context.places)):
            kept = [record for case in turns if (record := self._context.saved(case.qid, knobs))]
            if saved := len(kept) == len(turns):
                for record in kept:
                    self._end(place, record)
            else:
                if not is_first:
                    yield from self._pause()
                is_first = False
                require_alive(self._context, self._target)
                is_live_talk = self._converses and turns[0].conversation
                self._advance(place, self._talk(place, turns, knobs) if is_live_talk else self._job(turns[0], knobs))
                while len(self._waiting) >= self.concurrency:
                    yield self._turn(HEARTBEAT_SECONDS)
            if len(self._ended) >= _BATCH or (self.is_live and not saved):
                yield self._take_ended()
        while self._waiting:
            yield self._turn(HEARTBEAT_SECONDS)
        yield self._take_ended()

    def _grouped(self, items: Iterable[Request]) -> list[tuple[list[Case], Knobs]]:
        """A conversation takes one place, and one of the requests that may be in flight."""
        groups: list[tuple[list[Case], Knobs]] = []
        for case, knobs in items:
            if case.turn > 1 and self._converses:
                groups[-1][0].append(case)
            elif case.turn > 1 and not isinstance(self._target, PredictionsFile):
                raise InputError(f"{clip(case.qid, 60)} is a later turn, and {WHO_ASKS}. Ask those of `self.cases`.")
            else:
                groups.append(([case], knobs))
        return groups

    def _talk(self, place: int, turns: Sequence[Case], knobs: Knobs) -> Job:
        """Each turn is handed on as it ends."""
        conversation = Conversation(turns)
        while conversation.case:
            record = conversation.heard((yield from self._job(conversation.case, knobs)))
            if conversation.case:
                self._end(place, record)
                self._between_turns.add(place)
        self._between_turns.discard(place)
        return record

    def _pause(self) -> Iterator[list[Record]]:
        end = PACING_CLOCK.now() + self.pace
        while (left := end - PACING_CLOCK.now()) > 0:
            yield self._turn(min(left, HEARTBEAT_SECONDS))

    def _advance(self, place: int, job: Job, record: Record | None = None) -> None:
        """Runs a job until it ends, or waits for a service."""
        try:
            request = next(job) if record is None else job.send(record)
            while isinstance(self._target, PredictionsFile) and not isinstance(request, SideRequest):
                request = job.send(self._target.answer(*request))
        except StopIteration as ended:
            self._end(place, ended.value)
            return
        if not isinstance(request, SideRequest):
            assert isinstance(self._target, Service), "a job made a request, and its target takes none"
            request = SideRequest(self._target, self._context.config.timeout, *request)
        self._waiting[place] = job
        wait = self.pace if place in self._between_turns else 0
        self._between_turns.discard(place)
        self._lane(request.service, request.timeout).submit(place, request.case, request.knobs, wait)

    def _lane(self, service: Service, timeout: float) -> Lane:
        context = self._context
        if id(service) not in context.lanes:
            on_retry = context.note_retry if context.is_patient else None
            context.lanes[id(service)] = Lane(service, timeout, PACING_CLOCK, on_retry)
        return context.lanes[id(service)]

    def _turn(self, wait: float) -> list[Record]:
        """Sends what is due, and waits at most `wait` seconds for replies."""
        lanes = self._context.lanes.values()
        wait = min([wait, *(lane.send_due() for lane in lanes)])
        flying = [lane for lane in lanes if lane.is_flying]
        if not flying:
            PACING_CLOCK.sleep(wait)
        for lane in flying:
            for place, record in lane.collect(wait if len(flying) == 1 else min(wait, _GLANCE_SECONDS)):
                self._advance(place, self._waiting.pop(place), record)
        return self._take_ended()

    def _end(self, place: int, record: Record) -> None:
        self._context.places.append(place)
        self._ended.append(record)

    def _take_ended(self) -> list[Record]:
        ended, self._ended = self._ended, []
        return ended
