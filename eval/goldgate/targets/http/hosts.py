"""A host's addresses, and which of them to connect to. The first may be dead, as ::1 often is for localhost."""

from __future__ import annotations

import contextlib
import selectors
import socket
import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

# Windows takes two seconds to report a refusal.
PATIENCE_SECONDS = 3.0
# The other addresses get this long once one has accepted.
GRACE_SECONDS = 0.25
# While no address accepts, one that was silent is tried again after this long: its service may have been starting.
SILENCE_SECONDS = 30.0

_ACCEPTED, _FAILED, _SILENT = range(3)


class SocketAddress(NamedTuple):
    family: int
    address: Any


# How each address last took a connection. That is a fact about the network, so all transports share it.
_states: dict[SocketAddress, int] = {}
_tried_at: dict[SocketAddress, float] = {}


def look_up(host: str, port: int) -> list[SocketAddress]:
    found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(SocketAddress(one[0], one[4]) for one in found))


def in_order(endpoints: Sequence[SocketAddress]) -> list[SocketAddress]:
    """Those that accept come first. One that never answers would use up a request's time, so it is left out."""
    states = {_states.get(endpoint) for endpoint in endpoints}
    age = time.monotonic() - max(_tried_at.get(endpoint, 0) for endpoint in endpoints)
    if states == {None} or (_SILENT in states and _ACCEPTED not in states and age >= SILENCE_SECONDS):
        try_all(endpoints)
    answering = [endpoint for endpoint in endpoints if _states.get(endpoint) != _SILENT]
    return sorted(answering or endpoints, key=lambda endpoint: _states.get(endpoint, _ACCEPTED))


@contextlib.contextmanager
def connecting(endpoint: SocketAddress) -> Iterator[None]:
    """Notes how an attempt ends, since a service may come up, or move, after its address was settled."""
    state = _FAILED
    try:
        yield
        state = _ACCEPTED
    finally:
        _states[endpoint] = state


def most_telling(errors: Sequence[OSError]) -> OSError:
    """Of the errors from a name's addresses, a refusal says more than that IPv6 is switched off."""
    return next((error for error in errors if isinstance(error, ConnectionRefusedError)), errors[-1])


def try_all(endpoints: Sequence[SocketAddress]) -> None:
    """Connects to all at once, and hangs up without sending anything."""
    if len(endpoints) < 2:
        return
    _tried_at.update(dict.fromkeys(endpoints, time.monotonic()))
    states = dict.fromkeys(endpoints, _FAILED)
    with contextlib.ExitStack() as sockets, selectors.DefaultSelector() as selector:
        for endpoint in endpoints:
            with contextlib.suppress(OSError):
                sock = sockets.enter_context(socket.socket(endpoint.family, socket.SOCK_STREAM))
                sock.setblocking(False)
                with contextlib.suppress(BlockingIOError):
                    sock.connect(endpoint.address)
                selector.register(sock, selectors.EVENT_WRITE, (endpoint, sock))
                states[endpoint] = _SILENT
        deadline = time.monotonic() + PATIENCE_SECONDS
        while selector.get_map() and (ready := selector.select(deadline - time.monotonic())):
            for endpoint, sock in (key.data for key, _ in ready):
                selector.unregister(sock)
                states[endpoint] = _FAILED if sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR) else _ACCEPTED
            if _ACCEPTED in states.values():
                deadline = min(deadline, time.monotonic() + GRACE_SECONDS)
    _states.update(states)
