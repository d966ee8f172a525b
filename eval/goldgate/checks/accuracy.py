"""How many questions were answered rightly, or rightly refused."""

from __future__ import annotations

import dataclasses

from ..core.case import Case
from ..core.figure import Figure
from ..core.record import Reply
from .check import Rules
from .correctness import Assessment, assess
from .registry import builtin_check


@builtin_check(Figure("accuracy", about="right, or rightly refused"), unmeasured="no answer was graded")
def accuracy(case: Case, reply: Reply, rules: Rules) -> Assessment:
    """Citations decide only where the row has no fact to check."""
    on_facts = case.has_facts and not reply.refused
    return assess(dataclasses.replace(case, gold_citations=()) if on_facts else case, reply, rules)
