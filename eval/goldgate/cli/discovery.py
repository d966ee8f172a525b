"""Works out how to talk to a service, by asking it a few questions: the request, the reply's paths, its refusal."""

from __future__ import annotations

import contextlib
import dataclasses
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..checks.check import Rules
from ..checks.correctness import Outcome, assess, gold_among
from ..checks.reading import with_refusal
from ..core.case import Case
from ..core.options import nested
from ..core.record import Knobs, Record, RequestFailed
from ..load.open_loop import ask
from ..runner.choose_target import named_service
from ..targets.base import Service
from ..targets.config import Headers, TargetConfig
from ..targets.knobs import BUILTIN
from ..targets.mapping import ReplyMapping
from ..targets.protocols import MESSAGES, PROTOCOLS, QUESTION, Protocol
from .guess_mapping import protocol_of, suggest_fields, suggest_mapping, suggest_refusal

MAX_REQUEST_FORMS = 20
# One answer without a source does not show that the service never gives one.
MAX_QUESTIONS = 3

_USUAL_FORMS: Sequence[object] = (
    *({key: QUESTION} for key in ("query", "question", "input", "prompt", "message", "text", "inputs")),
    {"messages": MESSAGES},
    *({"input": {key: QUESTION}} for key in ("question", "input", "text")),
    {"query": {"text": QUESTION}},
)
# The causes of failure that another form of request, or another mapping of the reply, may cure.
_REJECTED = ("http 400", "http 422", "http 500")
_UNREADABLE = ("bad reply", "broken stream")
_WRONG_SHAPE = (*_REJECTED, *_UNREADABLE, "error reply", "connection lost")
_EMPTY_SOURCES = re.compile(r'(?i)(?:source|citation|reference|document)\w*":\s*\[\s*\]')


@dataclass(frozen=True)
class Exchange:
    """One request's record, and its reply's text without secrets."""

    record: Record
    text: str


class RequestForm(NamedTuple):
    """A request to try, with the headers that its protocol needs."""

    request: object
    headers: Headers = ()


@dataclass(frozen=True)
class Discovery:
    """The form's request is None, and `reply` empty, where the contract's own shape fits. `last` was made with both.

    `unrefused` is the record of the unanswerable question, if its reply was not taken for a refusal.
    `slowest_ms` is the longest that an answer took, and `wants_model` says that a complaint spoke of a model.
    """

    form: RequestForm
    reply: Mapping[str, object]
    last: Exchange
    unrefused: Record | None = None
    slowest_ms: float = 0
    wants_model: bool = False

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


def wants_model(made: Exchange) -> bool:
    failure = made.record.failure
    return bool(
        failure and failure.cause in (*_REJECTED, "http 404", "error reply") and re.search(r"(?i)\bmodel\b", made.text)
    )


def discover(
    config: TargetConfig, answerable: Sequence[Case], unanswerable: Case, model: str | None, tools: bool
) -> Discovery:
    """A service may ignore a field that it does not know, so a reply that can be read does not end the search.

    `tools` says that gold rows bring tools of their own to send.
    """
    gold = {name for case in answerable for name in case.gold_citations}
    tries: list[Discovery] = []
    for form in _forms(config, model, tools, tries):
        tries.append(found := _try(config, form, answerable[0], gold))
        if found.unreachable or all(_merit(found, answerable[0])) or _speaks_a_protocol(found):
            break
    best = max(tries, key=lambda one: _merit(one, answerable[0]))
    if best.last.record.reply is None:
        # A reply that could not be read tells more than a complaint about the request.
        worst = max(tries, key=lambda one: (one.unreachable, one.cause not in _REJECTED, wants_model(one.last)))
        return dataclasses.replace(worst, wants_model=wants_model(worst.last))
    sourced = _sourced(best, answerable[0])
    for case in answerable[1:MAX_QUESTIONS]:
        if all(sourced) or not best.reply:
            break
        tries.append(found := _try(config, best.form, case, gold))
        if _sourced(found, case) > sourced:
            best, sourced = found, _sourced(found, case)
    if best.reply.get("citations") == "off" and not _never_cites(best, answerable, bool(gold)):
        best = dataclasses.replace(best, reply={key: path for key, path in best.reply.items() if key != "citations"})
    refusal = exchange_with(config, best.form, best.reply, unanswerable)
    records = [refusal.record, *(one.last.record for one in tries if one.form == best.form)]
    best = dataclasses.replace(best, slowest_ms=max(record.e2e_ms or 0 for record in records if record.reply))
    reply, answer = with_refusal(refusal.record).reply, best.last.record.reply
    if reply and reply.refused:
        return best
    claim = reply.claim if reply and answer and reply.claim != answer.claim else ""
    how = suggest_refusal(best.last.text, refusal.text, claim, unanswerable.question)
    return dataclasses.replace(best, reply={**best.reply, **how}, unrefused=None if how else refusal.record)


def protocol_forms(config: TargetConfig, model: str | None, tools: bool = False) -> list[RequestForm]:
    """The documented requests of each protocol that the URL belongs to."""
    path = (config.http or "").partition("?")[0].rstrip("/")
    protocols = [one for one in PROTOCOLS if re.search(f"{one.url}$", path)]
    return [form for protocol in protocols for form in _forms_of(protocol, config, model, tools)]


def _forms_of(protocol: Protocol, config: TargetConfig, model: str | None, tools: bool) -> list[RequestForm]:
    given = {name.lower() for name, _ in config.header}
    header_sets = [tuple(pair for pair in headers.items() if pair[0] not in given) for headers in protocol.headers]
    sent = {"tools": protocol.tools} if tools and protocol.tools else {}
    requests = [_with_model({**one, **sent}, model if protocol.takes_model else None) for one in protocol.requests]
    return [RequestForm(request, headers) for request in requests for headers in header_sets]


def _with_model(request: object, model: str | None) -> object:
    return {"model": model, **request} if model and isinstance(request, dict) else request


def _forms(config: TargetConfig, model: str | None, tools: bool, tries: Sequence[Discovery]) -> Iterator[RequestForm]:
    """Those of the URL's protocol, the contract's, those that the service's complaint points to, and the usual ones."""
    documented = protocol_forms(config, model, tools)
    if config.request is not None or not config.http or "{{" in config.http:
        yield RequestForm(_with_model(config.request, model), documented[0].headers if documented else ())
        return
    first = [*documented, RequestForm(_with_model({"messages": MESSAGES}, model) if model else None)]
    yield from _distinct(first)
    named = [form for one in tries if one.last.record.failure for form in suggest_fields(one.last.text, QUESTION)]
    usual = [RequestForm(_with_model(request, model)) for request in (*named[:6], *_USUAL_FORMS)]
    others = [form for protocol in PROTOCOLS for form in _forms_of(protocol, config, model, tools)]
    yield from _distinct([*first, *usual, *others])[len(_distinct(first)) : MAX_REQUEST_FORMS]


def _distinct(forms: Sequence[RequestForm]) -> list[RequestForm]:
    return [form for number, form in enumerate(forms) if form not in forms[:number]]


def _try(config: TargetConfig, form: RequestForm, case: Case, gold: Collection[str]) -> Discovery:
    first = exchange_with(config, form, {}, case)
    failure = first.record.failure
    # A program's plain text is read without a mapping, but not the citations in it.
    needs_paths = failure.cause in _UNREADABLE if failure else '"answer_json"' not in first.text
    if needs_paths and (paths := suggest_mapping(first.text, case.question, gold)):
        return Discovery(form, paths, exchange_with(config, form, paths, case))
    return Discovery(form, {}, first)


def service_for(config: TargetConfig, form: RequestForm, reply: Mapping[str, object]) -> Service:
    mapping = nested(ReplyMapping, "reply")(dict(reply))
    headers = (*form.headers, *config.header)
    service = named_service(dataclasses.replace(config, request=form.request, header=headers, reply=mapping))
    assert service
    return service


def exchange_with(config: TargetConfig, form: RequestForm, reply: Mapping[str, object], case: Case) -> Exchange:
    with contextlib.closing(service_for(config, form, reply)) as service:
        service.check([case], BUILTIN[:1])
        return exchange(service, case, BUILTIN[0], config.timeout)


def _never_cites(found: Discovery, cases: Sequence[Case], expects_sources: bool) -> bool:
    """Only an answer to a gold question shows that. An empty list of sources is a fault, where some are expected."""
    reply = with_refusal(found.last.record).reply
    if not reply or reply.refused or not any(case.has_facts for case in cases):
        return False
    return not (expects_sources and _EMPTY_SOURCES.search(found.last.text))


def _speaks_a_protocol(found: Discovery) -> bool:
    """Whether a protocol's own request got that protocol's reply."""
    protocol, request = protocol_of(found.last.text), found.form.request
    if not (protocol and protocol.read and found.last.record.reply and isinstance(request, dict)):
        return False
    # Ollama answers a request of its other kind with no text, and so with no reply here.
    return {key: item for key, item in request.items() if key not in ("model", "tools")} in protocol.requests


def _merit(found: Discovery, case: Case) -> tuple[bool, ...]:
    """Whether the reply was read, states the facts, may state them, is an answer, and has sources."""
    if (reply := with_refusal(found.last.record).reply) is None:
        return (False,) * 5
    is_graded = case.has_facts or case.expect_calls
    outcome = assess(dataclasses.replace(case, gold_citations=()), reply, Rules()).outcome if is_graded else None
    # The contract's own shape needs no more proof.
    if outcome is Outcome.CORRECT or (found.form.request is None and not found.reply):
        return (True,) * 5
    return True, False, outcome is Outcome.UNSURE, not reply.refused, bool(reply.citations or reply.retrieved_ids)


def _sourced(found: Discovery, case: Case) -> tuple[bool, bool, bool]:
    """Whether the reply cites anything, is an answer, and cites a gold source if the row names one."""
    reply = with_refusal(found.last.record).reply
    if not reply or not reply.citations:
        return False, bool(reply and not reply.refused), False
    return True, not reply.refused, not case.gold_citations or bool(gold_among(case, reply, reply.citations))
