"""Reads a reply that has arrived whole: JSON, plain text, or events that were not declared as a stream."""

from __future__ import annotations

import re

from ..core.record import Reply, RequestFailed
from .base import DataReader, RequestOutcome
from .http.events import EventParser, LineParser
from .http.stream import StreamReader
from .mapping import ReplyMapping
from .reply import decode_reply, read_reply

_EVENTS = re.compile(r"\s*(?:(?::|id:|retry:).*\n[\r\n]*){0,20}(?:data|event):")
_JSON_LINES = re.compile(r"\s*\{.*\}[ \r]*\n\s*\{")
_PAGE = re.compile(r"\s*<(?:!doctype|html|head|body|\?xml)", re.I)


def read_text(mapping: ReplyMapping, read_data: DataReader | None, text: str) -> RequestOutcome:
    if read_data:
        return read_data(decode_reply(text))
    try:
        value = decode_reply(text)
    except RequestFailed:
        if parser := undeclared_parser(text):
            stream = StreamReader(mapping, parser)
            stream.feed(text.encode(errors="replace"))
            return stream.finish()
        if mapping.claim.steps or not is_plain_text(text):
            raise
        value = text.strip()
    if isinstance(value, dict):
        return read_reply(value, mapping)
    return _read_other(value, text, mapping)


def undeclared_parser(text: str) -> EventParser | None:
    """For a body that is not one JSON value."""
    return EventParser() if _EVENTS.match(text) else LineParser() if _JSON_LINES.match(text) else None


def is_plain_text(text: str) -> bool:
    """A login page is no answer, and neither is JSON that was cut short."""
    return bool(text.strip()) and not _PAGE.match(text) and not text.lstrip().startswith('{"')


def _read_other(value: object, text: str, mapping: ReplyMapping) -> Reply:
    if isinstance(value, list) and mapping.protocol:
        # Gemini streams one JSON list of events, unless the URL has alt=sse.
        return StreamReader(mapping, EventParser()).read_list(value)
    # The answer 3.10 is not 3.1.
    is_number = isinstance(value, (int, float)) and not isinstance(value, bool)
    return read_reply(text.strip() if is_number and not mapping.claim.steps else value, mapping)
