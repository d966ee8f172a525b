"""Ollama, through its own API, which gives its timings and can unload a model."""

from __future__ import annotations

import time

from ....core.jsontext import require_text
from ..base import Engine
from ..jobs import Json, Steps
from ..prompt import Prompt
from ..protocol import NO_REPEATS, same_model
from ..registry import register_engine

_UNLOAD_SECONDS = 30
_NS_PER_MS = 1e6
_TIMES = {
    "server_prompt_ms": "prompt_eval_duration",
    "server_decode_ms": "eval_duration",
    "server_load_ms": "load_duration",
}


@register_engine("ollama")
class Ollama(Engine):
    default_url = "http://127.0.0.1:11434"
    key_variable = "OLLAMA_API_KEY"

    def models(self) -> Steps[Json]:
        listing = yield from self.fetch("/api/tags")
        return {
            require_text(model["name"]): {
                "digest": model.get("digest"),
                "bytes": model.get("size"),
                "quantisation": (model.get("details") or {}).get("quantization_level"),
            }
            for model in listing["models"] or ()
        }

    def request(self, prompt: Prompt) -> tuple[str, Json]:
        options = {"temperature": self.config.temperature, "num_predict": prompt.max_tokens or self.config.max_tokens}
        options |= NO_REPEATS if prompt.timed else {}
        messages = [{"role": "user", "content": prompt.text}]
        # Unless it is told not to, it cuts a prompt that is too long and answers what is left.
        return "/api/chat", {"model": self.model, "messages": messages, "options": options, "truncate": False}

    def read_event(self, event: Json) -> Json:
        message = event.get("message") or {}
        fields = {"text": message.get("content"), "reasoning": message.get("thinking"), "model": event.get("model")}
        if event.get("done"):
            fields["finish_reason"] = event.get("done_reason")
            fields["prompt_tokens"], fields["output_tokens"] = event.get("prompt_eval_count"), event.get("eval_count")
            fields |= {name: event[theirs] / _NS_PER_MS for name, theirs in _TIMES.items() if event.get(theirs)}
        return fields

    def make_cold(self) -> str | None:
        """It answers the request before it has unloaded, so the list of running models is what shows that it has."""
        self.run(self.fetch("/api/generate", {"model": self.model, "keep_alive": 0, "stream": False}))
        deadline = time.monotonic() + _UNLOAD_SECONDS
        while self.run(self._running())["found"]:
            if time.monotonic() > deadline:
                return None
            time.sleep(0.1)
        return "unloaded"

    def _running(self) -> Steps[Json]:
        listing = yield from self.fetch("/api/ps")
        return {"found": any(same_model(self.model, model["name"]) for model in listing["models"] or ())}
