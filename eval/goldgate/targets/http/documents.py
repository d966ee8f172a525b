"""A service's documents: the endpoints that list them, and those that load, count and delete a scope of them."""

from __future__ import annotations

import dataclasses
import json
from dataclasses import dataclass
from functools import partial
from typing import Any

from ...core import values
from ...core.case import Case
from ...core.options import nested, option
from ...core.record import Knobs
from ...formats.json_path import JsonPath, json_path
from ..base import RequestOutcome
from ..endpoint import Endpoint, read_endpoints
from ..template import PLACEHOLDER
from .call import Call
from .endpoints import KNOB, EndpointService
from .expectation import ExpectationReader
from .readers import body_text


def uses(name: str, url: str, request: object) -> bool:
    return name in PLACEHOLDER.findall(url + json.dumps(request))


def _endpoint(name: str, needs: tuple[str, ...], **plain: object) -> Any:
    """What an entry leaves out is as in the plain protocol."""

    def read(raw: object) -> Endpoint:
        (found,) = read_endpoints([{**plain, **(raw if isinstance(raw, dict) else {"url": raw}), "name": name}])
        if lacking := [need for need in needs if not uses(need, found.url, found.request)]:
            raise ValueError(f"Put {{{{{lacking[0]}}}}} in its url or request.")
        return found

    return option(read({}), read, name, secret=True)


def _path(default: str) -> Any:
    return option(json_path(default), json_path, "a path into the reply")


_SCOPE = "/scopes/{{scope}}"


@dataclass(frozen=True)
class Documents:
    ingest: Endpoint = _endpoint("ingest", ("scope", "documents"), url=_SCOPE, request={"documents": "{{documents}}"})
    count: Endpoint = _endpoint("count", ("scope",), url=_SCOPE)
    delete: Endpoint = _endpoint("delete", ("scope",), url=_SCOPE, method="DELETE")
    list: Endpoint = _endpoint("list", (), url="/documents?offset={{offset}}")
    shape: object = option(None, lambda raw: raw, "one document's JSON, with {{id}}, {{title}} and {{text}}")
    batch: int = option(50, values.whole(1, 10_000), "documents in one request")
    count_at: JsonPath = _path("count")
    list_at: JsonPath = _path("documents")
    id_at: JsonPath = _path("id")
    title_at: JsonPath = _path("title")
    text_at: JsonPath = _path("text")


@dataclass(frozen=True)
class DocumentsConfig:
    documents: Documents = option(Documents(), nested(Documents, "documents"), "its endpoints", flag=False, secret=True)


class DocumentService(EndpointService):
    """A record's `data` has the reply's `text`."""

    def _call(self, case: Case, knobs: Knobs) -> Call:
        endpoint, _ = self._routes[str(knobs[KNOB])]
        return dataclasses.replace(super()._call(case, knobs), reader=partial(_Keeping, endpoint))


class _Keeping(ExpectationReader):
    def finish(self) -> RequestOutcome:
        super().finish()
        return {"text": body_text(self._head, bytes(self._body))}
