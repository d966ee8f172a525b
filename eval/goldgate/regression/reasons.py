"""Says in users' words what got worse: which check, and on how many questions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..core.figure import Figure
from ..core.wording import amount, count
from ..grading.refusal import is_refusal
from .guard import P95, Move
from .paired import MAIN_METRICS, Test
from .pairs import Pair
from .tables import Labels, number_text, p_text

_MAX_REASONS = 3
_MOST_READ = 200
# What a scorecard says beside these names is too short to stand in a sentence.
_MEANINGS = {
    "correct": "right answers",
    "chr": "answers that cite the right source",
    "over": "refusals of answerable questions",
    "under": "answers where a refusal was due",
    "failed_share": "",
    P95: "",
}


@dataclass(frozen=True)
class Reasons:
    labels: Labels
    figures: Mapping[str, Figure]
    questions: Mapping[str, str]

    def failures(self, tests: Sequence[Test], moves: Sequence[Move]) -> list[str]:
        """Each drop is named once: by its test on all questions, or else by its categories, or else by the guard."""
        failed = [test for test in tests if test.regressed]
        whole = {(test.arm, test.metric) for test in failed if test.stratum is None}
        named = [test for test in failed if test.stratum is None or (test.arm, test.metric) not in whole]
        named.sort(key=lambda test: (self.labels.number(test.arm), test.metric not in MAIN_METRICS))
        breaches = [move for move in moves if move.status == "fail" and (move.cell.arm, move.figure.name) not in whole]
        return [
            *map(self._regression, named[:_MAX_REASONS]),
            *_more(len(named), "paired"),
            *map(self._breach, breaches[:_MAX_REASONS]),
            *_more(len(breaches), "guard"),
        ]

    def warnings(self, moves: Sequence[Move]) -> list[str]:
        named = [move for move in moves if move.status == "warn"]
        return [*(f"Warning: {self._breach(move)}" for move in named[:_MAX_REASONS]), *_more(len(named), "guard")]

    def _regression(self, test: Test) -> str:
        number, worse = number_text(test), [pair for pair in test.pairs if pair.worse > 0]
        better = sum(pair.worse < 0 for pair in test.pairs)
        text = (
            f"{self.labels.of_test(test)} went from {number(test.before)} to {number(test.after)}"
            f"{self._meaning(test.metric)}: {len(worse):,} of {count(len(test.pairs), 'question')} got worse, and "
            f"{f'{better:,}' if better else 'none'} better"
        )
        if test.broken_p is not None and test.broken_p < test.adjusted_p:
            broken = count(sum(pair.worse == 1 for pair in worse), "question")
            text += f". {broken} went from always right to always wrong (Holm p {p_text(test.broken_p)})."
        else:
            text += f" (Holm p {p_text(test.adjusted_p)})."
        if test.metric in MAIN_METRICS and len(worse) <= _MOST_READ and (refused := sum(map(self._now_refuses, worse))):
            text += f" It now refuses {refused:,} of them."
        return text

    def _now_refuses(self, pair: Pair) -> bool:
        question = self.questions.get(pair.after.qid, "")
        old, new = pair.before.answer, pair.after.answer
        return bool(new) and is_refusal(new, question) and not is_refusal(old, question)

    def _breach(self, move: Move) -> str:
        figure, tail = move.figure, move.tail
        what, unit = self.labels.of_move(move), figure.unit
        if move.after is None:
            return f"{what} was {amount(move.before, unit)}, and now cannot be measured."
        allowed = amount(move.allowed, unit) if figure.name == P95 or figure.is_spending else f"{move.allowed:g}"
        moved = f"went from {amount(move.before, unit)} to {amount(move.after, unit)}{self._meaning(figure.name)}"
        text = f"{what} {moved}, worse by more than {allowed}{f', but {move.why}' if move.why else ''}."
        if tail:
            text += f" A slow tail: {tail.slow:,} of {count(tail.n, 'request')} took over {amount(tail.ms, unit)}."
        return text

    def _meaning(self, name: str) -> str:
        figure = self.figures.get(name)
        about = figure.about if figure and not figure.is_spending else ""
        # Another tool's metric of the same name may mean something else.
        meaning = _MEANINGS.get(name, about) if self.figures else ""
        return f" ({meaning})" if meaning else ""


def _more(total: int, key: str) -> list[str]:
    return [f'And {total - _MAX_REASONS:,} more; see "{key}" in the result.'] if total > _MAX_REASONS else []
