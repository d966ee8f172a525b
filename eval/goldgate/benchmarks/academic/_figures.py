"""Turns the answers of an academic test into figures: accuracy, what could not be read, and where it was lost."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...checks.tally import Tally, scores
from ...core.figure import Figure, Metric
from ...core.findings import Column, Concern, Diagnosis, Findings, Miss, Plot, Score, Table
from ...core.grade import Grade
from ...core.record import Record
from ...core.result import metric_json
from ...core.wording import count
from ...runner.engine_requests import CHECK_THE_MODEL
from ._readers import Item

ACCURACY = Figure("accuracy", about="right, of those answered")
UNPARSED = Figure("unparsed", "lower", "count", "replies with no answer to read")
CUT_OFF = Figure("cut_off", "lower", "count", "replies that ran out of tokens")

# The name of an item's accuracy in scores.csv.
_CORRECT = "correct"
# Past this share, accuracy says more about the form of the replies than about what the model knows.
_UNREAD_SHARE = 0.1
# Guessing among four choices gives one letter so many times in fewer than 1 of 10,000 runs.
_FEWEST_ALIKE = 8
_REASONS = {
    UNPARSED.name: "no single answer can be read from the reply",
    CUT_OFF.name: "the reply ran out of tokens before it gave an answer",
}
_REMEDIES = {
    UNPARSED.name: 'Read them under "misses". A model that is not tuned to follow instructions seldom keeps the form.',
    CUT_OFF.name: "Raise --max-tokens. A reasoning model may need thousands.",
}
_ACCURACY_COLUMN = Column("accuracy", "accuracy", "rate")
_RANGE_COLUMN = Column("ci95", "95% range", "rate")


@dataclass(frozen=True)
class Answer:
    """What a model gave for an item, and its grade.

    `unread` names the figure that counts it if no answer could be read. `scores` are its values on further figures.
    """

    text: str
    expected: str
    grade: Grade
    unread: str = ""
    scores: Mapping[str, float] = field(default_factory=dict)


# It takes an item and its record's data.
GradeItem = Callable[[Item, Mapping[str, Any]], Answer]


def is_cut_off(data: Mapping[str, Any]) -> bool:
    return data.get("finish_reason") == "length"


def unread_answer(data: Mapping[str, Any], expected: str) -> Answer:
    name = CUT_OFF.name if is_cut_off(data) else UNPARSED.name
    return Answer(data["text"], expected, Grade(False, _REASONS[name]), unread=name)


class Graded:
    """A run's answers. Unparsed and cut-off ones are not right, and so lower accuracy. A failed request has none."""

    def __init__(self, records: Iterable[Record], items: Mapping[str, Item], grade: GradeItem) -> None:
        self.records, self.tally = list(records), Tally()
        self.answers: dict[str, Answer] = {}
        self.failed: list[Item] = []
        self.misses: list[Miss] = []
        for record in self.records:
            item = items[record.qid]
            if record.failure:
                self.failed.append(item)
                continue
            answer = self.answers[item.qid] = grade(item, record.data)
            unread = {name: float(answer.unread == name) for name in _REASONS}
            self.tally.add(item, answer.text, {_CORRECT: answer.grade, **unread, **answer.scores})
            if not answer.grade.correct:
                self.misses.append(_miss(item, answer))


def answer_findings(graded: Graded, strata: str) -> Findings:
    tally, answered = graded.tally, len(graded.answers)
    unread = {name: _items_with(tally, name) for name in _REASONS}
    concerns = []
    if sum(unread.values()) > _UNREAD_SHARE * answered:
        text = f"{sum(unread.values()):,} of {count(answered, 'answer')} could not be read, and count as not right."
        concerns.append(Concern(f"{text} The diagnosis says what to do."))
    elif _is_constant(graded):
        concerns.append(Concern(f"All {answered:,} items got the very same answer. {CHECK_THE_MODEL}"))
    return Findings(
        {ACCURACY.name: _accuracy(tally), **{name: Metric(n) for name, n in unread.items()}},
        concerns=concerns,
        misses=graded.misses,
        diagnoses=list(_diagnoses(unread)),
        tables=[_strata_table(tally, strata)],
        scores=list(_scores(graded)),
    )


def _is_constant(graded: Graded) -> bool:
    """Such a model is right by luck now and then, and no default gate would notice it."""
    texts = [answer.text for answer in graded.answers.values()]
    return len(texts) >= _FEWEST_ALIKE and len(set(texts)) == 1 and bool(graded.misses)


def rates_table(figures: Sequence[Figure], metrics: Mapping[str, Metric]) -> Table:
    """So that a score is never shown without its interval, even where no gate shows it."""
    rates = [figure for figure in figures if figure.unit == "rate" and metrics[figure.name].value is not None]
    rows = [{"metric": figure.name, **metric_json(metrics[figure.name], figure)} for figure in rates]
    columns = (Column("metric", "figure"), Column("value", "value", "rate"), _RANGE_COLUMN, Column("about", "meaning"))
    return Table("overall", "Overall", columns, rows)


def logprob_rate(tally: Tally, figure: Figure) -> Metric:
    """The mean of a score from 0 to 1. Wilson's interval is cautious for one that is not always 0 or 1."""
    return tally.rate(figure.name, "it needs log-probabilities, and this run has none")


def mean_of_strata(tally: Tally) -> Metric:
    """From the counts, since a rate is already rounded."""
    shares = [_items_with(stratum, _CORRECT) / len(stratum.questions) for stratum in tally.by_category().values()]
    return Metric(statistics.fmean(shares) if shares else None, len(shares))


def _items_with(tally: Tally, name: str) -> int:
    return sum(question.mean(name) == 1 for question in tally.questions.values())


def _accuracy(tally: Tally) -> Metric:
    return tally.rate(_CORRECT, "no item was answered")


def _strata_table(tally: Tally, strata: str) -> Table:
    rates = {name: _accuracy(stratum) for name, stratum in tally.by_category().items() if name}
    rows = {
        name: {"accuracy": metric_json(rate), "n": rate.n, "ci95": list(rate.ci95 or ())}
        for name, rate in sorted(rates.items(), key=lambda pair: (pair[1].value, pair[0]))
    }
    plots = []
    if len(rows) > 1:
        plots.append(Plot("bars", f"Accuracy by {strata}", Column("", strata), [_ACCURACY_COLUMN]))
    columns = (Column("n", "items", "count"), _ACCURACY_COLUMN, _RANGE_COLUMN)
    return Table(f"by_{strata}", f"By {strata}, worst first", columns, rows, plots)


def _scores(graded: Graded) -> Iterator[Score]:
    """A comparison pairs every item, so there one that failed counts against its run."""
    names = dict.fromkeys([_CORRECT, *(name for answer in graded.answers.values() for name in answer.scores)])
    for score in scores([graded.tally], names):
        # The tally keeps only the start of an answer.
        yield score._replace(answer=graded.answers[score.qid].text)
    for item in graded.failed:
        for name in names:
            yield Score(item.qid, arm="", stratum=item.category, metric=name, value=0.0)


def _miss(item: Item, answer: Answer) -> Miss:
    return Miss(
        item.qid,
        kind=answer.unread or "wrong",
        reason=answer.grade.reason,
        question=item.question,
        expected=answer.expected,
        answer=answer.text,
        category=item.category,
    )


def _diagnoses(unread: Mapping[str, int]) -> Iterator[Diagnosis]:
    for name, n in unread.items():
        if n:
            finding = f"In {count(n, 'item')}, {_REASONS[name]}."
            yield Diagnosis(f"{name.replace('_', '-')}-replies", finding, _REMEDIES[name])
