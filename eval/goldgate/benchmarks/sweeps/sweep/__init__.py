"""Puts gold questions to a pipeline under open-loop load, and judges each configuration at each rate."""

from __future__ import annotations

import dataclasses
import itertools
import time
from collections.abc import Iterator
from functools import partial

from ....checks.cost import cost
from ....checks.tokens import tokens
from ....core.errors import InputError
from ....core.findings import Concern, Findings
from ....core.record import Record, without_texts
from ....core.requests import LATENCY, Traffic
from ....core.wording import amount, count, duration
from ....load.background import in_background
from ....load.conversation import openers
from ....load.open_loop import open_loop
from ....load.order import asking_order
from ....load.schedule import Step, rounds_for
from ....load.shard import WHOLE
from ....runner.benchmark import Benchmark
from ....runner.checks import make_grader
from ....runner.choose_target import choose_service, start_target
from ....runner.registry import register_benchmark
from ....runner.standard import Standard
from ....targets.base import Service
from ....targets.config import named_target
from ....targets.knobs import BUILTIN
from .._cells.cells import Grid, judge_cells
from .._cells.figures import ACCURACY_GATES, CELL_CHECKS, SWEEP_FIGURES, default_p95
from .._cells.headline import run_findings
from .._cells.pareto import configurations, select, spending
from .._cells.turns import later_turns, load_figures, rate_notes
from .config import SweepConfig

MAX_REQUESTS = 100_000_000
_DEMO_RPS = 20.0
_LATE_SECONDS = 1


@register_benchmark("sweep")
class Sweep(Benchmark[SweepConfig]):
    """Put gold questions to a pipeline under open-loop load, grade every answer, and say whether it may ship.

    With no --http, --pipeline or --command, the built-in demo is measured. Besides the gates below, p95 is held to
    2,000 ms, or 2,500 ms from 5 rps up.
    """

    config_type = SweepConfig
    figures = SWEEP_FIGURES
    default_gates = ACCURACY_GATES
    _examples = (
        "sweep --gold gold/qa.jsonl --http http://localhost:8000/ask",
        "sweep --gold gold/qa.csv --pipeline rag.py:answer --rps 1,5 --duration 60",
        "sweep --knobs builtin --select interactive --gates p95@20rps=100",
    )
    _traced = True

    def _prepare(self, config: SweepConfig) -> None:
        context, demo = self._context, not named_target(config)
        if config.select == "cheapest" and cost not in context.checks:
            context.config = config.with_check(tokens.name, {})
        self._grader = make_grader(context, self.gold, CELL_CHECKS)
        self.cases = asking_order(self.gold.cases, config.seed, config.limit)
        self.figures = load_figures(self.figures, self.gold.cases, context.gates)
        self._knobs = config.configurations(BUILTIN if demo else BUILTIN[:1])
        rates = config.rps or (_DEMO_RPS if demo else 1.0,)
        context.gates.require_rates(rates)
        seed = config.seed if config.arrivals == "poisson" else None
        sizes = len(openers(self.cases)) * (config.repeat or 1), len(self._knobs)
        self._steps = [
            Step(rps, rounds_for(rps, config.duration, *sizes), self.cases, self._knobs, seed, config.shard)
            for rps in rates
        ]
        context.planned = self._planned = sum(step.requests for step in self._steps)
        if self._planned + config.warmup > MAX_REQUESTS:
            raise InputError(
                f"That is over the limit of {MAX_REQUESTS:,} requests. Lower --rps, --duration or --repeat."
            )
        if not all(step.requests for step in self._steps):
            raise InputError(f"--shard {config.shard} has nothing to send. Use fewer shards, or a longer --duration.")
        if config.shard != WHOLE:
            context.out_of_scope = self.gold.by_qid.keys() - set.intersection(
                *(set(step.asked) for step in self._steps)
            )
        context.record_settings(rps=list(rates), knobs=list(self._knobs), gates=list(map(str, context.gates.given)))

    def _target(self, config: SweepConfig) -> Service:
        service = choose_service(config, self.gold, self._context.notes)
        service.check(self.cases, self._knobs)
        return service

    def _start(self, target: Service, config: SweepConfig) -> None:
        start_target(self._context, target, lambda: self.cases, self._knobs[0])

    def _execute(self, target: Service, config: SweepConfig) -> Iterator[list[Record]]:
        progress, first = self._context.progress, self._steps[0]
        later = later_turns(self.cases)
        seconds = sum(step.seconds + later * config.pause for step in self._steps) + config.warmup / first.rps
        progress.say(
            f"Asking {target.name} {count(len(set().union(*(step.asked for step in self._steps))), 'question')} in "
            f"{count(len(self._knobs), 'configuration')} at {', '.join(f'{step.rps:g}' for step in self._steps)} rps: "
            f"{count(self._planned + config.warmup, 'request')}, about {duration(seconds)}."
        )
        for note in rate_notes(first, config.pause):
            progress.say(note)
        progress.expect(self._planned + config.warmup, None if config.start_at else seconds)
        # From the far end of the order, so that no cache is warmed for the first questions of the run.
        warming = itertools.islice(
            Step(first.rps, config.warmup, openers(self.cases)[::-1], self._knobs), config.warmup
        )
        for records in in_background(open_loop(target, warming, config.timeout)):
            yield [dataclasses.replace(without_texts(record), warmup=True) for record in records]
        moment = config.start_at
        for step in self._steps:
            if moment is not None:
                yield from self._wait_until(moment)
                # By then every request of the step has ended, on every machine.
                moment += step.seconds + config.timeout + later * (config.pause + config.timeout) + _LATE_SECONDS
            load = open_loop(target, step, config.timeout, pause=config.pause)
            yield from map(self._context.as_kept, in_background(load))

    def _wait_until(self, moment: float) -> Iterator[list[Record]]:
        if (late := time.time() - moment) > _LATE_SECONDS:
            text = f"The run began {duration(late)} after --start-at, so shards may not have overlapped. Set it later."
            self._context.concerns.append(Concern(text))
        elif late < 0:
            self._context.progress.say(f"Waiting {duration(-late)} for the common start.")
        while (left := moment - time.time()) > 0:
            time.sleep(min(left, 0.5))
            yield []

    def _measure(self, records: Iterator[Record], config: SweepConfig) -> Findings:
        planned = [(knobs, step.rps) for step in self._steps for knobs in self._knobs]
        grid, warmup = Grid(self._grader, config.timeout, planned), Traffic(config.timeout)
        for record in records:
            (warmup if record.warmup else grid).add(record)
        standard = self._context.standard
        limits = partial(_limits, standard, config.relax if config.select == "batch" else 1)
        cells = judge_cells(grid, standard, limits)
        selected = select(configurations(cells), config.select) if config.select else None
        found = run_findings(cells, self.figures, standard, limits, selected)
        warm = {name: metric.value for name, metric in warmup.metrics().items()} if warmup.samples else None
        failures = []
        if config.select and not selected and any(option.eligible for option in configurations(cells)):
            failures.append(f"--select cheapest has none to choose, since {spending(self._grader)} was not measured.")
        elif config.select and not selected:
            failures.append(f"No configuration meets the gates, so --select {config.select} has none to choose.")
        return dataclasses.replace(
            found,
            failures=failures,
            notes=[*found.notes, *self._notes(config, warm, selected.number if selected else None)],
            details={**found.details, "warmup": warm},
        )

    def _notes(self, config: SweepConfig, warm: dict[str, float | None] | None, selected: int | None) -> Iterator[str]:
        if selected:
            how = {
                "batch": f" Latency gates are relaxed {config.relax:g} times.",
                "cheapest": f" It is the lowest in {spending(self._grader)} of those that pass.",
            }.get(config.select or "", "")
            yield f"--select {config.select} chose configuration {selected}, and the headline is its own.{how}"
        yield from rate_notes(self._steps[0], config.pause)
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


def _limits(standard: Standard, latency_factor: float, rps: float | None) -> dict[str, float]:
    limits = standard.limits(rps, {"p95": default_p95(rps or 0)})
    return {name: limit * latency_factor if name in LATENCY else limit for name, limit in limits.items()}
