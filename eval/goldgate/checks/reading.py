"""What a run under load keeps of a reply, and how a stored reply is read for grading."""

from __future__ import annotations

import dataclasses
import functools

from ..core.case import Case
from ..core.record import COPIED_TEXTS, Record, Reply, without_texts
from ..grading.answer import grade_answer
from ..grading.echo import QUOTATION_CHARS
from ..grading.negation.cues import Cues
from ..grading.refusal import LONGEST_REFUSAL, is_refusal

_PROBE_CHARS = 20

# Under load the same answer comes many times.
_is_known_refusal = functools.lru_cache(maxsize=4096)(is_refusal)
_grade_refusal = functools.lru_cache(maxsize=4096)(grade_answer)


def with_refusal(record: Record, case: Case | None = None, cues: Cues | None = None) -> Record:
    """It is decided when the record is graded, so that it costs a load nothing and holds for older runs too."""
    reply = record.reply
    if reply is None or reply.refused:
        return record
    if case and case.expect_calls and reply.tool_calls:
        # "I don't know that, so I will look it up" is no refusal, and a hand-over without a word is no answer.
        if case.only_calls:
            return record
        if not case.answerable and not reply.claim.strip():
            return dataclasses.replace(record, reply=dataclasses.replace(reply, refused=True))
    refuses = _is_known_refusal if len(reply.claim) <= LONGEST_REFUSAL else is_refusal
    if not refuses(reply.claim, record.question) or (case and _is_expected(case, reply, cues)):
        return record
    return dataclasses.replace(record, reply=dataclasses.replace(reply, refused=True))


def _is_expected(case: Case, reply: Reply, cues: Cues | None) -> bool:
    """Whether the gold row's facts are all there, as "doctor" is in "I can't advise on that. Please ask your doctor."

    Such a reply is an answer, however much it sounds like a refusal.
    """
    if not (case.answerable and case.has_facts) or len(reply.claim) > LONGEST_REFUSAL:
        return False
    grade = _grade_refusal(
        reply.claim,
        question=case.question,
        must_all=case.must_all,
        answer_any=case.alternatives,
        reference_answers=case.reference_answers,
        cues=cues,
    )
    return grade.correct


def drop_texts(record: Record) -> Record:
    """The texts stay at hand where the answer may only be sending them back, which the grader must be able to see."""
    reply = record.reply
    if reply is None or not reply.contexts:
        return record
    quoted = sum(_is_quoted(text, reply.claim) for text in reply.contexts)
    if quoted > 1 or (quoted and len(reply.claim) > QUOTATION_CHARS):
        return dataclasses.replace(record, data={**record.data, COPIED_TEXTS: True})
    return without_texts(record)


def _is_quoted(text: str, answer: str) -> bool:
    """Quick and generous: whether a bit from its first or its second half stands in the answer."""
    third = len(text) // 3
    return text[third : third + _PROBE_CHARS] in answer or text[2 * third : 2 * third + _PROBE_CHARS] in answer
