"""Grades one reply to one gold question: refusal, facts and citations."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from ..core.case import Case
from ..core.grade import Grade
from ..core.record import Reply
from ..grading.answer import grade_answer
from ..grading.negation.cues import Cues


class Outcome(str, Enum):
    CORRECT = "correct"
    WRONG_FACTS = "wrong facts"
    WRONG_CITATION = "wrong citation"
    WRONG_BOTH = "wrong facts and citation"
    OVER_REFUSAL = "refused an answerable question"
    UNDER_REFUSAL = "answered an unanswerable question"
    FAILED = "request failed"


@dataclass(frozen=True)
class Rules:
    k: int = 5
    max_citations: int = 10
    cues: Cues | None = None


@dataclass(frozen=True)
class Assessment:
    """`hit`, `recalled` and `retrieved` are None where the check does not apply.

    `recalled`: every gold citation is in the first k retrieved. `retrieved`: one is anywhere among them.
    """

    outcome: Outcome
    reason: str
    span: tuple[int, int] | None = None
    hit: bool | None = None
    recalled: bool | None = None
    retrieved: bool | None = None


def assess(reply: Reply, case: Case, rules: Rules) -> Assessment:
    if not case.answerable:
        if reply.refused:
            return Assessment(Outcome.CORRECT, "refuses a question that has no answer")
        return Assessment(Outcome.UNDER_REFUSAL, "answers a question that should be refused", hit=False)
    recalled = retrieved = None
    if case.gold_citations and reply.retrieved_ids is not None:
        recalled = set(case.gold_citations) <= set(reply.retrieved_ids[: rules.k])
        retrieved = not set(case.gold_citations).isdisjoint(reply.retrieved_ids)
    aside = {None: "", True: ", which was retrieved", False: ", which was not retrieved"}[retrieved]
    if reply.refused:
        where = f"; the answer is in {_sources(case, reply)}{aside}" if case.gold_citations else ""
        reason = f"refuses a question that has an answer{where}"
        return Assessment(Outcome.OVER_REFUSAL, reason, recalled=recalled, retrieved=retrieved)
    facts = _facts(reply, case, rules)
    citation = citation_hit(reply, case, rules.max_citations) if case.gold_citations else None
    grades = [grade for grade in (facts, citation) if grade is not None]
    outcome = {
        (True, True): Outcome.CORRECT,
        (False, True): Outcome.WRONG_FACTS,
        (True, False): Outcome.WRONG_CITATION,
        (False, False): Outcome.WRONG_BOTH,
    }[facts is None or facts.correct, citation is None or citation.correct]
    deciding = [grade for grade in grades if not grade.correct] or grades
    reason = "; ".join(grade.reason.rstrip(".") for grade in deciding)
    span, hit = facts.span if facts else None, citation.correct if citation else None
    return Assessment(outcome, reason, span, hit, recalled, retrieved)


def _facts(reply: Reply, case: Case, rules: Rules) -> Grade | None:
    if not case.has_facts and not case.must_not:
        return None
    return grade_answer(
        reply.claim,
        question=case.question,
        must_all=case.must_all,
        answer_any=case.alternatives,
        must_not=case.must_not,
        reference_answers=case.reference_answers,
        cues=rules.cues,
    )


def citation_hit(reply: Reply, case: Case, max_citations: int) -> Grade:
    cited = reply.citations
    if not cited:
        return Grade(False, "cites nothing")
    if len(cited) > max_citations:
        return Grade(False, f"cites {len(cited)} documents, and --max-citations is {max_citations}")
    if reply.retrieved_ids is not None and (unretrieved := set(cited) - set(reply.retrieved_ids)):
        return Grade(False, f"cites {min(unretrieved)}, which was not retrieved")
    if gold := set(cited) & set(case.gold_citations):
        return Grade(True, f"cites {min(gold)}")
    return Grade(False, f"cites {', '.join(cited)}, not {' or '.join(case.gold_citations)}")


def _sources(case: Case, reply: Reply) -> str:
    """A gold citation to name: one that was retrieved, if any was."""
    return next((doc for doc in case.gold_citations if doc in (reply.retrieved_ids or ())), case.gold_citations[0])


def expectation(case: Case) -> str:
    """What a right reply holds, in words."""
    if not case.answerable:
        return "a refusal"
    parts = [
        joint.join(f'{prefix}"{fact}"' for fact in facts)
        for prefix, joint, facts in (
            ("", " and ", case.must_all),
            ("", " or ", case.alternatives),
            ("", " or ", case.reference_answers),
            ("not ", ", ", case.must_not),
        )
        if facts
    ]
    if case.gold_citations:
        parts.append(f"citing {' or '.join(case.gold_citations)}")
    return "; ".join(parts)
