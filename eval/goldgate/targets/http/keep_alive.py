"""A urllib handler that keeps its `http.client` connections alive."""

from __future__ import annotations

import contextlib
import http.client
import socket
import threading
import time
import urllib.request
from collections import defaultdict, deque
from dataclasses import dataclass

from .call import Terms
from .hosts import connecting, in_order, look_up, most_telling
from .network import is_socket_error_in_tls
from .reuse import RESET_CHECK_SECONDS, broke_on_send, is_quiet, reset_wait, was_reset


class _Response(http.client.HTTPResponse):
    def begin(self) -> None:
        """`http.client` passes over 100 Continue, but takes 102 and 103 for the reply."""
        super().begin()
        while 101 < self.status < 200:
            self.headers = None  # type: ignore[assignment]
            super().begin()


@dataclass
class _Link:
    """An open connection. The socket is kept apart because `http.client` lets go of it when a reply ends it."""

    connection: http.client.HTTPConnection
    sock: socket.socket
    pool: deque[_Link]
    connect_seconds: float
    idle_since: float = 0.0


class Lease:
    """One request's hold on a connection, through which another thread can cut it off."""

    def __init__(self) -> None:
        self.sent: float | None = None
        self._link: _Link | None = None
        self._cancelled = False
        self._lock, self._unsent = threading.Lock(), threading.Lock()
        self._unsent.acquire()

    def mark_sent(self) -> float:
        """The first call counts: a redirect or a second connection is part of the request's time, not of its lag."""
        if self.sent is None:
            self.sent = time.perf_counter()
            self._unsent.release()
        return self.sent

    def wait_until_sent(self, seconds: float) -> None:
        self._unsent.acquire(timeout=seconds)

    def hold(self, link: _Link) -> None:
        with self._lock:
            self._link = link
            if self._cancelled:
                raise socket.timeout

    def limit_wait(self, seconds: float | None) -> None:
        if self._link:
            self._link.sock.settimeout(seconds)

    def cancel(self) -> None:
        with self._lock:
            self._cancelled = True
            if self._link:
                with contextlib.suppress(OSError):
                    socket.socket.shutdown(self._link.sock, socket.SHUT_RDWR)

    def release(self, reusable: bool) -> None:
        with self._lock:
            link, self._link = self._link, None
        if link and reusable and not self._cancelled and link.connection.sock:
            link.idle_since = time.monotonic()
            link.pool.append(link)
        elif link:
            link.connection.close()


class LeasedRequest(urllib.request.Request):
    lease: Lease


class KeepAliveHandler(urllib.request.BaseHandler):
    """The caller reads the response, and then releases the request's lease."""

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._pools: dict[tuple[str, str, str | None], deque[_Link]] = defaultdict(deque)

    def http_open(self, request: LeasedRequest) -> http.client.HTTPResponse:
        # urllib's ProxyHandler leaves the far end of a tunnel in this attribute, for handlers to read.
        tunnel: str | None = getattr(request, "_tunnel_host", None)
        headers = {name.title(): value for name, value in request.header_items()}
        for_proxy = {}
        if tunnel and "Proxy-Authorization" in headers:
            for_proxy["Proxy-Authorization"] = headers.pop("Proxy-Authorization")
        pool = self._pools[request.type, request.host, tunnel]
        if link := self._take_idle(pool):
            # An open file keeps the socket alive to be asked, although the connection closes itself on an error.
            with link.sock.makefile("rb", buffering=0):
                try:
                    return _exchange(link, request, headers)
                except OSError as error:
                    if not _went_unread(error, link):
                        raise
            request.lease.release(reusable=False)
        return _exchange(self._connect(request, tunnel, for_proxy, pool), request, headers)

    https_open = http_open

    def close(self) -> None:
        for pool in list(self._pools.values()):
            while link := self._take_idle(pool):
                link.connection.close()

    def _take_idle(self, pool: deque[_Link]) -> _Link | None:
        while True:
            try:
                link = pool.pop()
            except IndexError:
                return None
            if time.monotonic() - link.idle_since < self._terms.max_idle and is_quiet(link.sock):
                return link
            link.connection.close()

    def _connect(
        self, request: LeasedRequest, tunnel: str | None, for_proxy: dict[str, str], pool: deque[_Link]
    ) -> _Link:
        connection = (
            http.client.HTTPSConnection(request.host, timeout=request.timeout, context=self._terms.tls())
            if request.type == "https"
            else http.client.HTTPConnection(request.host, timeout=request.timeout)
        )
        connection.response_class = _Response
        connection._create_connection = _dial  # type: ignore[attr-defined]
        if tunnel:
            connection.set_tunnel(tunnel, headers=for_proxy)
        request.lease.mark_sent()
        began = time.monotonic()
        try:
            connection.connect()
        except BaseException:
            connection.close()
            raise
        return _Link(connection, connection.sock, pool, time.monotonic() - began)


def _dial(address: tuple[str, int], timeout: float, _source: object) -> socket.socket:
    """As `socket.create_connection`, which raises only the last address's error."""
    errors = []
    for endpoint in in_order(look_up(*address)):
        try:
            with connecting(endpoint), contextlib.ExitStack() as stack:
                sock = stack.enter_context(socket.socket(endpoint.family, socket.SOCK_STREAM))
                sock.settimeout(timeout)
                sock.connect(endpoint.address)
                stack.pop_all()
                return sock
        except OSError as error:
            errors.append(error)
    raise most_telling(errors)


def _exchange(link: _Link, request: LeasedRequest, headers: dict[str, str]) -> http.client.HTTPResponse:
    request.lease.hold(link)
    request.lease.limit_wait(request.timeout)
    request.lease.mark_sent()
    try:
        link.connection.request(request.get_method(), request.selector, request.data, headers)
    except OSError as error:
        if is_socket_error_in_tls(error):
            raise BrokenPipeError from error
        raise
    return link.connection.getresponse()


def _went_unread(error: OSError, link: _Link) -> bool:
    """Whether the server had closed an idle connection just before the request reached it."""
    if not isinstance(error, http.client.RemoteDisconnected):
        return broke_on_send(error)
    until = time.monotonic() + reset_wait(link.connect_seconds)
    while not was_reset(link.sock):
        if time.monotonic() > until:
            return False
        time.sleep(RESET_CHECK_SECONDS)
    return True
