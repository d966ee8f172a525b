"""Why a model stopped writing, in the words of each usual protocol."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..core.record import RequestFailed
from ..formats.json_path import json_path

STOPPED = "stopped early"

_PATHS = (
    *("choices[0].finish_reason", "finish_reason"),  # OpenAI chat
    "incomplete_details.reason",  # OpenAI Responses
    *("stop_reason", "delta.stop_reason"),  # Anthropic
    *("candidates[0].finishReason", "promptFeedback.blockReason"),  # Gemini
    "done_reason",  # Ollama
)
_PLACES = {str(path.steps[0]): path for path in map(json_path, _PATHS)}
_RESPONSE_ENDS = ("response.completed", "response.incomplete", "response.failed")
_SIGNS = frozenset((*_PLACES, "object", "type"))
# The model reached its limit of tokens. What it wrote until then is graded.
CUT_OFF = {"length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"}
_FAILED = {
    *("error", "abort", "aborted", "failed", "cancelled", "incomplete", "queued", "in_progress", "content_filter"),
    *("safety", "recitation", "blocklist", "prohibited_content", "spii", "model_armor", "language", "other"),
    *("malformed_function_call", "malformed_response"),
}


def ending_of(value: Mapping[str, Any]) -> str:
    """The reason that a whole reply or an event gives, in lower case, or "" if it gives none."""
    if _SIGNS.isdisjoint(value):
        return ""
    if value.get("type") in _RESPONSE_ENDS:
        response = value.get("response")
        reason = _stated(response) if isinstance(response, dict) else ""
        return reason or str(value["type"]).removeprefix("response.")
    if value.get("object") == "response":
        return _stated(value) or str(value.get("status") or "")
    return _stated(value)


def _stated(value: Mapping[str, Any]) -> str:
    for key, path in _PLACES.items():
        if key in value and isinstance(reason := path.find(value), str) and reason:
            return reason.lower()
    return ""


def check_ending(ending: str, has_text: bool) -> None:
    if ending in _FAILED:
        raise RequestFailed(STOPPED, f'the service ended the answer with "{ending}"')
    if ending in CUT_OFF and not has_text:
        raise RequestFailed(STOPPED, f'the model reached its token limit ("{ending}") before it answered; raise that')
