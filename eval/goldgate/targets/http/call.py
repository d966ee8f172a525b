"""One HTTP exchange, apart from the transport that carries it."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

from ...core.record import RequestFailed
from ...formats.files import MB
from ..base import Arrival, RequestOutcome
from ..limits import Limit

if TYPE_CHECKING:
    import ssl

BROKEN = "broken reply"
CUT_SHORT = "the connection closed before its end"
# How long a connection may take to end a reply that its reader has finished with, and so be kept.
DRAIN_SECONDS = 1


class Head(NamedTuple):
    """A reply's status and headers, with their names in lower case."""

    status: int
    headers: Mapping[str, str]


def make_head(status: int, fields: Iterable[tuple[str, str]]) -> Head:
    """The values of a header that is given twice are joined with a comma."""
    headers: dict[str, str] = {}
    for name, value in fields:
        name, value = name.lower(), value.rstrip(" \t")
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    return Head(status, headers)


class Reader(Protocol):
    """Takes a reply's body as it comes. Either method may raise RequestFailed."""

    def feed(self, data: bytes) -> bool:
        """Whether the reply is complete, even though the server has not ended it."""

    def finish(self) -> RequestOutcome: ...


@dataclass(frozen=True)
class Call:
    method: str
    url: str
    headers: Mapping[str, str]
    body: bytes | None
    reader: Callable[[Head], Reader]


@dataclass(frozen=True)
class Terms:
    """What every transport holds to. `tls` gives the context for https, which is slow to make and so made on demand."""

    tls: Callable[[], ssl.SSLContext]
    timeout: float
    max_mb: float
    max_idle: float
    limit: Limit


class Transport(Protocol):
    """Carries calls. Its methods are those of a `Service`."""

    def submit(self, ticket: int, call: Call) -> None: ...

    def poll(self, wait: float) -> list[Arrival]: ...

    def cancel(self, ticket: int) -> None: ...

    def close(self) -> None: ...


class Unpacker:
    """A reader that decompresses for another, and stops at the size limit without expanding what lies past it."""

    def __init__(self, call: Call, head: Head, max_mb: float) -> None:
        self._reader = call.reader(head)
        self._max_mb = max_mb
        self._room = int(max_mb * MB)
        encoding = head.headers.get("content-encoding", "identity").strip().lower()
        if encoding not in ("identity", "", "gzip", "x-gzip", "deflate"):
            raise RequestFailed(BROKEN, f"it is compressed with {encoding}; have the service use gzip or nothing")
        self._inflater = None if encoding in ("identity", "") else _inflater()
        self._inflating = False
        # A body's first bytes, until there are enough to tell which kind of deflate it is.
        self._start = b"" if encoding == "deflate" else None

    def feed(self, data: bytes) -> bool:
        if self._inflater is not None:
            data = self._inflate(data)
        self._room -= len(data)
        if self._room < 0:
            raise RequestFailed(
                "too large", f"the reply is over {self._max_mb:g} MB; raise --max-reply-mb if it is right"
            )
        return self._reader.feed(data)

    def finish(self, complete: bool = False) -> RequestOutcome:
        """`complete` says that the reader has seen the end, so that the rest of the packing does not matter."""
        if self._inflating and not complete:
            raise RequestFailed(BROKEN, "its compressed body is cut short")
        return self._reader.finish()

    def _inflate(self, packed: bytes) -> bytes:
        if self._start is not None:
            packed = self._start = self._start + packed
            self._inflating = bool(packed)
            if len(packed) < 2:
                return b""
            self._inflater, self._start = _deflate_inflater(packed[:2]), None
        plain = bytearray()
        while packed and len(plain) <= self._room and self._inflater is not None:
            try:
                plain += self._inflater.decompress(packed, self._room + 1 - len(plain))
            except zlib.error:
                raise RequestFailed(BROKEN, "it is marked as compressed, and cannot be unpacked") from None
            packed, self._inflating = self._inflater.unused_data, not self._inflater.eof
            if self._inflater.eof:
                self._inflater = _inflater()  # A gzip body may be several members.
        return bytes(plain)


def _inflater() -> zlib._Decompress:
    return zlib.decompressobj(32 + zlib.MAX_WBITS)


def _deflate_inflater(start: bytes) -> zlib._Decompress:
    """Some servers leave out zlib's header (RFC 9110, section 8.4.1.2)."""
    try:
        _inflater().decompress(start)
    except zlib.error:
        return zlib.decompressobj(-zlib.MAX_WBITS)
    return _inflater()
