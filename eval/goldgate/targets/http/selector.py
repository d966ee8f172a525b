"""The transport for high rates and many open streams: every connection on one thread, behind one selector."""

from __future__ import annotations

import contextlib
import math
import select
import selectors
import socket
import time
from collections import OrderedDict, defaultdict
from functools import partial
from time import perf_counter
from urllib.parse import urlsplit

from ...core.record import Failure, RequestFailed
from ..base import Arrival, RequestOutcome
from ..limits import Limit
from .address import Origin, origin
from .call import DRAIN_SECONDS, Call, Terms, Unpacker
from .hosts import SocketAddress, connecting, in_order, look_up, most_telling
from .link import Link, Waiting
from .network import explain
from .redirects import REDIRECT, redirected
from .request import encode_request
from .response import ResponseParser
from .reuse import RESET_CHECK_SECONDS, broke_on_send, is_quiet, reset_wait, was_reset

# A request yields this in place of an event, to be resumed after a moment.
_NAP = 0
_SELECT_LIMIT = Limit(500, "select() can watch on this system; use --transport urllib")
_FD_SETSIZE = 1024
# One look at every connection serves a burst of sends for this long, which saves asking each if it is still open.
_BURST_SECONDS = 0.005
_ENDED: Waiting[None] = (event for event in list[int]())
_KIND = selectors.DefaultSelector.__name__


class _Flight:
    """A request under way. `steps` carries it on from one wait to the next."""

    steps: Waiting[None]

    def __init__(self, ticket: int, call: Call, timeout: float) -> None:
        self.ticket, self.call = ticket, call
        self.sent = perf_counter()
        self.deadline = self.sent + timeout
        self.link: Link | None = None


class SelectorTransport:
    """Nothing moves between calls, so the caller must keep calling `poll`, and from one thread at a time."""

    def __init__(self, url: str, terms: Terms) -> None:
        self._terms = terms
        self._selector = selectors.DefaultSelector()
        self._limit = min(terms.limit, _SELECT_LIMIT) if _KIND == "SelectSelector" else terms.limit
        self._flights: OrderedDict[int, _Flight] = OrderedDict()
        self._draining: OrderedDict[int, _Flight] = OrderedDict()
        self._napping: list[_Flight] = []
        self._arrivals: list[Arrival] = []
        self._idle: dict[Origin, dict[Link, None]] = defaultdict(dict)
        self._looked = -math.inf
        self._endpoints: dict[Origin, list[SocketAddress]] = {}
        # A look-up blocks the thread, so it is best made before any request is due.
        with contextlib.suppress(OSError):
            self._endpoints[origin(url)] = look_up(*origin(url)[1:])

    def submit(self, ticket: int, call: Call) -> None:
        if (now := perf_counter()) - self._looked > _BURST_SECONDS:
            self._looked = now
            self._turn(now, now)
        if len(self._flights) >= self._limit.requests:
            self._arrivals.append(self._limit.refuse(ticket))
            return
        flight = self._flights[ticket] = _Flight(ticket, call, self._terms.timeout)
        flight.steps = self._carry(flight)
        self._resume(flight)

    def poll(self, wait: float) -> list[Arrival]:
        now = perf_counter()
        until, self._looked = now + wait, -math.inf
        while True:
            self._turn(now, now if self._arrivals else until)
            if self._arrivals or (now := perf_counter()) >= until:
                arrivals, self._arrivals = self._arrivals, []
                return arrivals

    def cancel(self, ticket: int) -> None:
        if flight := self._flights.pop(ticket, None):
            flight.steps.close()

    def close(self) -> None:
        for flight in [*self._flights.values(), *self._draining.values()]:
            flight.steps.close()
        self._flights.clear()
        for pool in self._idle.values():
            while pool:
                pool.popitem()[0].close()
        self._selector.close()

    def _turn(self, now: float, until: float) -> None:
        """Deadlines are judged by the time before the wait, so a reply that was in time is always read first."""
        for flights in (self._flights, self._draining):
            if flights:
                until = min(until, next(iter(flights.values())).deadline)
        napping, self._napping = self._napping, []
        for key, _ in self._ready(min(until - now, RESET_CHECK_SECONDS) if napping else until - now):
            key.data.wake()
        for flight in napping:
            self._resume(flight)
        while self._flights and (flight := next(iter(self._flights.values()))).deadline <= now:
            self._arrive(flight, explain(socket.timeout(), urlsplit(flight.call.url).netloc))
            flight.steps.close()
        while self._draining and (flight := next(iter(self._draining.values()))).deadline <= now:
            flight.steps.close()

    def _ready(self, wait: float) -> list[tuple[selectors.SelectorKey, int]]:
        selector = self._selector
        if wait > 0 and _KIND == "EpollSelector":
            # epoll rounds a wait up to whole milliseconds, which would all be send lag. select() does not,
            # but may overshoot by a small share of the wait, so it stops short and `poll` waits again for the rest.
            if (descriptor := selector.fileno()) < _FD_SETSIZE:  # type: ignore[attr-defined,unused-ignore]
                return selector.select(0) if select.select([descriptor], [], [], wait * 0.99)[0] else []
        elif _KIND == "SelectSelector" and not selector.get_map():
            time.sleep(max(wait, 0))  # Windows cannot select on nothing.
            return []
        return selector.select(wait)

    def _resume(self, flight: _Flight) -> None:
        if (events := next(flight.steps, None)) is not None:
            assert flight.link
            flight.link.watch(events)
            if events == _NAP:
                self._napping.append(flight)

    def _arrive(self, flight: _Flight, outcome: RequestOutcome) -> None:
        self._flights.pop(flight.ticket, None)
        self._arrivals.append(Arrival(flight.ticket, outcome, flight.sent, perf_counter()))

    def _carry(self, flight: _Flight) -> Waiting[None]:
        call = flight.call
        parser = ResponseParser(call.method)
        outcome: RequestOutcome
        try:
            try:
                destination, request = encode_request(call)
                data = yield from self._open(flight, destination, request)
                outcome = yield from self._read(flight, parser, data)
            except RequestFailed as error:
                outcome = error.failure
            except (OSError, ValueError) as error:
                outcome = explain(error, urlsplit(call.url).netloc)
            self._arrive(flight, outcome)
            if not parser.complete and not isinstance(outcome, Failure):
                yield from self._drain(flight, parser)
        finally:
            if flight.link and parser.reusable:
                self._keep(flight.link, self._idle[destination])
            elif flight.link:
                flight.link.close()
            # Without this the flight and its generator would hold each other until the collector runs.
            flight.link, flight.steps = None, _ENDED

    def _open(self, flight: _Flight, destination: Origin, request: bytes) -> Waiting[bytes]:
        """Send the request, and give the first bytes of its reply."""
        if link := self._take_idle(self._idle[destination]):
            self._hold(flight, link)
            flight.sent = perf_counter()
            try:
                yield from link.send(request)
                if data := (yield from link.receive()):
                    return data
                until = perf_counter() + reset_wait(link.connect_seconds)
                while not was_reset(link.sock):
                    if perf_counter() > until:
                        raise ConnectionError
                    yield _NAP
            except OSError as error:
                if not broke_on_send(error):
                    raise
            link.close()
        else:
            flight.sent = perf_counter()
        link = yield from self._connect(flight, destination)
        yield from link.send(request)
        if not (data := (yield from link.receive())):
            raise ConnectionError
        return data

    def _connect(self, flight: _Flight, destination: Origin) -> Waiting[Link]:
        scheme, host, port = destination
        endpoints = self._endpoints.get(destination) or look_up(host, port)
        errors = []
        for endpoint in in_order(endpoints):
            began = perf_counter()
            try:
                with connecting(endpoint):
                    self._hold(flight, link := Link(self._selector, endpoint))
                    yield from link.connect()
                break
            except OSError as error:
                errors.append(error)
                if flight.link:
                    flight.link.close()
        else:
            # A service that is starting may come up at another address.
            self._endpoints.pop(destination, None)
            raise most_telling(errors)
        self._endpoints[destination] = endpoints
        if scheme == "https":
            yield from link.secure(self._terms.tls(), host)
        link.connect_seconds = perf_counter() - began
        return link

    def _read(self, flight: _Flight, parser: ResponseParser, data: bytes) -> Waiting[RequestOutcome]:
        assert flight.link
        body = parser.feed(data)
        while parser.head is None:
            body = _parse(parser, (yield from flight.link.receive()))
        if onward := redirected(flight.call, parser.head):
            detail = (
                f"the service redirects to {urlsplit(onward.url).path}, and --transport selector follows no redirect"
            )
            raise RequestFailed(REDIRECT, f"{detail}; name that path with --http, or use --transport urllib")
        reader = Unpacker(flight.call, parser.head, self._terms.max_mb)
        while not (body and reader.feed(body)):
            if parser.complete:
                return reader.finish()
            body = _parse(parser, (yield from flight.link.receive()))
        return reader.finish(complete=True)

    def _drain(self, flight: _Flight, parser: ResponseParser) -> Waiting[None]:
        """Wait a moment for the end of a reply whose reader has had enough, to save its connection."""
        assert flight.link
        flight.deadline = perf_counter() + DRAIN_SECONDS
        self._draining[id(flight)] = flight
        try:
            with contextlib.suppress(OSError, RequestFailed):
                while not parser.complete:
                    _parse(parser, (yield from flight.link.receive()))
        finally:
            del self._draining[id(flight)]

    def _hold(self, flight: _Flight, link: Link) -> None:
        flight.link, link.wake = link, partial(self._resume, flight)

    def _keep(self, link: Link, pool: dict[Link, None]) -> None:
        link.idle_since, link.wake = perf_counter(), partial(_drop, link, pool)
        pool[link] = None

    def _take_idle(self, pool: dict[Link, None]) -> Link | None:
        while pool:
            link, _ = pool.popitem()
            young = perf_counter() - link.idle_since < self._terms.max_idle
            if young and (link.idle_since < self._looked or is_quiet(link.sock)):
                return link
            link.close()
        return None


def _drop(link: Link, pool: dict[Link, None]) -> None:
    """Whatever comes on an idle connection is its end."""
    del pool[link]
    link.close()


def _parse(parser: ResponseParser, data: bytes) -> bytes:
    if not data:
        parser.end()
        return b""
    return parser.feed(data)
