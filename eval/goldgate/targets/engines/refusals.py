"""Changes a request to suit a server that has refused one of its fields. The server's own error says which."""

from __future__ import annotations

import re
from collections.abc import Collection

from ...core.record import Failure
from .jobs import Json

TEMPERATURE = "temperature"
_LIMIT, _NEWER_LIMIT = "max_tokens", "max_completion_tokens"
_ASK_USAGE = "stream_options"
_BAD_REQUEST = ("http 400", "http 422")
_UNSUPPORTED = re.compile("support|deprecated", re.I)

CHANGES = {
    _ASK_USAGE: "it is left out",
    _LIMIT: f"the limit is sent as {_NEWER_LIMIT}",
    TEMPERATURE: "the model samples at its own default, and its answers may vary",
}


def refused_field(body: Json, failure: Failure) -> str | None:
    """A temperature other than 0 was the user's choice, so it is never dropped."""
    if failure.cause not in _BAD_REQUEST:
        return None
    if _UNSUPPORTED.search(failure.detail):
        if _LIMIT in body and _NEWER_LIMIT in failure.detail:
            return _LIMIT
        if body.get(TEMPERATURE) == 0 and TEMPERATURE in failure.detail:
            return TEMPERATURE
    return _ASK_USAGE if _ASK_USAGE in body and _ASK_USAGE in failure.detail else None


def without_refused(body: Json, refused: Collection[str]) -> Json:
    kept = {key: value for key, value in body.items() if key not in refused}
    return {**kept, _NEWER_LIMIT: body[_LIMIT]} if _LIMIT in refused and _LIMIT in body else kept


def refuses_limit(failure: Failure) -> bool:
    """A reasoning model may answer with an error when it has used up its tokens before its first word."""
    return failure.cause in _BAD_REQUEST and bool(re.search(r"max_\w*tokens", failure.detail))
