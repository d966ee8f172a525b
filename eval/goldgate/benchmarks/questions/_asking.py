"""What the benchmarks of this family share: their settings, and replies that hold a search's results."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ...core import values
from ...core.case import Case
from ...core.options import option
from ...core.record import Knobs, Reply, without_texts
from ...runner.config import Config, PaceConfig, QualityConfig
from ...runner.each_case import Job
from ...targets.base import Service
from ...targets.mapping import ReplyMapping

SearchReader = Callable[[ReplyMapping, object], Mapping[str, Any]]


@dataclass(frozen=True)
class AskingConfig(QualityConfig, PaceConfig, Config):
    timeout: float = option(
        90.0, values.seconds, "limit on a whole request (default 90)", "SECONDS", ignored_by=("resume",)
    )


def read_as_search(service: Service, mapping: ReplyMapping, reader: SearchReader) -> None:
    """Let the service's replies do without an answer, unless it streams: only the reader of answers follows that."""

    def read(value: object) -> Reply:
        found = reader(mapping, value)
        ids = None if found["ids"] is None else tuple(found["ids"])
        return Reply("", retrieved_ids=ids, provider=found["provider"], contexts=tuple(found["texts"] or ()))

    plain = ReplyMapping()
    needs_reader = mapping.protocol or mapping.ids_hold_text
    if not needs_reader and (mapping.stream_text, mapping.stream_end) == (plain.stream_text, plain.stream_end):
        service.read_data = read


def ask_without_texts(case: Case, knobs: Knobs) -> Job:
    record = yield case, knobs
    return without_texts(record)
