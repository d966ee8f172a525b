"""Gathers a streamed reply into one answer."""

from __future__ import annotations

import dataclasses
import functools
from typing import Any

from ...core.jsontext import canonical, compact, parse_json
from ...core.record import Reply, RequestFailed
from ...core.values import listed
from ...formats.json_path import JsonPath, json_path
from ..endings import STOPPED, check_ending, ending_of
from ..mapping import RefusalFlag, ReplyMapping
from ..protocols import Said
from ..reply import BAD_REPLY, check_no_error, decode_reply, read_reply, refusal_beside
from ..tool_calls import StreamedCalls
from ..usage import UNAIDED, StreamedUsage
from .events import Event, EventParser

BROKEN_STREAM = "broken stream"
DONE = "[DONE]"

_RESPONSE_ERROR = json_path("response.error")
ENDS = {DONE, "finish_reason", "done", "end", "complete", "message_stop"}
TEXT_EVENTS = ("", "message", "token", "delta", "data")
_LISTS = ("citations", "retrieved_ids", "contexts")
_SINGLES = ("claim", "stage_ms", "provider")


class StreamReader:
    """Joins the pieces of text, and takes each other field from whichever events have it.

    The events themselves are not kept, so that thousands of open streams stay small.
    """

    def __init__(self, mapping: ReplyMapping, parser: EventParser) -> None:
        self._mapping, self._parser = mapping, parser
        self._pieces: list[str] = []
        self._found: dict[str, list[object]] = {}
        self._marks: set[str] = set()
        self._ending = ""
        self._cited: tuple[int, ...] | None = None
        self._refused = False
        self._usage = StreamedUsage(mapping.usage)
        self._calls = StreamedCalls(mapping.tool_calls)
        self._session: object = None

    def feed(self, data: bytes) -> bool:
        for event in self._parser.feed(data):
            self._take(event)
        return DONE in self._marks

    def read_list(self, events: list[object]) -> Reply:
        for value in events:
            self._take(Event("", compact(value)))
        return self.finish()

    def finish(self) -> Reply:
        for event in self._parser.finish():
            self._take(event)
        if missing := self._missing_end():
            raise RequestFailed(BROKEN_STREAM, f"it ended without {missing}; reply.stream_end names another end")
        mapping = self._mapping
        gathered = {
            name: found[-1] if name in _SINGLES else _merged(found) for name, found in self._found.items() if found
        }
        # A closing event may hold the whole answer as a guard left it, which then counts instead of the pieces.
        if mapping.claim.steps == mapping.stream_text.steps or not gathered.get("claim"):
            gathered["claim"] = "".join(self._pieces)
        claim, calls = gathered["claim"], [call._asdict() for call in self._calls.calls()]
        if not (claim or calls or self._refused) and self._ending != "refusal":
            check_ending(self._ending, has_text=False)
            where = f"as {mapping.protocol.title} has it" if mapping.protocol else f"at {mapping.stream_text}"
            raise RequestFailed(BROKEN_STREAM, f"no event has text {where}; set reply.stream_text")
        gathered.update(refused=self._refused, usage=self._usage.usage(), tool_calls=calls, session=self._session)
        said = Said(claim, cited=self._cited) if isinstance(claim, str) and mapping.protocol else None
        return read_reply(gathered, _flat(mapping), said, self._ending)

    def _take(self, event: Event) -> None:
        if event.name == "error":
            raise _error_event(event)
        self._marks.add(event.name)
        data = event.data.strip()
        if data in (DONE, self._mapping.stream_end):
            self._marks.add(data)
        elif (
            not self._mapping.stream_text.steps
            and event.name in TEXT_EVENTS
            and (token := token_of(event.data)) is not None
        ):
            self._pieces.append(token)
        elif data.startswith("{"):
            self._take_object(event, decode_reply(data))
        elif event.name and data.startswith("["):
            self._take_object(event, {event.name: decode_reply(data)})

    def _take_object(self, event: Event, value: Any) -> None:
        mapping = self._mapping
        check_no_error(value, mapping)
        if value.get("type") == "error":
            raise _error_event(event)
        # A number under "end" is a token's offset or time, and no sign that the stream is whole.
        keys = [key for key, item in value.items() if item and (key != "end" or item is True)]
        self._marks.update(keys, map(str, map(value.get, ("type", "event"))))
        if (ending := ending_of(value)) == "error":
            raise RequestFailed(BAD_REPLY, "the stream's finish reason is an error")
        if value.get("type") == "response.failed":
            raise RequestFailed(STOPPED, f"it ended with response.failed: {compact(_RESPONSE_ERROR.find(value))}")
        self._ending = ending or self._ending
        self._refused |= bool(mapping.refused and mapping.refused.is_set(value))
        self._take_text(value)
        self._usage.take(value)
        self._calls.take(value, event.name + event.data)
        if mapping.session:
            # OpenAI Responses streams the object of a whole reply under "response".
            found_id = mapping.session.find(value) or mapping.session.find(value.get("response"))
            self._session = found_id or self._session
        for name in (*_SINGLES, *_LISTS):
            if (path := getattr(mapping, name)) and (item := path.find(value)) is not None:
                found = self._found.setdefault(name, [])
                if name in _SINGLES:
                    found[:] = [item]
                elif found[-1:] != [item]:
                    found.append(item)

    def _take_text(self, value: Any) -> None:
        mapping = self._mapping
        if mapping.protocol and mapping.protocol.read:
            piece, refusal, is_all, cited = mapping.protocol.read(value)
            if is_all:
                self._pieces.clear()
            if cited is not None:
                self._cited = (*(self._cited or ()), *cited)
        else:
            found = mapping.stream_text.find(value)
            piece, refusal = found if isinstance(found, str) else "", ""
            if not found:
                refusal = refusal_beside(mapping.stream_text, value)
        self._pieces.append(piece or refusal)
        self._refused |= bool(refusal and not piece)

    def _missing_end(self) -> str:
        """What should have marked the end, if it did not come. A cut stream looks like a short answer otherwise."""
        if end := self._mapping.stream_end:
            return "" if end == "close" or end in self._marks else end
        if self._ending:
            return ""
        if "choices" in self._marks:
            return "a finish reason"
        return "" if self._marks & ENDS else f"{DONE}, a finish reason or a done event"


def _error_event(event: Event) -> RequestFailed:
    return RequestFailed(BROKEN_STREAM, f"it sent an error event: {event.data}")


def token_of(data: str) -> str | None:
    """An event's text, bare or as a JSON string; None for an object. A bare token may be a brace or a pair of them."""
    try:
        value = parse_json(data) if data.lstrip().startswith(("{", '"')) else data
    except ValueError:
        return data
    return value if isinstance(value, str) else None if value else data


def _merged(found: list[object]) -> list[object]:
    """Sources may come one an event, or all again in each. One list is kept as it is, for `[2]` to index."""
    lists = [listed(item) for item in found]
    longest = max(lists, key=len)
    items = {canonical(item): item for sources in lists for item in sources}
    return longest if len(items) == len(set(map(canonical, longest))) else list(items.values())


@functools.lru_cache(maxsize=8)
def _flat(mapping: ReplyMapping) -> ReplyMapping:
    """The mapping for fields that are gathered under their own names. Messages still show the user's paths."""
    paths: dict[str, Any] = {
        name: JsonPath(path.text, (name,)) for name in (*_SINGLES, *_LISTS) if (path := getattr(mapping, name))
    }
    refused = RefusalFlag(json_path("refused"), negated=False)
    paths["session"] = mapping.session and JsonPath(mapping.session.text, ("session",))
    paths["tool_calls"] = json_path("tool_calls")
    return dataclasses.replace(mapping, error=None, refused=refused, usage=UNAIDED, **paths)
