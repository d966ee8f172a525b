"""A golden question, and what counts as handling it rightly."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from .fact import Fact, FactGroup


@dataclass(frozen=True)
class Case:
    qid: str
    question: str
    answerable: bool = True
    must_all: tuple[Fact | FactGroup, ...] = ()
    answer_any: tuple[Fact, ...] = ()
    expect_any: tuple[Fact, ...] = ()
    must_not: tuple[Fact, ...] = ()
    reference_answers: tuple[str, ...] = ()
    gold_citations: tuple[str, ...] = ()
    category: str = ""
    must_pass: bool = False
    extra: Mapping[str, object] = field(default_factory=dict)

    @property
    def alternatives(self) -> tuple[Fact, ...]:
        """The facts of which one must be stated. The keywords stand in when the row has no others."""
        return self.answer_any if self.must_all or self.answer_any or self.reference_answers else self.expect_any

    @property
    def has_facts(self) -> bool:
        return bool(self.must_all or self.alternatives or self.reference_answers)
