"""A call as the bytes of an HTTP/1.1 request."""

from __future__ import annotations

import re
from functools import lru_cache
from urllib.parse import urlsplit

from .address import Origin, origin
from .call import Call

_SOUND_HEAD = re.compile(r"[!-~]+ [!-~]+ HTTP/1\.1\r\n(?:[!-9;-~]+: [\t\x20-\x7e\x80-\xff]*\r\n)*")


def encode_request(call: Call) -> tuple[Origin, bytes]:
    """Where to send it, and what. Raises ValueError if the URL or a header would break the request's framing."""
    destination, head = _head(call.method, call.url, tuple(call.headers.items()))
    if call.body is None and call.method not in ("POST", "PUT", "PATCH"):
        return destination, head + b"\r\n"
    body = call.body or b""
    return destination, b"%bContent-Length: %d\r\n\r\n%b" % (head, len(body), body)


@lru_cache(maxsize=256)
def _head(method: str, url: str, headers: tuple[tuple[str, str], ...]) -> tuple[Origin, bytes]:
    parts = urlsplit(url)
    fields = {"Host": parts.netloc, "Accept-Encoding": "identity", **{name.title(): value for name, value in headers}}
    query = f"?{parts.query}" if parts.query else ""
    head = f"{method} {parts.path or '/'}{query} HTTP/1.1\r\n"
    head += "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    if not _SOUND_HEAD.fullmatch(head) or head.count("\n") != len(fields) + 1:
        raise ValueError("the URL or a header holds a character that HTTP cannot carry")
    return origin(url), head.encode("latin-1")
