"""The default transport: a urllib opener, with a thread for each request in flight."""

from __future__ import annotations

import contextlib
import http.client
import urllib.request
from collections import deque
from functools import partial
from time import perf_counter
from urllib.parse import urlsplit

from ...core.record import Failure, RequestFailed
from ..base import Arrival, Inbox, RequestOutcome
from ..limits import not_sent
from ..workers import Workers
from .call import BROKEN, CUT_SHORT, DRAIN_SECONDS, Call, Head, Terms, Unpacker, make_head
from .keep_alive import KeepAliveHandler, Lease, LeasedRequest
from .network import explain
from .redirects import REDIRECT, redirected

MAX_REDIRECTS = 5
_READ_SIZE = 1 << 16
_MAX_UNSENT = 4
_MAX_TURN_SECONDS = 0.1


class ThreadedTransport:
    def __init__(self, proxy: str | None, terms: Terms) -> None:
        self._terms = terms
        self._proxy_name = proxy and urlsplit(proxy).netloc.rpartition("@")[2]
        self._handler = KeepAliveHandler(terms)
        self._opener = urllib.request.OpenerDirector()
        self._opener.add_handler(self._handler)
        if proxy:
            self._opener.add_handler(urllib.request.ProxyHandler({"http": proxy, "https": proxy}))
        self._workers = Workers()
        self._inbox = Inbox()
        self._leases: dict[int, Lease] = {}
        self._latest: deque[Lease] = deque(maxlen=_MAX_UNSENT)
        self._closed = False

    def submit(self, ticket: int, call: Call) -> None:
        if len(self._leases) >= self._terms.limit.requests:
            self._inbox.put(self._terms.limit.refuse(ticket))
            return
        # Requests take turns up to the point of leaving, which needs nothing of the target. A harness that is behind
        # would otherwise start thousands of threads, and lose its time to their fight for the interpreter's lock.
        if len(self._latest) == _MAX_UNSENT and self._latest[0].sent is None:
            self._latest[0].wait_until_sent(_MAX_TURN_SECONDS)
        lease = self._leases[ticket] = Lease()
        try:
            self._workers.run(partial(self._carry, ticket, call, lease))
            self._latest.append(lease)
        except RuntimeError:
            del self._leases[ticket]
            self._inbox.put(not_sent(ticket, "the system's limit on threads is reached; use --transport selector"))

    def poll(self, wait: float) -> list[Arrival]:
        return self._inbox.take(wait)

    def cancel(self, ticket: int) -> None:
        if lease := self._leases.pop(ticket, None):
            lease.cancel()

    def close(self) -> None:
        self._closed = True
        for ticket in list(self._leases):
            self.cancel(ticket)
        self._workers.close()
        self._handler.close()

    def _carry(self, ticket: int, call: Call, lease: Lease) -> None:
        response = None
        outcome: RequestOutcome
        try:
            response, head = self._open(call, lease)
            outcome = _read(response, Unpacker(call, head, self._terms.max_mb), lease)
        except RequestFailed as error:
            outcome = error.failure
        except (OSError, ValueError, http.client.HTTPException) as error:
            outcome = explain(error, urlsplit(call.url).netloc, self._proxy_name)
        sent, done = lease.mark_sent(), perf_counter()
        self._leases.pop(ticket, None)
        self._inbox.put(Arrival(ticket, outcome, sent, done))
        if response is not None:
            _leave(response, lease, drain=not isinstance(outcome, Failure))
        lease.release(reusable=False)
        if self._closed:
            self._handler.close()

    def _open(self, call: Call, lease: Lease) -> tuple[http.client.HTTPResponse, Head]:
        for _ in range(MAX_REDIRECTS + 1):
            request = LeasedRequest(call.url, call.body, dict(call.headers), method=call.method)
            request.lease = lease
            response: http.client.HTTPResponse = self._opener.open(request, timeout=self._terms.timeout)
            head = make_head(response.status, response.headers.raw_items())
            try:
                onward = redirected(call, head)
            except RequestFailed:
                response.close()
                raise
            if onward is None:
                return response, head
            _leave(response, lease, drain=response.length is not None)
            call = onward
        raise RequestFailed(REDIRECT, f"the service redirects more than {MAX_REDIRECTS} times")


def _read(response: http.client.HTTPResponse, reader: Unpacker, lease: Lease) -> RequestOutcome:
    try:
        while data := response.read1(_READ_SIZE):
            if reader.feed(data):
                return reader.finish(complete=True)
    except http.client.IncompleteRead:
        raise RequestFailed(BROKEN, CUT_SHORT) from None
    if response.length:
        raise RequestFailed(BROKEN, CUT_SHORT)
    # Releasing before the arrival is known lets the caller's next request have this connection.
    response.close()
    lease.release(reusable=True)
    return reader.finish()


def _leave(response: http.client.HTTPResponse, lease: Lease, drain: bool) -> None:
    """Give the connection back if the reply can be read to its end, and close it otherwise."""
    if drain and not response.closed:
        with contextlib.suppress(OSError, ValueError, http.client.HTTPException):
            lease.limit_wait(DRAIN_SECONDS)
            response.read(_READ_SIZE)
            lease.release(reusable=response.isclosed())
    response.close()
    lease.release(reusable=False)
