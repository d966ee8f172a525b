"""The usual protocols of chat services, each as its maker documents it: the request, the answer and the sources."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..formats.json_path import json_path

Json = Mapping[str, Any]

QUESTION = "{{question}}"
MESSAGES, HISTORY, SESSION = "{{messages}}", "{{history}}", "{{session}}"


class Said(NamedTuple):
    """What a whole reply or one event holds. Reasoning is never part of it.

    `is_all` marks an event that repeats the whole answer. `cited` are positions in the list at `reply.citations`,
    where the protocol cites by position.
    """

    text: str = ""
    refusal: str = ""
    is_all: bool = False
    cited: tuple[int, ...] | None = None


class SourceList(NamedTuple):
    """A list of sources: its path in a whole reply and in an event, and the keys of an item that can be its id."""

    whole: str
    streamed: str
    ids: tuple[str, ...]
    text: str = ""


@dataclass(frozen=True, eq=False)
class Protocol:
    """`url` is a pattern for the end of its path. `fits` and `read` take a whole reply or an event.

    Without `read`, the answer's place differs from service to service, and `init` looks for it.
    """

    name: str
    title: str
    url: str
    requests: Sequence[Json]
    fits: Callable[[Json], bool]
    read: Callable[[Json], Said] | None
    takes_model: bool = True
    # What sends a gold row's own tools, with what the protocol takes for none.
    tools: str = "{{tools|null}}"
    # Each set is tried in turn.
    headers: Sequence[Mapping[str, str]] = ({},)
    cited: Sequence[SourceList] = ()
    retrieved: Sequence[SourceList] = ()
    # Whether the text itself says which of the retrieved sources it cites.
    cites_inline: bool = False

    def __str__(self) -> str:
        return self.name


def _objects(found: object) -> list[Json]:
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def _text(found: object) -> str:
    return found if isinstance(found, str) else ""


def _joined(parts: object, kind: str, key: str = "text") -> str:
    """A sentence may be split between parts, as around a citation, so nothing is put between them."""
    return "".join(_text(part.get(key)) for part in _objects(parts) if part.get("type") == kind)


_CHAT_MESSAGE, _CHAT_DELTA = json_path("choices[0].message"), json_path("choices[0].delta")


def _read_chat(value: Json) -> Said:
    delta = _CHAT_DELTA.find(value)
    message = delta if isinstance(delta, dict) else _CHAT_MESSAGE.find(value)
    if not isinstance(message, dict):
        return Said()
    content = message.get("content")
    return Said(_text(content) or _joined(content, "text"), _text(message.get("refusal")))


def _read_responses(value: Json) -> Said:
    if value.get("type") == "response.output_text.delta":
        return Said(_text(value.get("delta")))
    if value.get("type") == "response.refusal.delta":
        return Said(refusal=_text(value.get("delta")))
    response = value["response"] if isinstance(value.get("response"), dict) else value
    messages = [item for item in _objects(response.get("output")) if item.get("type") == "message"]
    contents = [item.get("content") for item in messages if item.get("phase") != "commentary"]
    text = "\n".join(_joined(parts, "output_text") for parts in contents)
    return Said(text, "".join(_joined(parts, "refusal", "refusal") for parts in contents), is_all=bool(contents))


def _read_anthropic(value: Json) -> Said:
    if value.get("type") == "content_block_delta":
        return Said(_joined([value.get("delta")], "text_delta"))
    return Said(_joined([value["content_block"]] if "content_block" in value else value.get("content"), "text"))


_GEMINI_PARTS = json_path("candidates[0].content.parts")
_GEMINI_CITED = json_path("candidates[0].groundingMetadata.groundingSupports[*].groundingChunkIndices")


def _read_gemini(value: Json) -> Said:
    text = "".join(_text(part.get("text")) for part in _objects(_GEMINI_PARTS.find(value)) if not part.get("thought"))
    positions = _GEMINI_CITED.find(value)
    return Said(text, cited=tuple(n for n in positions if type(n) is int) if isinstance(positions, list) else None)


_OLLAMA_CONTENT = json_path("message.content")


def _read_ollama(value: Json) -> Said:
    return Said(_text(_OLLAMA_CONTENT.find(value)) or _text(value.get("response")))


def _is_chat(value: Json) -> bool:
    return any("message" in choice or "delta" in choice for choice in _objects(value.get("choices")))


_AZURE_CITATIONS = json_path("choices[0].message.context.citations"), json_path("choices[0].delta.context.citations")
_RUN_ID = json_path("metadata.run_id")
_CHAT_URL = r"/chat/completions"
_GROUNDING = "candidates[0].groundingMetadata.groundingChunks[*]"
_GEMINI_SOURCES = (
    SourceList(f"{_GROUNDING}.retrievedContext", f"{_GROUNDING}.retrievedContext", ("title", "uri"), "text"),
    SourceList(f"{_GROUNDING}.web", f"{_GROUNDING}.web", ("title", "uri")),
)
_ANNOTATIONS = "output[*].content[*].annotations[*]"
_LANGSERVE_KEYS = ("question", "input")
_LANGSERVE_REQUESTS: Sequence[Json] = (
    {"input": QUESTION},
    *({"input": {key: QUESTION}} for key in (*_LANGSERVE_KEYS, "query")),
    {"input": {"messages": "{{messages.langchain}}"}},
    *({"input": {key: QUESTION, "chat_history": "{{history.langchain}}"}} for key in _LANGSERVE_KEYS),
    *({"input": {key: QUESTION}, "config": {"configurable": {"session_id": SESSION}}} for key in _LANGSERVE_KEYS),
)

# A reply is of the first protocol that it fits.
PROTOCOLS = (
    Protocol(
        "azure-data-sources",
        "Azure OpenAI with data sources",
        _CHAT_URL,
        [{"messages": MESSAGES}],
        fits=lambda value: any(path.find(value) is not None for path in _AZURE_CITATIONS),
        read=_read_chat,
        retrieved=[
            SourceList(
                "choices[0].message.context.citations[*]",
                "choices[0].delta.context.citations[*]",
                ("filepath", "url", "title"),
                "content",
            )
        ],
        cites_inline=True,
    ),
    Protocol(
        "openai-chat",
        "OpenAI chat completions",
        _CHAT_URL,
        [{"messages": MESSAGES}],
        fits=_is_chat,
        read=_read_chat,
        cited=[
            SourceList(
                "choices[0].message.annotations[*].url_citation",
                "choices[0].delta.annotations[*].url_citation",
                ("url", "title"),
            )
        ],
    ),
    Protocol(
        "openai-responses",
        "OpenAI Responses",
        r"/responses",
        [{"input": "{{messages.responses}}"}, {"input": QUESTION}],
        fits=lambda value: value.get("object") == "response" or _text(value.get("type")).startswith("response."),
        read=_read_responses,
        cited=[SourceList(_ANNOTATIONS, f"response.{_ANNOTATIONS}", ("filename", "url", "title", "file_id"))],
        retrieved=[
            SourceList("output[*].results[*]", "response.output[*].results[*]", ("filename", "file_id"), "text")
        ],
    ),
    Protocol(
        "anthropic",
        "Anthropic Messages",
        r"/messages",
        [{"max_tokens": 4096, "system": "{{system.text}}", "messages": "{{messages.anthropic}}"}],
        fits=lambda value: value.get("type") in ("message_start", "content_block_delta")
        or (value.get("type") == "message" and isinstance(value.get("content"), list)),
        read=_read_anthropic,
        tools="{{tools|[]}}",
        headers=[{"anthropic-version": "2026-10-21"}, {"anthropic-version": "2023-06-01"}],
        cited=[
            SourceList(
                "content[*].citations[*]", "delta.citation", ("source", "document_title", "url", "title", "file_id")
            )
        ],
    ),
    Protocol(
        "gemini",
        "Gemini",
        r":(?:g|streamG)enerateContent",
        [{"systemInstruction": "{{system.gemini}}", "contents": "{{messages.gemini}}"}],
        fits=lambda value: _GEMINI_PARTS.find(value) is not None,
        read=_read_gemini,
        takes_model=False,
        cited=_GEMINI_SOURCES,
        retrieved=_GEMINI_SOURCES,
    ),
    Protocol(
        "ollama",
        "Ollama",
        r"/api/(?:chat|generate)",
        [{"messages": MESSAGES}, {"prompt": QUESTION}],
        fits=lambda value: {"done", "model"} <= value.keys() and not value.keys().isdisjoint(("message", "response")),
        read=_read_ollama,
    ),
    Protocol(
        "langserve",
        "LangServe",
        r"/(?:invoke|stream)",
        _LANGSERVE_REQUESTS,
        fits=lambda value: value.keys() == {"run_id"} or ("output" in value and _RUN_ID.find(value) is not None),
        read=None,
        tools="",
        takes_model=False,
    ),
)


def read_protocol(raw: object) -> Protocol:
    readable = {protocol.name: protocol for protocol in PROTOCOLS if protocol.read}
    if (name := str(raw).strip().lower()) not in readable:
        raise ValueError(f"Choose from: {', '.join(readable)}.")
    return readable[name]
