"""From the replies of `external` to its figures, and to what the run can vouch for."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence

from ....checks.correctness import Rules
from ....checks.figures import MUST_PASS, OVER, UNDER
from ....checks.overlap import overlap_scores
from ....core.case import Case
from ....core.evidence import Evidence
from ....core.figure import Figure, Metric
from ....core.findings import Concern, Findings, Score
from ....core.record import Record
from ....core.requests import LATENCY
from ....core.wording import clip, count
from ....gold.importers.judgements import grades_of
from ....gold.importers.public import BEIR, CONVERSATIONS, OWN, SQUAD, PublicSet
from ..qa.figures import ACCURACY, qa_findings
from ..qa.marks import mark
from ..retrieval.figures import gather_arms, measures, retrieval_findings

K = 10
OVERLAP = (Figure("exact_match", about="SQuAD's exact match"), Figure("f1", about="SQuAD's F1 of words"))
RANKING = tuple(figure for figure in measures([K]) if figure.name.startswith(("mrr", "recall", "ndcg")))
FIGURES = (*OVERLAP, ACCURACY, UNDER, OVER, *RANKING, LATENCY["p50"], LATENCY["p95"], MUST_PASS)

_OTHER_PROTOCOL = {
    SQUAD: "SQuAD's protocol gives each question its own paragraph, and here it had to be found. Add --by-paragraph.",
    CONVERSATIONS: "The answers are graded by goldgate's rules, not by the set's own scorer.",
}


def external_findings(records: Sequence[Record], data: PublicSet, rules: Rules, timeout: float) -> Findings:
    cases = {case.qid: case for case in data.cases}
    grades = {qid: judged for qid, case in cases.items() if (judged := grades_of(case))}
    ranked = [
        _without_itself(record) if data.kind == BEIR else record
        for record in records
        if record.qid in grades and (record.reply is None or record.reply.retrieved_ids is not None)
    ]
    found = retrieval_findings(gather_arms(ranked, cases, grades, [K]), [K], [], 1)
    if data.kind != BEIR:
        marks = [mark(record, cases[record.qid], None, rules) for record in records]
        answers = qa_findings(marks, data.cases, {}, timeout, True)
        overlaps = list(_overlaps(records, cases)) if data.kind == SQUAD else []
        means = {figure.name: [one.value for one in overlaps if one.metric == figure.name] for figure in OVERLAP}
        table = answers.tables[0]
        shown = [column for column in table.columns if column.key != "retrieval"]
        found = dataclasses.replace(
            answers,
            metrics={
                **found.metrics,
                **answers.metrics,
                **{name: Metric.rate(math.fsum(all_), len(all_)) for name, all_ in means.items() if all_},
            },
            tables=[dataclasses.replace(table, columns=shown)],
            details={},
            scores=[*(score for score in answers.scores if score.metric == ACCURACY.name), *overlaps],
        )
    known = {figure.name for figure in FIGURES}
    return dataclasses.replace(found, metrics={name: one for name, one in found.metrics.items() if name in known})


def _without_itself(record: Record) -> Record:
    """BEIR's scorer passes over a document that has the query's own id."""
    if not record.reply:
        return record
    others = tuple(name for name in record.reply.retrieved_ids or () if name != record.qid)
    return dataclasses.replace(record, reply=dataclasses.replace(record.reply, retrieved_ids=others))


def _overlaps(records: Sequence[Record], cases: Mapping[str, Case]) -> Iterator[Score]:
    for record in records:
        if reply := record.reply:
            case = cases[record.qid]
            for name, value in overlap_scores("" if reply.refused else reply.claim, case.reference_answers).items():
                yield Score(case.qid, "", case.category, name, value, reply.claim)


def vouched(
    records: Sequence[Record], data: PublicSet, by_paragraph: bool
) -> tuple[Evidence, list[str], list[Concern]]:
    """With notes on what is lacking. A question is asked only once all the documents of its part were counted."""
    held: dict[str, Mapping[str, str]] = {}
    unsolvable = []
    for part in data.parts:
        texts = {document.id: document.text for document in part.documents}
        held.update(dict.fromkeys((case.qid for case in part.cases), texts))
        unsolvable += [case.qid for case in part.cases if case.answerable and not _solvable(case, texts, data.kind)]
    foreign = [
        name for one in records if one.reply for name in one.reply.retrieved_ids or () if name not in held[one.qid]
    ]
    concerns = [
        Concern(
            f'Replies retrieve documents that are not in their scope, such as "{clip(name, 60)}". Check that the '
            "service answers from the scope alone, and that reply.retrieved_ids points at the documents' own ids."
        )
        for name in foreign[:1]
    ]
    if data.kind == OWN:
        return Evidence(), [], concerns
    notes = [
        f'The corpus lacks the evidence for {count(len(unsolvable), "question")}, such as "{clip(qid, 60)}".'
        for qid in unsolvable[:1]
    ]
    if not (whole := bool(data.published_as)):
        sizes = f"{count(len(data.cases), 'question')} and {count(data.size, 'document')}"
        notes.append(f"{sizes} are the size of no published set that goldgate knows, so this counts as part of one.")
    if changed := not by_paragraph and _OTHER_PROTOCOL.get(data.kind):
        notes.append(changed)
    all_asked = {record.qid for record in records} == held.keys()
    return Evidence("external", whole, whole and all_asked, not unsolvable, not (changed or foreign)), notes, concerns


def _solvable(case: Case, texts: Mapping[str, str], kind: str) -> bool:
    """SQuAD's answers are spans. Elsewhere an answer may be inferred, so only its evidence can be looked for."""
    cited = [texts[name] for name in case.gold_citations if name in texts]
    if kind == SQUAD:
        return any(answer in text for answer in case.reference_answers for text in cited)
    return bool(cited) and (kind == BEIR or len(cited) == len(case.gold_citations))
