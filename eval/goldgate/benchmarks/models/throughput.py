"""Tokens a second of a model server, over batch sizes and prompt lengths."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence

from ...core.figure import Figure, Metric
from ...core.findings import Column, Concern, Findings, Plot, Table
from ...core.record import Record
from ...load.background import in_background
from ...runner.registry import register_benchmark
from ...targets.engines.base import Engine
from ._load import LENGTH_COLUMNS, BatchConfig, LoadBenchmark, cell_row
from ._tokens import NO_USAGE, decoding, numbers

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
class Throughput(LoadBenchmark[BatchConfig]):
    """Tokens a second of a model server, for each batch size at each prompt length.

    A batch is sent at once and timed until its last reply ends. The server counts the tokens, and no two prompts are
    alike. Each headline figure but the peak is that of the slowest load.
    """

    config_type = BatchConfig
    figures = (OUTPUT, TOTAL, DECODE, PEAK)
    _examples = (
        "run throughput --engine ollama --model llama3.2",
        "run throughput --engine openai --url http://gpu:8000 --batch-sizes 1,8,32 --sequence-lengths 256,2048",
    )

    def _prepare(self, config: BatchConfig) -> None:
        super()._prepare(config)
        self._plan(config.requests)

    def _execute(self, target: Engine, config: BatchConfig) -> Iterator[list[Record]]:
        filler = self._begin(target)
        for knobs in config.grid:
            for _ in range(config.num_iterations):
                yield from in_background(self._batch(target, filler, knobs))

    def _measure(self, records: Iterator[Record], config: BatchConfig) -> Findings:
        cells, found = self._cells(records, config.grid)
        rates = [_rates(records) for _, records in cells]
        metrics = {
            fig.name: fig.worst(_metric(fig, cell[fig.name]) for cell in rates) for fig in (OUTPUT, TOTAL, DECODE)
        }
        metrics[PEAK.name] = _metric(PEAK, min((cell[OUTPUT.name] for cell in rates), key=PEAK.badness))
        uncounted = any(
            not record.failure and "output_tokens" not in record.data for _, cell in cells for record in cell
        )
        text = f"No rate can be given, because {NO_USAGE}. Have it send usage in its streams."
        rows = [cell_row(*cell) | more for cell, more in zip(cells, rates)]
        return dataclasses.replace(
            found,
            metrics={**metrics, **found.metrics},
            concerns=[*found.concerns, *[Concern(text, fatal=True)] * uncounted],
            tables=[Table("loads", "By load", _COLUMNS, rows, [_PLOT] * (len(config.batch_sizes) > 1))],
        )


def _metric(figure: Figure, rate: float | None) -> Metric:
    why = "no reply came in several parts" if figure is DECODE else NO_USAGE
    return Metric(rate, why=why * (rate is None))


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
