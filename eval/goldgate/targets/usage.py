"""Reads the tokens that a service says a reply took, under the names that the usual services give them."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import Any

from ..core.jsontext import parse_json
from ..core.record import Usage
from ..formats.json_path import JsonPath

# The default of `reply.usage`.
UNAIDED = JsonPath("auto", ("usage",))

_HOMES = ("usage", "usage_metadata", "usageMetadata", "token_usage")
# Ollama, and a table of predictions, have the counts beside the answer.
_BARE = frozenset(("eval_count", "completion_tokens", "output_tokens", "total_tokens"))
_SIGNS = _BARE.union(_HOMES)
# A stream's event may wrap the reply: `response` is OpenAI's, and `message` Anthropic's.
_WRAPPERS = ("response", "message")

_NAMES = {
    "input": ("prompt_tokens", "input_tokens", "prompt_eval_count", "promptTokenCount", "inputTokens", "promptTokens"),
    "output": (
        *("completion_tokens", "output_tokens", "eval_count"),
        *("candidatesTokenCount", "outputTokens", "completionTokens"),
    ),
    "total": ("total_tokens", "totalTokenCount", "totalTokens"),
    "cached": ("cached_tokens", "cachedContentTokenCount"),
    # Anthropic counts these two apart from `input_tokens`. The others count what was cached as part of the input.
    "cache_read": ("cache_read_input_tokens",),
    "cache_written": ("cache_creation_input_tokens",),
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names}
_DETAILS = ("prompt_tokens_details", "input_tokens_details")
_MAX_COUNT = 10**12


def find_usage(value: object, path: JsonPath | None) -> object:
    """What holds the counts in a whole reply, or None."""
    if path is not UNAIDED:
        return path and path.find(value)
    if not isinstance(value, dict) or _SIGNS.isdisjoint(value):
        return None
    for home in _HOMES:
        if found := value.get(home):
            return found
    return None if _BARE.isdisjoint(value) else value


def read_usage(found: object) -> Usage | None:
    """`found` is an object of counts, a list of them for several calls to a model, or a number that is the total.

    Counts that cannot be read are no usage. They never fail the request, whose answer may be all that is graded.
    """
    if isinstance(found, Usage):
        return found
    if not isinstance(found, list):
        return _usage(_counts(found))
    calls = [usage for call in found if (usage := _usage(_counts(call)))]
    if not calls or len(calls) < len(found):
        return None
    inputs = [call.input_tokens for call in calls if call.input_tokens is not None]
    total, cached = sum(call.total_tokens for call in calls), sum(call.cached_tokens for call in calls)
    return Usage(total, sum(inputs), cached) if len(inputs) == len(calls) else Usage(total)


class StreamedUsage:
    """A stream gives its counts in any of its events, each as the sum so far."""

    def __init__(self, path: JsonPath | None) -> None:
        self._path = path
        self._counts: dict[str, int] = {}
        self._calls: list[object] = []

    def take(self, event: Mapping[str, Any]) -> None:
        found = find_usage(event, self._path)
        if found is None and self._path is UNAIDED:
            for key in _WRAPPERS:
                if isinstance(wrapped := event.get(key), dict):
                    found = wrapped.get("usage")
        if isinstance(found, list):
            self._calls = found
        elif found is not None:
            for kind, number in _counts(found).items():
                self._counts[kind] = max(number, self._counts.get(kind, 0))

    def usage(self) -> Usage | None:
        return read_usage(self._calls) or _usage(self._counts)


def _counts(found: object) -> dict[str, int]:
    if isinstance(found, str) and found.startswith("{"):
        with contextlib.suppress(ValueError):
            found = parse_json(found)
    if not isinstance(found, dict):
        found = {"total_tokens": found}
    named = dict(found)
    for key in _DETAILS:
        if isinstance(details := found.get(key), dict):
            named["cached_tokens"] = details.get("cached_tokens")
    if "eval_count" in found:
        named.setdefault("prompt_eval_count", 0)  # Ollama leaves out a count of 0.
    if "prompt_tokens" in found:
        # A proxy that speaks for Anthropic in OpenAI's terms has added these to the prompt already.
        named.update(cache_read_input_tokens=None, cache_creation_input_tokens=None)
    numbers = ((_KINDS[name], _count(raw)) for name, raw in named.items() if name in _KINDS)
    return {kind: number for kind, number in numbers if number is not None}


def _count(raw: object) -> int | None:
    if isinstance(raw, str):
        with contextlib.suppress(ValueError):
            raw = float(raw)
    if isinstance(raw, bool) or not isinstance(raw, (int, float)) or not 0 <= raw < _MAX_COUNT:
        return None
    return int(raw)


def _usage(counts: Mapping[str, int]) -> Usage | None:
    if "input" not in counts or not ("output" in counts or "total" in counts):
        return Usage(counts["total"]) if "total" in counts else None
    read = counts.get("cache_read", 0)
    given = counts["input"] + read + counts.get("cache_written", 0)
    # Some services count reasoning only in the total.
    total = max(counts.get("total", 0), given + counts.get("output", 0))
    return Usage(total, given, min(given, read or counts.get("cached", 0)))
