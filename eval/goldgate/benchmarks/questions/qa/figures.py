"""From the graded questions of `qa` to its figures, breakdowns and lists."""

from __future__ import annotations

import dataclasses
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence

from ....checks.accuracy import accuracy
from ....checks.check import Check, Mark, Rules
from ....checks.correctness import Assessment, Outcome
from ....checks.grader import Grader
from ....checks.misses import check_misses, miss
from ....checks.over import over
from ....checks.provenance import provenance
from ....checks.retrieval import FACTS_STAND_IN, retrieval
from ....checks.tally import Tally, scores
from ....checks.under import under
from ....core.case import Case
from ....core.figure import MUST_PASS, UNSURE, Figure, Metric
from ....core.findings import Column, Concern, Diagnosis, Findings, Miss, Plot, Table
from ....core.grade import Grade
from ....core.record import Reply
from ....core.requests import LATENCY, Traffic, remedy_for
from ....core.result import metric_json
from ....core.wording import count
from ....runner.conversations import THROUGHOUT, Askings, Turns, by_turn
from .graded import Graded, by_question


def _right_or_refused(case: Case, reply: Reply, rules: Rules) -> Mark:
    return Grade(True) if reply.refused else accuracy.grade(case, reply, rules)


_WITH_REFUSALS = Check(
    Figure("accuracy_with_refusals", None, about="with every refusal counted right"),
    _right_or_refused,
    accuracy.unmeasured,
)
# The checks of an answer, as against that of the retrieved texts.
ANSWER_CHECKS = (accuracy, provenance, _WITH_REFUSALS, under, over)
FIGURES = (
    *(check.figure for check in (retrieval, *ANSWER_CHECKS)),
    THROUGHOUT,
    *(LATENCY["p50"], LATENCY["p95"]),
    Figure("mean", "lower", "ms", "the mean reply time"),
    Figure("refused", "lower", "count", "questions refused"),
    UNSURE,
    Figure("degraded", "lower", "count", "questions that lost a source"),
    MUST_PASS,
)

# These are kept apart for each question and each category.
_MAIN = (retrieval, accuracy, provenance)
_CATEGORY_COLUMNS = (
    Column("n", "n", "count"),
    *(Column("retrieval", "retrieval", "rate"), Column("accuracy", "accuracy", "rate")),
    *(Column("accuracy_ci95", "95% range", "rate"), Column("provenance", "provenance", "rate")),
)
_REFUSAL_COLUMNS = (Column("qid", "question"), Column("shown", "sources"))
_SOURCES_SHOWN = 3


def qa_findings(questions: Sequence[Graded], tally: Tally, grader: Grader, timeout: float) -> Findings:
    """Without `accuracy` among the grader's checks, only retrieval is measured."""
    has_answers = accuracy in grader.checks
    replies = [one.record.reply for one in questions if one.record.reply]
    asked = by_question(questions)
    refusing = (one for one in questions if has_answers and one.record.reply and one.record.reply.refused)
    refusals = [askings[0] for askings in by_question(refusing)]
    metrics = {**grader.metrics(tally, accuracy), **_mean_time(questions, timeout)}
    metrics["degraded"] = Metric(len({one.case.qid for one in questions if one.gathered.degraded}))
    if has_answers:
        sums = (one.sums[accuracy.name] for one in tally.questions.values() if accuracy.name in one.sums)
        metrics.update(refused=Metric(len(refusals)), unsure=Metric(sum(one.unsure > 0 for one in sums)))
    providers = Counter(reply.provider for reply in replies if reply.provider)
    notes = list(_context_notes(questions, grader, metrics.get(retrieval.name)))
    if len(providers) > 1:
        notes.append(f"Answers came from {', '.join(f'{name} ({n:,})' for name, n in providers.most_common(5))}.")
    concerns, diagnoses = _degraded(questions)
    added = grader.standing(grader.added)
    refusals.sort(key=lambda one: (not one.case.answerable, one.case.qid))
    wrong_refusals = [_refusal(one) for one in refusals if one.case.answerable]
    deciding = grader.standing((accuracy, provenance) if has_answers else (retrieval,))
    return Findings(
        metrics,
        concerns=[*concerns, *grader.concerns(tally)],
        notes=notes,
        misses=[*filter(None, map(_question_miss, asked)), *check_misses(tally, added)],
        diagnoses=diagnoses,
        tables=[
            _by_category(tally, grader),
            Table("refusals", "Refusals", (), list(map(_refusal, refusals))),
            Table("shown_refusals", "Wrong refusals, with the sources at hand", _REFUSAL_COLUMNS, wrong_refusals),
            Table("questions", "Questions", (), list(map(_question, asked))),
        ],
        details={"context_sent": any(one.gathered.sent for one in questions), "providers": dict(providers)},
        scores=list(scores([tally], [*grader.standing(_MAIN), *added])),
        passed=tally.passed(deciding) if deciding else (),
        undecided=tally.undecided(deciding),
    )


def with_conversations(found: Findings, questions: Sequence[Graded], tally: Tally, turns: Turns) -> Findings:
    askings = Askings(turns, accuracy.name)
    for one in questions:
        askings.add(one.case, one.record, one.marks)
    return dataclasses.replace(
        found,
        metrics={**found.metrics, THROUGHOUT.name: askings.metric()},
        misses=[*found.misses, *askings.misses()],
        tables=[*by_turn([tally], accuracy.name), *found.tables],
        passed={*found.passed} - askings.not_asked.keys(),
        undecided={*found.undecided} - askings.not_asked.keys(),
    )


def _mean_time(questions: Sequence[Graded], timeout: float) -> dict[str, Metric]:
    traffic = Traffic(timeout)
    for one in questions:
        traffic.add(one.record)
    ranked = traffic.ranked()
    return {"mean": Metric(round(sum(ranked) / len(ranked), 3), len(ranked))} if ranked else {}


def _context_notes(questions: Sequence[Graded], grader: Grader, retrieved: Metric | None) -> Iterator[str]:
    has_answers = accuracy in grader.checks
    if retrieved and not retrieved.skipped:
        if grader.has_texts and grader.rules.facts_are_keywords:
            yield FACTS_STAND_IN
        elif not grader.has_texts and has_answers and any(one.record.reply for one in questions):
            yield f"retrieval was not measured: {retrieved.why}."
    if has_answers and any(one.gathered.sent for one in questions):
        yield "The sources' context was sent to the answering endpoint."
    elif has_answers and any(one.gathered.sources for one in questions):
        yield (
            "The sources' context was not sent to the answering endpoint, so retrieval and accuracy may rest on "
            "different context."
        )


def _degraded(questions: Sequence[Graded]) -> tuple[list[Concern], list[Diagnosis]]:
    lost: dict[str, list[Graded]] = {}
    for one in questions:
        for name in one.gathered.degraded:
            lost.setdefault(name, []).append(one)
    concerns, diagnoses = [], []
    for name, among in lost.items():
        failure = among[0].gathered.degraded[name]
        found = f'The source "{name}" failed on {count(len(by_question(among)), "question")}'
        concerns.append(Concern(f"{found}, which went on without it. Fix it; --gates degraded=0 fails such a run."))
        remedy = remedy_for(failure.partition(": ")[0]).replace("--http", f"context_sources.{name}")
        finding = f"{found}, such as {among[0].case.qid}: {failure}"
        diagnoses.append(Diagnosis("source-failed", finding, remedy or "Look at that service's logs."))
    return concerns, diagnoses


def _question_miss(askings: Sequence[Graded]) -> Miss | None:
    """One entry for a question, however often it was asked. A wrong answer says more than any other fault."""
    misses = [found for one in askings for found in _misses(one)]
    if not misses or len(askings) == 1:
        return misses[0] if misses else None
    shown = next((found for one in askings if one.fault(accuracy.name) for found in _misses(one)), misses[0])
    times = sum(found.kind == shown.kind for found in misses)
    return dataclasses.replace(shown, reason=f"{shown.reason.rstrip('.')} ({times:,} of {len(askings):,} times)")


def _misses(one: Graded) -> Iterator[Miss]:
    """One entry for a reply, under the gravest check that it missed, with every reason."""
    faults: list[tuple[str, str]] = []
    if one.record.failure:
        faults.append((Outcome.FAILED.value, f"the request failed ({one.record.failure})"))
    wrong = one.fault(accuracy.name)
    if isinstance(wrong, Assessment):
        faults.append((wrong.outcome.value, wrong.reason))
    if (unsourced := one.fault(provenance.name)) and not (wrong and unsourced.reason in wrong.reason):
        faults.append(("no provenance", unsourced.reason))
    if unretrieved := one.fault(retrieval.name):
        faults.append(("not retrieved", unretrieved.reason))
    faults += [("degraded", f'the source "{name}" failed ({why})') for name, why in one.gathered.degraded.items()]
    if faults:
        reasons = "; ".join(reason for _, reason in faults)
        yield miss(one.case, faults[0][0], reasons, one.answer, wrong.span if wrong else None)


def _by_category(tally: Tally, grader: Grader) -> Table:
    rows = {}
    for category, part in tally.by_category().items():
        rates = {check.name: metric_json(grader.metric(check, part)) for check in _MAIN}
        rows[category or "(none)"] = {"n": len(part.questions), **rates, "accuracy_ci95": rates["accuracy"]["ci95"]}
    main = "accuracy" if accuracy in grader.checks else "retrieval"
    columns = _CATEGORY_COLUMNS if accuracy in grader.checks else _CATEGORY_COLUMNS[:2]
    plot = Plot("bars", f"{main.capitalize()} by category", Column("", "category"), [Column(main, main, "rate")])
    return Table("by_category", "By category", columns, rows, [plot]).shown_if(len(rows) > 1)


def _refusal(one: Graded) -> dict[str, object]:
    reply = one.record.reply
    own = (*reply.citations, *(reply.retrieved_ids or ())) if reply else ()
    sources = list(dict.fromkeys([*own, *(one.gathered.ids or one.gathered.sources)]))
    shown = ", ".join(sources[:_SOURCES_SHOWN]) or "none"
    if len(sources) > _SOURCES_SHOWN:
        shown += f" and {len(sources) - _SOURCES_SHOWN:,} more"
    return {
        "qid": one.case.qid,
        "question": one.case.question,
        "answer": one.answer,
        "allowed": not one.case.answerable,
        "sources": sources,
        "shown": shown,
    }


def _question(askings: Sequence[Graded]) -> dict[str, object]:
    """A question that was repeated has passed a check only if every reply did."""
    times = [one.record.e2e_ms for one in askings if one.record.e2e_ms is not None]
    return {
        "qid": askings[0].case.qid,
        "category": askings[0].case.category,
        **{check.name: _passed(askings, check.name) for check in _MAIN},
        "unsure": any(isinstance(mark, Grade) and mark.unsure for one in askings for mark in one.marks.values()),
        "provider": next((one.record.reply.provider for one in askings if one.record.reply), None),
        "e2e_ms": statistics.median_low(times) if times else None,
        "degraded": list(dict.fromkeys(name for one in askings for name in one.gathered.degraded)),
    }


def _passed(askings: Sequence[Graded], name: str) -> bool | None:
    return min((one.fault(name) is None for one in askings if name in one.marks), default=None)
