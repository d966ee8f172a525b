"""A pipeline over HTTP as a target: fills the request template, and reads the reply through the mapping."""

from __future__ import annotations

import dataclasses
import json
import re
from collections.abc import Sequence
from functools import cache, partial
from urllib.parse import quote

from ...core.case import Case
from ...core.errors import InputError
from ...core.jsontext import compact
from ...core.record import Knobs
from ..base import Arrival, Service
from ..config import Command, OAuth, TargetConfig
from ..conversation import as_sent, check_carried
from ..limits import chosen_limit, claim_open_files
from ..secrets import Secrets, names_credential
from ..template import PLACEHOLDER, fill_json, fill_text, names_in, require_question
from .address import origin, read_address, with_header
from .call import Call, Head, Reader, Terms, Transport
from .cookies import joined
from .network import proxy_for, settle, tls_context
from .readers import TurnReader, answer_reader
from .renewal import TOKEN, RenewingTransport
from .reuse import MAX_IDLE_SECONDS
from .selector import SelectorTransport
from .threaded import ThreadedTransport
from .tokens import command_tokens, oauth_tokens

DEFAULT_REQUEST = {"q": "{{question}}", "knobs": "{{knobs}}"}

_MAX_KEPT_CALLS = 10_000
_CARRY = 'Put "{{messages}}" in "request"', ', or "{{session}}" if the service remembers a conversation'
_escape = partial(quote, safe="", errors="replace")


def open_transport(url: str, config: TargetConfig, secrets: Secrets, max_idle: float = MAX_IDLE_SECONDS) -> Transport:
    """The configured transport, for calls to `url`'s service. It uses no connection that was idle for `max_idle`."""
    tls = cache(partial(tls_context, config))
    if url.startswith("https:"):
        tls()  # Unusable certificate files are an input error, not a failed request.
    limit = min(chosen_limit(config.max_in_flight), claim_open_files())
    terms = Terms(tls, config.timeout, config.max_reply_mb, max_idle, limit)
    proxy = proxy_for(url, secrets)
    if config.transport == "urllib":
        return ThreadedTransport(proxy, terms)
    if proxy:
        host = origin(url)[1]
        raise InputError(
            f"The environment names a proxy for {host}, and --transport selector cannot use one. "
            f"Use --transport urllib, or add {host} to no_proxy."
        )
    return SelectorTransport(url, terms)


def with_tokens(transport: Transport, url: str, config: TargetConfig, secrets: Secrets) -> Transport:
    """The transport, which gives calls to `url`'s service a token if the settings say how to get one."""
    if isinstance(config.token_command, Command):
        fetch = command_tokens(config.token_command, secrets)
    elif isinstance(config.oauth, OAuth):
        plain = dataclasses.replace(config, transport="urllib")
        fetch = oauth_tokens(config.oauth, secrets, partial(open_transport, config=plain, secrets=secrets))
    elif any(TOKEN in value for _, value in config.header):
        raise InputError(f"A header uses {TOKEN}, but nothing gives one. Add --token-command or --oauth.")
    else:
        return transport
    return RenewingTransport(transport, origin(url), fetch)


def filled(call: Call, template: object, case: Case, knobs: Knobs) -> Call:
    """The call with the placeholders of its URL filled, and the filled template as its body."""
    body = None if template is None else compact(fill_json(template, case, knobs)).encode()
    return Call(call.method, fill_text(call.url, case, knobs, _escape), call.headers, body, call.reader)


class CarriedService(Service):
    """A service whose requests a transport carries."""

    _transport: Transport

    def start(self, wait: float) -> None:
        if isinstance(self._transport, RenewingTransport):
            self._transport.start()

    def poll(self, wait: float) -> list[Arrival]:
        return self._transport.poll(wait)

    def cancel(self, ticket: int) -> None:
        self._transport.cancel(ticket)

    def close(self) -> None:
        self._transport.close()


class HttpService(CarriedService):
    def __init__(self, url: str, config: TargetConfig) -> None:
        self.secrets = Secrets()
        self._config = config
        template = DEFAULT_REQUEST if config.request is None and config.method != "GET" else config.request
        self._template = self.secrets.expand_json(template)
        self._address = read_address(url, config.header, self.secrets)
        self.name = self._address.shown
        self._headers = {"Accept": "application/json, text/event-stream"}
        if template is not None:
            self._headers["Content-Type"] = "application/json"
        for name, value in self._address.headers.items():
            self._headers = with_header(self._headers, name, value)
        self._text = self._address.url + json.dumps(self._template)
        self._session_headers = [name for name, value in self._headers.items() if "session" in names_in(value)]
        self._names = names_in(self._text) | ({"session"} if self._session_headers else set())
        self._calls: dict[tuple[int, int], tuple[Call, Case, Knobs]] = {}
        transport = open_transport(self._address.url, config, self.secrets)
        self._transport = with_tokens(transport, self._address.url, config, self.secrets)

    def start(self, wait: float) -> None:
        settle(self._address.url, self.secrets)
        super().start(wait)

    def check(self, cases: Sequence[Case], configurations: Sequence[Knobs]) -> None:
        super().check(cases, configurations)
        require_question(self._text, '"request" or in the URL', cases[0])
        self._note(check_carried(self._names, self._config.reply, cases, *_CARRY, needed=self.must_converse))
        for case in cases:
            self._call(case, configurations[0])
        first = as_sent(cases[0], self._config.reply)
        calls = [self._call(first, knobs) for knobs in configurations]
        if len({(call.url, call.body) for call in calls}) < len(calls):
            raise InputError(
                "Two knob configurations make the same request, so the service could not tell them apart. "
                'Put "{{knobs}}" or "{{knobs.NAME}}" in "request" or in the URL.'
            )

    def show_request(self, case: Case, knobs: Knobs) -> str:
        case = as_sent(case, self._config.reply)
        call = self._call(case, knobs)
        lines = [f"{call.method} {fill_text(self.name, case, knobs, _escape)}"]
        lines += [f"{name}: {'***' if names_credential(name) else value}" for name, value in call.headers.items()]
        if self._template is not None:
            lines += ["", json.dumps(fill_json(self._template, case, knobs), ensure_ascii=False)]
        return self.secrets.mask("\n".join(lines))

    def submit(self, ticket: int, case: Case, knobs: Knobs) -> None:
        # A run at a high rate repeats its questions. Keeping the case and the knobs keeps their ids from being reused.
        if not (made := self._calls.get(key := (id(case), id(knobs)))):
            made = self._call(case, knobs), case, knobs
            if len(self._calls) < _MAX_KEPT_CALLS and not (case.session or self._is_fresh(case)):
                self._calls[key] = made
        self._transport.submit(ticket, made[0])

    def _call(self, case: Case, knobs: Knobs) -> Call:
        call = Call(self._config.method, self._address.url, self._headers, body=None, reader=self._reader)
        if case.session or "session" in self._names:
            reader = partial(TurnReader, self._reader, case, self._config.reply) if case.session else self._reader
            case = as_sent(case, self._config.reply)
            call = dataclasses.replace(call, headers=self._headers_of(case), reader=reader)
        return filled(call, self._template, case, knobs)

    def _is_fresh(self, case: Case) -> bool:
        """Whether each request for the row has a session of its own."""
        return "session" in self._names and "session" not in case.extra

    def _headers_of(self, case: Case) -> dict[str, str]:
        """Other placeholders in a header are sent as they are. One that is left empty is not sent."""

        def session(placeholder: re.Match[str]) -> str:
            return fill_text(placeholder[0], case, {}) if "session" in names_in(placeholder[0]) else placeholder[0]

        headers = dict(self._headers)
        for name in self._session_headers:
            headers[name] = PLACEHOLDER.sub(session, headers[name])
            if not headers[name]:
                del headers[name]
        if case.session and case.session.cookie:
            own = [value for name, value in headers.items() if name.lower() == "cookie"]
            return with_header(headers, "Cookie", joined(*own, case.session.cookie))
        return headers

    def _reader(self, head: Head) -> Reader:
        return answer_reader(self._config.reply, self.read_data, self.transcript, head)
