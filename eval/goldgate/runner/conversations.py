"""The figures of live conversations: how many are right throughout, and accuracy by the turn's number."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..checks.check import Mark
from ..checks.misses import miss
from ..checks.tally import Tally, scores
from ..core.case import Case
from ..core.figure import Figure, Metric
from ..core.findings import Column, Miss, Plot, Table
from ..core.gates import Gates
from ..core.grade import Grade
from ..core.record import Record
from ..core.result import metric_json

THROUGHOUT = Figure("conversation_accuracy", about="right in every turn")

# The turns of each conversation, in order.
Turns = Mapping[str, Sequence[Case]]


def turns_of(cases: Iterable[Case]) -> Turns:
    found: dict[str, list[Case]] = {}
    for case in cases:
        if case.conversation:
            found.setdefault(case.conversation, []).append(case)
    return found


def is_shown(turns: Turns, gates: Gates) -> bool:
    """The figure is always declared, so that it can be gated. It is shown only with conversations, or such a gate."""
    return bool(turns) or any(gate.figure == THROUGHOUT.name for gate in gates.given)


def shown_figures(figures: Iterable[Figure], turns: Turns, gates: Gates) -> tuple[Figure, ...]:
    return tuple(figure for figure in figures if figure != THROUGHOUT or is_shown(turns, gates))


class Askings:
    """Grades each asking of a conversation as a whole. `right` names the check that says whether a turn is right."""

    def __init__(self, turns: Turns, right: str) -> None:
        # The turns that a failed request kept from being asked at least once, with the turn that failed.
        self.not_asked: dict[str, tuple[Case, Case]] = {}
        self._turns, self._right, self._tally = turns, right, Tally()
        self._open: dict[tuple[str, str], list[Mark]] = {}

    def add(self, case: Case, record: Record, marks: Mapping[str, Mark]) -> None:
        if not case.conversation:
            return
        turns, key = self._turns[case.conversation], (case.conversation, record.asking)
        grades = self._open.setdefault(key, [])
        grades.append(marks.get(self._right))
        if record.failure:
            self.not_asked.update((later.qid, (later, case)) for later in turns[case.turn :])
        if record.failure or len(grades) == len(turns):
            self._close(key)

    def metric(self) -> Metric:
        if not self._turns:
            return THROUGHOUT.skipped("the gold set has no conversations")
        for key in list(self._open):
            self._close(key)
        return self._tally.rate(THROUGHOUT.name, "no conversation was asked; ask more questions")

    def misses(self) -> Iterator[Miss]:
        for case, failed in self.not_asked.values():
            yield miss(case, "not asked", f"it was not asked, since the request of turn {failed.turn} failed")

    def _close(self, key: tuple[str, str]) -> None:
        """One that broke off is not right throughout, though its missing turns are in no other rate."""
        turns, grades = self._turns[key[0]], [mark for mark in self._open.pop(key) if isinstance(mark, Grade)]
        may_be_right = len(grades) == len(turns) and all(grade.correct or grade.unsure for grade in grades)
        unsure = may_be_right and any(grade.unsure for grade in grades)
        whole = Case(key[0], "", cluster=turns[0].cluster)
        self._tally.add(whole, "", {THROUGHOUT.name: Grade(may_be_right and not unsure, unsure=unsure)})


def by_turn(tallies: Iterable[Tally], right: str) -> list[Table]:
    """No table if no turn was graded. Each conversation counts once in a row."""
    parts = [tally.of(one for one in tally.questions.values() if one.case.turn) for tally in tallies]
    turn_of = {qid: one.case.turn for part in parts for qid, one in part.questions.items()}
    shares: dict[int, list[float]] = {}
    for score in scores(parts, [right]):
        if score.metric == right:
            shares.setdefault(turn_of[score.qid], []).append(score.value)
    rates = {turn: metric_json(Metric.rate(sum(own), len(own))) for turn, own in sorted(shares.items())}
    rows = [{"turn": turn, "n": rate["n"], "accuracy": rate, "ci95": rate["ci95"]} for turn, rate in rates.items()]
    turn, accuracy = Column("turn", "turn", "count"), Column("accuracy", "accuracy", "rate")
    columns = turn, Column("n", "n", "count"), accuracy, Column("ci95", "95% range", "rate")
    plot = Plot("bars", "Accuracy by the turn's number", turn, [accuracy])
    return [Table("by_turn", "By the turn's number", columns, rows, [plot])] if rows else []
