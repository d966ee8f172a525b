"""The common part of benchmarks that put gold questions one at a time: pacing, resuming and predictions."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from ..core import values
from ..core.case import Case
from ..core.figure import Metric
from ..core.gates import GateResult
from ..core.options import option
from ..core.record import Knobs, Record, Reply
from ..core.requests import Traffic
from ..core.wording import count, duration
from ..load.open_loop import REAL_CLOCK, Clock, ask
from ..targets.base import Service, Target
from ..targets.mapping import ReplyMapping
from .benchmark import Benchmark
from .config import Config
from .predictions import PaceConfig, Pacer, PredictionsConfig, PredictionsFile

_FILE_BATCH = 200


@dataclass(frozen=True)
class AskingConfig(PaceConfig, PredictionsConfig, Config):
    timeout: float = option(
        90.0, values.seconds, "limit on a whole request (default 90)", "SECONDS", ignored_by=("resume",)
    )


C = TypeVar("C", bound=AskingConfig)


class Asking(Benchmark[C]):
    _clock: Clock = REAL_CLOCK

    def _is_live(self, target: Target) -> bool:
        return not isinstance(target, PredictionsFile)

    def _in_turn(
        self, target: Target, items: Sequence[tuple[Case, Knobs]], do: Callable[[Case, Knobs], Record]
    ) -> Iterator[Record | list[Record]]:
        """Each item's record, from the checkpoint or from `do`. A live one is saved before the next is begun."""
        context = self._context
        context.progress.expect(len(items))
        if not self._is_live(target):
            for start in range(0, len(items), _FILE_BATCH):
                batch = items[start : start + _FILE_BATCH]
                yield [self._saved(case.qid, knobs) or do(case, knobs) for case, knobs in batch]
            return
        pace = context.config.pace
        apart = f", {duration(pace)} apart" if pace else ""
        questions = len({case.qid for case, _ in items})
        arms = f" in {len(items) // questions} arms" if len(items) > questions else ""
        context.progress.say(f"Asking {target.name} {count(questions, 'question')}{arms}, one at a time{apart}.")
        pacer = Pacer(pace, self._clock)
        for case, knobs in items:
            if (record := self._saved(case.qid, knobs)) is None:
                yield from pacer.pause()
                record = do(case, knobs)
            yield record

    def _gate_results(
        self, metrics: Mapping[str, Metric], defaults: Mapping[str, float] | None = None
    ) -> dict[str, GateResult]:
        """The gates by figure, with that on `must_pass` questions where the figure counts any."""
        gates, must_pass = self._context.gates, metrics["must_pass_missed"]
        limits = gates.limits(None, {**(defaults or {}), **({"must_pass_missed": 0} if must_pass.n else {})})
        traffic = Traffic(self._context.config.timeout)
        for record in self._context.folder.records() if limits.keys() - metrics else ():
            traffic.add(record)
        return {gate.figure.name: gate for gate in gates.check({**traffic.metrics(), **metrics}, limits)}


def ask_alone(service: Service, case: Case, knobs: Knobs, timeout: float) -> Record:
    """With no schedule to keep, the time counts from the send. A search's ids and texts become a reply's."""
    record = ask(service, case, knobs, timeout)
    elapsed = record.e2e_ms if record.failure else round(max((record.e2e_ms or 0) - (record.lag_ms or 0), 0), 3)
    reply = service.secrets.clean_reply(_as_reply(record.data)) if record.data else record.reply
    return dataclasses.replace(record, reply=reply, data={}, e2e_ms=elapsed, lag_ms=None)


def read_as_search(
    service: Service, mapping: ReplyMapping, reader: Callable[[ReplyMapping, object], Mapping[str, object]]
) -> None:
    """Let the service's replies do without an answer, unless it streams: only the reader of answers follows that."""
    plain = ReplyMapping()
    if (mapping.stream_text, mapping.stream_end) == (plain.stream_text, plain.stream_end):
        service.read_data = partial(reader, mapping)


def _as_reply(found: Mapping[str, Any]) -> Reply:
    ids = None if found["ids"] is None else tuple(found["ids"])
    return Reply("", retrieved_ids=ids, provider=found["provider"], contexts=tuple(found["texts"] or ()))
