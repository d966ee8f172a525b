"""What a whole run spent, on each check that is a mean. Every reply counts, those of a warm-up too."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

from ..checks.grader import Grader
from ..core.figure import FineMetric, Metric
from ..core.findings import Findings
from ..core.record import Record
from .standard import Standard


class Totals:
    def __init__(self, grader: Grader | None) -> None:
        self._grader = grader
        self._checks = [check for check in (grader.added if grader else ()) if check.adds_up == "mean"]
        self._sums: dict[str, float] = dict.fromkeys((check.name for check in self._checks), 0)
        self._replies = 0

    def counting(self, records: Iterator[Record]) -> Iterator[Record]:
        """The same records, counted as they are read."""
        return map(self._count, records) if self._checks else records

    def added_to(self, found: Findings, standard: Standard) -> Findings:
        """With their gates too, if the benchmark has applied the others."""
        totals = {}
        for check in self._checks:
            mean = found.metrics.get(check.name, Metric(None))
            total = FineMetric(self._sums[check.name], self._replies)
            totals[check.total.name] = mean if mean.value is None else total
        gate_results = found.gate_results
        if gate_results is not None:
            limits = {name: limit for name, limit in standard.limits().items() if name in totals}
            gate_results = [*gate_results, *standard.gates.check(totals, limits)]
        return dataclasses.replace(found, metrics={**found.metrics, **totals}, gate_results=gate_results)

    def _count(self, record: Record) -> Record:
        if record.reply and self._grader:
            self._replies += 1
            for check in self._checks:
                mark = check.grade(self._grader.cases[record.qid], record.reply, self._grader.rules)
                if isinstance(mark, (int, float)):
                    self._sums[check.name] += mark
        return record
