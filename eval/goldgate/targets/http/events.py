"""Splits a byte stream into events: server-sent ones, or one JSON value a line."""

from __future__ import annotations

import re
from typing import NamedTuple

_LINES = re.compile(r"ndjson|json-?l(?:ines)?\b|stream\+json")


class Event(NamedTuple):
    name: str
    data: str


class EventParser:
    """Works on bytes, so that a character split across reads stays whole and U+2028 does not end a line."""

    def __init__(self) -> None:
        self._partial = bytearray()
        self._after_cr = False
        self._name = ""
        self._data: list[str] = []

    def feed(self, data: bytes) -> list[Event]:
        if not data:
            return []
        skip = self._after_cr and data.startswith(b"\n")
        self._after_cr = data.endswith(b"\r")
        events = []
        for piece in data[skip:].splitlines(keepends=True):
            self._partial += piece
            if piece.endswith((b"\n", b"\r")):
                events += self._end_line()
        return events

    def finish(self) -> list[Event]:
        """The last event, from a server that left out the blank line after it."""
        return self._end_line() + self._end_line()

    def _end_line(self) -> list[Event]:
        line = self._partial.rstrip(b"\r\n").decode("utf-8", "replace").removeprefix("\ufeff")
        self._partial.clear()
        return self._take_line(line)

    def _take_line(self, line: str) -> list[Event]:
        if not line:
            events = [Event(self._name, "\n".join(self._data))] if self._name or self._data else []
            self._name, self._data = "", []
            return events
        field, _, value = line.partition(":")
        if field == "data":
            self._data.append(value.removeprefix(" "))
        elif field == "event":
            self._name = value.strip()
        elif field == "error":
            # Older llama.cpp servers report a failure under a field of this name.
            self._name, self._data = "error", [value.strip()]
        return []


class LineParser(EventParser):
    """For JSON Lines, in which each line is the data of an event."""

    def _take_line(self, line: str) -> list[Event]:
        return [Event("", line)] if line.strip() else []


def event_parser(content_type: str) -> EventParser | None:
    """The parser for a body of this type, if it is a stream."""
    kind = content_type.lower()
    if "text/event-stream" in kind:
        return EventParser()
    return LineParser() if _LINES.search(kind) else None
