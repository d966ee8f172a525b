"""The OpenAI chat protocol, which most model servers speak, and the names that they give their models."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ...core.jsontext import require_text
from .jobs import Json

# Servers that take `ignore_eos`, by the owner that they give their models. Others may refuse a field that they lack.
_LLAMA_CPP = "llamacpp"
_IGNORE_EOS = (_LLAMA_CPP, "vllm", "sglang")
_OLLAMA = "library"
# Ollama drops a stream after this many equal tokens in a row, which a prompt of random words can draw from a model.
REPEAT_LIMIT = 31
NO_REPEATS = {"frequency_penalty": 1.0}
_AZURE = re.compile(r"/openai/deployments/|\.azure\.\w+/openai\b|\.azure-api\.net/")
_VERSION = r":latest|\.gguf|-\d{4}(?:-?\d\d-?\d\d)?"


def same_model(asked: str, answered: str) -> bool:
    """A server may answer `gpt-4o` as `gpt-4o-2024-08-06`, and `smol` as `smol:latest`."""
    short, full = sorted((asked.lower(), answered.lower()), key=len)
    return bool(re.fullmatch(f"(?:.*/)?{re.escape(short)}(?:{_VERSION})?", full))


def is_azure(url: str, headers: Iterable[str]) -> bool:
    """There, a model is asked for by the name of its deployment, and answers under its own."""
    return bool(_AZURE.search(url)) or "api-key" in map(str.lower, headers)


def listed_models(listing: Json) -> dict[str, Json]:
    """Each model's name, with what tells its weights from others of that name."""

    def details(model: Json) -> Json:
        meta = model.get("meta") or {}
        return {
            "owner": model.get("owned_by"),
            "file": model.get("root"),
            "parameters": meta.get("n_params"),
            "bytes": meta.get("size"),
            "context": meta.get("n_ctx") or model.get("max_model_len"),
        }

    return {require_text(model["id"]): details(model) for model in listing["data"] or ()}


def chat_body(model: str, text: str, temperature: float, max_tokens: int, timed: bool, owner: object) -> Json:
    return {
        "model": model,
        "messages": [{"role": "user", "content": text}],
        "temperature": temperature,
        "max_tokens": max_tokens,
        "stream": True,
        "stream_options": {"include_usage": True},
        **({"ignore_eos": True} if timed and owner in _IGNORE_EOS else {}),
        **(NO_REPEATS if timed and owner == _OLLAMA else {}),
        # The cache shortens the first token's time, and can change an answer even at temperature 0.
        **({"cache_prompt": False} if owner == _LLAMA_CPP else {}),
    }


def chat_event(event: Json) -> Json:
    choice = (event.get("choices") or [{}])[0]
    delta = choice.get("delta") or choice.get("message") or {}
    text, reasoning = delta.get("content"), delta.get("reasoning_content") or delta.get("reasoning")
    # A part may also hold only a signature or encrypted data, which is sent after the tokens and is none itself.
    details = delta.get("reasoning_details") or ()
    reasoning = reasoning or "".join(part.get("text") or part.get("summary") or "" for part in details)
    if isinstance(parts := text, list):
        text = "".join(part["text"] for part in parts if part["type"] == "text")
        reasoning = reasoning or [part for part in parts if part["type"] == "thinking"]
    fields = {
        "text": text or delta.get("refusal"),
        "reasoning": reasoning,
        "finish_reason": choice.get("finish_reason"),
        "model": event.get("model"),
    }
    if usage := event.get("usage"):
        fields["prompt_tokens"], fields["output_tokens"] = usage.get("prompt_tokens"), usage.get("completion_tokens")
        fields["cached_tokens"] = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
        fields["reasoning_tokens"] = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
    if timings := event.get("timings"):
        fields["server_prompt_ms"], fields["server_decode_ms"] = timings.get("prompt_ms"), timings.get("predicted_ms")
    return fields
