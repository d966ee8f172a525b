"""Puts gold questions to a pipeline under open-loop load, and judges each configuration at each rate."""

from __future__ import annotations

import dataclasses
import itertools
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from ....checks.figures import ACCURACY_GATES, SWEEP_FIGURES, default_p95
from ....checks.tally import Grader
from ....core.errors import InputError
from ....core.findings import Concern, Findings
from ....core.record import Record
from ....core.requests import LATENCY, Traffic
from ....core.wording import amount, count, duration
from ....load.background import in_background
from ....load.open_loop import open_loop
from ....load.schedule import Step, rounds_for
from ....load.shard import WHOLE
from ....runner.benchmark import Benchmark
from ....runner.choose_target import choose_service, grading_rules, start_target
from ....runner.registry import register_benchmark
from ....store.rows import to_lines
from ....store.trace import SharedFiles, forget_newest, mark_newest
from ....targets.base import Service
from ....targets.knobs import BUILTIN
from .._cells.cells import Grid, Standard, judge_cells
from .._cells.headline import run_findings
from .._cells.pareto import configurations, select
from .config import SweepConfig

MAX_REQUESTS = 100_000_000
_DEMO_RPS = 20.0
_LATE_SECONDS = 1


@register_benchmark("sweep")
class Sweep(Benchmark[SweepConfig]):
    """Put gold questions to a pipeline under open-loop load, grade every answer, and say whether it may ship.

    With no --http or --pipeline, the built-in demo is measured. Besides the gates below, p95 is held to 2,000 ms, or
    2,500 ms from 5 rps up.
    """

    config_type = SweepConfig
    figures = SWEEP_FIGURES
    default_gates = ACCURACY_GATES
    _examples = (
        "sweep --gold gold/qa.jsonl --http http://localhost:8000/ask",
        "sweep --gold gold/qa.csv --pipeline rag.py:answer --rps 1,5 --duration 60",
        "sweep --knobs builtin --select interactive --gates p95@20rps=100",
    )

    _shared: SharedFiles | None = None

    def _called(self, runs_dir: Path) -> None:
        forget_newest(runs_dir)

    def _prepare(self, config: SweepConfig) -> None:
        context, demo = self._context, not (config.http or config.pipeline)
        self._rules = grading_rules(config)
        self._knobs = config.configurations(BUILTIN if demo else BUILTIN[:1])
        rates = config.rps or (_DEMO_RPS if demo else 1.0,)
        context.gates.require_rates(rates)
        seed = config.seed if config.arrivals == "poisson" else None
        sizes = len(self.cases), len(self._knobs)
        self._steps = [
            Step(rps, rounds_for(rps, config.duration, *sizes), self.cases, self._knobs, seed, config.shard)
            for rps in rates
        ]
        self._planned = sum(step.requests for step in self._steps)
        if self._planned + config.warmup > MAX_REQUESTS:
            raise InputError(f"That is over the limit of {MAX_REQUESTS:,} requests. Lower --rps or --duration.")
        if not all(step.requests for step in self._steps):
            raise InputError(f"--shard {config.shard} has nothing to send. Use fewer shards, or a longer --duration.")
        context.record_settings(rps=list(rates), knobs=list(self._knobs), gates=list(map(str, context.gates.given)))

    def _target(self, config: SweepConfig) -> Service:
        service = choose_service(config, self.gold, self._context.notes)
        service.check(self.cases, self._knobs)
        return service

    def _opened(self) -> None:
        mark_newest(self._context.config.runs_dir, self._context.run_id)
        self._shared = SharedFiles(self._context.config.runs_dir, self._context.run_id)

    def _start(self, target: Service, config: SweepConfig) -> None:
        start_target(target, config, lambda: self.cases, self._knobs[0], self._context.progress)

    def _execute(self, target: Service, config: SweepConfig) -> Iterator[list[Record]]:
        progress, first = self._context.progress, self._steps[0]
        seconds = sum(step.seconds for step in self._steps) + config.warmup / first.rps
        progress.say(
            f"Asking {target.name} {count(len(set().union(*(step.asked for step in self._steps))), 'question')} in "
            f"{count(len(self._knobs), 'configuration')} at {', '.join(f'{step.rps:g}' for step in self._steps)} rps: "
            f"{count(self._planned + config.warmup, 'request')}, about {duration(seconds)}."
        )
        progress.expect(self._planned + config.warmup, None if config.start_at else seconds)
        # From the far end of the order, so that no cache is warmed for the first questions of the run.
        warming = itertools.islice(Step(first.rps, config.warmup, self.cases[::-1], self._knobs), config.warmup)
        for records in in_background(open_loop(target, warming, config.timeout)):
            yield [dataclasses.replace(record, warmup=True) for record in records]
        moment = config.start_at
        for step in self._steps:
            if moment is not None:
                yield from self._wait_until(moment)
                # By then every request of the step has ended, on every machine.
                moment += step.seconds + config.timeout + _LATE_SECONDS
            yield from in_background(open_loop(target, step, config.timeout))

    def _wait_until(self, moment: float) -> Iterator[list[Record]]:
        if (late := time.time() - moment) > _LATE_SECONDS:
            text = f"The run began {duration(late)} after --start-at, so shards may not have overlapped. Set it later."
            self._context.concerns.append(Concern(text))
        elif late < 0:
            self._context.progress.say(f"Waiting {duration(-late)} for the common start.")
        while (left := moment - time.time()) > 0:
            time.sleep(min(left, 0.5))
            yield []

    def _rows(self, records: Sequence[Record]) -> bytes:
        return to_lines(map(_without_contexts, records), self._context.run_id, self._planned)

    def _recorded(self, records: Sequence[Record], rows: bytes) -> None:
        if self._shared and not records[0].warmup:
            self._shared.append(records, rows)

    def _close(self) -> None:
        if self._shared:
            self._shared.close()

    def _measure(self, records: Iterator[Record], config: SweepConfig) -> Findings:
        planned = [(knobs, step.rps) for step in self._steps for knobs in self._knobs]
        grid, warmup = Grid(Grader(self.gold.by_qid, self._rules), config.timeout, planned), Traffic(config.timeout)
        for record in records:
            (warmup if record.warmup else grid).add(record)
        standard = self._standard(config)
        cells = judge_cells(grid, standard)
        selected = select(configurations(cells), config.select) if config.select else None
        found = run_findings(cells, self.figures, standard, selected)
        warm = {name: metric.value for name, metric in warmup.metrics().items()} if warmup.samples else None
        return dataclasses.replace(
            found,
            failures=[f"No configuration meets the gates, so --select {config.select} has none to choose."]
            * bool(config.select and not selected),
            notes=[*found.notes, *self._notes(config, warm, selected.number if selected else None)],
            details={**found.details, "warmup": warm},
        )

    def _standard(self, config: SweepConfig) -> Standard:
        gates = self._context.gates
        must_pass = [case.qid for case in self.gold.cases if case.must_pass]
        factor = config.relax if config.select == "batch" else 1

        def limits(rps: float | None) -> dict[str, float]:
            defaults = {"p95": default_p95(rps or 0), **({"must_pass_missed": 0} if must_pass else {})}
            return {name: x * factor if name in LATENCY else x for name, x in gates.limits(rps, defaults).items()}

        own = must_pass
        if config.shard != WHOLE:
            own = sorted(set(must_pass).intersection(*(step.asked for step in self._steps)))
        return Standard(gates, limits, own, config.max_error_rate, config.pin_provider, config.strict)

    def _notes(self, config: SweepConfig, warm: dict[str, float | None] | None, selected: int | None) -> Iterator[str]:
        if selected:
            relaxed = f" Latency gates are relaxed {config.relax:g} times." * (config.select == "batch")
            yield f"--select {config.select} chose configuration {selected}, and the headline is its own.{relaxed}"
        if warm:
            times = f"p50 {amount(warm['p50'] or 0, 'ms')}, p95 {amount(warm['p95'] or 0, 'ms')}"
            requests = count(int(warm["samples"] or 0), "request")
            yield f"Warm-up, in no figure: {requests}, {warm['failed']} failed, {times}."
        asked, total = min(len(step.asked) for step in self._steps), len(self.gold.cases)
        if config.shard != WHOLE:
            yield f"This is shard {config.shard}. The verdict that counts is that of `goldgate merge` on all shards."
        elif asked < total:
            remedy = "Leave out --limit" if len(self.cases) < total else "Leave out --duration"
            yield f"The run had room for {asked:,} of {count(total, 'question')} in a cell. {remedy} to ask them all."


def _without_contexts(record: Record) -> Record:
    """No figure of a sweep needs the retrieved texts, which would be most of its trace."""
    if record.reply and record.reply.contexts:
        return dataclasses.replace(record, reply=dataclasses.replace(record.reply, contexts=()))
    return record
