"""--fail-fast: ends a run as soon as a gate would fail even if every remaining answer were the best possible."""

from __future__ import annotations

import bisect
import dataclasses
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..checks.chr import citation_hits
from ..checks.over import over
from ..checks.precision import precision
from ..checks.retrieval import retrieval, wanted_keywords
from ..checks.under import under
from ..core.case import Case
from ..core.figure import FAILED, MUST_PASS, UNSURE, Figure, Metric
from ..core.findings import Concern, Findings
from ..core.gates import GateResult
from ..core.jsontext import canonical
from ..core.record import Record
from ..core.requests import Traffic
from ..load.conversation import not_asked
from ..stats.percentiles import ranked_percentile
from .benchmark import Benchmark
from .conversations import THROUGHOUT
from .judge.config import judge_of
from .measure import all_figures

# A metric is rounded, and so may be this much worse than the truth.
_ROUNDING = 5e-7


class GatesLost(Exception):
    """`gates` cannot hold any more. Their metrics are the best that the whole run could have had."""

    def __init__(self, gates: Sequence[GateResult], done: int, planned: int) -> None:
        self.gates, self.done, self.planned = gates, done, planned


class GateWatch:
    """A consumer of the run's records, which raises GatesLost."""

    def __init__(self, benchmark: Benchmark[Any]) -> None:
        self._benchmark, self._context = benchmark, benchmark._context
        self._limits = self._context.standard.limits()
        self._done = self._failed = 0

    def add(self, records: Sequence[Record], rows: bytes) -> None:
        context = self._context
        self._done += len(records) + sum(map(not_asked, records))
        if self._done >= len(context.items) or not self._limits:
            return
        if context.outlook is None:
            context.outlook = ItemMeans(self._benchmark)
        best: dict[str, Metric] = {}
        for record in records:
            self._failed += record.failure is not None
            best = {**context.outlook(context.as_graded(record)), FAILED.name: Metric(self._failed)}
        known = {name: limit for name, limit in self._limits.items() if name in best and best[name].value is not None}
        if lost := [gate for gate in context.gates.check(best, known) if gate.status == "fail"]:
            raise GatesLost(lost, self._done, len(context.items))


@dataclass
class _Sum:
    """One figure in one arm. `left` counts the items to come that could improve it."""

    figure: Figure
    left: int
    n: int = 0
    total: float = 0
    quantile: float | None = None
    ranked: list[float] = field(default_factory=list)
    counted: set[str] = field(default_factory=set)

    def add(self, qid: str, metric: Metric) -> None:
        """Takes one item's metric. A rate with no interval is no share of the items, but such as a mean of means."""
        is_share = self.figure.unit != "rate" or metric.ci95 is not None
        if metric.value is None or not (self.figure.unit == "count" or (metric.n == 1 and is_share)):
            return
        if self.figure.unit == "count" and metric.value:
            # A count may be of questions, to which a repeat adds nothing.
            if qid in self.counted:
                return
            self.counted.add(qid)
        self.n += 1
        self.total += metric.value
        if metric.quantile is not None:
            self.quantile = metric.quantile
            bisect.insort(self.ranked, metric.value)

    def best(self) -> Metric | None:
        """No figure goes below 0, and only a rate has a highest value."""
        whole, is_lower = self.n + self.left, self.figure.better == "lower"
        least = max(self.total - _ROUNDING * self.n, 0)
        most = min(self.total + _ROUNDING * self.n, self.n)
        if not self.n or not (is_lower or self.figure.unit == "rate"):
            return None
        if self.quantile is not None:
            return Metric(round(ranked_percentile([0.0] * self.left + self.ranked, self.quantile), 3), whole)
        if self.figure.unit == "count":
            return Metric(self.total)
        if self.figure.unit == "rate":
            return Metric.rate(least if is_lower else most + self.left, whole)
        return Metric(least / whole, whole)


class ItemMeans:
    """The outlook of figures that are means, percentiles or counts over the items. It measures each item alone.

    `measure` stands in for a `_measure` that does much else, however few its records.
    """

    def __init__(self, benchmark: Benchmark[Any], measure: Callable[[Record], object] | None = None) -> None:
        self._context = benchmark._context
        self._measure = measure or (lambda record: benchmark._measure(iter([record]), self._context.config))
        items, figures = self._context.items, {figure.name: figure for figure in all_figures(benchmark)}
        self._cases = {case.qid: case for case, _ in items}
        self._has_repeats = len({(case.qid, canonical(knobs)) for case, knobs in items}) < len(items)
        self._can_improve = _can_improve(self._context.gold.cases if self._context.gold else ())
        self._sums: dict[str, dict[str, _Sum]] = {}
        of_items = (name for name in self._context.standard.limits() if name not in (MUST_PASS.name, THROUGHOUT.name))
        for figure in (figures[name] for name in of_items):
            left = Counter(canonical(knobs) for case, knobs in items if self._improves(figure, case))
            for arm in {canonical(knobs) for _, knobs in items}:
                self._sums.setdefault(arm, {})[figure.name] = _Sum(figure, left[arm])
        self._must_pass = set(self._context.standard.must_pass)
        self._missed = self._must_pass - self._cases.keys()

    def __call__(self, record: Record) -> Mapping[str, Metric]:
        context, traffic = self._context, Traffic(self._context.config.timeout)
        found = self._measure(record)
        assert isinstance(found, Findings)
        traffic.add(record)
        metrics = {**traffic.metrics(), **found.metrics}
        # The weight of a repeat that failed goes to the question's other replies, which may be right.
        stays_open = self._has_repeats and record.failure is not None
        # A judge is asked after the last request, and may yet pass an unsure answer.
        awaits_judge = bool(judge_of(context.config) and metrics.get(UNSURE.name, Metric(0)).value)
        for name, one in self._sums.get(canonical(record.knobs), {}).items():
            # A grade that does not stand yet may come to, so its item stays open.
            if not (stays_open or awaits_judge or (context.grader and context.grader.obstacle(name))):
                one.left -= self._improves(one.figure, self._cases[record.qid])
                one.add(record.qid, metrics.get(name, Metric(None)))
        if record.qid in self._must_pass and record.qid not in found.passed and not awaits_judge:
            self._missed.add(record.qid)
        best = {MUST_PASS.name: Metric(len(self._missed))}
        for one in (one for arm in self._sums.values() for one in arm.values()):
            if metric := one.best():
                best[one.figure.name] = one.figure.worst([metric, best.get(one.figure.name, metric)])
        return best

    def _improves(self, figure: Figure, case: Case) -> bool:
        return figure not in self._can_improve or self._can_improve[figure](case)


def _can_improve(gold: Sequence[Case]) -> dict[Figure, Callable[[Case], bool]]:
    """The figures that only some questions can do well on. Any question may improve any other."""
    has_keywords = wanted_keywords(gold)
    return {
        under.figure: lambda case: not case.answerable,
        over.figure: lambda case: case.answerable,
        precision.figure: lambda case: case.answerable,
        citation_hits.figure: lambda case: case.answerable and bool(case.gold_citations),
        retrieval.figure: lambda case: case.qid in has_keywords,
    }


def partial_findings(found: Findings, lost: GatesLost, max_error_rate: float) -> Findings:
    """Only the lost gates are decided. There are no scores, which could be taken for those of a whole run."""
    stopped = f"--fail-fast stopped the run with {lost.done:,} of {lost.planned:,} done, so the figures are partial."
    reasons = {gate.figure.name: f"Even if all the rest went well, {gate.reason} {stopped}" for gate in lost.gates}
    gates = [
        dataclasses.replace(gate, status="fail", reason=reasons[gate.figure.name], needs=None)
        if gate.figure.name in reasons
        else dataclasses.replace(gate, status="skipped", reason=f"{gate.figure.name} was not decided.", needs=None)
        for gate in found.gate_results or ()
    ]
    concerns = [
        Concern(f"These figures are partial. Leave out --fail-fast to get those of all {lost.planned:,}."),
        *found.concerns,
    ]
    if round((found.metrics[FAILED.name].value or 0) / lost.planned, 9) <= max_error_rate:
        # The failed requests are too many only for the part that was asked.
        concerns = [concern for concern in concerns if not concern.fatal]
    return dataclasses.replace(found, gate_results=gates, concerns=concerns, scores=())
