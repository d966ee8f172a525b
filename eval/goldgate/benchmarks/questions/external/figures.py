"""From the replies of `external` to its figures, and to what the run can vouch for."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence

from ....checks.accuracy import accuracy
from ....checks.check import Check, Rules
from ....checks.grader import Grader
from ....checks.over import over
from ....checks.tally import scores
from ....checks.under import under
from ....core.case import Case
from ....core.evidence import Evidence
from ....core.figure import MUST_PASS, UNSURE, Figure
from ....core.findings import Concern, Findings
from ....core.record import Record, Reply
from ....core.requests import LATENCY
from ....core.wording import clip, count
from ....gold.importers.judgements import grades_of
from ....gold.importers.public import BEIR, CONVERSATIONS, OWN, SQUAD, PublicSet
from .._ranking import without_itself
from ..qa.figures import ANSWER_CHECKS, qa_findings
from ..qa.graded import grade_records
from ..retrieval.figures import gather_arms, measures, retrieval_findings
from .overlap import overlap_scores

K = 10


def _overlap(name: str, about: str) -> Check:
    def score(case: Case, reply: Reply, rules: Rules) -> float:
        return overlap_scores("" if reply.refused else reply.claim, case.reference_answers)[name]

    return Check(Figure(name, about=about), score)


OVERLAP = (_overlap("exact_match", "SQuAD's exact match"), _overlap("f1", "SQuAD's F1 of words"))
RANKING = tuple(figure for figure in measures([K]) if figure.name.startswith(("mrr", "recall", "ndcg")))
FIGURES = (
    *(check.figure for check in (*OVERLAP, accuracy, under, over)),
    *RANKING,
    LATENCY["p50"],
    LATENCY["p95"],
    UNSURE,
    MUST_PASS,
)

_OTHER_PROTOCOL = {
    SQUAD: "SQuAD's protocol gives each question its own paragraph, and here it had to be found. Add --by-paragraph.",
    CONVERSATIONS: "The answers are graded by goldgate's rules, not by the set's own scorer.",
}


def checks_for(data: PublicSet) -> Sequence[Check]:
    return (*ANSWER_CHECKS, *OVERLAP) if data.kind == SQUAD else ANSWER_CHECKS


def external_findings(records: Sequence[Record], data: PublicSet, grader: Grader, timeout: float) -> Findings:
    grades = {record.qid: judged for record in records if (judged := grades_of(grader.cases[record.qid]))}
    ranked = [
        without_itself(record) if data.kind == BEIR else record
        for record in records
        if record.qid in grades and (record.reply is None or record.reply.retrieved_ids is not None)
    ]
    found = retrieval_findings(gather_arms(ranked, grader.cases, grades, [K]), [K], 1)
    if data.kind != BEIR:
        questions, tally = grade_records(records, grader)
        answers = qa_findings(questions, tally, grader, timeout)
        table = answers.tables[0]
        shown = [column for column in table.columns if column.key != "retrieval"]
        found = dataclasses.replace(
            answers,
            metrics={**found.metrics, **answers.metrics},
            tables=[dataclasses.replace(table, columns=shown)],
            details={},
            scores=list(scores([tally], [check.name for check in (accuracy, *OVERLAP)])),
        )
    known = {figure.name for figure in FIGURES}
    return dataclasses.replace(found, metrics={name: one for name, one in found.metrics.items() if name in known})


def evidence_found(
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
    concerns, notes = [], []
    if foreign:
        text = (
            f'Replies retrieve documents that are not in their scope, such as "{clip(foreign[0], 60)}". Check that the '
            "service answers from the scope alone, and that reply.retrieved_ids points at the documents' own ids."
        )
        concerns.append(Concern(text))
    if data.kind == OWN:
        return Evidence(), [], concerns
    if unsolvable:
        lacking = count(len(unsolvable), "question")
        notes.append(f'The corpus lacks the evidence for {lacking}, such as "{clip(unsolvable[0], 60)}".')
    if not (whole := bool(data.published_as)):
        sizes = f"{count(len(data.cases), 'question')} and {count(data.size, 'document')}"
        notes.append(f"{sizes} are the size of no published set that goldgate knows, so this counts as part of one.")
    if changed := not by_paragraph and _OTHER_PROTOCOL.get(data.kind):
        notes.append(changed)
    all_asked = {record.qid for record in records} == held.keys()
    evidence = Evidence(
        "external",
        complete_corpus=whole,
        no_sampling=whole and all_asked,
        checked_solvable=not unsolvable,
        reference_protocol=not (changed or foreign),
    )
    return evidence, notes, concerns


def _solvable(case: Case, texts: Mapping[str, str], kind: str) -> bool:
    """SQuAD's answers are spans. Elsewhere an answer may be inferred, so only its evidence can be looked for."""
    cited = [texts[name] for name in case.gold_citations if name in texts]
    if kind == SQUAD:
        return any(answer in text for answer in case.reference_answers for text in cited)
    return bool(cited) and (kind == BEIR or len(cited) == len(case.gold_citations))
