"""Turns a reply's body, whole or streamed, into an answer."""

from __future__ import annotations

import dataclasses
import json
import re
from collections.abc import Callable
from functools import partial

from ...core.case import Case
from ...core.record import Failure, Reply, RequestFailed
from ..base import DataReader, RequestOutcome
from ..body import read_text
from ..conversation import continued
from ..mapping import ReplyMapping
from .call import Head, Reader
from .cookies import after_reply
from .events import event_parser
from .status import raised, status_error
from .stream import StreamReader

_MAX_ERROR_BODY = 1 << 16


def answer_reader(
    mapping: ReplyMapping, read_data: DataReader | None, transcript: list[str] | None, head: Head
) -> Reader:
    parser = event_parser(head.headers.get("content-type", "")) if 200 <= head.status < 300 else None
    read = partial(read_text, mapping, read_data)
    # Some services declare a stream of events, and then send the answer's bare text.
    is_stream = parser and not read_data and not mapping.expects_plain_text
    reader: Reader = StreamReader(mapping, parser) if parser and is_stream else TextReader(read, head)
    return reader if transcript is None else _Transcribed(reader, transcript)


def body_text(head: Head, body: bytes) -> str:
    try:
        return body.decode("utf-8" if body[:2] == b'{"' else json.detect_encoding(body))
    except UnicodeError:
        charset = re.search(r'charset="?([\w-]+)', head.headers.get("content-type", ""), re.I)
        try:
            return body.decode(charset[1] if charset else "utf-8", "replace")
        except (LookupError, UnicodeError):
            return body.decode("utf-8", "replace")


class TextReader:
    def __init__(self, read: Callable[[str], RequestOutcome], head: Head) -> None:
        self._read, self._head, self._body = read, head, bytearray()

    def feed(self, data: bytes) -> bool:
        self._body += data
        return self._head.status >= 300 and len(self._body) > _MAX_ERROR_BODY

    def finish(self) -> RequestOutcome:
        text = body_text(self._head, bytes(self._body))
        if not 200 <= self._head.status < 300:
            raise status_error(self._head, text.strip() or "the reply has no body")
        return self._read(text)


class TurnReader:
    """Reads the reply to a turn of a conversation, and takes its cookies."""

    def __init__(self, reader: Callable[[Head], Reader], case: Case, mapping: ReplyMapping, head: Head) -> None:
        assert case.session
        self._reader, self._mapping = reader(head), mapping
        self._cookie = after_reply(case.session.cookie, head.headers)
        # Both the old cookies and the new are kept out of the record.
        known = case.session._replace(cookie=f"{case.session.cookie}; {self._cookie}")
        self._case = dataclasses.replace(case, session=known)

    def feed(self, data: bytes) -> bool:
        try:
            return self._reader.feed(data)
        except RequestFailed as error:
            return bool(self._continued(error.failure))

    def finish(self) -> RequestOutcome:
        try:
            outcome = self._reader.finish()
        except RequestFailed as error:
            outcome = error.failure
        return self._continued(outcome)

    def _continued(self, outcome: RequestOutcome) -> RequestOutcome:
        """A failure is raised again."""
        if isinstance(outcome, Reply):
            outcome = dataclasses.replace(outcome, cookie=self._cookie)
        if isinstance(outcome := continued(outcome, self._case, self._mapping), Failure):
            raise raised(outcome)
        return outcome


class _Transcribed:
    """Keeps the whole body for `probe` to show, even when reading it fails."""

    def __init__(self, reader: Reader, transcript: list[str]) -> None:
        self._reader, self._transcript, self._body = reader, transcript, bytearray()

    def feed(self, data: bytes) -> bool:
        self._body += data
        self._transcript[:] = [self._body.decode("utf-8-sig", "replace")]
        return self._reader.feed(data)

    def finish(self) -> RequestOutcome:
        return self._reader.finish()
