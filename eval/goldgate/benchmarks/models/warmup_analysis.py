"""A model server's first requests against its steady state."""

from __future__ import annotations

import dataclasses
import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...core import values
from ...core.figure import Figure, Metric
from ...core.findings import Column, Concern, Findings, Plot, Table
from ...core.options import option
from ...core.record import Record
from ...runner.each_case import CaseLoop
from ...runner.engine_benchmark import EngineBenchmark, EngineRunConfig, reach_engine
from ...runner.registry import register_benchmark
from ...stats.settling import requests_to_settle, steady_state
from ...targets.engines.base import Engine
from ...targets.engines.config import max_tokens
from ._load import begin_load, num_iterations
from ._tokens import by_load, decoding, number
from ._work import is_too_short, judge_load

_PROMPT_TOKENS = 128
_FEWEST = 6
_SHOWN = 5
_HOW = {"unloaded": "the model was unloaded", "restarted": "the server was restarted", "started": "the server was new"}
_MAYBE_WARM = "This was not a cold start, so the model may have been warm."
_TOO_SHORT = "the replies were under half of --max-tokens"
_COLUMNS = (
    Column("request", "request", "count"),
    Column("ttft_ms", "first token", "ms"),
    Column("e2e_ms", "end to end", "ms"),
    Column("output_tokens", "reply tokens", "count"),
)
_PLOT = Plot("lines", "Time of each request", _COLUMNS[0], _COLUMNS[1:3])


@dataclass(frozen=True)
class WarmupConfig(EngineRunConfig):
    cold_start: bool = option(False, values.yes_no, "first unload the model, or restart a server of --start-command")
    num_iterations: int = num_iterations(20, "requests, one after another")
    max_tokens: int = max_tokens(32)


@register_benchmark("warmup_analysis")
class WarmupAnalysis(EngineBenchmark[WarmupConfig]):
    """How much slower a model server's first requests are than its steady state, and how many it takes to settle.

    Without --cold-start the model may be warm already, and the result says so.
    """

    category = "performance"
    config_type = WarmupConfig
    figures = (
        Figure("first_request_ms", "lower", "ms", "the first reply"),
        Figure("steady_ms", "lower", "ms", "the median of the later half"),
        Figure("warmup_ratio", "lower", "x", "the first reply over the steady one"),
        Figure("requests_to_settle", "lower", "count", "slow ones before the steady state"),
        Figure("startup_ms", "lower", "ms", "from the start command until ready"),
    )
    _examples = ("run warmup_analysis --engine ollama --model llama3.2 --cold-start --gates first_request_ms=5000",)

    def _start(self, target: Engine, config: WarmupConfig) -> None:
        ran_before = target.server.launched
        reach_engine(self._context, target)
        how = "started" if target.server.launched is not ran_before else None
        if config.cold_start and not how:
            how = target.make_cold()
        self._startup = {"startup_ms": target.server.startup_ms} if how in ("started", "restarted") else {}
        self._context.conditions["made_cold"] = how

    def _execute(self, target: Engine, config: WarmupConfig) -> Iterator[list[Record]]:
        filler = begin_load(self._context, target, config.num_iterations)
        knobs = {"sequence_length": _PROMPT_TOKENS}
        requests = ((filler.prompt(_PROMPT_TOKENS), knobs) for _ in range(config.num_iterations))
        for records in CaseLoop(self._context, target, is_patient=False).records(requests):
            yield [dataclasses.replace(record, data={**record.data, **self._startup}) for record in records]

    def _measure(self, records: Iterator[Record], config: WarmupConfig) -> Findings:
        made, conditions = list(records), self._context.conditions
        # The first replies can be compared with the later ones at any length, so only the times themselves are lost.
        found = judge_load(self._context, by_load(made), short_is_fatal=False)
        startup, how = number(made[0], "startup_ms") if made else None, conditions.get("made_cold")
        metrics = {
            **(_metrics(made) if made else {}),
            "startup_ms": Metric(startup, why="this run started no server" if startup is None else ""),
        }
        # The records of goldgate 0.1.0 have no size, and keep the figures that it gave them.
        if is_too_short([record for record in made if "text_bytes" in record.data], config.max_tokens):
            metrics |= dict.fromkeys(("first_request_ms", "steady_ms"), Metric(None, why=_TOO_SHORT))
        concerns, notes = list(found.concerns), []
        if how:
            notes.append(f"This was a cold start: {_HOW.get(str(how), how)}.")
        elif config.cold_start:
            remedy = "Only Ollama can unload a model; stop any other server, and let --start-command start it."
            concerns.append(Concern(f"{_MAYBE_WARM} {remedy}"))
        else:
            notes.append(f"{_MAYBE_WARM} Add --cold-start.")
        rows = [
            {"request": n, "ttft_ms": number(record, "first_token_ms"), "e2e_ms": record.e2e_ms}
            | {name: number(record, name) for name in ("output_tokens", "server_load_ms")}
            for n, record in enumerate(made, 1)
        ]
        return dataclasses.replace(
            found,
            metrics={**metrics, **found.metrics},
            concerns=concerns,
            notes=notes,
            tables=[
                Table("first_requests", "The first requests", _COLUMNS, rows[:_SHOWN]),
                Table("requests", "Each request", (), rows, [_PLOT]),
            ],
            details={"cold_start": bool(how)},
        )


def _metrics(records: Sequence[Record]) -> dict[str, Metric]:
    times = _at_one_length(records)
    first = {"first_request_ms": Metric(round(times[0], 3), 1)}
    if len(times) < _FEWEST:
        unknown = Metric(None, why=f"a steady state needs --num-iterations {_FEWEST} or more")
        return {**first, **dict.fromkeys(("steady_ms", "warmup_ratio", "requests_to_settle"), unknown)}
    steady, settled = steady_state(times), requests_to_settle(times)
    why = "the later replies were still getting faster or slower; raise --num-iterations"
    return {
        **first,
        "steady_ms": Metric(round(steady, 3), len(times) - len(times) // 2),
        "warmup_ratio": Metric(times[0] / steady if steady else None),
        "requests_to_settle": Metric(settled, len(times), why=why if settled is None else ""),
    }


def _at_one_length(records: Sequence[Record]) -> list[float]:
    """Each time as if the reply had the usual number of tokens, so that a short one does not pass for fast."""
    streams = [decoding(record) for record in records]
    usual = statistics.median([tokens for tokens, _ in filter(None, streams)] or [0])
    return [
        math.inf if record.failure else (record.e2e_ms or 0) + (stream[1] * (usual / stream[0] - 1) if stream else 0)
        for record, stream in zip(records, streams)
    ]
