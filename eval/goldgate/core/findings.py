"""What a benchmark makes of its records. The result, the gates and every report are built from this."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .figure import Metric
from .gates import GateResult
from .record import Knobs
from .wording import pairs


@dataclass(frozen=True)
class Concern:
    """Something that weakens the figures, or if `fatal` leaves nothing known. The text says what to do."""

    text: str
    fatal: bool = False


@dataclass(frozen=True)
class Miss:
    """An item that was handled wrongly. `span` marks the part of the answer that decided it.

    `history` has the conversation before the question, as pairs of role and text.
    """

    qid: str
    kind: str
    reason: str
    question: str = ""
    expected: str = ""
    answer: str = ""
    span: tuple[int, int] | None = None
    category: str = ""
    must_pass: bool = False
    where: tuple[str, ...] = ()
    history: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Diagnosis:
    """`code` is the heading of its entry in the manual's problem map."""

    code: str
    finding: str
    remedy: str


class Column(NamedTuple):
    key: str
    heading: str
    unit: str = ""


@dataclass(frozen=True)
class Plot:
    """A picture of a table's rows. A gate on a figure that has an axis's key is drawn on it.

    - `lines`: each `y` against `x`, with a line for each value of the key `by`.
    - `points`: one `y` against `x`, each named by the key `by`. Rows whose `pareto` is true are joined.
    - `bars`: one `y` for each name in `x`. A value that is a metric's JSON has its interval drawn.
    - `stack`: for each name in `x`, the parts of one `y`: a mapping of numbers, or of mappings with the key `by`.
    """

    kind: Literal["lines", "points", "bars", "stack"]
    title: str
    x: Column
    y: Sequence[Column]
    by: str = ""


@dataclass(frozen=True)
class Table:
    """Rows that go into the result under `key`, and the columns of them that reports show.

    Rows given as a mapping are shown with their names in front, under the key "". With no columns, reports show only
    the plots.
    """

    key: str
    title: str
    columns: Sequence[Column]
    rows: Sequence[Mapping[str, object]] | Mapping[str, Mapping[str, object]]
    plots: Sequence[Plot] = ()

    def shown_if(self, worth_showing: bool) -> Table:
        """A table that is not worth showing still gives the result its rows."""
        return self if worth_showing else Table(self.key, self.title, (), self.rows)


# Starts the metric of a further score, which says what share of an item's grades on that metric were unsure.
UNSURE_SCORE = "unsure:"


class Score(NamedTuple):
    """One item's value on one measure, for comparing two runs item by item. It is the mean of `replies`."""

    qid: str
    arm: str
    stratum: str
    metric: str
    value: float
    answer: str = ""
    cluster: str = ""
    replies: int = 1


@dataclass(frozen=True)
class Findings:
    """`gate_results` is None unless the benchmark applied the gates itself, as one with cells does.

    `failures` are reasons to fail that no gate expresses. `details` become further top-level keys of the result.
    `passed` are the gold questions that were handled rightly, from which the runner counts `must_pass_missed`, and
    `undecided` those that only an unsure grade kept from it.
    """

    metrics: Mapping[str, Metric] = field(default_factory=dict)
    gate_results: Sequence[GateResult] | None = None
    concerns: Sequence[Concern] = ()
    failures: Sequence[str] = ()
    notes: Sequence[str] = ()
    misses: Sequence[Miss] = ()
    diagnoses: Sequence[Diagnosis] = ()
    tables: Sequence[Table] = ()
    details: Mapping[str, object] = field(default_factory=dict)
    scores: Sequence[Score] = ()
    passed: Collection[str] = ()
    undecided: Collection[str] = ()


def validity(concerns: Sequence[Concern]) -> str:
    return "INVALID" if any(concern.fatal for concern in concerns) else "SUSPECT" if concerns else "VALID"


def verdict(concerns: Sequence[Concern], gate_results: Sequence[GateResult], strict: bool) -> str:
    if validity(concerns) == "INVALID":
        return "invalid"
    return "fail" if any(gate.status == "fail" for gate in gate_results) or (strict and concerns) else "pass"


# The arm of the configuration that --select chose.
SELECTED = "selected"


def arm_name(knobs: Knobs) -> str:
    return pairs(dict(sorted(knobs.items())))


def mean_score(scores: Sequence[Score]) -> Score:
    """With the answer of the lowest."""
    lowest = min(scores, key=lambda score: score.value)
    return lowest._replace(value=math.fsum(score.value for score in scores) / len(scores))
