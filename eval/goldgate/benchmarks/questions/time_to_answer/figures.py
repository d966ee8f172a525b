"""What it costs a person to reach an answer that they can trust, with the pipeline and with keyword search."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ....checks.correctness import Assessment, Outcome
from ....checks.misses import miss
from ....checks.retrieval import Wanted, keywords_text, texts_needed
from ....core.case import Case
from ....core.figure import MUST_PASS, UNSURE, Figure, Metric
from ....core.findings import Column, Concern, Findings, Miss, Score, Table
from ....core.record import Record, Reply
from ....stats.change import Spread

MAX_DOCUMENTS = 10

FIGURES = (
    Figure("pipeline_ms", "lower", "ms", "the pipeline's machine time"),
    Figure("search_ms", None, "ms", "keyword search's machine time"),
    Figure("pipeline_documents", "lower", "docs", "opened with the pipeline"),
    Figure("search_documents", None, "docs", "opened with keyword search"),
    Figure("pipeline_trusted_ms", "lower", "ms", "to a trusted answer, assumed"),
    Figure("search_trusted_ms", None, "ms", "the same with search, assumed"),
    Figure("saving_ms", "higher", "ms", "saved a question, assumed"),
    Figure("break_even_seconds", None, "s", "a document, where the winner flips"),
    Figure("accuracy", about="answers that are right"),
    Figure("search_found", None, about="found within 10 documents"),
    UNSURE,
    MUST_PASS,
)

_COLUMNS = (
    Column("pipeline", "pipeline", "number"),
    Column("search", "keyword search", "number"),
    Column("less", "less"),
)


class Cost(NamedTuple):
    ms: float
    documents: float

    def trusted_ms(self, seconds_per_document: float) -> float:
        return self.ms + self.documents * seconds_per_document * 1000


@dataclass(frozen=True)
class QuestionCost:
    """One question. `fault` says why the answer earns no saving, and the person then searches as well."""

    case: Case
    record: Record
    pipeline: Cost
    search: Cost
    found: bool
    right: bool
    fault: tuple[str, str] | None


def question_cost(
    record: Record, case: Case, graded: Assessment | None, wanted: Wanted, corpus: Mapping[str, str]
) -> QuestionCost:
    """The record's `data` has the search's `ms`, and its results as `ids` of the corpus or as `texts`."""
    searched: Mapping[str, Any] = record.data
    results = searched["texts"] or [corpus.get(found, "") for found in searched["ids"] or ()]
    opened = texts_needed(results[:MAX_DOCUMENTS], wanted)
    search, ms = Cost(searched["ms"], opened or MAX_DOCUMENTS), record.e2e_ms or 0
    checked, right = None, False
    if record.reply is None or graded is None:
        fault = Outcome.FAILED.value, f"the request failed ({record.failure})"
    elif not graded.correct:
        fault = graded.outcome.value, graded.reason
    else:
        known = _by_id(searched["ids"], searched["texts"])
        checked, right = _checking(record.reply, case, wanted, corpus, known), True
        lacks = f"no document that it cites is known to hold {keywords_text(wanted)}"
        fault = "cannot be checked", f"right, but {lacks if record.reply.citations else 'it cites nothing'}"
    pipeline = Cost(ms, checked) if checked else Cost(ms + search.ms, search.documents)
    return QuestionCost(
        case, record, pipeline, search, found=opened is not None, right=right, fault=None if checked else fault
    )


def _by_id(ids: Sequence[str] | None, texts: Sequence[str] | None) -> dict[str, str]:
    """Several passages may share their document's id."""
    joined: dict[str, str] = {}
    if ids and texts and len(ids) == len(texts):
        for found, text in zip(ids, texts):
            joined[found] = f"{joined.get(found, '')}\n{text}"
    return joined


def _checking(
    reply: Reply, case: Case, wanted: Wanted, corpus: Mapping[str, str], searched: Mapping[str, str]
) -> int | None:
    """How many citations a person opens to confirm the answer. A gold citation whose text is unknown confirms it."""
    known = {**searched, **_by_id(reply.retrieved_ids, reply.contexts)}
    cited = reply.citations[:MAX_DOCUMENTS]
    texts = [corpus.get(found) or known.get(found, "") for found in cited]
    on_trust = (n for n, (found, text) in enumerate(zip(cited, texts), 1) if not text and found in case.gold_citations)
    return min(filter(None, (texts_needed(texts, wanted), next(on_trust, None))), default=None)


def time_findings(costs: Sequence[QuestionCost], seconds: float) -> Findings:
    """`seconds` is the assumed time to read one document."""
    assumption = {"assumptions": {"seconds_per_document": seconds}}
    if not costs:
        return Findings(details=assumption)
    n, replied = len(costs), [one for one in costs if one.record.reply]
    untimed = sum(one.record.e2e_ms is None for one in replied)
    savings = [one.search.trusted_ms(seconds) - one.pipeline.trusted_ms(seconds) for one in costs]
    ours, theirs = _mean_cost(one.pipeline for one in costs), _mean_cost(one.search for one in costs)
    machine = math.fsum(one.record.e2e_ms or 0 for one in costs) / n
    flip = break_even(ours, theirs)
    metrics = {
        "pipeline_ms": Metric(None, 0, why="the predictions have no e2e_ms") if untimed else Metric(machine, n),
        "search_ms": Metric(theirs.ms, n),
        "pipeline_documents": Metric(ours.documents, n),
        "search_documents": Metric(theirs.documents, n),
        "pipeline_trusted_ms": Metric(ours.trusted_ms(seconds), n),
        "search_trusted_ms": Metric(theirs.trusted_ms(seconds), n),
        "saving_ms": Metric(math.fsum(savings) / n, n, Spread.of(savings).ci95 or (None, None)),
        "break_even_seconds": Metric(flip, n, why="" if flip else "the same side wins at any reading time"),
        "search_found": Metric.rate(sum(one.found for one in costs), n),
    }
    return Findings(
        metrics,
        concerns=list(_concerns(costs, untimed)),
        notes=[_conclusion(ours, theirs, seconds)],
        misses=[_miss(one, *one.fault) for one in costs if one.fault],
        tables=[
            Table("comparison", "The mean question", _COLUMNS, _comparison(metrics, seconds)),
            Table("questions", "Questions", (), [_row(one, saved) for one, saved in zip(costs, savings)]),
        ],
        details=assumption,
        scores=[
            Score(one.case.qid, "", one.case.category, "pipeline_documents", one.pipeline.documents)
            for one in costs
            if one.record.reply
        ],
    )


def break_even(ours: Cost, theirs: Cost) -> float | None:
    """The reading time, in seconds a document, at which both take as long; None if one side wins at any."""
    fewer = theirs.documents - ours.documents
    seconds = (ours.ms - theirs.ms) / 1000 / fewer if fewer else 0
    return seconds if seconds > 0 else None


def _mean_cost(costs: Iterable[Cost]) -> Cost:
    return Cost(*(math.fsum(values) / len(values) for values in zip(*costs)))


def _conclusion(ours: Cost, theirs: Cost, seconds: float) -> str:
    saving = (theirs.trusted_ms(seconds) - ours.trusted_ms(seconds)) / 1000
    found = f"{'the pipeline' if saving > 0 else 'keyword search'} is {_digits(abs(saving)):,g} s a question faster"
    turn = "No other reading time changes the winner."
    if flip := break_even(ours, theirs):
        side = "above" if ours.documents < theirs.documents else "below"
        turn = f"The conclusion flips at {_digits(flip):,g} s a document: the pipeline wins {side} that."
    return (
        f"Time to a trusted answer rests on an assumption, not a measurement: that reading takes {seconds:g} s a "
        f"document (--seconds-per-document). On that, {found if saving else 'both take as long'}. {turn}"
    )


def _digits(value: float) -> float:
    return round(value, 1) if value >= 10 else float(f"{value:.3g}")


def _comparison(metrics: Mapping[str, Metric], seconds: float) -> dict[str, dict[str, object]]:
    rows: dict[str, dict[str, object]] = {}
    for label, name, scale in (
        ("machine time, ms", "ms", 1),
        ("documents opened", "documents", 1),
        (f"trusted answer, s (assumes {seconds:g} s each)", "trusted_ms", 1000),
    ):
        ours, theirs = (metrics[f"{side}_{name}"].value for side in ("pipeline", "search"))
        less = None if ours is None or theirs is None else "same" if ours == theirs else _less(ours < theirs)
        shown = (None if value is None else _digits(value / scale) for value in (ours, theirs))
        rows[label] = {**dict(zip(("pipeline", "search"), shown)), "less": less}
    return rows


def _less(ours: bool) -> str:
    return "pipeline" if ours else "search"


def _concerns(costs: Sequence[QuestionCost], untimed: int) -> Iterator[Concern]:
    if untimed:
        yield Concern(f"{untimed:,} of the predictions have no e2e_ms and count as instant. Add each one's time.")
    if not any(one.found for one in costs):
        yield Concern("Keyword search found no question's keywords, which flatters the pipeline. Check its corpus.")


def _miss(one: QuestionCost, kind: str, reason: str) -> Miss:
    return miss(one.case, kind, f"{reason}; no saving", one.record.reply.claim if one.record.reply else "")


def _row(one: QuestionCost, saving: float) -> dict[str, object]:
    return {
        "qid": one.case.qid,
        "right": one.right,
        "pipeline_ms": one.record.e2e_ms,
        "search_ms": one.search.ms,
        "pipeline_documents": one.pipeline.documents,
        "search_documents": one.search.documents,
        "search_found": one.found,
        "saving_ms": round(saving, 3),
    }
