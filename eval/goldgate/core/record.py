"""What one request gave. A failure is a record like any other."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .case import Message

Knobs = Mapping[str, object]

REFUSAL = "not in context"
# The cause of a failure that is the harness's own: the request never left.
NOT_SENT = "not sent"
# In the `data` of a record that kept its retrieved texts only because its answer may have copied them.
COPIED_TEXTS = "copied_texts"


class Usage(NamedTuple):
    """The tokens that a service says a reply took. `input_tokens` include the cached ones, and are None where it
    gives only a total.
    """

    total_tokens: int
    input_tokens: int | None = None
    cached_tokens: int = 0

    @property
    def output_tokens(self) -> int | None:
        return None if self.input_tokens is None else self.total_tokens - self.input_tokens


# The name of a tool call that cannot be read.
UNNAMED = "(no name)"


class ToolCall(NamedTuple):
    """`arguments` is JSON text as the model wrote it, which need not be valid."""

    name: str
    arguments: str = "{}"

    def __str__(self) -> str:
        return f"{self.name}({self.arguments})"


@dataclass(frozen=True)
class Reply:
    """A pipeline's answer. `retrieved_ids` is None when the service is declared not to give them.

    `held_secret` says that a secret of the run came back in the answer, where it is now masked.
    `cut_off` says that the model reached its limit of tokens.
    `never_cites` says that the service is declared not to cite.
    `session` and `cookie` are what the service gave for the conversation's next turn. They are never saved.
    """

    claim: str
    citations: tuple[str, ...] = ()
    retrieved_ids: tuple[str, ...] | None = ()
    refused: bool = False
    stage_ms: Mapping[str, float] = field(default_factory=dict)
    provider: str | None = None
    contexts: tuple[str, ...] = ()
    usage: Usage | None = None
    held_secret: bool = False
    cut_off: bool = False
    never_cites: bool = False
    tool_calls: tuple[ToolCall, ...] = ()
    session: str = field(default="", compare=False, repr=False)
    cookie: str = field(default="", compare=False, repr=False)


@dataclass(frozen=True)
class Failure:
    """Why a request gave no usable reply. Failures are grouped by `cause`, such as `timeout` or `http 503`."""

    cause: str
    detail: str

    def __str__(self) -> str:
        return f"{self.cause}: {self.detail}"


@dataclass(frozen=True)
class Record:
    """One request. `ts` is when it was due, in Unix seconds; `e2e_ms` and `lag_ms` count from then.

    `data` holds whatever else a benchmark needs for its figures, as JSON values.
    A turn of a live conversation has an id of this `asking` of the conversation, and the number of turns that were
    to follow it. Each turn but the first has the `history` that it was asked with.
    """

    qid: str
    question: str = ""
    reply: Reply | None = None
    failure: Failure | None = None
    ts: float | None = None
    e2e_ms: float | None = None
    lag_ms: float | None = None
    knobs: Knobs = field(default_factory=dict)
    rps: float | None = None
    warmup: bool = False
    data: Mapping[str, object] = field(default_factory=dict)
    history: tuple[Message, ...] = ()
    asking: str = ""
    turns_left: int = 0


class RequestFailed(Exception):
    """Carries a failure up to the place that makes a record of it."""

    def __init__(self, cause: str, detail: str) -> None:
        super().__init__(cause, detail)
        self.failure = Failure(cause, detail)


def without_texts(record: Record) -> Record:
    """For a run whose figures do not need the retrieved texts, which would be most of its records."""
    if record.reply and record.reply.contexts:
        return dataclasses.replace(record, reply=dataclasses.replace(record.reply, contexts=()))
    return record


def tagged(records: Sequence[Record], warmup: bool = False, **data: object) -> list[Record]:
    """Records of load, marked with their part of the run."""
    return [dataclasses.replace(without_texts(record), warmup=warmup, data=data) for record in records]
