"""An endpoint as users list it: a request, and what its reply must look like."""

from __future__ import annotations

import dataclasses
import re
from dataclasses import dataclass

from ..core import values
from ..core.errors import InputError
from ..core.options import Layer, configure, option
from ..formats.json_path import JsonPath, json_path
from .config import Headers, read_headers

MAX_ENDPOINTS = 1000

_FORM = "List paths such as /health, or entries such as {name: ask, url: /ask, model: true}."


def _statuses(raw: object) -> tuple[int, ...]:
    found = tuple(map(values.whole(200, 599), values.listed(raw)))
    if {301, 302, 303, 307, 308}.intersection(found):
        raise ValueError("Redirects are followed, so give the status of the page that it leads to.")
    return found


def _expected(raw: object) -> tuple[tuple[JsonPath, object], ...]:
    if not isinstance(raw, dict):
        raise ValueError("Put paths and their values under it, such as {status: ok, db.connected: true}.")
    return tuple((json_path(path), value) for path, value in raw.items())


def _body(raw: object) -> object:
    if not isinstance(raw, (dict, list)):
        raise ValueError("Write the JSON body under it, as keys and values or as a list.")
    return raw


_method = values.one_of("GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")


@dataclass(frozen=True)
class Endpoint:
    """`layer` and `max_ms` matter only to `smoke`. With no `status`, any from 200 to 299 is right."""

    url: str = option("", values.text, "a path on the service of --http, or a whole URL", secret=True)
    name: str = option("", values.text, "what reports call it")
    method: str = option("", _method, "the HTTP method")
    request: object = option(None, _body, "the JSON body", secret=True)
    header: Headers = option((), read_headers, "headers of its own", secret=True)
    model: bool = option(False, values.yes_no, "whether a request spends model quota")
    status: tuple[int, ...] = option((), _statuses, "the right status, or a list of them")
    expect: tuple[tuple[JsonPath, object], ...] = option((), _expected, "values at paths of the reply", secret=True)
    layer: str = option("service", values.text, "the group that it is reported in")
    max_ms: float = option(2000.0, values.between(0.001, 1e9), "the limit on its latency")


def read_endpoints(raw: object) -> tuple[Endpoint, ...]:
    entries = raw.split(",") if isinstance(raw, str) else raw
    if not isinstance(entries, (list, tuple)) or not entries:
        raise ValueError(_FORM)
    if len(entries) > MAX_ENDPOINTS:
        raise ValueError(f"That is more than the limit of {MAX_ENDPOINTS:,} entries. List fewer.")
    found = tuple(_endpoint(entry, number) for number, entry in enumerate(entries, 1))
    numbers: dict[str, int] = {}
    for number, endpoint in enumerate(found, 1):
        if (first := numbers.setdefault(endpoint.name, number)) != number:
            raise ValueError(f'Entries {first} and {number} have the same name. Give each its own "name".')
    return found


def _endpoint(entry: object, number: int) -> Endpoint:
    fields = {"url": entry} if isinstance(entry, str) else entry
    if not isinstance(fields, dict):
        raise ValueError(f"Entry {number} is neither a path nor keys and values. {_FORM}")
    try:
        endpoint = configure(Endpoint, [Layer(fields, lambda key: f"In entry {number}, {key}")])
    except InputError as error:
        raise ValueError(str(error)) from None
    if not re.match(r"/(?!/)|https?://|\$\{", endpoint.url):
        raise ValueError(f'Entry {number} needs a "url" that starts with one / or with http:// or https://.')
    method = endpoint.method or ("GET" if endpoint.request is None else "POST")
    # The host and the query are left out of the name, since either may hold a secret.
    path = re.sub(r"^https?://[^/?#]*|[?#].*", "", endpoint.url) or "/"
    name = endpoint.name or (path if method == "GET" else f"{method} {path}")
    return dataclasses.replace(endpoint, name=name, method=method)
