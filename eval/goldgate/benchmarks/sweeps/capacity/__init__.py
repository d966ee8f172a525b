"""Searches for the highest open-loop rate at which a pipeline is on time, right and free of errors."""

from __future__ import annotations

import dataclasses
import itertools
import math
import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass

from ....core import values
from ....core.errors import InputError
from ....core.findings import Findings
from ....core.options import option, options_of
from ....core.record import Record, tagged
from ....core.wording import amount, count, duration
from ....load.background import in_background
from ....load.conversation import openers
from ....load.open_loop import ask, open_loop
from ....load.order import asking_order
from ....load.schedule import Step, rounds_for
from ....runner.benchmark import Benchmark
from ....runner.checks import make_grader
from ....runner.checks_config import ChecksConfig
from ....runner.choose_target import choose_service, start_target
from ....runner.config import ArrivalsConfig, GradingConfig, KnobsConfig, PipelineConfig
from ....runner.registry import register_benchmark
from ....targets.base import Service
from ....targets.config import named_target
from .._cells.figures import ACCURACY_GATES, CELL_CHECKS, CORRECT, SWEEP_FIGURES, default_p95
from .._cells.turns import TurnsConfig, later_turns, load_figures, rate_notes
from .figures import MAX_RPS, OF_THE_RUN, Searched, capacity_findings
from .search import Attempt, Search
from .step import GOODPUT, TRIAL_FIGURES, Trial, is_correct, judge_trial

# Each step asks at least this many questions, or all: with fewer, chance would decide which rate breaks.
MIN_QUESTIONS = 100
MIN_REQUESTS = 10
MAX_STEP_REQUESTS = 1_000_000

_CONFIRMING = 2
# A step is at most twice as fast as one that held, so a working target clears its backlog well within this many.
_DRAIN_STEPS = 5
_DEMO = {"min_rps": 20.0, "max_rps": 1000.0, "duration": 2.0}
_rate = values.between(0.001, 1e6)


@dataclass(frozen=True)
class CapacityConfig(TurnsConfig, KnobsConfig, ArrivalsConfig, PipelineConfig, GradingConfig, ChecksConfig):
    min_rps: float = option(1.0, _rate, "the first rate to try (default 1; demo 20)", "RATE")
    max_rps: float = option(100.0, _rate, "never send faster than this (default 100; demo 1,000)", "RATE")
    duration: float = option(20.0, values.seconds, "least seconds at each rate (default 20; demo 2)", "SECONDS")
    max_minutes: float = option(20.0, values.between(0.001, 43200), "end the search by then (default 20)", "N")


@register_benchmark("capacity")
class Capacity(Benchmark[CapacityConfig]):
    """Find the highest rate at which answers are still on time, right and free of errors, and confirm it.

    The rate doubles until a gate breaks, and the gap is then halved down to 5%. Each step is held to the gates of
    `sweep`, of which p95 <= 2,000 ms, or 2,500 ms from 5 rps up, is one. Require a rate with --gates max_rps=20.
    """

    category = "load"
    config_type = CapacityConfig
    figures = (MAX_RPS, GOODPUT, *TRIAL_FIGURES, *SWEEP_FIGURES)
    default_gates = {**ACCURACY_GATES, "error_rate": 0.01, "queue_growth": 0.02}  # noqa: RUF012
    _examples = (
        "run capacity --gold gold/qa.jsonl --http http://localhost:8000/ask",
        "run capacity --min-rps 5 --max-rps 500 --gates max_rps=50,p95=800",
    )
    _borrows = tuple(
        f"sweep.{key}" for key in ("gold", "gates", "turn_pause", *options_of(ChecksConfig), *options_of(GradingConfig))
    )
    _overloads = True

    def _prepare(self, config: CapacityConfig) -> None:
        context = self._context
        context.gates.require_rates(())
        unset = {} if named_target(config) else {k: v for k, v in _DEMO.items() if k not in context.given}
        if "min_rps" not in context.given:
            unset["min_rps"] = min(unset.get("min_rps", config.min_rps), unset.get("max_rps", config.max_rps))
        context.config = config = dataclasses.replace(context.config, **unset)
        self._knobs = config.configurations()
        context.record_settings(knobs=list(self._knobs))
        self._grader = make_grader(context, self.gold, CELL_CHECKS)
        self.cases = asking_order(self.gold.cases, config.seed, config.limit)
        self.figures = load_figures(self.figures, self.gold.cases, context.gates)
        self._standard, self._openers, self._later = context.standard, openers(self.cases), later_turns(self.cases)
        # The load is full only once the first conversations have ended, so each step is longer by this much.
        self._ramp_seconds = self._later * config.pause
        if len(self._knobs) > 1:
            raise InputError("--knobs has several configurations, and each has its own capacity. Give one at a time.")
        if config.min_rps > config.max_rps:
            raise InputError(f"--min-rps is over --max-rps, which is {config.max_rps:g}. Lower one or raise the other.")
        if self._step(Attempt(config.max_rps, True)).requests > MAX_STEP_REQUESTS:
            raise InputError(f"A step may have {MAX_STEP_REQUESTS:,} requests. Lower --max-rps or --duration.")
        if (least := self._cost(Attempt(config.min_rps))) > config.max_minutes * 60:
            raise InputError(
                f"To try {config.min_rps:g} rps and confirm it takes {duration(least)}, which is over --max-minutes. "
                "Raise that or --min-rps, or lower --duration or --limit."
            )

    def _target(self, config: CapacityConfig) -> Service:
        service = choose_service(config, self.gold, self._context.notes)
        service.check(self.cases, self._knobs)
        return service

    def _start(self, target: Service, config: CapacityConfig) -> None:
        start_target(self._context, target, lambda: self.cases, self._knobs[0])

    def _step(self, attempt: Attempt) -> Step:
        config = self._context.config
        least = max(MIN_REQUESTS, min(len(self._openers), max(MIN_QUESTIONS, len(self._standard.must_pass) + 2)))
        rounds = max(least, rounds_for(attempt.rps, config.duration, 0, 1)) * (_CONFIRMING if attempt.confirming else 1)
        rounds += math.ceil(attempt.rps * self._ramp_seconds)
        return Step(attempt.rps, rounds, self.cases, self._knobs, config.seed if config.arrivals == "poisson" else None)

    def _seconds(self, attempt: Attempt) -> float:
        """With the later turns of the last conversations."""
        return self._step(attempt).seconds + self._ramp_seconds

    def _cost(self, attempt: Attempt) -> float:
        """The seconds that an attempt takes, with the confirmation that must follow it."""
        return sum(self._seconds(one) for one in {attempt, Attempt(attempt.rps, True)})

    def _execute(self, target: Service, config: CapacityConfig) -> Iterator[list[Record]]:
        progress, deadline = self._context.progress, time.monotonic() + config.max_minutes * 60
        progress.say(
            f"Searching from {config.min_rps:g} to {config.max_rps:g} rps for the capacity of {target.name}, "
            f"for at most {duration(config.max_minutes * 60)}."
        )
        for note in rate_notes(self._step(Attempt(config.min_rps)), config.pause):
            progress.say(note)
        for case in itertools.islice(itertools.cycle(self._openers[::-1]), config.warmup):
            yield tagged([ask(target, case, self._knobs[0], config.timeout)], warmup=True)
        search, calm, strained = Search(config.min_rps, config.max_rps), None, False
        while search.next:
            if calm and strained and not (yield from self._drain(target, calm, search.history[-1][0], deadline)):
                if time.monotonic() < deadline:
                    yield [Record("no-recovery", warmup=True)]
                return
            attempt = self._affordable(search, deadline - time.monotonic())
            if attempt is None:
                return
            trial = yield from self._try(target, attempt)
            search, strained = search.after(attempt, trial.ending), trial.ending != "held"
            calm = calm or (None if strained else trial)
            if not strained:
                self._ramp_seconds = self._later * (config.pause + (trial.judged.value("p90") or 0) / 1000)
            broken = f" {trial.broken[0].figure.name}" if trial.ending == "broke" else ""
            ending = "the harness fell behind" if trial.ending == "behind" else trial.ending + broken
            progress.say(
                f"At {attempt.rps:g} rps, with a p95 of {amount(trial.judged.value('p95') or 0, 'ms')}: {ending}."
            )

    def _affordable(self, search: Search, seconds: float) -> Attempt | None:
        """When time is short, confirming the best rate so far comes before trying another."""
        wanted, confirmation = search.next, search.confirmation
        spare = self._cost(confirmation) if confirmation and confirmation != wanted else 0
        if wanted and (not search.history or max(self._cost(wanted), self._seconds(wanted) + spare) <= seconds):
            return wanted
        return confirmation if confirmation and self._cost(confirmation) <= seconds else None

    def _try(self, target: Service, attempt: Attempt) -> Generator[list[Record], None, Trial]:
        """A record that is no request ends each step, and holds what the requests do not show."""
        config, step, records = self._context.config, self._step(attempt), list[Record]()
        self._context.progress.expect(step.requests, self._seconds(attempt))
        began, used, cpu = time.monotonic(), time.process_time(), 0.0
        for ended in in_background(open_loop(target, step, config.timeout, pause=config.pause)):
            kept = self._context.as_kept(ended)
            records += kept
            yield kept
            # While the last replies are awaited the harness rests, which would hide how busy it was.
            if (elapsed := time.monotonic() - began) <= step.seconds or not cpu:
                cpu = round((time.process_time() - used) / max(elapsed, step.seconds), 3)
        yield [Record("step", rps=attempt.rps, warmup=True, data={"confirming": attempt.confirming, "cpu": cpu})]
        # Only now, so that no grading delays a send or counts as the harness's load.
        return self._judge(list(map(self._context.as_graded, records)), cpu)

    def _drain(
        self, target: Service, calm: Trial, last: Attempt, deadline: float
    ) -> Generator[list[Record], None, bool]:
        """Wait until the target answers as it did before any overload: rightly, and about as fast.

        It may still be working through requests that timed out, or have a breaker open.
        """
        config = self._context.config
        tally = calm.judged.cell.tally
        passed = tally.passed([CORRECT.name])
        cases = openers(one.case for qid, one in tally.questions.items() if one.case.answerable and qid in passed)
        usual_ms = 2 * max(calm.judged.cell.traffic.reply_ms, default=0) + 100
        pause = min(1.0, config.duration / 10)
        until = min(deadline, time.monotonic() + config.timeout + _DRAIN_STEPS * self._step(last).seconds)
        for case in itertools.cycle(cases or self._openers):
            time.sleep(pause)
            record = ask(target, case, self._knobs[0], config.timeout)
            yield tagged([record], warmup=True)
            right = record.reply and (not cases or is_correct(self._grader, self._context.as_graded(record)))
            if right and (record.e2e_ms or 0) - (record.lag_ms or 0) <= usual_ms:
                # A rate limiter has just been charged for the probe.
                time.sleep(pause)
                return True
            if time.monotonic() >= until:
                break
        return False

    def _judge(self, records: Sequence[Record], cpu: float) -> Trial:
        config, rps = self._context.config, records[0].rps or 0
        limits = self._standard.limits(rps, {"p95": default_p95(rps), "error_rate": config.max_error_rate})
        of_the_step = {name: limit for name, limit in limits.items() if name not in OF_THE_RUN}
        return judge_trial(records, self._grader, self._standard, of_the_step, config.timeout, cpu, config.pause)

    def _measure(self, records: Iterator[Record], config: CapacityConfig) -> Findings:
        search, steps, own, recovered = Search(config.min_rps, config.max_rps), [], [], True
        for record in records:
            if not record.warmup:
                own.append(record)
            elif "cpu" in record.data and own:
                trial, confirming = self._judge(own, values.number(record.data["cpu"])), bool(record.data["confirming"])
                search, own = search.after(Attempt(record.rps or 0, confirming), trial.ending), []
                steps.append((trial, confirming))
            elif record.ts is None:
                recovered = False
        if not steps:
            return Findings()
        outcome = Searched(steps, search.best, search.ceiling, "gates")
        if not (recovered and search.narrow):
            outcome = dataclasses.replace(outcome, limited_by="max-minutes" if recovered else "no-recovery")
        elif not outcome.at(search.ceiling, "broke"):
            outcome = dataclasses.replace(outcome, limited_by="harness" if search.ceiling else "max-rps")
        found = capacity_findings(outcome, self._context.gates, config.min_rps)
        asked, total = round((found.metrics["coverage"].value or 0) * len(self.gold.cases)), len(self.gold.cases)
        notes = [*found.notes, *rate_notes(self._step(Attempt(search.best or config.min_rps)), config.pause)]
        if asked < total:
            notes.append(f"That step asked {asked:,} of {count(total, 'question')}; `goldgate sweep` asks them all.")
        return dataclasses.replace(found, notes=notes)
