"""A check is a pure function that grades one reply to one gold question, and the figure that its grades add up to."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Union

from ..core.case import Case
from ..core.fact import Fact
from ..core.figure import Figure
from ..core.grade import Grade
from ..core.record import Reply
from ..gold.verdicts import Verdicts
from ..grading.negation.cues import Cues

# What a check makes of a reply: a grade, a number, or None where it does not apply.
Mark = Union[Grade, float, None]


@dataclass(frozen=True)
class Rules:
    """All that checks know of their run. `settings` has the own settings of each check that declares some."""

    k: int = 5
    max_citations: int = 10
    cues: Cues | None = None
    facts_are_keywords: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)
    forbid: Sequence[Fact] = ()
    verdicts: Verdicts = field(default_factory=Verdicts, compare=False)


@dataclass(frozen=True)
class Masking(Grade):
    """Fails an answer that must not be shown as it is. `masked` is the answer to show, and has the same length."""

    masked: str = ""


def shown_answer(reply: Reply, marks: Mapping[str, Mark]) -> str:
    for mark in marks.values():
        if isinstance(mark, Masking):
            return mark.masked
    return reply.claim


class Scope(NamedTuple):
    """What a check had to work on. `applied` counts the questions that it gave a grade."""

    gold: Collection[Case]
    applied: int
    has_ids: bool
    has_citations: bool


@dataclass(frozen=True)
class Check:
    """`adds_up` says what its figure is:

    - `share`: of the grades that are correct, or, where lower is better, of those that are not.
    - `count`: of the replies that fail it, in the whole run.
    - `mean`: of the numbers that it gives. The run's total, and the amount for each right answer, are figures too.
    - `size`: the mean of the numbers that it gives, over the replies that it applies to.
    - `agreement`: of the questions whose replies all get one verdict. The wordings of a cluster are one question.
    """

    figure: Figure
    grade: Callable[[Case, Reply, Rules], Mark]
    # Why the figure has no value, when the check gave no grade. Its gate then fails.
    unmeasured: str = "the check applied to no reply"
    # Why the run could hold no case for the check, or "" if it could. Its gate is then skipped.
    skipped: Callable[[Scope], str] | None = None
    # Whether it needs the retrieved texts. None, for a user's check, is found out from what the function reads.
    needs_texts: bool | None = False
    # Whether a run keeps the retrieved texts for it, though it can do without them.
    uses_texts: bool = False
    # Whether it reads the reply's usage.
    needs_usage: bool = False
    adds_up: Literal["share", "count", "mean", "size", "agreement"] = "share"
    # Whether a gold row turns it on. A field of its name with another shape is the user's own, and does not.
    # A ValueError says what is wrong with the row's field.
    asked_by: Callable[[Case], bool] | None = None
    # The gate that it has when it is turned on.
    limit: float | None = None
    # Whether it is meant to be judged against a baseline, so that no note advises a limit.
    by_baseline: bool = False
    # A dataclass, filled from the check's part of `checks:`.
    settings: type | None = None
    # What to set, if it can do nothing with the defaults of those.
    needs_settings: str = ""
    # What the diagnosis advises when its gate fails, and its row in the problem map.
    remedy: str = ""
    code: str = "check-failed"

    @property
    def name(self) -> str:
        return self.figure.name

    @property
    def keeps_texts(self) -> bool:
        return self.uses_texts or self.needs_texts is not False

    @property
    def total(self) -> Figure:
        return Figure(f"{self.name}_total", self.figure.better, self.figure.unit, f"{self.name} of the whole run")

    @property
    def per_correct(self) -> Figure:
        return Figure(
            f"{self.name}_per_correct", self.figure.better, self.figure.unit, f"{self.name} of a right answer"
        )

    @property
    def figures(self) -> tuple[Figure, ...]:
        return (self.figure, self.total, self.per_correct) if self.adds_up == "mean" else (self.figure,)
