"""A check is a pure function that grades one reply to one gold question, and the figure that its grades add up to."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Union

from ..core.case import Case
from ..core.figure import Figure
from ..core.grade import Grade
from ..core.record import Reply
from ..grading.negation.cues import Cues

# What a check makes of a reply: a grade, a score from 0 to 1, or None where it does not apply.
Mark = Union[Grade, float, None]


@dataclass(frozen=True)
class Rules:
    """All that checks know of their run. `settings` has the own settings of each check that declares some."""

    k: int = 5
    max_citations: int = 10
    cues: Cues | None = None
    facts_are_keywords: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)


class Scope(NamedTuple):
    """What a check had to work on. `applied` counts the questions that it gave a grade."""

    gold: Collection[Case]
    applied: int
    has_ids: bool


@dataclass(frozen=True)
class Check:
    """The figure is the share of grades that are correct, or, where lower is better, of those that are not."""

    figure: Figure
    grade: Callable[[Case, Reply, Rules], Mark]
    # Why the figure has no value, when the check gave no grade. Its gate then fails.
    unmeasured: str = "the check applied to no reply"
    # Why the run could hold no case for the check, or "" if it could. Its gate is then skipped.
    skipped: Callable[[Scope], str] | None = None
    # Whether it needs the retrieved texts. None, for a user's check, is found out from what the function reads.
    needs_texts: bool | None = False
    # The gate that it has when it is turned on.
    limit: float | None = None
    # A dataclass, filled from the check's part of `checks:`.
    settings: type | None = None
    # What the diagnosis advises when its gate fails.
    remedy: str = ""

    @property
    def name(self) -> str:
        return self.figure.name
