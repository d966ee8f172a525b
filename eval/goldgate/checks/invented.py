"""How many answers hold a number, date, address or identifier that nothing gave them. It needs nothing in the row."""

from __future__ import annotations

from ..core.case import Case
from ..core.figure import Figure
from ..core.grade import Grade
from ..core.record import Reply
from ..grading.answer import MAX_ANSWER_CHARS, too_long
from ..grading.reasons import few, quote
from ..grading.refusal import is_refusal
from ._sources import Sources
from ._statements import statements
from .check import Rules
from .precision import nothing_to_answer
from .registry import builtin_check


@builtin_check(
    Figure("invented", "lower", about="values that no source holds"),
    unmeasured="no question was answered",
    skipped=nothing_to_answer,
    needs_texts=True,
    limit=0.10,
    remedy="Tell the model to use only its sources, and to refuse if they lack the answer. If the values in the misses "
    "were in its prompt, return all the texts of the prompt as contexts, uncut.",
)
def invented(case: Case, reply: Reply, rules: Rules) -> Grade | None:
    if len(reply.claim) > MAX_ANSWER_CHARS:
        return too_long(reply.claim)
    if not (stated := statements(reply)):
        return None
    sources = Sources(case, reply)
    for statement in stated:
        lacked = sources.lacked_values(statement)
        if lacked and not is_refusal(statement.text, case.question):
            values = dict.fromkeys(quote(reply.claim[slice(*value.span)]) for value in lacked)
            return Grade(False, f"no retrieved text holds {few(list(values))}, in {statement.quoted}", statement.span)
    return Grade(True)
