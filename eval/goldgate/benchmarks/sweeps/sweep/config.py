"""The settings of `sweep`, and the parts of them that other benchmarks share."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ..inputs import values
from ..inputs.knobs import BUILTIN, parse_knobs, read_knobs
from ..inputs.options import option
from ..inputs.shard import WHOLE, Shard, read_moment, read_shard
from ..record import Knobs
from .config import GradingConfig, PipelineConfig


def _knobs(raw: object) -> Path | tuple[Knobs, ...]:
    return (
        BUILTIN if raw == "builtin" else parse_knobs(raw) if isinstance(raw, (dict, list, tuple)) else values.path(raw)
    )


@dataclass(frozen=True)
class KnobsConfig:
    knobs: Path | tuple[Knobs, ...] | None = option(
        None, _knobs, 'configurations to try: a file with a list or a grid, or "builtin"', "FILE"
    )

    def configurations(self, default: tuple[Knobs, ...] = BUILTIN[:1]) -> tuple[Knobs, ...]:
        return read_knobs(self.knobs) if isinstance(self.knobs, Path) else self.knobs or default


@dataclass(frozen=True)
class ArrivalsConfig:
    arrivals: str = option(
        "constant", values.one_of("constant", "poisson"), "equal gaps, or seeded random ones", "constant|poisson"
    )
    warmup: int = option(0, values.whole(0), "requests to send first and report apart (default 0)", "N")


@dataclass(frozen=True)
class SweepConfig(KnobsConfig, ArrivalsConfig, PipelineConfig, GradingConfig):
    rps: tuple[float, ...] | None = option(
        None, values.rates, "requests a second; one rate or a list such as 1,5,20 (default 1; demo 20)", "RATES"
    )
    duration: float | None = option(
        None, values.seconds, "seconds at each rate (default: until every question is asked once)", "SECONDS"
    )
    select: str | None = option(
        None,
        values.one_of("interactive", "batch"),
        "judge only one configuration: the fastest that passes, or the most precise under relaxed latency gates",
        "interactive|batch",
    )
    relax: float = option(
        2.0, values.between(1, 1000), "--select batch multiplies latency gates by this (default 2)", "X"
    )
    shard: Shard = option(WHOLE, read_shard, "send only this part of the run; `goldgate merge` joins the parts", "I/N")
    start_at: float | None = option(None, read_moment, "begin at this moment, in Unix seconds or ISO form", "TIME")
