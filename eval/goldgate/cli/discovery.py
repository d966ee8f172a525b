"""Works out how to talk to a service, by asking it a few questions: the request, the reply's paths, its refusal."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..checks.check import Rules
from ..checks.correctness import Outcome, assess
from ..checks.reading import with_refusal
from ..core.case import Case
from ..core.options import nested
from ..core.record import Knobs, Record, RequestFailed
from ..load.open_loop import ask
from ..runner.choose_target import named_service
from ..targets.base import Service
from ..targets.config import TargetConfig
from ..targets.knobs import BUILTIN
from ..targets.mapping import ReplyMapping
from .guess_mapping import suggest_fields, suggest_mapping, suggest_refusal

MAX_REQUEST_FORMS = 16

_QUESTION = "{{question}}"
_USUAL_FORMS: Sequence[object] = (
    *({key: _QUESTION} for key in ("query", "question", "input", "prompt", "message", "text", "inputs")),
    {"messages": [{"role": "user", "content": _QUESTION}]},
    *({"input": {key: _QUESTION}} for key in ("question", "input", "text")),
    {"query": {"text": _QUESTION}},
)
# What a service says to a request of the wrong shape. Anything else would not change with the shape.
# The causes of failure that another form of request, or another mapping of the reply, may cure.
_REJECTED = ("http 400", "http 422", "http 500")
_UNREADABLE = ("bad reply", "broken stream")
_WRONG_SHAPE = (*_REJECTED, *_UNREADABLE, "error reply", "connection lost")


@dataclass(frozen=True)
class Exchange:
    """One request's record, and its reply's text without secrets."""

    record: Record
    text: str


@dataclass(frozen=True)
class Discovery:
    """`request` is None, and `reply` empty, where the contract's own shape fits. `last` was made with both.

    `unrefused` is the record of the unanswerable question, if its reply was not taken for a refusal.
    """

    request: object
    reply: Mapping[str, object]
    last: Exchange
    unrefused: Record | None = None

    @property
    def unreachable(self) -> bool:
        failure = self.last.record.failure
        return failure is not None and failure.cause not in _WRONG_SHAPE

    @property
    def cause(self) -> str:
        """That of the last exchange's failure, if it had one."""
        failure = self.last.record.failure
        return failure.cause if failure else ""


def exchange(service: Service, case: Case, knobs: Knobs, timeout: float) -> Exchange:
    service.transcript = []
    try:
        service.start(0)
    except RequestFailed as error:
        return Exchange(Record(case.qid, case.question, failure=error.failure), "")
    return Exchange(ask(service, case, knobs, timeout), service.secrets.mask("".join(service.transcript)))


def discover(config: TargetConfig, answerable: Case, unanswerable: Case) -> Discovery:
    """A service may ignore a field that it does not know, so a reply that can be read does not end the search."""
    tries: list[Discovery] = []
    for request in _forms(config, tries):
        tries.append(found := _try(config, request, answerable))
        if found.unreachable or _merit(found, answerable) == (True, True, True):
            break
    best = max(tries, key=lambda one: _merit(one, answerable))
    if best.last.record.reply is None:
        # A reply that could not be read tells more than a complaint about the request.
        return max(tries, key=lambda one: (one.unreachable, one.cause not in _REJECTED))
    refusal = _exchange(config, best.request, best.reply, unanswerable)
    reply = with_refusal(refusal.record).reply
    if reply and reply.refused:
        return best
    same = reply is None or reply.claim == best.last.record.reply.claim
    how = suggest_refusal(best.last.text, refusal.text, "" if same or not reply else reply.claim, unanswerable.question)
    return dataclasses.replace(best, reply={**best.reply, **how}, unrefused=None if how else refusal.record)


def _forms(config: TargetConfig, tries: Sequence[Discovery]) -> Iterator[object]:
    """The contract's request, then those that the service's complaint about it points to, then the usual ones."""
    yield config.request
    if config.request is None and config.http and "{{" not in config.http:
        named = suggest_fields(tries[0].last.text, _QUESTION) if tries[0].last.record.failure else []
        yield from [*named, *(form for form in _USUAL_FORMS if form not in named)][: MAX_REQUEST_FORMS - 1]


def _try(config: TargetConfig, request: object, case: Case) -> Discovery:
    first = _exchange(config, request, {}, case)
    failure = first.record.failure
    if failure and failure.cause in _UNREADABLE and (paths := suggest_mapping(first.text, case)):
        return Discovery(request, paths, _exchange(config, request, paths, case))
    return Discovery(request, {}, first)


def _exchange(config: TargetConfig, request: object, reply: Mapping[str, object], case: Case) -> Exchange:
    mapping = nested(ReplyMapping, "reply")(dict(reply))
    service = named_service(dataclasses.replace(config, request=request, reply=mapping))
    assert service
    with contextlib.closing(service):
        service.check([case], BUILTIN[:1])
        return exchange(service, case, BUILTIN[0], config.timeout)


def _merit(found: Discovery, case: Case) -> tuple[bool, bool, bool]:
    """Whether the reply was read, states the facts, and has sources. The contract's own shape needs no more proof."""
    if (reply := found.last.record.reply) is None:
        return False, False, False
    if found.request is None and not found.reply:
        return True, True, True
    stated = case.has_facts and assess(case, reply, Rules()).outcome in (Outcome.CORRECT, Outcome.WRONG_CITATION)
    return True, stated, stated or bool(reply.citations or reply.retrieved_ids)
