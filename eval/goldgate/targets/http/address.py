"""A service's URL and headers, checked, with their secrets known."""

from __future__ import annotations

import base64
import ipaddress
import re
from dataclasses import dataclass
from urllib.parse import quote, unquote, unquote_plus, urlsplit, urlunsplit

from ...core.errors import InputError
from ...core.version import __version__
from ..config import Headers
from ..secrets import MASK, Secrets
from ..template import PLACEHOLDER

Origin = tuple[str, str, int]

URL_SAFE = "/%:@!$&'()*+,;=?[]~"
# A long run of letters and digits. A part of a URL that has no name but holds one may be a token, as in a webhook.
_RANDOM = re.compile(r"(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{16}", re.I)


@dataclass(frozen=True)
class Address:
    """`url` may still hold `{{placeholders}}`, and `shown` is fit to be recorded."""

    url: str
    shown: str
    headers: dict[str, str]


def read_address(url: str, headers: Headers, secrets: Secrets, place: str = "--http") -> Address:
    expanded = secrets.expand(url, place)
    try:
        parts = urlsplit(expanded)
        host = parts.netloc.rpartition("@")[2]
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        name, colon, port = host.partition(":")
        host = name.encode("idna").decode() + colon + port
    except ValueError:
        usable = False
    if not usable or re.search(r"[\s{}\x00-\x1f\x7f]", host):
        raise InputError(f"{place} is not an HTTP address. Write one that starts like http://localhost:8000.")
    sent = {"User-Agent": f"goldgate/{__version__}", "Accept-Encoding": "gzip"}
    if parts.username is not None:
        user, password = unquote(parts.username), unquote(parts.password or "")
        secrets.add("password", password or user)
        headers = (("Authorization", basic_login(user, password)), *headers)
    for name, _, value in (pair.partition("=") for pair in parts.query.split("&")):
        if not PLACEHOLDER.search(value):
            # Servers differ on whether a plus sign stands for a space.
            for spelling in {value, unquote(value), unquote_plus(value)}:
                secrets.add(name, spelling)
    for part in re.split("[/&]", f"{parts.path}/{parts.query}"):
        if "=" not in part and "{" not in part and _RANDOM.search(part):
            secrets.add("token", part)
    for name, template in headers:
        if name.lower() in ("content-length", "transfer-encoding"):
            raise InputError(f"The header {name} is set for each request from its body. Remove it.")
        value = secrets.expand(template, f"The header {name}")
        if not re.fullmatch(r"[\t\x20-\x7e\xa0-\xff]*", value):
            raise InputError(f"The header {name} holds a line break or a character that HTTP cannot carry. Remove it.")
        if not name.lower().startswith(("accept", "content-", "connection", "host", "user-agent")):
            secrets.add(name, value)
        sent = with_header(sent, name, value)
    shown_query = re.sub(r"=(?!\{\{)[^&]+", "=" + MASK, parts.query)
    path = _escaped(parts.path) or "/"
    return Address(
        urlunsplit((parts.scheme, host, path, _escaped(parts.query), "")),
        secrets.mask(urlunsplit((parts.scheme, host, parts.path, shown_query, ""))),
        sent,
    )


def basic_login(user: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{user}:{password}".encode(errors="surrogateescape")).decode()


def with_header(headers: dict[str, str], name: str, value: str) -> dict[str, str]:
    return {**{key: old for key, old in headers.items() if key.lower() != name.lower()}, name: value}


def _escaped(text: str) -> str:
    pieces = PLACEHOLDER.split(text)
    return "".join(
        f"{{{{{piece}}}}}" if index % 2 else quote(piece, URL_SAFE, errors="surrogateescape")
        for index, piece in enumerate(pieces)
    )


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def origin(url: str) -> Origin:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
