"""A model server's idle and peak memory at each load."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, cast

from ...core import values
from ...core.figure import Figure, Metric
from ...core.findings import Column, Concern, Findings, Table
from ...core.options import option
from ...core.record import Record
from ...runner.engine_benchmark import EngineBenchmark
from ...runner.registry import register_benchmark
from ...targets.engines.base import Engine
from ...targets.engines.gauges import GPU, RESIDENT, find_gauges
from ._load import LENGTH_COLUMNS, BatchConfig, begin_load, load_row, num_iterations, send_batch
from ._tokens import Load, by_load
from ._work import judge_load

_KINDS = {GPU: "GPU memory", RESIDENT: "resident memory"}
_MOMENTS = ("idle", "peak")
_REMEDY = "Run goldgate on the server's machine, and give the server's --pid."
_GPU_COLUMNS = (Column("name", "name"), *(Column(f"{key}_mb", key, "MB") for key in (*_MOMENTS, "total")))


@dataclass(frozen=True)
class MemoryConfig(BatchConfig):
    pid: int | None = option(
        None, values.whole(1), "sample this process and its children", "PID", ignored_by=("compare",)
    )
    num_iterations: int = num_iterations(1, "batches of each size at each length")


@register_benchmark("memory")
class Memory(EngineBenchmark[MemoryConfig]):
    """A model server's idle and peak memory, for each batch size at each prompt length.

    GPU memory is what nvidia-smi shows for every GPU of this machine. Resident memory is that of the server's
    process, or what its metrics say. Neither stands in for the other.
    """

    category = "performance"
    config_type = MemoryConfig
    figures = tuple(
        Figure(f"{moment}_{kind}_mb", "lower", "MB", f"{about} {when}")
        for kind, about in _KINDS.items()
        for moment, when in (("peak", "at the heaviest load"), ("idle", "before any load"))
    )
    _examples = ("run memory --engine openai --batch-sizes 1,16 --sequence-lengths 4096 --gates peak_gpu_mb=22000",)

    def _start(self, target: Engine, config: MemoryConfig) -> None:
        super()._start(target, config)
        self._gauges = gauges = find_gauges(target, config.pid)
        gpus = {f"{GPU} {gpu.number}": {"name": gpu.name, "total_mb": gpu.total_mb} for gpu in gauges.gpus}
        self._context.conditions.update(memory_sources=gauges.sources, memory_lacking=gauges.lacking, gpus=gpus)

    def _execute(self, target: Engine, config: MemoryConfig) -> Iterator[list[Record]]:
        if not self._gauges.sources:
            return
        filler = begin_load(self._context, target, config.requests)
        for knobs in config.grid:
            idle = self._gauges.read()
            for _ in range(config.num_iterations):
                batch: list[Record] = []
                with self._gauges.watching() as peak:
                    for records in send_batch(target, filler, knobs, config.timeout):
                        batch += records
                        yield []
                seen = {"idle_mb": idle, "peak_mb": peak}
                yield [dataclasses.replace(record, lag_ms=None, data={**record.data, **seen}) for record in batch]

    def _measure(self, records: Iterator[Record], config: MemoryConfig) -> Findings:
        loads = by_load(records, config.grid)
        found = judge_load(self._context, loads)
        conditions: dict[str, Any] = self._context.conditions
        sources, lacking = conditions.get("memory_sources", {}), conditions.get("memory_lacking", {})
        metrics = {}
        for kind in _KINDS:
            for moment, mb in _overall(loads, kind).items():
                why = lacking.get(kind, "a reading failed during the run") if mb is None else ""
                metrics[f"{moment}_{kind}_mb"] = Metric(mb, why=why)
        unmeasured = [
            f"{_KINDS[kind][0].upper()}{_KINDS[kind][1:]} is unmeasured: {why}." for kind, why in lacking.items()
        ]
        concerns = found.concerns if sources else []
        if all(metrics[f"peak_{kind}_mb"].value is None for kind in _KINDS):
            concerns = [*concerns, Concern(" ".join(["No memory could be read.", *unmeasured, _REMEDY]), fatal=True)]
        notes = [f"The {_KINDS[kind]} is from {source}." for kind, source in sources.items()]
        return dataclasses.replace(
            found,
            metrics={**metrics, **found.metrics},
            concerns=concerns,
            notes=[*notes, *unmeasured] if sources else [],
            tables=_tables(loads, list(sources), conditions.get("gpus", {})) if sources else [],
        )


def _tables(loads: Sequence[Load], kinds: Sequence[str], gpus: dict[str, dict[str, object]]) -> list[Table]:
    def sizes(part: Sequence[Load], name: str) -> dict[str, float | None]:
        return {f"{moment}_mb": mb for moment, mb in _overall(part, name).items()}

    rows = [
        {
            **load_row(load),
            **{f"{moment}_{kind}_mb": mb for kind in _KINDS for moment, mb in _overall([load], kind).items()},
            "gpus": {name: sizes([load], name) for name in gpus},
        }
        for load in loads
    ]
    columns = [Column(f"{moment}_{kind}_mb", f"{moment} {kind}", "MB") for kind in kinds for moment in _MOMENTS]
    return [
        Table("loads", "By load", (Column("batch_size", "at once", "count"), *LENGTH_COLUMNS, *columns), rows),
        Table("gpus", "By GPU", _GPU_COLUMNS, {name: {**gpu, **sizes(loads, name)} for name, gpu in gpus.items()}),
    ]


def _overall(loads: Sequence[Load], name: str) -> dict[str, float | None]:
    """A peak is unknown if any batch went unwatched, since that one may have been the highest."""
    records = [record for load in loads for record in load.records]
    idle, peaks = ([cast("dict[str, float]", one.data[f"{key}_mb"]).get(name) for one in records] for key in _MOMENTS)
    known = [mb for mb in peaks if mb is not None]
    return {"idle": idle[0] if idle else None, "peak": max(known) if known and len(known) == len(peaks) else None}
