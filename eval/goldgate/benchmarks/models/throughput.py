"""Tokens a second of a model server, over batch sizes and prompt lengths."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence

from ...core.figure import Figure, Metric
from ...core.findings import Column, Concern, Findings, Plot, Table
from ...core.record import Record
from ...load.background import in_background
from ...runner.engine_benchmark import EngineBenchmark
from ...runner.registry import register_benchmark
from ...targets.engines.base import Engine
from ._load import LENGTH_COLUMNS, BatchConfig, begin_load, load_row, send_batch
from ._tokens import NO_PACE, NO_USAGE, answered_records, by_load, decoding, numbers
from ._work import judge_load

_UNIT = "tok/s"
OUTPUT = Figure("output_tokens_per_second", "higher", _UNIT, "generated, at the slowest load")
TOTAL = Figure("total_tokens_per_second", "higher", _UNIT, "read and generated, at the slowest load")
DECODE = Figure("decode_tokens_per_second", "higher", _UNIT, "of one stream, after its first token")
PEAK = Figure("peak_output_tokens_per_second", "higher", _UNIT, "generated, at the best load")
_SERVER = "server_decode_tokens_per_second"

_COLUMNS = (
    Column("batch_size", "at once", "count"),
    *LENGTH_COLUMNS,
    Column(OUTPUT.name, "output tok/s", "number"),
    Column(TOTAL.name, "total tok/s", "number"),
    Column(DECODE.name, "stream tok/s", "number"),
    Column(_SERVER, "server says", "number"),
)
_PLOT = Plot("lines", "Output tokens a second, for each prompt length", _COLUMNS[0], [_COLUMNS[3]], "sequence_length")


@register_benchmark("throughput")
class Throughput(EngineBenchmark[BatchConfig]):
    """Tokens a second of a model server, for each batch size at each prompt length.

    A batch is sent at once and timed until its last reply ends. The server counts the tokens, and no two prompts are
    alike. Each headline figure but the peak is that of the slowest load.
    """

    category = "performance"
    config_type = BatchConfig
    figures = (OUTPUT, TOTAL, DECODE, PEAK)
    _examples = (
        "run throughput --engine ollama --model llama3.2",
        "run throughput --engine openai --url http://gpu:8000 --batch-sizes 1,8,32 --sequence-lengths 256,2048",
    )

    def _execute(self, target: Engine, config: BatchConfig) -> Iterator[list[Record]]:
        filler = begin_load(self._context, target, config.requests)
        for knobs in config.grid:
            for _ in range(config.num_iterations):
                yield from in_background(send_batch(target, filler, knobs, config.timeout))

    def _measure(self, records: Iterator[Record], config: BatchConfig) -> Findings:
        loads = by_load(records, config.grid)
        found = judge_load(self._context, loads)
        rates = [_rates(load.records) for load in loads]
        metrics = {
            figure.name: figure.worst(_metric(figure, own[figure.name]) for own in rates)
            for figure in (OUTPUT, TOTAL, DECODE)
        }
        metrics[PEAK.name] = _metric(PEAK, min((own[OUTPUT.name] for own in rates), key=PEAK.badness))
        concerns = list(found.concerns)
        if any("output_tokens" not in record.data for record in answered_records(loads)):
            text = f"No rate can be given, because {NO_USAGE}. Have it send usage in its streams."
            concerns.append(Concern(text, fatal=True))
        rows = [load_row(load) | own for load, own in zip(loads, rates)]
        plots = [_PLOT] if len(config.batch_sizes) > 1 else []
        return dataclasses.replace(
            found,
            metrics={**metrics, **found.metrics},
            concerns=concerns,
            tables=[Table("loads", "By load", _COLUMNS, rows, plots)],
        )


def _metric(figure: Figure, rate: float | None) -> Metric:
    why = NO_PACE if figure is DECODE else NO_USAGE
    return Metric(rate, why=why if rate is None else "")


def _rates(records: Sequence[Record]) -> dict[str, float | None]:
    """A failed request adds its time and no tokens."""
    batches: dict[float | None, float] = {}
    for record in records:
        batches[record.ts] = max(batches.get(record.ts, 0), record.e2e_ms or 0)
    output, prompt = numbers(records, "output_tokens"), numbers(records, "prompt_tokens")
    streams = [found for record in records if (found := decoding(record))]
    return {
        OUTPUT.name: _per_second(output, list(batches.values())),
        TOTAL.name: _per_second(output and prompt and output + prompt, list(batches.values())),
        DECODE.name: _per_second([tokens for tokens, _ in streams], [ms for _, ms in streams]),
        _SERVER: _per_second(output, numbers(records, "server_decode_ms")),
    }


def _per_second(tokens: list[float] | None, ms: list[float] | None) -> float | None:
    return round(sum(tokens) / sum(ms) * 1000, 2) if tokens and ms and sum(ms) else None
