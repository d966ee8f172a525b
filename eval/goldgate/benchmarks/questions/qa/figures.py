"""From the marked questions of `qa` to its figures, breakdowns and lists."""

from __future__ import annotations

import dataclasses
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from ....checks.correctness import Outcome
from ....checks.figures import MUST_PASS, OVER, UNDER
from ....checks.keywords import FACTS_STAND_IN, Wanted, keywords_text, uses_facts
from ....checks.tally import miss
from ....core.case import Case
from ....core.figure import Figure, Metric
from ....core.findings import Column, Concern, Diagnosis, Findings, Miss, Plot, Score, Table
from ....core.requests import LATENCY, Traffic, remedy_for
from ....core.result import metric_json
from ....core.wording import count
from .marks import Marked

RETRIEVAL = Figure("retrieval", about="a keyword reached the context")
ACCURACY = Figure("accuracy", about="right, or rightly refused")
PROVENANCE = Figure("provenance", about="answers that cite sources")
FIGURES = (
    *(RETRIEVAL, ACCURACY, PROVENANCE),
    Figure("accuracy_with_refusals", None, about="with every refusal counted right"),
    *(UNDER, OVER, LATENCY["p50"], LATENCY["p95"]),
    Figure("mean", "lower", "ms", "the mean reply time"),
    Figure("refused", "lower", "count", "questions refused"),
    Figure("degraded", "lower", "count", "questions that lost a source"),
    MUST_PASS,
)

_CHECKS = ("retrieval", "accuracy", "provenance")
_NO_CONTEXT = "no reply held the retrieved texts; return them as contexts, or set reply.contexts to their path"
_CATEGORY_COLUMNS = (
    Column("n", "n", "count"),
    *(Column(name, name, "rate") for name in _CHECKS[:2]),
    *(Column("accuracy_ci95", "95% range", "rate"), Column("provenance", "provenance", "rate")),
)
_REFUSAL_COLUMNS = (Column("qid", "question"), Column("allowed", "allowed"), Column("shown", "sources"))
_SOURCES_SHOWN = 3


def qa_findings(
    marks: Sequence[Marked], gold: Collection[Case], wanted: Mapping[str, Wanted], timeout: float, graded: bool
) -> Findings:
    """`graded` is false when only retrieval is measured."""
    has_context = any(one.gathered.sources or (one.record.reply and one.record.reply.contexts) for one in marks)
    if not has_context:
        marks = [dataclasses.replace(one, retrieval=None) for one in marks]
    metrics = {**_rates(marks), **_latency(marks, timeout), **_must_pass(marks, gold, wanted, graded)}
    metrics["degraded"] = Metric(sum(bool(one.gathered.degraded) for one in marks))
    notes = [FACTS_STAND_IN] if wanted and has_context and uses_facts(gold) else []
    if not wanted:
        # With nothing else measured, a skipped gate would pass a run that checked nothing.
        why = "the gold set has no keywords"
        metrics["retrieval"] = RETRIEVAL.skipped(why) if graded else Metric(None, 0, why=why)
    elif not has_context:
        metrics["retrieval"] = Metric(None, 0, why=_NO_CONTEXT)
        notes += [f"retrieval was not measured: {_NO_CONTEXT}."] * (graded and any(one.record.reply for one in marks))
    if graded:
        metrics.update(_answer_figures(marks, gold))
    routed = [one for one in marks if one.gathered.sources]
    sent = any(one.gathered.sent for one in routed)
    if routed and graded:
        unsent = "was not sent to the answering endpoint, so retrieval and accuracy may rest on different context"
        notes.append(f"The sources' context {'was sent to the answering endpoint' if sent else unsent}.")
    providers = Counter(one.record.reply.provider for one in marks if one.record.reply and one.record.reply.provider)
    if len(providers) > 1:
        notes.append(f"Answers came from {', '.join(f'{name} ({n:,})' for name, n in providers.most_common(5))}.")
    concerns, diagnoses = _degraded(marks)
    return Findings(
        metrics,
        concerns=concerns,
        notes=notes,
        misses=[found for one in marks for found in _misses(one, wanted)],
        diagnoses=diagnoses,
        tables=_tables(marks, graded),
        details={"context_sent": sent, "providers": dict(providers)},
        scores=[
            Score(one.case.qid, "", one.case.category, name, float(value), _answer(one))
            for one in marks
            for name in _CHECKS
            if (value := getattr(one, name)) is not None
        ],
    )


def _share(values: Iterable[bool | None], why: str) -> Metric:
    counted = [value for value in values if value is not None]
    return Metric.rate(sum(counted), len(counted), why)


def _rates(marks: Sequence[Marked]) -> dict[str, Metric]:
    whys = "no question with keywords got a reply", "no answer was graded", "no question was answered"
    return {name: _share((getattr(one, name) for one in marks), why) for name, why in zip(_CHECKS, whys)}


def _answer_figures(marks: Sequence[Marked], gold: Collection[Case]) -> dict[str, Metric]:
    graded, why = [one for one in marks if one.assessment], "no such question got a reply"
    found = {
        "accuracy_with_refusals": _share((one.refused or one.accuracy for one in graded), "no answer was graded"),
        "under": _share((not one.refused for one in graded if not one.case.answerable), why),
        "over": _share((one.refused for one in graded if one.case.answerable), why),
        "refused": Metric(sum(one.refused for one in graded)),
    }
    if all(case.answerable for case in gold):
        found["under"] = UNDER.skipped("the gold set has no unanswerable question")
    if not any(case.answerable for case in gold):
        found["over"] = OVER.skipped(why := "the gold set has no answerable question")
        found.update({"provenance": PROVENANCE.skipped(why)} if all(one.refused for one in graded) else {})
    return found


def _latency(marks: Sequence[Marked], timeout: float) -> dict[str, Metric]:
    traffic = Traffic(timeout)
    for one in marks:
        traffic.add(one.record)
    ranked = traffic.ranked()
    return {"mean": Metric(round(sum(ranked) / len(ranked), 3), len(ranked))} if ranked else {}


def _must_pass(
    marks: Sequence[Marked], gold: Collection[Case], wanted: Mapping[str, Wanted], graded: bool
) -> dict[str, Metric]:
    needed = {case.qid for case in gold if case.must_pass and (graded or case.qid in wanted)}
    passed = {
        one.case.qid for one in marks if (one.accuracy and one.provenance is not False if graded else one.retrieval)
    }
    return {"must_pass_missed": Metric(len(needed - passed), len(needed))}


def _degraded(marks: Sequence[Marked]) -> tuple[list[Concern], list[Diagnosis]]:
    lost: dict[str, list[Marked]] = {}
    for one in marks:
        for name in one.gathered.degraded:
            lost.setdefault(name, []).append(one)
    concerns, diagnoses = [], []
    for name, among in lost.items():
        failure, found = (
            among[0].gathered.degraded[name],
            f'The source "{name}" failed on {count(len(among), "question")}',
        )
        concerns.append(Concern(f"{found}, which went on without it. Mend it; --gates degraded=0 fails such a run."))
        remedy = remedy_for(failure.partition(": ")[0]).replace("--http", f"context_sources.{name}")
        finding = f"{found}, such as {among[0].case.qid}: {failure}"
        diagnoses.append(Diagnosis("source-failed", finding, remedy or "Look at that service's logs."))
    return concerns, diagnoses


def _answer(one: Marked) -> str:
    return one.record.reply.claim if one.record.reply else ""


def _misses(one: Marked, wanted: Mapping[str, Wanted]) -> Iterator[Miss]:
    """One entry for a question, under the gravest check that it missed, with every reason."""
    faults: list[tuple[str, str]] = []
    if one.record.failure:
        faults.append((Outcome.FAILED.value, f"the request failed ({one.record.failure})"))
    if one.assessment and not one.accuracy:
        faults.append((one.assessment.outcome.value, one.assessment.reason))
    if one.provenance is False and not any(one.unsourced in reason for _, reason in faults):
        faults.append(("no provenance", one.unsourced))
    if one.retrieval is False:
        faults.append(("not retrieved", f"the context lacks {keywords_text(wanted[one.case.qid])}"))
    faults += [("degraded", f'the source "{name}" failed ({why})') for name, why in one.gathered.degraded.items()]
    if faults:
        span = one.assessment.span if one.assessment and not one.accuracy else None
        yield miss(one.case, faults[0][0], "; ".join(reason for _, reason in faults), _answer(one), span)


def _tables(marks: Sequence[Marked], graded: bool) -> list[Table]:
    categories: dict[str, list[Marked]] = {}
    for one in sorted(marks, key=lambda one: one.case.category):
        categories.setdefault(one.case.category or "(none)", []).append(one)
    by_category = {}
    for name, among in categories.items():
        rates = {check: metric_json(metric) for check, metric in _rates(among).items()}
        by_category[name] = {"n": len(among), **rates, "accuracy_ci95": rates["accuracy"]["ci95"]}
    columns = _CATEGORY_COLUMNS if graded else _CATEGORY_COLUMNS[:2]
    refusals = sorted((one for one in marks if one.refused), key=lambda one: (not one.case.answerable, one.case.qid))
    several = len(categories) > 1
    main = "accuracy" if graded else "retrieval"
    plot = Plot("bars", f"{main.capitalize()} by category", Column("", "category"), [Column(main, main, "rate")])
    return [
        Table("by_category", "By category", columns * several, by_category, [plot] * several),
        Table("refusals", "Refusals, with the sources at hand", _REFUSAL_COLUMNS, list(map(_refusal, refusals))),
        Table("questions", "Questions", (), list(map(_question, marks))),
    ]


def _refusal(one: Marked) -> dict[str, object]:
    reply = one.record.reply
    own = (*reply.citations, *(reply.retrieved_ids or ())) if reply else ()
    sources = list(dict.fromkeys([*own, *(one.gathered.ids or one.gathered.sources)]))
    more = f" and {len(sources) - _SOURCES_SHOWN:,} more" * (len(sources) > _SOURCES_SHOWN)
    return {
        "qid": one.case.qid,
        "question": one.case.question,
        "answer": _answer(one),
        "allowed": not one.case.answerable,
        "sources": sources,
        "shown": ", ".join(sources[:_SOURCES_SHOWN]) + more or "none",
    }


def _question(one: Marked) -> dict[str, object]:
    return {
        "qid": one.case.qid,
        "category": one.case.category,
        **{name: getattr(one, name) for name in _CHECKS},
        "provider": one.record.reply.provider if one.record.reply else None,
        "e2e_ms": one.record.e2e_ms,
        "degraded": list(one.gathered.degraded),
    }
