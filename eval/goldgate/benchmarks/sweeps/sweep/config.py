"""The settings of `sweep`."""

from __future__ import annotations

from dataclasses import dataclass

from ....core import values
from ....core.options import option
from ....load.shard import WHOLE, Shard, read_moment, read_shard
from ....runner.checks_config import ChecksConfig
from ....runner.config import ArrivalsConfig, GradingConfig, KnobsConfig, PipelineConfig
from ....runner.judge.config import JudgeConfig
from ....runner.repeat import RepeatConfig
from ....runner.selection import SelectionConfig
from .._cells.turns import TurnsConfig


@dataclass(frozen=True)
class SweepConfig(
    SelectionConfig,
    RepeatConfig,
    TurnsConfig,
    KnobsConfig,
    ArrivalsConfig,
    PipelineConfig,
    GradingConfig,
    ChecksConfig,
    JudgeConfig,
):
    rps: tuple[float, ...] | None = option(
        None, values.rates, "requests a second; one rate or a list such as 1,5,20 (default 1; demo 20)", "RATES"
    )
    duration: float | None = option(
        None, values.seconds, "seconds at each rate (default: until every question is asked once)", "SECONDS"
    )
    select: str | None = option(
        None,
        values.one_of("interactive", "batch", "cheapest"),
        "judge only one configuration that passes: the fastest, the most precise under relaxed latency gates, or the "
        "cheapest",
        "interactive|batch|cheapest",
    )
    relax: float = option(
        2.0, values.between(1, 1000), "--select batch multiplies latency gates by this (default 2)", "X"
    )
    shard: Shard = option(
        WHOLE,
        read_shard,
        "send only this part of the run; `goldgate merge` joins the parts",
        "I/N",
        must_match="latency",
    )
    start_at: float | None = option(
        None, read_moment, "begin at this moment, in Unix seconds or ISO form", "TIME", ignored_by=("compare",)
    )
