"""A list of endpoints as a target. The knob `endpoint` names the one that a request goes to."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Sequence
from functools import partial
from urllib.parse import urlsplit

from ...core.case import Case
from ...core.errors import InputError
from ...core.record import Knobs
from ..config import TargetConfig
from ..endpoint import Endpoint
from ..secrets import Secrets
from ..template import PLACEHOLDER
from .address import Address, origin, read_address, with_header
from .call import Call
from .expectation import ExpectationReader
from .network import proxy_for, settle
from .service import CarriedService, filled, open_transport, with_tokens

KNOB = "endpoint"


class EndpointService(CarriedService):
    def __init__(self, endpoints: Sequence[Endpoint], config: TargetConfig, home: str | None) -> None:
        """`home` is the URL that paths are on. The shared headers go to its host alone, since they hold credentials."""
        self.secrets = Secrets()
        self._home = read_address(home, config.header, self.secrets) if home else None
        self._routes = {endpoint.name: self._route(endpoint) for endpoint in endpoints}
        addresses = [address for _, address in self._routes.values()]
        if len({proxy_for(address.url, self.secrets) for address in addresses}) > 1:
            raise InputError("Some endpoints are reached through a proxy and some are not. Run each kind by itself.")
        hosts = dict.fromkeys(_root(address.shown) for address in addresses)
        self.name = addresses[0].shown if len(addresses) == 1 else ", ".join(hosts)
        self._transport = open_transport(max(address.url for address in addresses), config, self.secrets)
        if self._home:
            self._transport = with_tokens(self._transport, self._home.url, config, self.secrets)

    def start(self, wait: float) -> None:
        for url in {_root(address.url) for _, address in self._routes.values()}:
            settle(url, self.secrets)
        super().start(wait)

    def asks_questions(self, name: str) -> bool:
        endpoint, address = self._routes[name]
        return bool(PLACEHOLDER.search(address.url + json.dumps(endpoint.request)))

    def check(self, cases: Sequence[Case], configurations: Sequence[Knobs]) -> None:
        for knobs in configurations:
            for case in cases:
                self._call(case, knobs)

    def show_request(self, case: Case, knobs: Knobs) -> str:
        endpoint, address = self._routes[str(knobs[KNOB])]
        return f"{endpoint.method} {address.shown}"

    def submit(self, ticket: int, case: Case, knobs: Knobs) -> None:
        self._transport.submit(ticket, self._call(case, knobs))

    def _route(self, endpoint: Endpoint) -> tuple[Endpoint, Address]:
        place, home, url = f'The endpoint "{endpoint.name}"', self._home, endpoint.url
        if url.startswith("/"):
            if home is None:
                raise InputError(f"{place} is a path, but no service is named. Add --http URL, or give a whole URL.")
            url = _root(home.url) + url
        own = read_address(url, endpoint.header, self.secrets, place)
        at_home = home is not None and origin(home.url) == origin(own.url)
        headers = {} if endpoint.request is None else {"Content-Type": "application/json"}
        named = {name.lower() for name, _ in endpoint.header}
        # Both addresses carry the default headers, and those must not undo what the user set for the whole service.
        layers = [own.headers, home.headers if home and at_home else {}]
        layers.append({name: value for name, value in own.headers.items() if name.lower() in named})
        for name, value in (pair for layer in layers for pair in layer.items()):
            headers = with_header(headers, name, value)
        body = self.secrets.expand_json(endpoint.request)
        return dataclasses.replace(endpoint, request=body), dataclasses.replace(own, headers=headers)

    def _call(self, case: Case, knobs: Knobs) -> Call:
        endpoint, address = self._routes[str(knobs[KNOB])]
        call = Call(
            endpoint.method, address.url, address.headers, body=None, reader=partial(ExpectationReader, endpoint)
        )
        return filled(call, endpoint.request, case, {})


def _root(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}" if parts.scheme else url
