"""For how many questions every gold source is among the first k retrieved."""

from __future__ import annotations

from ..core.case import Case
from ..core.figure import Figure
from ..core.grade import Grade
from ..core.record import Reply
from .check import Rules, Scope
from .chr import no_gold_citations
from .correctness import gold_among
from .registry import builtin_check


def _nothing_to_find(scope: Scope) -> str:
    return no_gold_citations(scope) or ("" if scope.has_ids else "the service is declared to give no retrieved ids")


@builtin_check(
    Figure("recall@k", about="gold sources in the first k"),
    unmeasured="no cited question was asked and got a reply; ask more questions",
    skipped=_nothing_to_find,
)
def recall(case: Case, reply: Reply, rules: Rules) -> Grade | None:
    if not (case.answerable and case.gold_citations) or reply.retrieved_ids is None:
        return None
    if lacking := set(case.gold_citations) - set(gold_among(case, reply, reply.retrieved_ids[: rules.k])):
        return Grade(False, f"{min(lacking)} is not among the first {rules.k} retrieved")
    return Grade(True)
