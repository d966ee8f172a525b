"""The citation hit rate: how many answers cite a document that the gold row names."""

from __future__ import annotations

from ..core.case import Case
from ..core.figure import Figure
from ..core.grade import Grade
from ..core.record import Reply
from .check import Rules, Scope
from .correctness import citation_hit
from .registry import builtin_check


def no_gold_citations(scope: Scope) -> str:
    if any(case.answerable and case.gold_citations for case in scope.gold):
        return ""
    return "the gold set has no citations"


def never_cites(scope: Scope) -> str:
    return "" if scope.has_citations else "the service is declared to give no citations"


@builtin_check(
    Figure("chr", about="cite a gold source"),
    unmeasured="no question was answered that has citations",
    skipped=lambda scope: no_gold_citations(scope) or never_cites(scope),
)
def citation_hits(case: Case, reply: Reply, rules: Rules) -> Grade | None:
    if reply.refused or reply.never_cites:
        return None
    if not case.answerable:
        return Grade(False, "answers a question that has no source")
    return citation_hit(case, reply, rules.max_citations) if case.gold_citations else None
