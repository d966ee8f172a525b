"""Joins the records of a sweep's shards, and grades them as the one sweep that they are."""

from __future__ import annotations

import dataclasses
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ....core import values
from ....core.errors import InputError
from ....core.findings import Concern
from ....core.options import Layer, configure, option
from ....core.record import Record
from ....core.wording import count, duration
from ....load.conversation import not_asked
from ....report.progress import Progress
from ....runner.checks_config import ForbidConfig
from ....runner.choose_target import DEMO_NOTE
from ....runner.config import RunConfig
from ....runner.forbid import FORBID, pinned_forbid
from ....runner.replay import Replay, recorded_layer
from ....runner.run import Ending, perform
from . import Sweep
from .config import SweepConfig
from .shards import Part, find_parts

_BATCH = 500
_APART_SECONDS = 1


@dataclass(frozen=True)
class MergeConfig(RunConfig, ForbidConfig):
    gold: Path | None = option(None, values.path, "the shards' gold set, if it lies elsewhere here", "FILE")
    cues: Path | None = option(None, values.path, "the shards' negation cues, if they lie elsewhere here", "FILE")


def merge(names: Sequence[str], layers: Sequence[Layer], progress: Progress, file: str | None = None) -> Ending:
    """`layers` hold the settings of `MergeConfig`, which win over those that the shards ran with.

    `file` is the configuration file, if one is named.
    """
    try:
        config = configure(MergeConfig, layers)
        if not names:
            raise InputError("Name the shards: each run's id or folder, or a folder that holds them all.")
        parts = find_parts(names, config.runs_dir)
        layers = [*pinned_forbid(parts[0].result, file), *layers]
    except (InputError, OSError) as error:
        return perform(Sweep(), [Layer({}, problem=str(error)), *layers], progress)
    first = parts[0]
    settings = {key: value for key, value in first.conditions["settings"].items() if key != "shard"}
    # As if pinned in a file, which may hold gates for rates that were not run.
    recorded = dataclasses.replace(recorded_layer(settings, SweepConfig, str(first.folder.result_path)), folder=Path())
    conditions = {key: value for key, value in first.conditions.items() if key not in ("records", "cautions")}
    conditions["shards"] = [part.result["run_id"] for part in parts]
    if FORBID in conditions:
        conditions[FORBID] = {**conditions[FORBID], "leaks": sum(_leaks(part) for part in parts)}
    replay = Replay(_batches(parts), conditions, _shared_concerns(parts), traced=True)
    return perform(_Merged(parts), [recorded, *layers], progress, replay)


def _shared_concerns(parts: Sequence[Part]) -> list[Concern]:
    """What holds for every shard holds for the sweep, such as that a typed gate had nothing to check."""
    first, *others = (values.listed(part.conditions.get("cautions", [])) for part in parts)
    return [Concern(str(text)) for text in first if all(text in other for other in others)]


def _leaks(part: Part) -> int:
    return int(part.conditions.get(FORBID, {}).get("leaks", 0))


def _batches(parts: Sequence[Part]) -> Iterator[list[Record]]:
    """A batch is all warm-up or has none, since warm-up stays out of the trace."""
    for part in parts:
        for _, records in itertools.groupby(part.folder.records(), lambda record: record.warmup):
            while batch := list(itertools.islice(records, _BATCH)):
                yield batch


class _Merged(Sweep):
    """It becomes the newest sweep of the runs folder's trace, so that `score` grades it and not a shard."""

    def __init__(self, parts: Sequence[Part]) -> None:
        self._parts = parts

    def _prepare(self, config: SweepConfig) -> None:
        context, conditions = self._context, self._parts[0].conditions
        if config.gold and not config.gold.exists():
            raise InputError(f"The shards' gold set, {config.gold}, is not here. Name your copy of it with --gold.")
        if self.gold.sha256 != conditions.get("gold_sha256"):
            raise InputError(f"{self.gold.path} is not the gold set that the shards asked. Name that one with --gold.")
        super()._prepare(config)
        context.notes.append(f"Joined from {count(len(self._parts), 'shard')}.")
        if conditions.get("demo"):
            context.notes.append(DEMO_NOTE)
        starts: dict[float | None, list[float]] = defaultdict(list)
        for part in self._parts:
            context.concerns += self._inspect(part, starts)
        apart = max((max(times) - min(times) for times in starts.values()), default=0)
        if apart > _APART_SECONDS:
            text = (
                f"The shards began up to {duration(apart)} apart, so the target may never have had the whole rate, and "
                "latency may look better than it is. Give all shards one --start-at, late enough for the slowest."
            )
            context.concerns.append(Concern(text))

    def _inspect(self, part: Part, starts: dict[float | None, list[float]]) -> Iterator[Concern]:
        """Whether a shard is whole and valid. Adds the moment at which it began each rate to `starts`."""
        seen, earliest = 0, dict[object, float]()
        for record in part.folder.records():
            if record.qid not in self.gold.by_qid:
                raise InputError(f"{part.folder.records_path} has a question that the gold set lacks. Run it again.")
            if not record.warmup and record.ts is not None:
                seen += 1 + not_asked(record)
                earliest[record.rps] = min(record.ts, earliest.get(record.rps, record.ts))
        steps = [dataclasses.replace(step, shard=part.shard) for step in self._steps]
        planned = sum(step.requests for step in steps)
        if part.result["validity"] not in ("VALID", "SUSPECT"):
            yield Concern(
                f"Shard {part} is invalid. {' '.join(map(str, values.listed(part.result['reasons'])[:1]))}", True
            )
        elif seen != planned:
            yield Concern(f"Shard {part} has {seen:,} of its {count(planned, 'record')}. Copy it again.", True)
        for step in steps:
            if step.rps in earliest and step.requests:
                starts[step.rps].append(earliest[step.rps] - next(iter(step)).at)
