"""What the benchmarks of a model server's speed and memory share: their grid of loads, and how a batch is sent."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from ...core import values
from ...core.errors import InputError
from ...core.findings import Column
from ...core.options import option
from ...core.record import Knobs, Record
from ...core.wording import count
from ...load.open_loop import open_loop
from ...load.schedule import Send
from ...runner.config import MAX_AT_ONCE
from ...runner.context import Context
from ...runner.engine_benchmark import EngineRunConfig
from ...targets.engines.base import GREETING, Engine
from ...targets.engines.config import max_tokens
from ._prompts import Filler
from ._tokens import Load, mean_of

MAX_REQUESTS = 1_000_000
LENGTH_COLUMNS = (Column("prompt_tokens", "prompt tokens", "count"), Column("output_tokens", "reply tokens", "count"))


def _sizes(high: int) -> Callable[[object], tuple[int, ...]]:
    def read(raw: object) -> tuple[int, ...]:
        found = tuple(map(values.whole(1, high), raw.split(",") if isinstance(raw, str) else values.listed(raw)))
        if not found or len(set(found)) < len(found):
            raise ValueError("Name each size once, such as 1,4,16.")
        return found

    return read


def sequence_lengths(*default: int) -> Any:
    return option(default, _sizes(1 << 21), f"prompt lengths in tokens (default {','.join(map(str, default))})", "N,N")


def num_iterations(default: int, what: str) -> Any:
    return option(default, values.whole(1, MAX_REQUESTS), f"{what} (default {default})", "N")


@dataclass(frozen=True)
class BatchConfig(EngineRunConfig):
    batch_sizes: tuple[int, ...] = option((1, 4), _sizes(MAX_AT_ONCE), "requests at once (default 1,4)", "N,N")
    sequence_lengths: tuple[int, ...] = sequence_lengths(128, 512)
    num_iterations: int = num_iterations(3, "batches of each size at each length")
    max_tokens: int = max_tokens(128)

    def __post_init__(self) -> None:
        require_within_limit(self.requests)

    @property
    def grid(self) -> list[Knobs]:
        """From the lightest load up."""
        loads = sorted(itertools.product(self.batch_sizes, self.sequence_lengths), key=lambda pair: pair[0] * pair[1])
        return [{"batch_size": size, "sequence_length": length} for size, length in loads]

    @property
    def requests(self) -> int:
        return sum(self.batch_sizes) * len(self.sequence_lengths) * self.num_iterations


def require_within_limit(requests: int) -> None:
    if requests > MAX_REQUESTS:
        raise InputError(f"That is over the limit of {MAX_REQUESTS:,} requests. Ask for fewer.")


def begin_load(context: Context, engine: Engine, requests: int) -> Filler:
    """Says what is about to be sent, and returns what makes up the prompts."""
    context.progress.say(f"Sending {count(requests, 'request')} to {engine.model} on {engine.name}.")
    context.progress.expect(requests)
    counted = (engine.server.first_reply or {}).get("prompt_tokens", 0)
    return Filler(context.run_id, overhead=max(int(counted) - len(GREETING.text.split()) - 1, 0))


def send_batch(engine: Engine, filler: Filler, knobs: Any, timeout: float) -> Iterator[list[Record]]:
    """The requests of a batch are all due at one moment, so they share their `ts`."""
    sends = [Send(0, filler.prompt(knobs["sequence_length"]), knobs) for _ in range(knobs["batch_size"])]
    return open_loop(engine, sends, timeout)


def load_row(load: Load) -> dict[str, object]:
    """The load that was asked for, and the mean lengths that were really reached."""
    return {
        **load.knobs,
        **{column.key: mean_of(load.records, column.key) for column in LENGTH_COLUMNS},
        "samples": len(load.records),
        "failed": sum(record.failure is not None for record in load.records),
    }
