"""The base of benchmarks whose gold and outputs are structured data, not questions and answers."""

from __future__ import annotations

import dataclasses
import hashlib
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from ...core import values
from ...core.case import Case
from ...core.errors import InputError
from ...core.jsontext import compact
from ...core.options import option
from ...core.record import Knobs, RequestFailed
from ...demo.files import demo_file
from ...formats.json_path import JsonPath, json_path
from ...runner.benchmark import Benchmark
from ...runner.choose_target import demo_service, named_service, no_target, start_target
from ...runner.config import PredictionsConfig, RunConfig
from ...runner.predictions import PredictionsFile, uncollected
from ...targets.base import Service, Target
from ...targets.config import FunctionName, TargetConfig
from ...targets.mapping import ReplyMapping
from ...targets.reply import BAD_REPLY, check_finite, check_no_error

_DEMO_MODULE = "goldgate.demo.knowledge"


@dataclass(frozen=True)
class StructuredConfig(PredictionsConfig, TargetConfig, RunConfig):
    gold: Path | None = option(
        None, values.path, "the gold set (default: the demo's)", "FILE", ignored_by=("resume", "compare")
    )
    reply_path: JsonPath | None = option(None, json_path, "where a live reply holds its output, such as data", "PATH")
    wait_ready: float | None = option(
        None,
        values.seconds,
        "first wait up to this long for a usable reply",
        "SECONDS",
        ignored_by=("resume", "compare"),
    )


C = TypeVar("C", bound=StructuredConfig)
G = TypeVar("G")


class StructuredBenchmark(Benchmark[C], Generic[C, G]):
    """`_expected` is the gold, as `_read_gold` gives it. The demo's function is named as its gold file is."""

    category = "knowledge"
    _demo_gold: ClassVar[str]

    @abstractmethod
    def _read_gold(self, path: Path, note: Callable[[str], None]) -> G: ...

    @abstractmethod
    def _requests(self) -> Sequence[Case]:
        """What a live target is asked. Nothing in them gives the gold away."""

    @abstractmethod
    def _read_output(self, place: str, output: object, whole: object) -> Mapping[str, object]:
        """A record's `data` from the `output` that lies in the `whole` reply. InputError fails the request."""

    @property
    def _knobs(self) -> Knobs:
        return {}

    @uncollected()
    def _prepare(self, config: C) -> None:
        self._path = config.gold or demo_file(self._demo_gold)
        self._expected = self._read_gold(self._path, self._context.notes.append)
        self._context.conditions.update(gold=str(self._path), gold_sha256=_digest(self._expected))

    def _target(self, config: C) -> Target:
        notes = self._context.notes
        target = PredictionsFile(config.predictions, self._context) if config.predictions else named_service(config)
        if target is None:
            if config.gold and not self._is_demo_set():
                raise no_target(self._path, ", or give its outputs with --predictions FILE")
            target = demo_service(config, notes, FunctionName(_DEMO_MODULE, Path(self._demo_gold).stem))
        elif config.gold is None:
            notes.append("No --gold is given, so the demo's gold set was used.")
        if isinstance(target, Service):
            shape = (ReplyMapping(), None) if target.is_demo else (config.reply, config.reply_path)
            secrets = target.secrets
            target.read_data = lambda reply: secrets.clean_data(self._read_reply(reply, *shape))
            target.show_request(self._requests()[0], self._knobs)  # A template that cannot be filled raises.
        return target

    def _start(self, target: Target, config: C) -> None:
        start_target(self._context, target, self._requests, self._knobs)

    def _read_reply(self, reply: object, mapping: ReplyMapping, path: JsonPath | None) -> Mapping[str, object]:
        check_no_error(reply, mapping)
        check_finite(reply)
        output = path.find(reply) if path else reply
        if output is None:
            raise RequestFailed(BAD_REPLY, f"the reply has nothing at {path}" if path else "the reply is null")
        try:
            return self._read_output("the reply", output, reply)
        except InputError as error:
            raise RequestFailed(BAD_REPLY, str(error)) from None

    def _is_demo_set(self) -> bool:
        try:
            return self._expected == self._read_gold(demo_file(self._demo_gold), lambda _: None)
        except InputError:
            return False


def _digest(gold: Any) -> str:
    """Of the content, so that the same set in another format, or with other line ends, has the same hash."""
    return hashlib.sha256(compact(vars(gold) if dataclasses.is_dataclass(gold) else gold).encode()).hexdigest()
