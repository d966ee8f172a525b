"""Finds the tool calls in a reply or a stream, as the usual protocols and frameworks write them."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..core.record import UNNAMED, ToolCall
from ..core.values import listed
from ..formats.json_path import JsonPath, json_path
from ..formats.lists import CellText, cell_structure

# The value of reply.tool_calls unless it is set: each of the places below is tried.
USUAL_PLACES = JsonPath("auto", ())

# Everything at these is a call.
_PLAIN = ("tool_calls", "output.tool_calls")  # A function's own reply, and LangServe's
_CHAT = ("choices[0].message.tool_calls", "choices[0].message.function_call", "message.tool_calls")  # OpenAI, Ollama
_GEMINI = ("candidates[0].content.parts[*].functionCall", "candidates[0].content.parts[*].function_call")
_PLACES = tuple(map(json_path, (*_PLAIN, *_CHAT, *_GEMINI)))
# In OpenAI Responses and Anthropic, calls stand among other items. The provider's own searches are not counted.
_MIXED = tuple(map(json_path, ("output", "response.output", "content")))
_KINDS = ("function_call", "custom_tool_call", "mcp_call", "mcp_approval_request", "tool_use", "mcp_tool_use")
_SIGNS = frozenset(path.steps[0] for path in (*_PLACES, *_MIXED))
_CHAT_PIECES = json_path("choices[0].delta.tool_calls"), json_path("choices[0].delta.function_call")
_NAME = re.compile(r"[\w.:/-]+")
_ARGUMENTS = ("arguments", "args", "input", "parameters", "tool_input")


def find_calls(value: object, path: JsonPath | None) -> tuple[ToolCall, ...]:
    if path is not USUAL_PLACES:
        return _calls(path and path.find(value))
    if not isinstance(value, dict):
        return ()
    if isinstance(answer := value.get("answer_json"), dict) and answer.get("tool_calls"):
        return _calls(answer["tool_calls"])
    if _SIGNS.isdisjoint(value):
        return ()
    for place in _PLACES:
        if place.steps[0] in value and (found := place.find(value)) and (calls := _calls(found)):
            return calls
    lists = [place.find(value) for place in _MIXED if place.steps[0] in value]
    return _calls([item for found in lists for item in _objects(found) if item.get("type") in _KINDS])


def _objects(found: object) -> list[dict[str, Any]]:
    return [item for item in listed(found) if isinstance(item, dict)]


def _calls(found: object) -> tuple[ToolCall, ...]:
    """What cannot be read is still a call, or a row that expects none would pass."""
    if isinstance(found, str):
        found = cell_structure(CellText(found.strip()))
    return tuple(map(_call, listed(found))) if found else ()


def _call(item: object) -> ToolCall:
    if not isinstance(item, dict):
        return ToolCall(item if isinstance(item, str) and _NAME.fullmatch(item) else UNNAMED)
    inner = next((item[key] for key in ("function", "custom") if isinstance(item.get(key), dict)), item)
    names = (inner.get(key) for key in ("name", "tool", "tool_name", "toolName", "function"))
    name = next((name for name in names if name and isinstance(name, str)), UNNAMED)
    arguments = next((inner[key] for key in _ARGUMENTS if inner.get(key) is not None), "")
    return ToolCall(name, _as_text(arguments).strip() or "{}")


def _as_text(arguments: object) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


@dataclass
class _Begun:
    """A call whose arguments come in pieces. `whole` are its arguments if none does."""

    id: object
    name: str = ""
    whole: str = "{}"
    pieces: list[str] = field(default_factory=list)


class StreamedCalls:
    def __init__(self, path: JsonPath | None) -> None:
        self._path = path
        self._whole: list[ToolCall] = []
        self._begun: list[_Begun] = []
        self._by_index: dict[str, _Begun] = {}

    def take(self, event: Mapping[str, Any], text: str) -> None:
        """`text` is the event as it came. Looking for a word in it spares most events the search."""
        if self._path is USUAL_PLACES:
            if not ("tool_" in text or "unction" in text or "partial_json" in text or "mcp_" in text):
                return
            self._take_pieces(event)
        if not (calls := list(find_calls(event, self._path))):
            return
        # Ollama and Gemini send each call once. Others may send all of them again, as in a closing event.
        is_once = self._path is USUAL_PLACES and ("message" in event or "candidates" in event)
        repeats = "response" in event or (not is_once and calls[: len(self._whole)] == self._whole)
        self._whole = calls if repeats else self._whole + calls

    def calls(self) -> tuple[ToolCall, ...]:
        pieced = (ToolCall(one.name or UNNAMED, "".join(one.pieces).strip() or one.whole) for one in self._begun)
        return tuple(self._whole or pieced)

    def _take_pieces(self, event: Mapping[str, Any]) -> None:
        kind, index = event.get("type"), str(event.get("index"))
        if kind in ("content_block_start", "response.output_item.done"):
            for item in _objects(event.get("content_block") or event.get("item")):
                if item.get("type") in _KINDS:
                    self._begin(index, _Begun(None, *_call(item)))
        elif kind == "content_block_delta" and index in self._by_index:
            self._by_index[index].pieces += [str(one.get("partial_json", "")) for one in _objects(event.get("delta"))]
        for path in _CHAT_PIECES:
            for piece in _objects(path.find(event)):
                self._take_chat_piece(piece)

    def _take_chat_piece(self, piece: dict[str, Any]) -> None:
        """Some servers give every call the index 0, or none. So a call also begins with a name that has another id,
        and with another name once arguments have come.
        """
        function = next(iter(_objects(piece.get("function"))), piece)
        index, call_id, name = str(piece.get("index")), piece.get("id"), str(function.get("name") or "")
        call = self._by_index.get(index)
        if call and name and call.name:
            has_other_id = call_id != call.id if call_id else index == "None"
            if has_other_id or (name != call.name and any(call.pieces)):
                call = None
        call = call or self._begin(index, _Begun(call_id))
        if name != call.name:
            call.name += name
        if (arguments := function.get("arguments")) is not None:
            call.pieces.append(_as_text(arguments))

    def _begin(self, index: str, call: _Begun) -> _Begun:
        self._begun.append(call)
        self._by_index[index] = call
        return call
