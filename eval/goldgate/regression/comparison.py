"""Says whether one run is worse than another, by the paired rule and the rollback guard together."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Iterator, Mapping, Sequence, Set

from ..checks.grounded import grounded
from ..checks.stable import stable
from ..core.comparable import PARTIAL
from ..core.errors import InputError
from ..core.figure import Figure, Metric
from ..core.findings import Concern, Diagnosis, Findings
from ..core.gates import Gate, GateResult, Gates
from ..core.wording import clip, count
from ..stats.change import POWER
from .answers import broken, flaky, flips, qids
from .directions import directions, guesses
from .guard import FAILED_SHARE, P95, Move, guard
from .paired import Test, paired_tests
from .pairs import Pair
from .reasons import Reasons
from .sides import (
    Side,
    paired_cells,
    require_same_items,
    require_same_load,
    require_same_terms,
    require_scores,
    same_hardware,
)
from .spending import limited_spending, spending_metrics, spending_tests
from .tables import Labels, comparison_tables
from .tolerance import RATES_PART, SPEED_PART, SPENDING_PART, TAIL_PART, Tolerance
from .unsure import Unsure, without_marks

REGRESSIONS = Figure("regressions", "lower", "count", "paired tests that got worse")
BREACHES = Figure("breaches", "lower", "count", "guard limits broken")
GOT_WORSE = Figure("got_worse", "lower", "count", "questions that got worse")
BROKEN = Figure("broken", "lower", "count", "always right, now never")
# These are gated only if the user asks.
GATEABLE = (GOT_WORSE, BROKEN)
FIGURES = (
    REGRESSIONS,
    BREACHES,
    Figure("warnings", "lower", "count", "guard limits passed, but not beyond doubt"),
    *GATEABLE,
    Figure("got_better", "higher", "count", "questions that got better"),
)

_MAX_NAMED = 10
# These rest on a sample that people reviewed, which a new run does not have yet. Their own gates judge them.
_OF_A_SAMPLE = {"accuracy_corrected", "precision_corrected", "grader_agreement"}


def compare(
    baseline: Side,
    current: Side,
    rule: str = "both",
    limits: Tolerance = Tolerance(),  # noqa: B008
    seed: int = 0,
    lower: Collection[str] = (),
    higher: Collection[str] = (),
    gates: Sequence[Gate] = (),
) -> Findings:
    """`rule` is both, paired or guard. Sides that cannot be compared raise InputError.

    `lower` and `higher` name metrics that are better that way, and `gates` limit the GATEABLE figures.
    """
    asked = Gates(GATEABLE, {}, gates)
    asked.require_rates(())
    unsure = Unsure.between(baseline, current)
    baseline, current = without_marks(baseline), without_marks(current)
    concerns = [*_concerns(baseline, current), *unsure.concerns()]
    if invalid := [concern for concern in concerns if concern.fatal]:
        return Findings(concerns=invalid)
    require_same_terms(baseline, current)
    for side in (baseline, current):
        require_scores(side, rule)
    unpaired = require_same_items(baseline, current)
    figures = _guarded(baseline, current, limits) if rule != "paired" else []
    if any(figure.name == P95 for figure in figures):
        require_same_load(baseline, current)
    better = directions(baseline, current, lower, higher)
    low = {metric for metric, direction in better.items() if direction.lower_is_better}
    spending = spending_metrics(baseline)
    old, new = (
        [score for score in unsure.decided(side) if score.metric not in spending] for side in (baseline, current)
    )
    tests = paired_tests(old, new, low, limits, seed, _paired_part(figures, spending))
    tests += spending_tests(baseline, current, limits, seed)
    alike = same_hardware(baseline, current)
    cells = paired_cells(baseline, current) if figures else []
    moves = guard(cells, figures, limits, None if rule == "guard" else tests, alike)
    if rule == "guard":
        tests = [dataclasses.replace(test, regressed=False) for test in tests]
    applied = {REGRESSIONS: bool(tests) and rule != "guard", BREACHES: bool(moves)}
    if not any(applied.values()):
        raise InputError(_nothing_to_compare(rule))
    labels = Labels(tests, moves)
    judging = tests if applied[REGRESSIONS] else []
    of_answers = [test for test in judging if test.metric not in spending]
    flipped = flips(tests)
    moved = _moved(tests, flipped)
    metrics = _metrics(tests, len(judging), moves) | {name: Metric(len(names)) for name, names in moved.items()}
    reasons = Reasons(labels, {**baseline.figures, **current.figures}, current.questions)
    guessed = guesses(better, {pair.after.metric for pair in flipped})
    gate_results = Gates(FIGURES, {figure.name: 0 for figure, on in applied.items() if on}).check(metrics)
    of_pairs, of_guard = reasons.regressions(tests), reasons.breaches(tests, moves)
    causes = {REGRESSIONS: of_pairs, BREACHES: of_guard or of_pairs}
    gate_results = [_with_cause(gate, causes[gate.figure]) for gate in gate_results]
    gate_results += [_with_questions(gate, moved) for gate in asked.check(metrics if tests else {})]
    return Findings(
        metrics,
        gate_results,
        concerns=[*concerns, *guessed, *_weaknesses(of_answers, unpaired, PARTIAL in current.conditions)],
        failures=[*unsure.failures(baseline), *of_pairs, *of_guard, *_unjudged(baseline, current)],
        notes=[
            *reasons.warnings(tests, moves),
            *_other_grader(baseline, current),
            *unsure.notes(),
            *_repeats(tests),
            *_reach(of_answers),
            *_notes(baseline, current, rule, moves, alike),
        ],
        diagnoses=list(_diagnoses(tests, moves, spending)),
        tables=comparison_tables(baseline, current, tests, flipped, moves, labels),
    )


def _guarded(baseline: Side, current: Side, limits: Tolerance) -> list[Figure]:
    """A gate that was dropped since the baseline still counts, and so do failed requests, which no rate shows."""
    if not (baseline.cells and current.cells):
        return []
    known = {**baseline.figures, **current.figures}
    names = {"precision", *baseline.gated, *current.gated} - _OF_A_SAMPLE
    if baseline.failed or current.failed:
        names.add(FAILED_SHARE.name)
    guarded = []
    if limits.rate is not None:
        guarded += [
            figure for name, figure in known.items() if name in names and figure.unit == "rate" and figure.better
        ]
    guarded += [known[name] for name in limited_spending(baseline, limits) if name in current.figures]
    if limits.p95 is not None and baseline.timed and current.timed:
        guarded.append(known[P95])
    return guarded


def _paired_part(guarded: Sequence[Figure], spending: Set[str]) -> float:
    """What the other tests leave of alpha, so that all together keep to it."""
    part = 1 - SPENDING_PART if spending else 1.0
    if any(figure.name == P95 for figure in guarded):
        part -= TAIL_PART + SPEED_PART
    if any(figure.name != P95 for figure in guarded):
        part -= RATES_PART
    return part


def _moved(tests: Sequence[Test], flipped: Sequence[Pair]) -> dict[str, list[str]]:
    """The questions that each figure counts."""
    return {
        GOT_WORSE.name: qids(pair for pair in flipped if pair.worse > 0),
        BROKEN.name: qids(broken(tests)),
        "got_better": qids(pair for pair in flipped if pair.worse < 0),
    }


def _with_cause(gate: GateResult, causes: Sequence[str]) -> GateResult:
    """A count of failed tests says less than the first of them does."""
    return dataclasses.replace(gate, reason=causes[0]) if gate.status == "fail" else gate


def _with_questions(gate: GateResult, moved: Mapping[str, Sequence[str]]) -> GateResult:
    if gate.status != "fail" or not moved[gate.figure.name]:
        return gate
    return dataclasses.replace(gate, reason=f"{gate.reason} Look at {_some(moved[gate.figure.name])}.")


def _metrics(tests: Sequence[Test], judging: int, moves: Sequence[Move]) -> dict[str, Metric]:
    """An `n` of 0 shows that a rule was not applied."""
    return {
        "regressions": Metric(sum(test.regressed for test in tests), judging),
        "breaches": Metric(sum(move.status == "fail" for move in moves), len(moves)),
        "warnings": Metric(sum(move.status == "warn" for move in moves), len(moves)),
    }


def _concerns(baseline: Side, current: Side) -> Iterator[Concern]:
    for role, side in (("The baseline", baseline), ("The current run", current)):
        if side.validity == "INVALID":
            yield Concern(
                " ".join([f"{role}, {side.name}, is invalid, so nothing is known.", *side.reasons[:1]]), fatal=True
            )
        elif side.validity == "SUSPECT":
            # A result's reasons list its failed gates first, and what weakens it last.
            yield Concern(" ".join([f"{role}, {side.name}, is SUSPECT.", *side.reasons[-1:]]))
    if gone := sorted(_only_in(baseline, current)):
        yield Concern(f"The current run has no score of {clip(', '.join(gone), 200)}. Look at why.")


def _only_in(side: Side, other: Side) -> set[str]:
    """Its metrics that the other lacks. `stable` comes and goes with --repeat and --perturb, which have their notes."""
    return {score.metric for score in side.scores} - {score.metric for score in other.scores} - {stable.name}


def _unjudged(baseline: Side, current: Side) -> Iterator[str]:
    """`grounded` has no gate that would fail when it cannot be measured, so that falls to the comparison."""
    if grounded.name in (_only_in(baseline, current) & current.figures.keys()) - set(current.gated):
        yield "The baseline has scores of grounded, and now it cannot be measured."


def _weaknesses(tests: Sequence[Test], unpaired: Collection[str], is_partial: bool) -> Iterator[Concern]:
    if unpaired:
        some = f'{count(len(unpaired), "question")}, such as "{clip(min(unpaired), 60)}",'
        yield Concern(f"{some} could not be paired, since a request failed on one side. Look at its cause.")
    blind = [test for test in tests if test.stratum is None and test.detectable is None]
    if blind and not is_partial and not any(test.regressed for test in tests):
        least = min(blind, key=lambda test: test.spread.n)
        remedy = "Add questions."
        if least.spread.n < len(least.pairs):
            remedy = 'Add clusters. If a gold column "cluster" does not group related questions, rename it.'
        yield Concern(f"With {_size(least)}, no drop in {clip(least.metric, 40)} can be significant. {remedy}")


def _size(test: Test) -> str:
    questions = count(len(test.pairs), "question")
    return questions if test.spread.n == len(test.pairs) else f"{questions} in {count(test.spread.n, 'cluster')}"


def _repeats(tests: Sequence[Test]) -> Iterator[str]:
    pairs = [pair for test in tests if test.stratum is None for pair in test.pairs]
    is_repeated = any(pair.is_repeated for pair in pairs)
    if is_repeated and (names := qids(broken(tests))):
        yield f"Right in every reply before, and wrong in every reply now: {_some(names)}."
    if names := qids(flaky(tests)):
        yield f"Flaky, with right and wrong replies in one run: {_some(names)}. The result lists them under flaky."
    if not is_repeated and any(pair.before.replies > 1 or pair.after.replies > 1 for pair in pairs):
        yield "Only one side was asked with --repeat. It takes repeats on both to tell a break from a flake."


def _some(names: Sequence[str]) -> str:
    shown = ", ".join(f'"{clip(name, 40)}"' for name in names[:_MAX_NAMED])
    return shown if len(names) <= _MAX_NAMED else f"{shown} and {len(names) - _MAX_NAMED:,} more"


def _reach(tests: Sequence[Test]) -> Iterator[str]:
    least: dict[str, Test] = {}
    for test in sorted((t for t in tests if t.stratum is None and t.detectable), key=lambda t: t.detectable or 0):
        least[test.metric] = test
    if least and not any(test.regressed for test in tests):
        drops = ", ".join(f"{test.detectable:.2g} in {clip(name, 30)}" for name, test in sorted(least.items())[:3])
        questions = _size(max(least.values(), key=lambda test: test.spread.n))
        found = f"The paired rule finds that {POWER:.0%} of the time."
        yield f"The smallest drop that {questions} could detect is about {drops}. {found}"


def _notes(baseline: Side, current: Side, rule: str, moves: Sequence[Move], alike: bool) -> Iterator[str]:
    if not alike and any(move.figure.name == P95 for move in moves):
        yield "Warning: the hardware differs, so latency can only warn. Bless a baseline on this hardware to gate it."
    if rule != "paired" and baseline.timed and current.cells and not current.timed:
        yield "Warning: the current run has no p95, so latency was not compared."
    if not all(side.facts.get("gold_sha256") for side in (baseline, current)):
        yield "One side or both record no gold hash, so nothing shows that the same id is the same question."
    if rule == "both" and bool(baseline.cells) != bool(current.cells):
        yield "One side has only scores, without a run's figures, so the guard was not applied."
    if added := sorted(_only_in(current, baseline)):
        yield f"The baseline lacks these metrics, so they were left out: {clip(', '.join(added), 200)}."


def _other_grader(baseline: Side, current: Side) -> Iterator[str]:
    old, new = (side.facts.get("grader") for side in (baseline, current))
    if old and new and str(old) != str(new):
        yield (
            f"The baseline was graded by version {clip(str(old), 24)} of the grader and this run by version "
            f"{clip(str(new), 24)}, so a verdict can differ though the answer has not. Bless a new baseline with "
            "`goldgate bless RUN --force-regen`."
        )


def _diagnoses(tests: Sequence[Test], moves: Sequence[Move], spending: Set[str]) -> Iterator[Diagnosis]:
    failed = {move.figure.name for move in moves if move.status == "fail"}
    regressed = {test.metric for test in tests if test.regressed}
    remedy = "Undo the change; or, if it is meant, run `goldgate bless RUN --force-regen`."
    if regressed - spending or failed - spending - {P95}:
        yield Diagnosis("worse-than-baseline", "The answers are worse than the baseline's.", remedy)
    if (regressed | failed) & spending:
        yield Diagnosis("costlier-than-baseline", "The replies are longer or cost more than the baseline's.", remedy)
    if P95 in failed:
        yield Diagnosis("slower-than-baseline", "The slowest replies are slower than the baseline's.", remedy)


def _nothing_to_compare(rule: str) -> str:
    if rule == "guard":
        return "--rule guard has nothing to check: it needs two runs with a p95 or a gated rate. Leave it out."
    return (
        "There is nothing to compare: the two sides have no score in common. Look at their failed and unsure answers."
    )
