"""How many answers cite a source, and only sources that were retrieved. It needs nothing in the gold row."""

from __future__ import annotations

from ..core.case import Case
from ..core.figure import Figure
from ..core.grade import Grade
from ..core.record import Reply
from .check import Rules, Scope
from .chr import never_cites
from .correctness import not_retrieved, too_many_citations
from .precision import nothing_to_answer
from .registry import builtin_check

# What models and spreadsheets put where there is no source.
_PLACEHOLDERS = ("none", "null", "nan", "n/a", "unknown", "-")


def _only_tools(scope: Scope) -> str:
    if scope.applied or any(case.answerable and case.needs_source for case in scope.gold):
        return ""
    return "every answer rests on a tool, and needs no source"


@builtin_check(
    Figure("provenance", about="answers that cite sources"),
    unmeasured="no question was answered",
    skipped=lambda scope: nothing_to_answer(scope) or never_cites(scope) or _only_tools(scope),
)
def provenance(case: Case, reply: Reply, rules: Rules) -> Grade | None:
    if reply.refused or reply.never_cites:
        return None
    if all(cited.casefold() in _PLACEHOLDERS for cited in reply.citations):
        return Grade(False, "cites nothing") if case.needs_source else None
    if (excess := too_many_citations(reply, rules.max_citations)) is not None:
        return excess
    if unretrieved := not_retrieved(reply):
        return Grade(False, f"cites {min(unretrieved)}, which was not retrieved")
    return Grade(True)
