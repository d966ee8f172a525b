"""Puts a token on a service's requests, and renews it without adding to any request's measured time."""

from __future__ import annotations

import dataclasses
import math
import queue
import threading
import time
from collections.abc import Callable

from ...core.record import Failure, RequestFailed
from ..base import Arrival
from .address import Origin, origin, with_header
from .call import Call, Transport
from .tokens import BearerToken

TOKEN = "{{token}}"
# A token is renewed when this share of its life has passed.
RENEW_AFTER = 0.75
# After a renewal that failed or did not help, the next is not tried for this long.
PAUSE_SECONDS = 10.0

_WAITING_SECONDS = 0.005


@dataclasses.dataclass
class _Request:
    """`began` is when it was first submitted, and `lost` the seconds from then until it was last sent."""

    call: Call
    began: float
    lost: float = 0.0
    token: str = ""
    was_rejected: bool = False


class RenewingTransport:
    """Only calls to `home` get the token. One that is answered with 401 is sent once more, with a new token."""

    def __init__(
        self,
        inner: Transport,
        home: Origin,
        fetch: Callable[[], BearerToken],
        now: Callable[[], float] = time.perf_counter,
    ) -> None:
        self._inner, self._home, self._fetch, self._now = inner, home, fetch, now
        self._token = ""
        self._renew_at = self._expires_at = self._paused_until = -math.inf
        self._is_fetching = False
        self._fetched: queue.SimpleQueue[tuple[BearerToken | Failure, float]] = queue.SimpleQueue()
        self._failure: Failure | None = None
        self._sent: dict[int, _Request] = {}
        self._held: dict[int, _Request] = {}

    def start(self) -> None:
        """Gets the first token before any request is due, or raises RequestFailed."""
        asked = self._now()
        self._use(self._fetch(), asked)

    def submit(self, ticket: int, call: Call) -> None:
        if origin(call.url) != self._home:
            self._inner.submit(ticket, call)
            return
        self._renew()
        request = _Request(call, self._now())
        if request.began < self._expires_at:
            self._send(ticket, request)
        else:
            self._held[ticket] = request

    def poll(self, wait: float) -> list[Arrival]:
        self._renew()
        ended = [] if self._is_fetching and self._now() >= self._expires_at else self._release()
        for arrival in self._inner.poll(0 if ended else min(wait, _WAITING_SECONDS) if self._held else wait):
            if (request := self._sent.pop(arrival.ticket, None)) is None:
                ended.append(arrival)
            elif self._goes_again(request, arrival):
                self._held[arrival.ticket] = request
            else:
                ended.append(arrival._replace(sent=arrival.sent - request.lost, done=arrival.done - request.lost))
        return ended

    def cancel(self, ticket: int) -> None:
        self._held.pop(ticket, None)
        self._sent.pop(ticket, None)
        self._inner.cancel(ticket)

    def close(self) -> None:
        self._inner.close()

    def _goes_again(self, request: _Request, arrival: Arrival) -> bool:
        if not isinstance(arrival.outcome, Failure) or arrival.outcome.cause != "http 401":
            return False
        now = self._now()
        if request.was_rejected:
            self._paused_until = now + PAUSE_SECONDS
            return False
        if request.token == self._token:
            if now < self._paused_until:
                return False
            self._renew_at = self._expires_at = now
        request.was_rejected = True
        return True

    def _renew(self) -> None:
        if not self._fetched.empty():
            fetched, asked = self._fetched.get()
            self._is_fetching = False
            if isinstance(fetched, BearerToken):
                self._use(fetched, asked)
            else:
                self._failure, self._paused_until = fetched, self._now() + PAUSE_SECONDS
        elif not self._is_fetching and self._now() >= max(self._renew_at, self._paused_until if self._failure else 0):
            self._is_fetching = True
            threading.Thread(target=self._fetch_aside, daemon=True).start()

    def _fetch_aside(self) -> None:
        asked = self._now()
        try:
            self._fetched.put((self._fetch(), asked))
        except RequestFailed as error:
            self._fetched.put((error.failure, asked))

    def _use(self, token: BearerToken, asked: float) -> None:
        life = token.seconds or math.inf
        # A tool may hand out the token that it has cached until that expires, and is not asked again before then.
        share = 1 if token.value == self._token else RENEW_AFTER
        self._token, self._failure = token.value, None
        self._renew_at, self._expires_at = asked + share * life, asked + life

    def _release(self) -> list[Arrival]:
        """Sends the requests that waited for a token, or fails them if none came."""
        held, self._held = self._held, {}
        now = self._now()
        if self._failure and now >= self._expires_at:
            return [Arrival(ticket, self._failure, request.began, now) for ticket, request in held.items()]
        for ticket, request in held.items():
            request.lost = now - request.began
            self._send(ticket, request)
        return []

    def _send(self, ticket: int, request: _Request) -> None:
        request.token = self._token
        given = request.call.headers
        headers = {name: value.replace(TOKEN, self._token) for name, value in given.items()}
        if headers == given:
            headers = with_header(headers, "Authorization", f"Bearer {self._token}")
        self._sent[ticket] = request
        self._inner.submit(ticket, dataclasses.replace(request.call, headers=headers))
