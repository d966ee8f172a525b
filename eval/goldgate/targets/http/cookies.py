"""The cookies of one conversation. All its requests go to one address, so Domain and Path decide nothing."""

from __future__ import annotations

import re
import time
from collections.abc import Mapping

from .status import unix_time

# Repeated headers are joined with a comma. The one in a date, as in "Wed, 21 Oct", has no name and = after it.
_NEXT_COOKIE = re.compile(r", (?=[^\s;,=]+=)")


def joined(*headers: str) -> str:
    """Cookie headers as one. Of two cookies with one name, the later counts."""
    return _header({name: value for header in headers for name, value in _pairs(header).items()})


def after_reply(cookie: str, headers: Mapping[str, str]) -> str:
    """The Cookie header for the next request, from that of the last and its reply's headers."""
    jar = _pairs(cookie)
    for line in _NEXT_COOKIE.split(headers.get("set-cookie", "")):
        first, _, attributes = line.partition(";")
        for name, value in _pairs(first).items():
            jar[name] = value
            if _has_expired({key.lower(): text for key, text in _pairs(attributes).items()}):
                del jar[name]
    return _header(jar)


def _has_expired(attributes: Mapping[str, str]) -> bool:
    if re.fullmatch(r"-?\d{1,18}", age := attributes.get("max-age", "")):
        return int(age) <= 0
    until = unix_time(attributes["expires"]) if "expires" in attributes else None
    return until is not None and until <= time.time()


def _pairs(text: str) -> dict[str, str]:
    parts = (part.partition("=") for part in text.split(";"))
    return {name.strip(): value.strip() for name, equals, value in parts if equals and name.strip()}


def _header(jar: Mapping[str, str]) -> str:
    return "; ".join(f"{name}={value}" for name, value in jar.items())
