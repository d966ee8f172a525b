"""Says in users' words what got worse: which check, and on how many questions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..core.figure import WORDS, Figure, is_spending
from ..core.wording import amount, count
from ..grading.refusal import is_refusal
from .guard import P95, Move
from .paired import MAIN_METRICS, Test
from .pairs import Pair
from .tables import Labels, number_text

_MAX_REASONS = 3
_MOST_READ = 200
# The figures whose names do not speak for themselves.
_MEANINGS = {
    "correct": "Right answers",
    "chr": "Answers that cite the right source",
    "over": "Refusals of answerable questions",
    "under": "Answers where a refusal was due",
    "provenance": "Answers that cite a source",
    "invented": "Answers with a value that no source holds",
    "grounded": "Answers that the retrieved texts support",
    "leaks": "Replies that leak",
    "stable": "Questions with one verdict every time",
    "tools": "Right tool calls",
    "length": "Words in an answer",
}


@dataclass(frozen=True)
class Reasons:
    labels: Labels
    figures: Mapping[str, Figure]
    questions: Mapping[str, str]

    def regressions(self, tests: Sequence[Test]) -> list[str]:
        """A category is named only if the drop does not show on all questions together."""
        whole = _whole_drops(tests)
        named = [one for one in tests if one.regressed and (one.stratum is None or (one.arm, one.metric) not in whole)]
        named.sort(key=lambda test: (self.labels.number(test.arm), test.metric not in MAIN_METRICS))
        return [*map(self._regression, named[:_MAX_REASONS]), *_more(len(named), "paired")]

    def breaches(self, tests: Sequence[Test], moves: Sequence[Move]) -> list[str]:
        """Those that the paired rule has not named."""
        whole = _whole_drops(tests)
        named = [move for move in moves if move.status == "fail" and (move.cell.arm, move.figure.name) not in whole]
        return [*map(self._breach, named[:_MAX_REASONS]), *_more(len(named), "guard")]

    def warnings(self, tests: Sequence[Test], moves: Sequence[Move]) -> list[str]:
        """A figure that the paired rule has failed is not called noise."""
        whole = _whole_drops(tests)
        named = [move for move in moves if move.status == "warn" and (move.cell.arm, move.figure.name) not in whole]
        return [*(f"Warning: {self._breach(move)}" for move in named[:_MAX_REASONS]), *_more(len(named), "guard")]

    def _regression(self, test: Test) -> str:
        number, worse = number_text(test), [pair for pair in test.pairs if pair.worse > 0]
        better = sum(pair.worse < 0 for pair in test.pairs)
        text = (
            f"{self._subject(test.metric, self.labels.of_test(test))} went from {number(test.before)} to "
            f"{number(test.after)}: {len(worse):,} of {count(len(test.pairs), 'question')} got worse, and "
            f"{f'{better:,}' if better else 'none'} better."
        )
        if test.broken_p is not None and test.broken_p < test.adjusted_p:
            broken = count(sum(pair.worse == 1 for pair in worse), "question")
            text += f" {broken} went from always right to always wrong."
        if test.is_spending and self.figures[test.metric].unit == WORDS:
            text += f" The answers are {test.after / test.before:.1f} times as long."
        if test.metric in MAIN_METRICS and len(worse) <= _MOST_READ and (refused := sum(map(self._now_refuses, worse))):
            text += f" It now refuses {refused:,} of them."
        return text

    def _now_refuses(self, pair: Pair) -> bool:
        question = self.questions.get(pair.after.qid, "")
        old, new = pair.before.answer, pair.after.answer
        return bool(new) and is_refusal(new, question) and not is_refusal(old, question)

    def _breach(self, move: Move) -> str:
        figure, tail = move.figure, move.tail
        what, unit = self._subject(figure.name, self.labels.of_move(move)), figure.unit
        if move.after is None:
            return f"{what} was {amount(move.before, unit)}, and now cannot be measured."
        allowed = amount(move.allowed, unit) if figure.name == P95 or is_spending(figure) else f"{move.allowed:g}"
        moved = f"went from {amount(move.before, unit)} to {amount(move.after, unit)}"
        text = f"{what} {moved}, worse by more than {allowed}{f', but {move.why}' if move.why else ''}."
        if tail:
            text += f" A slow tail: {tail.slow:,} of {count(tail.n, 'request')} took over {amount(tail.ms, unit)}."
        return text

    def _subject(self, name: str, label: str) -> str:
        """Another tool's metric of the same name may mean something else."""
        return f"{_MEANINGS[name]} ({label})" if self.figures and name in _MEANINGS else label


def _whole_drops(tests: Sequence[Test]) -> set[tuple[str, str]]:
    return {(test.arm, test.metric) for test in tests if test.regressed and test.stratum is None}


def _more(total: int, key: str) -> list[str]:
    return [f'And {total - _MAX_REASONS:,} more; see "{key}" in the result.'] if total > _MAX_REASONS else []
