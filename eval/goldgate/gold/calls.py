"""Reads tool calls as other tools write them, into the form of `expect_calls`."""

from __future__ import annotations

from ..core import values
from ..formats.lists import CellText, cell_structure
from .cells import says_none
from .further import tool_names

# OpenAI; LangChain and Ragas; DeepEval; Anthropic; others.
_ARGUMENTS = ("arguments", "args", "input_parameters", "input", "parameters", "params")
# What says nothing of the arguments. Any other key might hold them, and then none would be checked.
_BESIDE = {"name", "id", "call_id", "type", "index", "description", "reasoning", "output"}
_FORM = 'Write each call as {"name": "book_leave", "arguments": {"days": 3}}.'


def expected_calls(raw: object) -> list[object]:
    """A tool's name alone leaves its arguments free. The ValueError gives the remedy."""
    value = cell_structure(raw)
    if isinstance(value, str):
        if says_none(value) or value.strip().lower() == "no call":
            return []
        if "(" in value:
            raise ValueError(_FORM)
        return [{"name": name} for name in tool_names(value)]
    return list(map(_call, values.listed(value)))


def _call(raw: object) -> object:
    if isinstance(raw, str):
        return {"name": raw}
    call = raw.get("function", raw) if isinstance(raw, dict) else None
    if not isinstance(call, dict) or "name" not in call or call.keys() - {*_ARGUMENTS, *_BESIDE}:
        raise ValueError(_FORM)
    arguments: object = next((call[key] for key in _ARGUMENTS if call.get(key)), {})
    if isinstance(arguments, str) and not isinstance(arguments := cell_structure(CellText(arguments.strip())), dict):
        raise ValueError("The arguments of a call are no JSON object. Correct them.")
    return {"name": call["name"], "arguments": arguments}
