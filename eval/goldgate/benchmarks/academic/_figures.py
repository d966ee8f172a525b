"""Turns the marks of an academic test into figures: accuracy, what could not be graded, and where it was lost."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ...core.figure import Figure, Metric
from ...core.findings import Column, Concern, Diagnosis, Findings, Miss, Plot, Score, Table
from ...core.result import metric_json
from ...core.wording import count
from ._readers import Item

RIGHT, WRONG = "right", "wrong"
ACCURACY = Figure("accuracy", about="right, of those answered")
UNPARSED = Figure("unparsed", "lower", "count", "replies with no answer to read")
CUT_OFF = Figure("cut_off", "lower", "count", "replies that ran out of tokens")

# Past this share, accuracy says more about the form of the replies than about what the model knows.
_UNREAD_SHARE = 0.1
_REASONS = {
    UNPARSED.name: "no single answer can be read from the reply",
    CUT_OFF.name: "the reply ran out of tokens before it gave an answer",
}
_REMEDIES = {
    UNPARSED.name: 'Read them under "misses". A model that is not tuned to follow instructions seldom keeps the form.',
    CUT_OFF.name: "Raise --max-tokens. A reasoning model may need thousands.",
}
_COLUMNS = (
    Column("n", "items", "count"),
    Column("accuracy", "accuracy", "rate"),
    Column("ci95", "95% range", "rate"),
)


@dataclass(frozen=True)
class Mark:
    """`kind` is right, wrong, unparsed or cut_off. `more` has the item's values on the test's other figures."""

    item: Item
    kind: str
    expected: str
    answer: str
    reason: str = ""
    more: Mapping[str, float] = field(default_factory=dict)


def exam_findings(marks: Sequence[Mark], failed: Sequence[Item], requests: Findings, strata: str) -> Findings:
    """Unparsed and cut-off replies are not right, and so lower accuracy. Failed requests have no mark."""
    unread = {name: sum(mark.kind == name for mark in marks) for name in _REASONS}
    concerns = list(requests.concerns)
    if sum(unread.values()) > _UNREAD_SHARE * len(marks):
        text = f"{sum(unread.values()):,} of {count(len(marks), 'answer')} could not be read, and count as not right."
        concerns.append(Concern(f"{text} The diagnosis says what to do."))
    groups: dict[str, list[Mark]] = {}
    for mark in marks:
        groups.setdefault(mark.item.category, []).append(mark)
    rows = sorted(((name, _accuracy(group)) for name, group in groups.items()), key=lambda row: (row[1].value, row[0]))
    table = {
        name: {"accuracy": metric_json(one), "n": one.n, "ci95": list(one.ci95 or ())} for name, one in rows if name
    }
    plots = [Plot("bars", f"Accuracy by {strata}", Column("", strata), [_COLUMNS[1]])] * (len(table) > 1)
    return Findings(
        {ACCURACY.name: _accuracy(marks), **{name: Metric(n) for name, n in unread.items()}, **requests.metrics},
        concerns=concerns,
        misses=[_miss(mark) for mark in marks if mark.kind != RIGHT],
        diagnoses=[*requests.diagnoses, *_diagnoses(unread)],
        tables=[Table(f"by_{strata}", f"By {strata}, worst first", _COLUMNS, table, plots)],
        scores=list(_scores(marks, failed)),
    )


def rates_table(figures: Sequence[Figure], metrics: Mapping[str, Metric]) -> Table:
    """So that a score is never shown without its interval, even where no gate shows it."""
    rates = [figure for figure in figures if figure.unit == "rate" and metrics[figure.name].value is not None]
    rows = [{"metric": figure.name, **metric_json(metrics[figure.name], figure)} for figure in rates]
    columns = (Column("metric", "figure"), Column("value", "value", "rate"), _COLUMNS[2], Column("about", "meaning"))
    return Table("overall", "Overall", columns, rows)


def share_of(marks: Sequence[Mark], name: str) -> Metric:
    """The mean of a value from 0 to 1. Wilson's interval is cautious for one that is not always 0 or 1."""
    found = [mark.more[name] for mark in marks if name in mark.more]
    return Metric.rate(math.fsum(found), len(found), "it needs log-probabilities, and this run has none")


def mean_of_strata(marks: Sequence[Mark]) -> Metric:
    groups: dict[str, list[bool]] = {}
    for mark in marks:
        groups.setdefault(mark.item.category, []).append(mark.kind == RIGHT)
    return Metric(statistics.fmean(map(statistics.fmean, groups.values())) if groups else None, len(groups))


def _accuracy(marks: Sequence[Mark]) -> Metric:
    return Metric.rate(sum(mark.kind == RIGHT for mark in marks), len(marks), "no item was answered")


def _scores(marks: Sequence[Mark], failed: Sequence[Item]) -> Iterator[Score]:
    """A comparison pairs every item, so there one that failed counts against its run."""
    for mark in marks:
        for name, value in {"correct": float(mark.kind == RIGHT), **mark.more}.items():
            yield Score(mark.item.qid, "", mark.item.category, name, value, mark.answer)
    names = ("correct", *(marks[0].more if marks else ()))
    yield from (Score(item.qid, "", item.category, name, 0.0) for item in failed for name in names)


def _miss(mark: Mark) -> Miss:
    item, reason = mark.item, mark.reason or _REASONS.get(mark.kind, "")
    return Miss(item.qid, mark.kind, reason, item.question, mark.expected, mark.answer, category=item.category)


def _diagnoses(unread: Mapping[str, int]) -> Iterator[Diagnosis]:
    for name, n in unread.items():
        if n:
            finding = f"In {count(n, 'item')}, {_REASONS[name]}."
            yield Diagnosis(f"{name.replace('_', '-')}-replies", finding, _REMEDIES[name])
