"""Grades one side's replies again with today's grader and gold."""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Optional

from ..checks.grader import Grader
from ..checks.tally import Tally, scores
from ..core.case import Case
from ..core.figure import Metric
from ..core.findings import Score
from ..core.record import COPIED_TEXTS, Record
from .sides import Side

# An arm and a rate.
CellKey = tuple[str, Optional[float]]


@dataclass(frozen=True)
class Grading:
    """Today's `grader`, and how its run would `read` a record before it is graded.

    That run, `run_id`, has just been graded so, and need not be graded again.
    """

    grader: Grader
    read: Callable[[Record], Record]
    run_id: str = ""


@dataclass(frozen=True)
class Regraded:
    """`names` are the checks that could be applied without what a baseline does not keep."""

    names: Collection[str]
    scores: Sequence[Score]
    metrics: Mapping[CellKey, Mapping[str, Metric]]


def graded_again(side: Side, grading: Grading, cases: Mapping[str, Case]) -> Regraded:
    """Of the questions in `cases`, which has today's gold row for each of the side's ids."""
    checks = [one for one in grading.grader.checks if not (one.needs_texts or one.uses_texts or one.needs_usage)]
    grader = Grader({case.qid: case for case in cases.values()}, grading.grader.rules, checks)
    tallies: dict[CellKey, Tally] = defaultdict(grader.new_tally)
    for cell in side.cells:
        tallies[cell.arm, cell.rps] = grader.new_tally()
    for arm, record, n in side.requests():
        if record.reply and (case := cases.get(record.qid)):
            reply = dataclasses.replace(record.reply, stage_ms={}, usage=None)
            # Its retrieved texts, if it has any, serve only to see whether the answer copies them.
            bare = Record(case.qid, case.question, reply, data={COPIED_TEXTS: True}, history=record.history)
            bare = grading.read(bare)
            for _ in range(n):
                grader.add(tallies[arm, record.rps], bare)
    # Only a user's check has no declared needs, and may have read a stage's time.
    names = grader.standing(one for one in checks if not (grader.reads_varying and one.needs_texts is None))
    arms: dict[str, list[Tally]] = defaultdict(list)
    for (arm, _), tally in tallies.items():
        arms[arm].append(tally)
    own_ids = {case.qid: qid for qid, case in cases.items()}
    return Regraded(
        names,
        [one._replace(qid=own_ids[one.qid]) for arm in arms for one in scores(arms[arm], names, arm)],
        {cell: {k: v for k, v in grader.metrics(tally).items() if k in names} for cell, tally in tallies.items()},
    )
