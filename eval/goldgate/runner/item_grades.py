"""From the plain mapping that a plugin's `_measure` gives, with any grades of single items in it, to findings."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Optional

from ..checks.misses import gold_misses, miss
from ..checks.tally import Tally, scores
from ..core.case import Case
from ..core.errors import InputError
from ..core.figure import Metric
from ..core.findings import Findings
from ..core.grade import Grade
from ..core.wording import clip, count
from .benchmark import Benchmark, Measured

Graded = Mapping[str, Mapping[str, Optional[Grade]]]


def plain_findings(benchmark: Benchmark[Any], measured: Mapping[str, Measured]) -> Findings:
    """A question has passed if none of its requests failed, and it has no grade that is not correct."""
    context = benchmark._context
    graded = {name: value for name, value in measured.items() if isinstance(value, Mapping)}
    tally = _tally(benchmark, graded)
    metrics = {
        name: tally.rate(name, "no item was graded") if isinstance(value, Mapping) else _metric(value)
        for name, value in measured.items()
    }
    misses = [one for one in gold_misses(tally, graded) if graded or one.must_pass]
    notes = []
    if unasked := [qid for qid in context.standard.must_pass if qid not in tally.questions]:
        # Which of its cases a benchmark asks is its own choice. What --limit leaves out is not.
        passed_over = {case.qid for case in benchmark.cases}.intersection(unasked)
        context.out_of_scope |= passed_over
        cut = [benchmark.gold.by_qid[qid] for qid in unasked if qid not in passed_over]
        misses += [miss(case, "not asked", "--limit left it out") for case in cut]
        if passed_over:
            notes.append(f"{count(len(passed_over), 'question')} with must_pass got no record, and did not count.")
    return Findings(
        metrics,
        notes=notes,
        misses=misses,
        scores=list(scores([tally], graded)),
        passed=tally.passed(graded),
        undecided=tally.undecided(graded),
    )


def _metric(value: Metric | float | None) -> Metric:
    return value if isinstance(value, Metric) else Metric(value)


def _tally(benchmark: Benchmark[Any], graded: Graded) -> Tally:
    """A failed request is never graded, whatever grade its item was given."""
    context, tally = benchmark._context, Tally(benchmark.figures)
    gold = context.gold.by_qid if context.gold else {}
    _require_grades(graded)
    recorded = set()
    for record in context.folder.records():
        recorded.add(record.qid)
        case = gold.get(record.qid) or Case(record.qid, record.question)
        if record.failure:
            tally.add_failure(case, record.failure)
        elif graded or case.must_pass:
            answer = record.reply.claim if record.reply else str(record.data.get("text", ""))
            tally.add(case, answer, {name: grades.get(record.qid) for name, grades in graded.items()})
    for name, grades in graded.items():
        if strangers := [qid for qid in grades if qid not in recorded]:
            raise InputError(
                f'_measure gave "{name}" a grade for {clip(repr(strangers[0]), 60)}, which is no record\'s qid.'
            )
    return tally


def _require_grades(graded: Graded) -> None:
    for name, grades in graded.items():
        for qid, grade in grades.items():
            if grade is not None and not isinstance(grade, Grade):
                found = f'_measure gave "{name}" {clip(repr(grade), 40)} for {clip(repr(qid), 60)}'
                raise InputError(f"{found}. Give each item a Grade(correct, reason), or None.")
