"""How long a model server takes to its first token, between tokens, and to the end."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, cast

from ...core import values
from ...core.errors import InputError
from ...core.figure import Figure, Metric
from ...core.findings import Column, Diagnosis, Findings, Table
from ...core.gates import worst_results
from ...core.options import option
from ...core.record import Knobs, Record
from ...core.requests import PERCENTILES
from ...load.background import in_background
from ...load.closed_loop import closed_loop
from ...load.open_loop import open_loop
from ...load.schedule import Send, Step, rounds_for
from ...runner.config import ArrivalsConfig, ConcurrencyConfig
from ...runner.engine_benchmark import EngineBenchmark, EngineRunConfig
from ...runner.registry import register_benchmark
from ...targets.engines.base import Engine
from ...targets.engines.config import as_for, max_tokens
from ...targets.engines.replies import HELD_BACK_SECONDS
from ._load import (
    LENGTH_COLUMNS,
    begin_load,
    load_row,
    num_iterations,
    require_within_limit,
    sequence_lengths,
)
from ._prompts import Filler
from ._tokens import NO_PACE, NO_USAGE, answered_records, by_load, decoding, gaps_of, number, shows_pace
from ._work import judge_load

_BURST_SHARE = 0.1
_IN_BURST = "it falls between events that came together; go by tpot"
# What each time is, and why it may be unmeasured.
_TIMES = {
    "ttft": ("time to first token", "the server does not stream"),
    "first_answer": ("first token after any reasoning", "a reply ended before its answer began; raise --max-tokens"),
    "itl": ("inter-token latency", NO_PACE),
    "tpot": ("time per output token", f"{NO_USAGE}, or {NO_PACE}"),
    "e2e": ("end to end", "no request was timed"),
}


def _figure(time: str, q: int) -> Figure:
    """End to end has the names that it has in `sweep`."""
    name, aliases = (f"p{q}", (f"e2e_p{q}",)) if time == "e2e" else (f"{time}_p{q}", ())
    return Figure(name, "lower", "ms", _TIMES[time][0], aliases)


_FIGURES = {(time, q): _figure(time, q) for time in _TIMES for q in PERCENTILES}
_TIME_COLUMNS = (*(Column(f"p{q}", f"p{q}", "ms") for q in PERCENTILES), Column("about", "meaning"))
_LOAD_COLUMNS = (*LENGTH_COLUMNS, *(Column(f"{time}_p50", f"{time} p50", "ms") for time in ("ttft", "tpot")))


@dataclass(frozen=True)
class LatencyConfig(ConcurrencyConfig, EngineRunConfig):
    sequence_lengths: tuple[int, ...] = sequence_lengths(128)
    num_iterations: int = num_iterations(20, "requests of each stream, or at each rate")
    rps: tuple[float, ...] | None = option(
        None, values.rates, "send at these open-loop rates, whatever --concurrency is", "RATES"
    )
    duration: float | None = option(None, values.seconds, "seconds at each rate, not --num-iterations", "SECONDS")
    arrivals: str = as_for(ArrivalsConfig, "arrivals", "constant")
    max_tokens: int = max_tokens(128)

    @property
    def grid(self) -> list[Knobs]:
        loads = [{"rps": rps} for rps in self.rps] if self.rps else [{"concurrency": self.concurrency}]
        return [
            {**load, "sequence_length": length}
            for load in cast("list[Knobs]", loads)
            for length in self.sequence_lengths
        ]

    @property
    def requests(self) -> int:
        return sum(map(self.requests_at, self.grid))

    def requests_at(self, load: Any) -> int:
        if self.rps:
            return rounds_for(load["rps"], self.duration, self.num_iterations, 1)
        return self.num_iterations * self.concurrency


@register_benchmark("latency")
class Latency(EngineBenchmark[LatencyConfig]):
    """A model server's time to first token, between tokens, per output token and end to end, as percentiles.

    Requests go one after another, or with --rps on a schedule, where times count from when a request was due. Each
    headline figure is that of the slowest load.
    """

    category = "performance"
    config_type = LatencyConfig
    figures = tuple(_FIGURES.values())
    _examples = (
        "run latency --engine llama.cpp --gates ttft_p95=500,tpot_p95=40",
        "run latency --engine openai --url http://gpu:8000 --rps 2,8 --duration 60",
    )

    def _prepare(self, config: LatencyConfig) -> None:
        super()._prepare(config)
        if config.duration and not config.rps:
            raise InputError("--duration is the time at each rate. Add --rps, or use --num-iterations.")
        self._context.gates.require_rates(config.rps or ())
        require_within_limit(config.requests)

    def _execute(self, target: Engine, config: LatencyConfig) -> Iterator[list[Record]]:
        filler = begin_load(self._context, target, config.requests)
        for load in config.grid:
            sends = _sends(filler, load, config)
            if config.rps:
                yield from in_background(open_loop(target, sends, config.timeout))
                continue
            for records in in_background(closed_loop(target, sends, config.concurrency, math.inf, config.timeout)):
                yield list(map(_from_send, records))

    def _measure(self, records: Iterator[Record], config: LatencyConfig) -> Findings:
        loads = by_load(records, config.grid)
        found = judge_load(self._context, loads)
        measured = [_metrics(load.records, config.timeout * 1000) for load in loads]
        worst = {figure.name: figure.worst(own[figure.name] for own in measured) for figure in self.figures}
        standard, gate_results = self._context.standard, []
        for load, metrics in zip(loads, measured):
            rates = (cast(float, load.knobs["rps"]),) if config.rps else ()
            checked = standard.gates.check({**metrics, **found.metrics}, standard.limits(*rates))
            gate_results += [dataclasses.replace(gate, rps=rates) for gate in checked]
        rows = [load_row(load) | {name: m.value for name, m in own.items()} for load, own in zip(loads, measured)]
        load_column = Column("rps", "rps", "number") if config.rps else Column("concurrency", "at once", "count")
        times = {
            time: {f"p{q}": worst[_FIGURES[time, q].name].value for q in PERCENTILES} | {"about": about}
            for time, (about, _) in _TIMES.items()
        }
        answered = answered_records(loads)
        return dataclasses.replace(
            found,
            metrics={**worst, **found.metrics},
            gate_results=worst_results(gate_results),
            notes=list(_notes(answered)),
            diagnoses=[*found.diagnoses, *_diagnoses(answered)],
            tables=[
                Table("times", "Times", _TIME_COLUMNS, times if answered else {}),
                Table("loads", "By load", (load_column, *_LOAD_COLUMNS, Column("p95", "e2e p95", "ms")), rows),
            ],
        )


def _sends(filler: Filler, load: Any, config: LatencyConfig) -> Iterator[Send]:
    seed = 0 if config.arrivals == "poisson" else None
    for slot in Step(load.get("rps", 1), config.requests_at(load), [filler.prompt(0)], [load], seed):
        yield Send(slot.at, filler.prompt(load["sequence_length"]), load, load.get("rps"))


def _from_send(record: Record) -> Record:
    """With no schedule to keep, a request's times count from when it was sent."""
    elapsed = round(max((record.e2e_ms or 0) - (record.lag_ms or 0), 0), 3)
    return dataclasses.replace(record, e2e_ms=elapsed, lag_ms=None)


def _metrics(records: Sequence[Record], timeout_ms: float) -> dict[str, Metric]:
    """A failed request ranks slowest. A time that some reply lacks is unmeasured, for the rest would flatter."""
    answered = [record for record in records if not record.failure]

    def waits(name: str) -> list[float]:
        found = [(record.lag_ms or 0) + ms for record in answered if (ms := number(record, name)) is not None]
        return found if len(found) == len(answered) else []

    times = {
        "ttft": waits("first_token_ms"),
        "first_answer": waits("first_answer_ms"),
        "itl": [gap for record in answered if shows_pace(record) for gap in gaps_of(record)],
        "tpot": [ms / tokens for tokens, ms in filter(None, map(decoding, answered))],
        "e2e": [record.e2e_ms or 0 for record in answered],
    }
    lost = len(records) - len(answered)
    ranked = {time: sorted(found) + [timeout_ms] * lost if found else [] for time, found in times.items()}
    return {figure.name: _percentile(time, ranked[time], q) for (time, q), figure in _FIGURES.items()}


def _percentile(time: str, ranked: Sequence[float], q: int) -> Metric:
    metric = Metric.percentile(ranked, q, _TIMES[time][1])
    if time == "itl" and metric.value is not None and metric.value < HELD_BACK_SECONDS * 1000:
        return Metric(None, why=_IN_BURST)
    return metric


def _diagnoses(answered: Sequence[Record]) -> Iterator[Diagnosis]:
    gaps = [gap for record in answered for gap in gaps_of(record)]
    if gaps and (share := gaps.count(0) / len(gaps)) > _BURST_SHARE:
        yield Diagnosis(
            "bursty-stream",
            f"{share:.0%} of the events came together with the one before, so itl does not show the model's pace.",
            "Turn off buffering in any proxy. If there is none, use a quieter machine or fewer streams.",
        )


def _notes(answered: Sequence[Record]) -> Iterator[str]:
    streams = [(found[0], len(gaps_of(record))) for record in answered if (found := decoding(record))]
    if streams and (each := sum(tokens for tokens, _ in streams) / sum(gaps for _, gaps in streams)) > 1.2:
        yield f"An event holds {each:.1f} tokens on average. itl is the time between events, and tpot that of a token."
