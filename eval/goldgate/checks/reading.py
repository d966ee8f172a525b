"""What a run under load keeps of a reply, and how a stored reply is read for grading."""

from __future__ import annotations

import dataclasses
import functools

from ..core.record import COPIED_TEXTS, Record, without_texts
from ..grading.echo import QUOTATION_CHARS
from ..grading.refusal import LONGEST_REFUSAL, is_refusal

_PROBE_CHARS = 20

# Under load the same answer comes many times.
_is_known_refusal = functools.lru_cache(maxsize=4096)(is_refusal)


def with_refusal(record: Record) -> Record:
    """It is decided when the record is graded, so that it costs a load nothing and holds for older runs too."""
    reply = record.reply
    if reply is None or reply.refused:
        return record
    refuses = _is_known_refusal if len(reply.claim) <= LONGEST_REFUSAL else is_refusal
    if not refuses(reply.claim, record.question):
        return record
    return dataclasses.replace(record, reply=dataclasses.replace(reply, refused=True))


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
