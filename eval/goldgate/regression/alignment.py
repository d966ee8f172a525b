"""Makes two sides fit to compare: the same questions under the same ids, graded on the same terms."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from ..checks.cost import cost
from ..checks.grounded import grounded
from ..checks.invented import invented
from ..checks.leaks import leaks
from ..checks.length import length
from ..checks.tokens import tokens
from ..core.case import Case
from ..core.comparable import PARTIAL
from ..core.findings import UNSURE_SCORE, Findings, Score
from ..core.wording import clip, count
from ..gold.reader import GoldSet
from ..grading.answer import GRADER_VERSION
from . import shared_figures
from .fingerprints import fingerprints, pair
from .pairing import LEAST_SHARED, pair_sides, pairing_findings, require_known_numbers, require_overlap, with_prints
from .regrading import Grading, Regraded, graded_again
from .sides import Request, Side, require_same_terms

# These scores stand when a gold row is corrected, since they do not rest on what it expects.
_WHATEVER_THE_ROW = {check.name for check in (grounded, invented, leaks, length, tokens, cost)}


class Aligned(NamedTuple):
    baseline: Side
    current: Side
    findings: Findings


def align(baseline: Side, current: Side, gold: GoldSet | None = None, grading: Grading | None = None) -> Aligned:
    """`gold` and `grading` are today's. Sides that cannot be compared raise InputError."""
    if not (baseline.scores and current.scores):
        return Aligned(baseline, current, Findings())
    baseline, current = with_prints(baseline, gold), with_prints(current, gold)
    require_same_terms(baseline, current)
    require_known_numbers(baseline, current)
    pairing = pair_sides(baseline, current)
    cases = _todays_cases(current, gold) if grading else {}
    again = {new: cases[new] for old, new in pairing.ids.items() if old in baseline.gradable and new in cases}
    pairing = pairing.leaving_out(pairing.changed - again.keys())
    require_overlap(pairing, baseline, current)
    found = pairing_findings(pairing, baseline, current)
    shared = {qid: qid for qid in pairing.ids.values()}
    sides = [_placed_as(_narrowed(baseline, pairing.ids), current), _narrowed(current, shared)]
    # Whether each side's own figures are of other questions than the shared ones.
    is_stale = [len(side.scores) < len(whole.scores) for side, whole in zip(sides, (baseline, current))]
    is_stale[1] |= len(sides[1].failed) < len(current.failed)
    sides = [shared_figures.retimed(side) if stale else side for side, stale in zip(sides, is_stale)]
    notes: list[str] = []
    settled: set[str] = set()
    if grading and again:
        sides, settled, notes = _both_again(sides, grading, again, pairing.changed, is_stale[1])
    elif grading and is_stale == [False, True] and cases.keys() >= shared.keys():
        # The baseline has no replies, but its figures are of the shared questions already.
        only_shared = graded_again(sides[1], grading, {qid: cases[qid] for qid in shared})
        sides[1], settled = shared_figures.with_regraded(sides[1], only_shared), set(only_shared.names)
    if any(is_stale) or pairing.changed:
        sides, unwatched = _over_shared(sides, settled)
        if PARTIAL not in current.conditions:
            notes += unwatched
    if is_stale[0] and PARTIAL in current.conditions and sides[0].timed and not baseline.is_run:
        sides[0] = shared_figures.untimed(sides[0])
        notes.append("The baseline's latency is that of all its questions, so it is not compared with a part of them.")
    return Aligned(sides[0], sides[1], dataclasses.replace(found, notes=[*found.notes, *notes]))


def _both_again(
    sides: list[Side], grading: Grading, again: Mapping[str, Case], changed: Collection[str], has_lost: bool
) -> tuple[list[Side], set[str], list[str]]:
    """Also returns the figures that are now of the shared questions, and notes. The current side `has_lost` some."""
    baseline, current = sides
    old, questions = graded_again(baseline, grading, again), {score.qid for score in current.scores}
    if current.run_id == grading.run_id and not has_lost and questions <= again.keys():
        new = Regraded(old.names, current.scores, {})
    else:
        new = graded_again(current, grading, again)
    names = set(old.names) & set(new.names)
    notes = list(_regrading_notes(baseline, old, names, again, changed))
    scored = names & {score.metric for side in sides for score in side.scores}
    # A check that was turned on since the baseline gives it scores too.
    figures = {name: figure for name, figure in current.figures.items() if name in names}
    baseline = dataclasses.replace(baseline, figures={**figures, **baseline.figures})
    baseline = _rescored(baseline, old, scored, again, changed)
    current = _rescored(current, new, scored, again, changed)
    if len(again) < LEAST_SHARED * len(questions):
        return [baseline, current], set(), notes
    return [shared_figures.with_regraded(baseline, old), shared_figures.with_regraded(current, new)], names, notes


def _todays_cases(side: Side, gold: GoldSet | None) -> dict[str, Case]:
    """The gold rows by which its replies can be graded again, under its own ids."""
    if gold is None:
        return {}
    if gold.sha256 == side.facts.get("gold_sha256"):
        return {qid: gold.by_qid[qid] for qid in side.gradable if qid in gold.by_qid}
    ids = pair(side.prints, fingerprints(gold.cases))
    return {qid: gold.by_qid[ids[qid]] for qid in side.gradable if qid in ids}


def _narrowed(side: Side, ids: Mapping[str, str]) -> Side:
    """Only the questions in `ids`, each under the id that it gives."""
    if all(ids.get(score.qid) == score.qid for score in side.scores) and not side.prints:
        return side

    def requests() -> Iterator[Request]:
        for arm, record, n in side.requests():
            if (qid := ids.get(record.qid)) is not None:
                yield Request(arm, record if qid == record.qid else dataclasses.replace(record, qid=qid), n)

    return dataclasses.replace(
        side,
        scores=[score._replace(qid=ids[score.qid]) for score in side.scores if score.qid in ids],
        failed={ids[qid] for qid in side.failed if qid in ids},
        questions={ids[qid]: text for qid, text in side.questions.items() if qid in ids},
        requests=requests,
    )


def _placed_as(baseline: Side, current: Side) -> Side:
    """A question that has moved to another category or cluster is still the same."""
    if not current.prints or baseline.facts.get("gold_sha256") == current.facts.get("gold_sha256"):
        return baseline
    places = {(score.qid, score.arm): score for score in current.scores}
    scores = [
        score._replace(stratum=now.stratum, cluster=now.cluster) if (now := places.get(score[:2])) else score
        for score in baseline.scores
    ]
    return dataclasses.replace(baseline, scores=scores)


def _check_of(score: Score) -> str:
    return score.metric.removeprefix(UNSURE_SCORE)


def _rescored(
    side: Side, regraded: Regraded, names: Collection[str], again: Collection[str], changed: Collection[str]
) -> Side:
    """The new scores of the checks `names` and the questions `again`, and the saved ones that still stand."""

    def stands(score: Score) -> bool:
        if score.qid in again and _check_of(score) in names:
            return False
        return score.qid not in changed or _check_of(score) in _WHATEVER_THE_ROW

    # Saved scores count their replies only where --repeat asked for them.
    repeats = any(score.replies > 1 for score in side.scores)
    scores = [one if repeats else one._replace(replies=1) for one in regraded.scores if _check_of(one) in names]
    scores += filter(stands, side.scores)
    conditions = side.conditions
    if all(score.qid in again for score in scores):
        conditions = {**conditions, "grader": GRADER_VERSION}
    return dataclasses.replace(side, scores=scores, conditions=conditions)


def _regrading_notes(
    baseline: Side, regraded: Regraded, names: Collection[str], again: Collection[str], changed: Collection[str]
) -> Iterator[str]:
    now = {(score.qid, score.arm, score.metric): score.value for score in regraded.scores}
    saved = [score for score in baseline.scores if score.qid in again and score.metric in names]
    pairs = ((one, now.get((one.qid, one.arm, one.metric), one.value)) for one in saved)
    if moved := {one.qid for one, value in pairs if not math.isclose(one.value, value)}:
        yield (
            "The baseline's replies were graded again with today's grader, gold and verdicts, which changed its "
            f"score on {count(len(moved), 'question')}."
        )
    if lost := {_check_of(one) for one in baseline.scores if one.qid in changed} - {*names, *_WHATEVER_THE_ROW}:
        checks = clip(", ".join(sorted(lost)), 200)
        yield f"The changed questions are left out of {checks}, which cannot be graded again."


def _over_shared(sides: list[Side], settled: set[str]) -> tuple[list[Side], list[str]]:
    """The figures that are not `settled` come from the scores. One that has none cannot be watched."""
    names = (shared_figures.of_answers(sides[0]) | shared_figures.of_answers(sides[1])) - settled
    scored = names & {score.metric for score in sides[0].scores}
    baseline, current = (shared_figures.from_scores(side, scored) for side in sides)
    watched = {name for cell in baseline.cells for name, metric in cell.metrics.items() if metric.n}
    watched &= {"precision", *baseline.gated, *current.gated}
    notes = []
    if lost := sorted((names - scored) & watched):
        notes.append(
            f"The guard leaves out {', '.join(lost)}, which the baseline has only over other questions than the shared "
            "ones. Bless a new baseline with --force-regen."
        )
    return [shared_figures.without(baseline, names - scored), current], notes
