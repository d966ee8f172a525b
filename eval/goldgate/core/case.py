"""A golden question, and what counts as handling it rightly."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from .fact import Fact, FactGroup

# A chat message: its `role` and `content`, with whatever else the gold row gave it.
Message = Mapping[str, object]


class Session(NamedTuple):
    """How a service knows one conversation: by the id made up for it, or by the id or cookie of an earlier reply."""

    made_up: str
    given: str = ""
    cookie: str = ""


class ExpectedCall(NamedTuple):
    """An argument is a JSON value, or `{"any_of": [...], "optional": true}`. One that is not named is free."""

    name: str
    arguments: Mapping[str, object]


@dataclass(frozen=True)
class Case:
    """A turn of a live conversation has its `conversation`, and its `turn` from 1. As it is asked, it gets the
    conversation so far as its `history`, and the `session`. It is `from_turns` unless a table's columns mark it.

    `expect_calls` is None where the row does not say, and empty where it expects no call.
    `extra` also holds the fields from `cluster` on, as the row gave them, since hashes and placeholders rest on that.
    """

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
    cluster: str = ""
    history: tuple[Message, ...] = ()
    conversation: str = ""
    turn: int = 0
    session: Session | None = None
    expect_calls: tuple[ExpectedCall, ...] | None = None
    calls_in_order: bool = False
    more_calls: bool = False
    forbid_calls: tuple[str, ...] = ()
    from_turns: bool = False

    @property
    def alternatives(self) -> tuple[Fact, ...]:
        """The facts of which one must be stated. The keywords stand in when the row has no others."""
        return self.answer_any if self.must_all or self.answer_any or self.reference_answers else self.expect_any

    @property
    def has_facts(self) -> bool:
        return bool(self.must_all or self.alternatives or self.reference_answers)

    @property
    def checks_calls(self) -> bool:
        return self.expect_calls is not None or bool(self.forbid_calls)

    @property
    def only_calls(self) -> bool:
        """Whether the row expects nothing but of the tool calls, so that a reply needs no text and no source."""
        return self.checks_calls and self.answerable and not (self.has_facts or self.gold_citations)

    @property
    def needs_answer(self) -> bool:
        """Whether a refusal is wrong. A row that only rules calls out is met by a refusal too."""
        return self.answerable and not (self.only_calls and not self.expect_calls)

    @property
    def needs_source(self) -> bool:
        """Whether an answer must cite something. One that rests on a tool has no document to cite."""
        return bool(self.gold_citations) or not (self.only_calls or self.expect_calls is not None)
