"""One non-blocking connection. A method that must wait is a generator, and yields the event that it waits for."""

from __future__ import annotations

import contextlib
import os
import selectors
import socket
from collections.abc import Callable, Generator
from selectors import EVENT_READ, EVENT_WRITE
from typing import TYPE_CHECKING, TypeVar

from .hosts import SocketAddress

if TYPE_CHECKING:
    import ssl

T = TypeVar("T")
Waiting = Generator[int, None, T]

# More than a TLS record holds, so no bytes stay behind in OpenSSL, where the selector would not see them.
_READ_SIZE = 1 << 16
# By name, since a Python without ssl can still speak http.
_TLS_WAITS = {"SSLWantReadError": EVENT_READ, "SSLWantWriteError": EVENT_WRITE}


class Link:
    """`wake` is what to call when the event that it watches for has come."""

    wake: Callable[[], None]

    def __init__(self, selector: selectors.BaseSelector, endpoint: SocketAddress) -> None:
        self.sock = socket.socket(endpoint.family, socket.SOCK_STREAM)
        self.connect_seconds = self.idle_since = 0.0
        self._address = endpoint.address
        self._selector = selector
        self._events = 0

    def connect(self) -> Waiting[None]:
        self.sock.setblocking(False)
        self.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with contextlib.suppress(BlockingIOError):
            self.sock.connect(self._address)
        yield EVENT_WRITE
        if code := self.sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
            raise OSError(code, os.strerror(code))

    def secure(self, context: ssl.SSLContext, host: str) -> Waiting[None]:
        self.watch(0)
        self.sock = sock = context.wrap_socket(self.sock, server_hostname=host, do_handshake_on_connect=False)
        while True:
            try:
                return sock.do_handshake()
            except OSError as error:
                wanted = _wanted(error, EVENT_READ)
            yield wanted

    def send(self, data: bytes | memoryview) -> Waiting[None]:
        while True:
            try:
                if (count := self.sock.send(data)) == len(data):
                    return
                data, wanted = memoryview(data)[count:], EVENT_WRITE
            except OSError as error:
                wanted = _wanted(error, EVENT_WRITE)
            yield wanted

    def receive(self) -> Waiting[bytes]:
        """The next bytes, or none at the end. It always waits first, so one fast reply cannot hold up the others."""
        wanted = EVENT_READ
        while True:
            yield wanted
            try:
                return self.sock.recv(_READ_SIZE)
            except OSError as error:
                wanted = _wanted(error, EVENT_READ)

    def watch(self, events: int) -> None:
        if events == self._events:
            return
        if not events:
            self._selector.unregister(self.sock)
        elif self._events:
            self._selector.modify(self.sock, events, self)
        else:
            self._selector.register(self.sock, events, self)
        self._events = events

    def close(self) -> None:
        # A selector forgets a socket if Ctrl-C comes while its events are being changed.
        with contextlib.suppress(KeyError):
            self.watch(0)
        self.sock.close()


def _wanted(error: OSError, event: int) -> int:
    """The event to wait for before trying again. Raises the error if it does not ask for a wait."""
    if not (wanted := event if isinstance(error, BlockingIOError) else _TLS_WAITS.get(type(error).__name__)):
        raise error
    return wanted
