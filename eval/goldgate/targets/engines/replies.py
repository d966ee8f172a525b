"""Reads a model server's replies: a whole JSON object, or a stream whose pieces are timed as they come."""

from __future__ import annotations

import itertools
import json
import math
import zlib
from array import array
from collections.abc import Callable
from time import perf_counter
from typing import Any, NamedTuple

from ...core.jsontext import require_text
from ...core.record import RequestFailed
from ..http.call import Head, Reader
from ..http.events import Event, EventParser, event_parser
from ..http.readers import body_text
from ..http.status import status_error
from ..http.stream import BROKEN_STREAM, DONE
from ..reply import BAD_REPLY, decode_reply
from .jobs import WRONG_SHAPE, Json, wrong_shape
from .noise import FEWEST_TOKENS, is_noise
from .protocol import REPEAT_LIMIT

NO_TEXT = "no text"
REPETITION = "repetition"
WRONG_COUNT = "wrong count"

# What an event may tell besides `text` and `reasoning`. The last value that is given counts.
_WORDS = ("finish_reason", "model")
_NUMBERS = (
    *("prompt_tokens", "output_tokens", "cached_tokens", "reasoning_tokens"),
    *("server_prompt_ms", "server_decode_ms", "server_load_ms"),
)
_EVENT_STARTS = (b"data:", b"event:", b":")
# No model gives one stream 10,000 events a second, so closer ones were held back and let go together.
HELD_BACK_SECONDS = 1e-4
# Marks of a chat template and of the end are counted as tokens, and not shown.
_UNSEEN_TOKENS = 16
_BAD_ENDS = ("error", "abort")
_THINK, _END_THINK = "<think>", "</think>"

ReadEvent = Callable[[Json], Json]


def _object(text: str, cause: str) -> Json:
    value = decode_reply(text)
    if not isinstance(value, dict):
        raise RequestFailed(BAD_REPLY, f"the reply is not a JSON object: {text}")
    if value.get("error") or value.get("object") == "error":
        raise RequestFailed(cause, f"it sent an error: {_message(text)}")
    return value


def _message(body: str) -> str:
    try:
        error = (value := json.loads(body)).get("error") or value
        if isinstance(error, str):
            return error
        # A gateway such as OpenRouter passes the provider's own error on beside a message that says little.
        passed_on = (error.get("metadata") or {}).get("raw")
        return f"{error['message']}: {_message(str(passed_on))}" if passed_on else str(error["message"])
    except (*WRONG_SHAPE, RecursionError):
        return "the reply is a web page" if body.lstrip().startswith("<") else body.strip() or "the reply has no body"


class WholeReader:
    def __init__(self, head: Head, read: ReadEvent = lambda value: value) -> None:
        self._head, self._read = head, read
        self._body = bytearray()

    def feed(self, data: bytes) -> bool:
        self._body += data
        return False

    def finish(self) -> Json:
        text = body_text(self._head, bytes(self._body))
        if not 200 <= self._head.status < 300:
            raise status_error(self._head, _message(text))
        return self._read(_object(text, "error reply"))


def generation_reader(read: ReadEvent, head: Head) -> Reader:
    """From a server that does not stream, the text can be graded, but no token has a time."""
    if not 200 <= head.status < 300:
        return WholeReader(head)
    if parser := event_parser(head.headers.get("content-type", "")):
        return _TokenReader(read, parser)
    return _Unlabelled(read, WholeReader(head, lambda value: _Generation(read).add(value, math.nan).whole()))


class _Unlabelled:
    """Web frameworks do not label a stream unless they are told to, so its first bytes decide."""

    def __init__(self, read: ReadEvent, whole: Reader) -> None:
        self._read, self._reader, self._known = read, whole, False

    def feed(self, data: bytes) -> bool:
        if not self._known and data.strip():
            self._known = True
            if data.lstrip().startswith(_EVENT_STARTS):
                self._reader = _TokenReader(self._read, EventParser())
        return self._reader.feed(data)

    def finish(self) -> Any:
        return self._reader.finish()


class _Size(NamedTuple):
    """What is kept of a timed reply in place of its text."""

    text_bytes: int
    text_crc: int
    most_tokens: float


class _Generation:
    def __init__(self, read: ReadEvent) -> None:
        self._read = read
        self._fields: dict[str, Any] = {}
        self._pieces: list[str] = []
        self._stamps = array("d")
        self._thoughts: list[str] = []
        self._events = 0

    def add(self, event: Json, now: float) -> _Generation:
        try:
            fields = self._read(event)
            text, reasoning = require_text(fields.get("text") or ""), fields.get("reasoning")
        except WRONG_SHAPE as error:
            raise wrong_shape(error) from None
        if text or reasoning:
            self._pieces.append(text)
            self._stamps.append(now)
        if reasoning:
            self._thoughts.append(str(reasoning))
        self._events += 1
        self._fields.update({name: value for name, value in fields.items() if value})
        return self

    def whole(self) -> Json:
        fields = {name: self._fields[name] for name in _WORDS if isinstance(self._fields.get(name), str)}
        fields |= {
            name: n for name, n in self._fields.items() if name in _NUMBERS and type(n) in (int, float) and n > 0
        }
        if "finish_reason" not in fields:
            last = [piece.strip() for piece in self._pieces[-REPEAT_LIMIT:]]
            if len(last) == REPEAT_LIMIT and len(set(last)) == 1 and not self._thoughts:
                raise RequestFailed(REPETITION, f"it ended without a finish reason after {REPEAT_LIMIT} equal tokens")
            raise RequestFailed(BROKEN_STREAM, "it ended without a finish reason, as when the server dies")
        if fields["finish_reason"] in _BAD_ENDS:
            raise RequestFailed(BROKEN_STREAM, f'its finish reason is "{fields["finish_reason"]}"')
        text = "".join(self._pieces)
        # Without a reasoning parser, a server leaves the thoughts in the text. Some templates write the opening tag.
        _, closed, answer = text.partition(_END_THINK)
        answer = answer.lstrip() if closed else "" if text.lstrip().startswith(_THINK) else text
        ends = itertools.accumulate(map(len, self._pieces))
        first = next((at for at, end in zip(self._stamps, ends) if end > len(text) - len(answer)), math.nan)
        written = "".join(self._thoughts) + text
        if is_noise(written) and (fields["finish_reason"] != "length" or self._counted(fields) >= FEWEST_TOKENS):
            fields["noise"] = True
        size = self._size(written.encode(errors="replace"), fields)
        if self._thoughts:
            fields.pop("reasoning_tokens", None)  # The count matters only for tokens that the stream did not show.
        return {**fields, "text": answer, "stamps": self._stamps, "answer_stamp": first, "size": size}

    def _counted(self, fields: Json) -> float:
        return float(fields.get("output_tokens", len(self._pieces)))

    def _size(self, written: bytes, fields: Json) -> _Size:
        """A token is at least a byte of text, or an event without any, or reasoning that the server keeps back."""
        most = len(written) + self._events + fields.get("reasoning_tokens", 0) + _UNSEEN_TOKENS
        return _Size(len(written), zlib.crc32(written), most)


class _TokenReader:
    def __init__(self, read: ReadEvent, parser: EventParser) -> None:
        self._parser, self._generation = parser, _Generation(read)
        self._done = False
        self._last_read = math.nan

    def feed(self, data: bytes) -> bool:
        self._last_read = perf_counter()
        for event in self._parser.feed(data):
            self._take(event)
        return self._done

    def finish(self) -> Json:
        try:
            for event in self._parser.finish():
                self._take(event)
        except RequestFailed as error:
            raise RequestFailed(BROKEN_STREAM, f"at its end, {error.failure.detail}") from None
        return self._generation.whole()

    def _take(self, event: Event) -> None:
        data = event.data.strip()
        if event.name == "error":
            raise RequestFailed(BROKEN_STREAM, f"it sent an error: {_message(data)}")
        if data == DONE:
            self._done = True
        elif data and event.name != "ping":
            self._generation.add(_object(data, BROKEN_STREAM), self._last_read)


def with_times(generation: Json, timed: bool) -> dict[str, Any]:
    """A generation as a record's data, with times in milliseconds from when the request was sent."""
    data = dict(generation)
    stamps, answer, sent = data.pop("stamps"), data.pop("answer_stamp"), data.pop("sent")
    size = data.pop("size")
    if not stamps:
        raise RequestFailed(NO_TEXT, f'the reply ended ("{data["finish_reason"]}") without one token of text')
    if stamps[-1] - stamps[0] < (len(stamps) - 1) * HELD_BACK_SECONDS:
        stamps = [stamps[0]] * len(stamps)
    moments = {"first_token_ms": stamps[0], "first_answer_ms": answer, "last_token_ms": stamps[-1]}
    data |= {name: round((at - sent) * 1000, 3) for name, at in moments.items() if not math.isnan(at)}
    if timed:
        if (counted := data.get("output_tokens", 0)) > size.most_tokens:
            raise RequestFailed(WRONG_COUNT, f"it counts {counted:,} tokens in {size.text_bytes:,} bytes of text")
        data |= {"text_bytes": size.text_bytes, "text_crc": size.text_crc}
        data["gaps_ms"] = [round((later - earlier) * 1000, 3) for earlier, later in zip(stamps, stamps[1:])]
    return data
