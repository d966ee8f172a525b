"""Pairs with an unsure side say nothing of a change, so a comparison leaves them out, and says so."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Set
from dataclasses import dataclass

from ..core.findings import UNSURE_SCORE, Concern, Score
from ..core.wording import count
from ..stats.sign_flips import sign_flip_p
from .sides import Side

# Fewer new ones than this, or a smaller rise than this, can come from any rewording.
_LEAST_NEW, _LEAST_GROWTH = 3, 1.5
# The chance of a warning about answers that only move to and fro between unsure and wrong.
_ALPHA = 0.025

# A question, an arm and a metric.
Item = tuple[str, str, str]


@dataclass(frozen=True)
class Unsure:
    """`now_wrong` questions were unsure in the baseline and are wrong now, and `were_wrong` went the other way."""

    before: Set[Item]
    after: Set[Item]
    now_wrong: int
    were_wrong: int

    @classmethod
    def between(cls, baseline: Side, current: Side) -> Unsure:
        before, after = _items(baseline), _items(current)
        return cls(before, after, _wrong(current, before - after), _wrong(baseline, after - before))

    def decided(self, side: Side) -> list[Score]:
        unsure = self.before | self.after
        return [score for score in side.scores if (score.qid, score.arm, score.metric) not in unsure]

    def notes(self) -> Iterator[str]:
        if left_out := _questions(self.before | self.after):
            yield f"The paired tests leave out {count(left_out, 'question')} with an unsure answer on either side."

    def failures(self, baseline: Side) -> Iterator[str]:
        """A figure of which no pair is left was not compared, and so does not pass."""
        was_decided = {one.metric for one in baseline.scores if (one.qid, one.arm, one.metric) not in self.before}
        for metric in sorted(was_decided - {score.metric for score in self.decided(baseline)}):
            yield f"Every answer that the baseline's {metric} rests on is now unsure, so it could not be compared."

    def concerns(self) -> Iterator[Concern]:
        before, after = _questions(self.before), _questions(self.after)
        if after >= max(before + _LEAST_NEW, before * _LEAST_GROWTH):
            yield Concern(
                f"The questions with an unsure answer rose from {before:,} to {after:,}, which may hide wrong answers. "
                "Read them in the run's misses, and give their rows key facts in must_all."
            )
        if self.now_wrong and sign_flip_p([1] * self.now_wrong + [-1] * self.were_wrong) <= _ALPHA:
            yield Concern(
                f"{self.now_wrong:,} questions that are unsure in the baseline are now wrong, which may hide a "
                "regression. Settle the baseline's answers with `goldgate review`, and commit the stored verdicts."
            )


def without_marks(side: Side) -> Side:
    """The side without the rows that only mark other scores as unsure."""
    return dataclasses.replace(side, scores=[one for one in side.scores if not one.metric.startswith(UNSURE_SCORE)])


def _items(side: Side) -> set[Item]:
    marks = (score for score in side.scores if score.metric.startswith(UNSURE_SCORE) and score.value)
    return {(score.qid, score.arm, score.metric.removeprefix(UNSURE_SCORE)) for score in marks}


def _wrong(side: Side, items: Set[Item]) -> int:
    return len({one.qid for one in side.scores if not one.value and (one.qid, one.arm, one.metric) in items})


def _questions(items: Set[Item]) -> int:
    return len({qid for qid, _, _ in items})
