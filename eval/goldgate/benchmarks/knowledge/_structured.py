"""The gold set and the target of a benchmark whose data is structured, and not questions and answers."""

from __future__ import annotations

import dataclasses
import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from ...core import values
from ...core.errors import InputError
from ...core.jsontext import compact
from ...core.options import option
from ...core.record import RequestFailed
from ...demo.files import demo_file
from ...formats.json_path import JsonPath, json_path
from ...runner.choose_target import demo_service, named_service, no_target
from ...runner.config import PredictionsConfig, QualityConfig, RunConfig
from ...runner.context import Context
from ...runner.loop_state import Request
from ...runner.predictions import PredictionsFile, uncollected
from ...targets.base import Service
from ...targets.config import FunctionName, TargetConfig
from ...targets.mapping import ReplyMapping
from ...targets.reply import BAD_REPLY, check_finite, check_no_error

_DEMO_MODULE = "goldgate.demo.knowledge"


@dataclass(frozen=True)
class StructuredConfig(PredictionsConfig, QualityConfig, TargetConfig, RunConfig):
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


G = TypeVar("G")
# Gives a record's `data` from the place that messages name, the output, and the whole reply that the output lies in.
# InputError fails the request.
ReadOutput = Callable[[str, object, object], Mapping[str, object]]


class StructuredGold(Generic[G]):
    """The file of --gold, or else the demo's file `demo`. `content` is what `read` makes of it."""

    @uncollected()
    def __init__(self, context: Context, read: Callable[[Path, Callable[[str], None]], G], demo: str) -> None:
        self._read, self.demo = read, demo
        self.path: Path = context.config.gold or demo_file(demo)
        self.content = read(self.path, context.notes.append)
        context.conditions.update(gold=str(self.path), gold_sha256=_digest(self.content))

    def is_demo_set(self) -> bool:
        try:
            return self.content == self._read(demo_file(self.demo), lambda _: None)
        except InputError:
            return False


def open_predictions(context: Context, path: Path) -> PredictionsFile:
    """The caller reads the file's `records` into it."""
    file = PredictionsFile(path, context)
    _note_demo_gold(context)
    return file


def open_service(context: Context, gold: StructuredGold[Any], read_output: ReadOutput, first: Request) -> Service:
    """The user's service, or the demo's function that is named as its gold file is. `first` is shown, and not sent."""
    config: StructuredConfig = context.config
    if service := named_service(config):
        _note_demo_gold(context)
        mapping, path = config.reply, config.reply_path
    elif config.gold and not gold.is_demo_set():
        raise no_target(gold.path, ", or give its outputs with --predictions FILE")
    else:
        service = demo_service(config, context.notes, FunctionName(_DEMO_MODULE, Path(gold.demo).stem))
        mapping, path = ReplyMapping(), None
    secrets = service.secrets
    service.read_data = lambda reply: secrets.clean_data(_read_reply(reply, mapping, path, read_output))
    service.show_request(*first)  # A template that cannot be filled raises.
    return service


def _note_demo_gold(context: Context) -> None:
    if context.config.gold is None:
        context.notes.append("No --gold is given, so the demo's gold set was used.")


def _read_reply(
    reply: object, mapping: ReplyMapping, path: JsonPath | None, read_output: ReadOutput
) -> Mapping[str, object]:
    check_no_error(reply, mapping)
    check_finite(reply)
    output = path.find(reply) if path else reply
    if output is None:
        raise RequestFailed(BAD_REPLY, f"the reply has nothing at {path}" if path else "the reply is null")
    try:
        return read_output("the reply", output, reply)
    except InputError as error:
        raise RequestFailed(BAD_REPLY, str(error)) from None


def _digest(gold: Any) -> str:
    """Of the content, so that the same set in another format, or with other line ends, has the same hash."""
    return hashlib.sha256(compact(vars(gold) if dataclasses.is_dataclass(gold) else gold).encode()).hexdigest()
