"""Marks one question of `qa` on its three separate checks: retrieval, accuracy and provenance."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ....checks.correctness import Assessment, Outcome, Rules, assess
from ....checks.keywords import Wanted, texts_needed
from ....core.case import Case
from ....core.record import Record, Reply

# What models and spreadsheets put where there is no source.
_PLACEHOLDERS = ("none", "null", "nan", "n/a", "unknown", "-")


@dataclass(frozen=True)
class Gathered:
    """What a question's context sources gave; it is the record's `data`. `ids` is None unless each gave some."""

    sources: Sequence[str] = ()
    texts: Sequence[str] = ()
    ids: Sequence[str] | None = ()
    degraded: Mapping[str, str] = field(default_factory=dict)
    ms: float = 0
    sent: bool = False


@dataclass(frozen=True)
class Marked:
    """A check is None where it does not apply. `unsourced` says why provenance is missed."""

    case: Case
    record: Record
    gathered: Gathered
    retrieval: bool | None = None
    assessment: Assessment | None = None
    unsourced: str = ""

    @property
    def refused(self) -> bool:
        return bool(self.assessment and self.record.reply and self.record.reply.refused)

    @property
    def accuracy(self) -> bool | None:
        return self.assessment.outcome is Outcome.CORRECT if self.assessment else None

    @property
    def provenance(self) -> bool | None:
        return None if self.assessment is None or self.refused else not self.unsourced


def mark(record: Record, case: Case, wanted: Wanted | None, rules: Rules | None) -> Marked:
    """With no `rules`, the answer is not graded."""
    data: Mapping[str, Any] = record.data
    gathered, reply = Gathered(**data), record.reply
    if record.failure:
        return Marked(case, record, gathered)
    # A source's reply may repeat the question, which is no context.
    routed = [text.replace(case.question, " ") for text in gathered.texts]
    texts = routed if gathered.sources or not reply else reply.contexts
    retrieval = texts_needed(texts, wanted) is not None if wanted else None
    if rules is None or reply is None:
        return Marked(case, record, gathered, retrieval)
    if gathered.sources:
        reply = dataclasses.replace(reply, retrieved_ids=_seen(reply, gathered))
    return Marked(case, record, gathered, retrieval, assess_facts(reply, case, rules), _unsourced(reply))


def assess_facts(reply: Reply, case: Case, rules: Rules) -> Assessment:
    """Citations decide only where the row has no fact to check."""
    on_facts = case.has_facts and not reply.refused
    return assess(reply, dataclasses.replace(case, gold_citations=()) if on_facts else case, rules)


def _seen(reply: Reply, gathered: Gathered) -> tuple[str, ...] | None:
    """All that an answer to a routed question could rightly cite; None if that is not known."""
    if reply.retrieved_ids is None or gathered.ids is None:
        return None
    return (*reply.retrieved_ids, *gathered.ids, *(name for name in gathered.sources if name not in gathered.degraded))


def _unsourced(reply: Reply) -> str:
    if all(cited.casefold() in _PLACEHOLDERS for cited in reply.citations):
        return "cites nothing"
    invented = set() if reply.retrieved_ids is None else set(reply.citations) - set(reply.retrieved_ids)
    return f"cites {min(invented)}, which was not retrieved" if invented else ""
