"""Parses one HTTP/1 response from bytes as they come. There is no I/O here."""

from __future__ import annotations

import re
from functools import lru_cache

from ...core.record import RequestFailed
from .call import BROKEN, CUT_SHORT, Head, make_head

MAX_HEAD_BYTES = 1 << 16

_HEAD_END = re.compile(rb"\n\r?\n")
_STATUS_LINE = re.compile(r"HTTP/1\.([01]) +([1-9][0-9][0-9])(?: [^\r]*)?\r?")
_FIELD = re.compile(r"([!-9;-~]+):([^\r]*)\r?")
_FOLD = re.compile(r"\r?\n[ \t]+")
_LENGTH = re.compile(r"([0-9]{1,18})(?:, *\1)*")
_CHUNK_SIZE = re.compile(rb"([0-9a-fA-F]{1,16})[ \t]*(?:;.*)?\r?")

_HEAD, _SIZED, _UNTIL_CLOSE, _SIZE_LINE, _CHUNK, _CHUNK_END, _TRAILER, _DONE = range(8)


class ResponseParser:
    """`reusable` is set once the response is `complete`, if its connection can carry another."""

    def __init__(self, method: str) -> None:
        self.head: Head | None = None
        self.complete = self.reusable = False
        self._method = method
        self._state = _HEAD
        self._held = b""
        self._left = 0
        self._persistent = False

    def feed(self, data: bytes) -> bytes:
        """The bytes of the body among `data`. Raises RequestFailed on what is not HTTP."""
        data, self._held = self._held + data, b""
        body = []
        start = 0
        while start < len(data) and self._state != _DONE:
            if self._state in (_SIZED, _CHUNK):
                body.append(piece := data[start : start + self._left])
                start += len(piece)
                self._left -= len(piece)
                if not self._left:
                    self._state = _DONE if self._state == _SIZED else _CHUNK_END
            elif self._state == _UNTIL_CLOSE:
                body.append(data[start:])
                start = len(data)
            else:
                start = self._take_framing(data, start)
        if self._state == _DONE:
            self.complete = True
            self.reusable = self._persistent = self._persistent and start == len(data)
        return b"".join(body)

    def end(self) -> None:
        """The connection has closed. Raises RequestFailed if that cut the response short."""
        if self._state not in (_UNTIL_CLOSE, _TRAILER, _DONE):
            raise RequestFailed(BROKEN, CUT_SHORT)
        self.complete, self.reusable = True, False

    def _take_framing(self, data: bytes, start: int) -> int:
        """Read the head or one line, or hold on to the part of it that has come. Gives where to go on."""
        if self._state == _HEAD:
            if not b"HTTP/1.".startswith(data[start : start + 7]):
                raise _not_http("it does not start with HTTP/1")
            end = found.end() if (found := _HEAD_END.search(data, start)) else 0
        else:
            end = data.find(b"\n", start) + 1
        if (end or len(data)) - start > MAX_HEAD_BYTES:
            raise _not_http(f"its head, or a line between its chunks, is over {MAX_HEAD_BYTES >> 10} kB")
        if not end:
            self._held = data[start:]
        elif self._state == _HEAD:
            self.head, self._persistent, self._state, self._left = _read_head(data[start:end], self._method)
        else:
            self._take_line(data[start : end - 1])
        return end or len(data)

    def _take_line(self, line: bytes) -> None:
        if self._state == _SIZE_LINE:
            if not (size := _CHUNK_SIZE.fullmatch(line)):
                raise _not_http("a chunk's size is not a number")
            self._left = int(size[1], 16)
            self._state = _CHUNK if self._left else _TRAILER
        elif self._state == _CHUNK_END:
            if line != b"\r":
                raise _not_http("a chunk does not end where its size says")
            self._state = _SIZE_LINE
        elif line in (b"", b"\r"):
            self._state = _DONE


# A server sends most lines of a head again and again, and often all of it, so each is parsed once.
@lru_cache(maxsize=64)
def _read_head(data: bytes, method: str) -> tuple[Head | None, bool, int, int]:
    """The head (None for an interim one), whether the connection lasts, the parser's next state and the body's size."""
    first, _, rest = data.decode("latin-1").partition("\n")
    if not (line := _STATUS_LINE.fullmatch(first)):
        raise _not_http("its status line is malformed")
    if "\n " in rest or "\n\t" in rest:
        rest = _FOLD.sub(" ", rest)
    status, fields = int(line[2]), list(map(_field, rest.split("\n")[:-2]))
    if status < 200 and status != 101:
        return None, False, _HEAD, 0
    head = Head(status, unique) if len(unique := dict(fields)) == len(fields) else make_head(status, fields)
    connection = head.headers.get("connection", "").lower()
    lasts = status != 101 and "close" not in connection and (line[1] == "1" or "keep-alive" in connection)
    if status in (101, 204, 304) or method == "HEAD":
        return head, lasts, _DONE, 0
    if "transfer-encoding" in head.headers:
        if head.headers["transfer-encoding"].lower() != "chunked":
            raise _not_http("its Transfer-Encoding is other than chunked")
        return head, lasts, _SIZE_LINE, 0
    if "content-length" not in head.headers:
        return head, lasts, _UNTIL_CLOSE, 0
    if not (length := _LENGTH.fullmatch(head.headers["content-length"])):
        raise _not_http("its Content-Length is not one number")
    return head, lasts, _SIZED if int(length[1]) else _DONE, int(length[1])


@lru_cache(maxsize=256)
def _field(line: str) -> tuple[str, str]:
    if not (found := _FIELD.fullmatch(line)):
        raise _not_http("a line of its head is not a header")
    return found[1].lower(), found[2].strip(" \t")


def _not_http(why: str) -> RequestFailed:
    return RequestFailed(BROKEN, f"it is not valid HTTP: {why}")
