"""Adds up grades by question, so that a question that is asked often counts no more than any other."""

from __future__ import annotations

import copy
import dataclasses
import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from ..core.case import Case
from ..core.figure import FINE_PLACES, Figure, FineMetric, Metric, is_spending
from ..core.findings import UNSURE_SCORE, Score, mean_score
from ..core.grade import Grade
from ..core.record import Failure
from ..core.wording import clip
from ..stats.change import Spread
from ..stats.proportions import wilson
from .check import Mark
from .correctness import Assessment, Outcome

MAX_EXAMPLES = 3
_MAX_ANSWER = 500


@dataclass
class Sum:
    """One figure over the replies to one question that it applied to."""

    replies: int = 0
    total: float = 0.0
    unsure: int = 0

    @property
    def none_wrong(self) -> bool:
        return self.total + self.unsure == self.replies

    @property
    def agree(self) -> bool:
        """Whether all are right, all wrong, or all unsure."""
        return self.replies in (self.total, self.unsure) or not (self.total or self.unsure)


@dataclass
class Wrong:
    """The replies to one question that one check failed. `examples` has a few of them, by answer and reason."""

    is_sure: bool = False
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    examples: dict[tuple[str, str], Grade] = field(default_factory=dict)


@dataclass
class Question:
    """One question's requests. Those that failed are no replies. `answer` is the start of the first reply."""

    case: Case
    replies: int = 0
    sums: dict[str, Sum] = field(default_factory=dict)
    wrong: dict[str, Wrong] = field(default_factory=dict)
    failure: Failure | None = None
    answer: str = ""

    def mean(self, name: str) -> float | None:
        found = self.sums.get(name)
        return found.total / found.replies if found else None

    def examples(self, name: str) -> Mapping[tuple[str, str], Grade]:
        return self.wrong[name].examples if name in self.wrong else {}

    def outcomes(self, name: str) -> Counter[Outcome]:
        """How many replies were wrong in each way."""
        return self.wrong[name].outcomes if name in self.wrong else Counter()


class Tally:
    """`figures` tell which way is better. One that they lack counts the correct grades.

    Those named in `agreements` say whether a question's grades agree, and not whether they are correct.
    """

    def __init__(self, figures: Collection[Figure] = (), agreements: Collection[str] = ()) -> None:
        self.questions: dict[str, Question] = {}
        self.agreements = agreements
        self._counts_faults = {figure.name for figure in figures if figure.better == "lower"}
        # What a reply uses up. Such a score goes without its answer, which would not explain it.
        self.amounts = {figure.name for figure in figures if is_spending(figure)}

    def add(self, case: Case, answer: str, marks: Mapping[str, Mark]) -> None:
        """One reply's marks, by figure."""
        question = self._question(case)
        question.replies += 1
        question.answer = question.answer or clip(answer, _MAX_ANSWER)
        for name, mark in marks.items():
            if mark is None:
                continue
            found = question.sums.get(name) or question.sums.setdefault(name, Sum())
            found.replies += 1
            if not isinstance(mark, Grade):
                found.total += mark
                continue
            counts = not mark.correct if name in self._counts_faults else mark.correct
            if counts:
                found.total += 1
            if mark.unsure:
                found.unsure += 1
            if not mark.correct:
                if not question.wrong:
                    # A live turn is shown within the conversation in which it first went wrong.
                    question.case = case
                _note_wrong(question.wrong.get(name) or question.wrong.setdefault(name, Wrong()), answer, mark)

    def add_failure(self, case: Case, failure: Failure | None) -> None:
        question = self._question(case)
        question.failure = question.failure or failure or Failure("no reply", "the record holds none")

    def rate(self, name: str, why: str = "there was nothing to count") -> Metric:
        """Each question has a weight of 1, shared among its replies. n counts those that the figure applied to."""
        counted = [(one.sums[name], one.replies) for one in self.questions.values() if name in one.sums]
        weight = sum(found.replies / replies for found, replies in counted)
        total = sum(found.total / replies for found, replies in counted)
        metric = Metric.rate(total / weight * len(counted) if counted else 0, len(counted), why)
        if clusters := effective_clusters(one.case for one in self.questions.values() if name in one.sums):
            ci95 = wilson(min(total / weight, 1) * clusters, clusters)
            metric = dataclasses.replace(metric, ci95=ci95, clusters=round(clusters))
        if not (unsure := sum(found.unsure / replies for found, replies in counted)):
            return metric
        at_best = total - unsure if name in self._counts_faults else total + unsure
        return dataclasses.replace(metric, at_best=at_best / weight)

    def count(self, name: str, why: str) -> Metric:
        """The number of replies that count, with no weights."""
        found = [one.sums[name] for one in self.questions.values() if name in one.sums]
        if not found:
            return Metric(None, 0, why=why)
        return Metric(round(sum(one.total for one in found)), sum(one.replies for one in found))

    def mean(self, name: str, why: str) -> Metric:
        """Of the questions' own means, with Student's interval over the clusters."""
        clusters: dict[str, list[float]] = {}
        for one in self.questions.values():
            if (own := one.mean(name)) is not None:
                clusters.setdefault(one.case.cluster or one.case.qid, []).append(own)
        if not (n := sum(map(len, clusters.values()))):
            return Metric(None, 0, why=why)
        mean = math.fsum(map(math.fsum, clusters.values())) / n
        # Each cluster's distance from the mean weighs as much as the cluster does in that mean.
        spread = Spread.of([mean + (sum(own) - mean * len(own)) * len(clusters) / n for own in clusters.values()])
        low, high = spread.ci95 or (None, None)
        fewer = len(clusters) if len(clusters) < n else None
        return FineMetric(mean, n, (low and max(low, 0), high), clusters=fewer)

    def agreement(self, name: str, why: str) -> Metric:
        verdicts = [verdicts for _, verdicts in self.wordings(name)]
        metric = Metric.rate(sum(one.agree for one in verdicts), len(verdicts), why)
        if not any(one.unsure for one in verdicts):
            return metric
        return dataclasses.replace(metric, at_best=sum(one.agree or one.none_wrong for one in verdicts) / len(verdicts))

    def wordings(self, name: str) -> Iterator[tuple[list[Question], Sum]]:
        """The wordings of each question that has several replies, with the sum of all their grades.

        The turns of a conversation share a cluster, and are different questions all the same.
        """
        groups: dict[tuple[str, int], list[Question]] = {}
        for one in self.questions.values():
            if name in one.sums:
                groups.setdefault((one.case.cluster or one.case.qid, one.case.turn), []).append(one)
        for group in groups.values():
            sums = [one.sums[name] for one in group]
            whole = Sum(
                replies=sum(one.replies for one in sums),
                total=sum(one.total for one in sums),
                unsure=sum(one.unsure for one in sums),
            )
            if whole.replies > 1:
                yield group, whole

    def unmarked(self, name: str) -> int:
        """The number of replies that got no mark."""
        return sum(one.replies - one.sums.get(name, Sum()).replies for one in self.questions.values())

    @property
    def replies(self) -> int:
        return sum(one.replies for one in self.questions.values())

    def unsure(self, name: str) -> int:
        """The number of replies, with no weights."""
        return sum(one.sums[name].unsure for one in self.questions.values() if name in one.sums)

    def passed(self, names: Collection[str]) -> set[str]:
        """The questions of which no request failed, and no reply failed one of these checks."""
        return {qid for qid, one in self.questions.items() if not one.failure and one.wrong.keys().isdisjoint(names)}

    def undecided(self, names: Collection[str]) -> set[str]:
        """The questions that would have passed, but for unsure grades."""
        found = set()
        for question in self.questions.values():
            faults = [question.wrong[name] for name in names if name in question.wrong]
            if faults and not question.failure and not any(fault.is_sure for fault in faults):
                found.add(question.case.qid)
        return found

    def of(self, questions: Iterable[Question]) -> Tally:
        """A view of some of the questions, to read figures from."""
        part = copy.copy(self)
        part.questions = {question.case.qid: question for question in questions}
        return part

    def by_category(self) -> dict[str, Tally]:
        groups: dict[str, list[Question]] = {}
        for question in self.questions.values():
            groups.setdefault(question.case.category, []).append(question)
        return {category: self.of(groups[category]) for category in sorted(groups)}

    def split(self, names: Collection[str]) -> tuple[list[str], list[str]]:
        """The figures of single replies, and the agreements."""
        of_replies = [name for name in names if name not in self.agreements]
        return of_replies, [name for name in names if name in self.agreements]

    def _question(self, case: Case) -> Question:
        return self.questions.get(case.qid) or self.questions.setdefault(case.qid, Question(case))


def scores(tallies: Iterable[Tally], names: Collection[str], arm: str = "") -> Iterator[Score]:
    """Each question's value on each figure, as the mean over the tallies. Its answer is a wrong one, if any was."""
    alike: dict[str, list[Question]] = {}
    amounts: set[str] = set()
    agreed: dict[tuple[str, str], list[Score]] = {}
    for tally in tallies:
        amounts |= tally.amounts
        of_replies, agreements = tally.split(names)
        for score in _agreement_scores(tally, agreements, arm):
            agreed.setdefault((score.qid, score.metric), []).append(score)
        for qid, question in tally.questions.items():
            alike.setdefault(qid, []).append(question)
    yield from map(mean_score, agreed.values())
    for qid, questions in alike.items():
        for name in of_replies:
            if graded := [question for question in questions if name in question.sums]:
                value = sum(question.mean(name) or 0.0 for question in graded) / len(graded)
                wrong = (answer for question in graded for answer, _ in question.examples(name))
                answer = "" if name in amounts else min(wrong, default=graded[0].answer)
                value = round(value, FINE_PLACES) if name in amounts else value
                case, replies = graded[0].case, sum(question.sums[name].replies for question in graded)
                score = Score(qid, arm, case.category, name, value, answer, case.cluster, replies)
                yield score
                if unsure := sum(one.sums[name].unsure / one.sums[name].replies for one in graded):
                    yield score._replace(metric=UNSURE_SCORE + name, value=unsure / len(graded), answer="")


def _agreement_scores(tally: Tally, names: Collection[str], arm: str) -> Iterator[Score]:
    for name in names:
        for group, verdicts in tally.wordings(name):
            for case in (one.case for one in group):
                yield Score(case.qid, arm, case.category, name, float(verdicts.agree), cluster=case.cluster)


def effective_clusters(cases: Iterable[Case]) -> float | None:
    """Kish's effective number, which is that of the clusters if they are of one size. None if there are none."""
    sizes = Counter(case.cluster or case.qid for case in cases).values()
    return sum(sizes) ** 2 / sum(size**2 for size in sizes) if max(sizes, default=1) > 1 else None


def _note_wrong(wrong: Wrong, answer: str, grade: Grade) -> None:
    wrong.is_sure |= not grade.unsure
    if isinstance(grade, Assessment):
        wrong.outcomes[grade.outcome] += 1
    if len(wrong.examples) < MAX_EXAMPLES:
        wrong.examples.setdefault((answer, grade.reason), grade)
