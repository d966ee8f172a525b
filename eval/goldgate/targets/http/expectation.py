"""Holds an endpoint's reply to what was expected of it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from ...core.jsontext import parse_json
from ...core.record import RequestFailed
from ..base import RequestOutcome
from ..endpoint import Endpoint
from ..reply import BAD_REPLY
from .call import Head
from .events import event_parser
from .readers import body_text

ANYTHING = "*"

_PASSWORD_FIELD = re.compile(r"""\stype=["']?password\b""", re.I)


class ExpectationReader:
    def __init__(self, endpoint: Endpoint, head: Head) -> None:
        self._endpoint, self._head = endpoint, head
        self._body = bytearray()

    def feed(self, data: bytes) -> bool:
        self._body += data
        return False

    def finish(self) -> RequestOutcome:
        endpoint, status = self._endpoint, self._head.status
        text = body_text(self._head, bytes(self._body)).strip()
        if status not in (endpoint.status or range(200, 300)):
            wanted = f"expected {' or '.join(map(str, endpoint.status))}; " if endpoint.status else ""
            raise RequestFailed(f"http {status}", wanted + (text or "the reply has no body"))
        if endpoint.expect:
            self._require_values(text)
        if status < 300 and not any(path.steps[:1] == ("error",) for path, _ in endpoint.expect):
            self._refuse_disguised_error(text)
        return {}

    def _require_values(self, text: str) -> None:
        try:
            reply = parse_json(text)
        except ValueError:
            raise RequestFailed(BAD_REPLY, f"the reply is not JSON: {text or 'it is empty'}") from None
        for path, wanted in self._endpoint.expect:
            found = path.find(reply)
            if not (found not in (None, "", [], {}) if wanted == ANYTHING else _same(found, wanted)):
                expected = "some value" if wanted == ANYTHING else _shown(wanted)
                seen = "missing or null" if found is None else _shown(found)
                raise RequestFailed("wrong value", f"{path} should be {expected}, and is {seen}")

    def _refuse_disguised_error(self, text: str) -> None:
        """Services under strain, and gateways before them, report errors with a status of 200."""
        if text.startswith("<"):
            if _PASSWORD_FIELD.search(text) and not self._endpoint.status:
                raise RequestFailed(BAD_REPLY, "the reply is a login page; if that is right, add status: 200")
            if self._endpoint.request is not None and "<html" in text[:1000].lower():
                raise RequestFailed(BAD_REPLY, "the reply to a JSON request is an HTML page")
        for name, part in self._parts(text):
            if name == "error" or _holds_error(part):
                raise RequestFailed("error reply", part)

    def _parts(self, text: str) -> Iterator[tuple[str, str]]:
        if parser := event_parser(self._head.headers.get("content-type", "")):
            yield from (*parser.feed(bytes(self._body)), *parser.finish())
        else:
            yield "", text


def _holds_error(text: str) -> bool:
    try:
        return text.startswith("{") and '"error"' in text and bool(parse_json(text).get("error"))
    except ValueError:
        return False


def _same(found: object, wanted: object) -> bool:
    """Equality as in JSON, where true is not 1."""
    if isinstance(found, dict) and isinstance(wanted, dict):
        return found.keys() == wanted.keys() and all(_same(found[key], wanted[key]) for key in wanted)
    if isinstance(found, list) and isinstance(wanted, list):
        return len(found) == len(wanted) and all(map(_same, found, wanted))
    return found == wanted and isinstance(found, bool) == isinstance(wanted, bool)


def _shown(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
