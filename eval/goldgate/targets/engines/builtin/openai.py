"""Any server that speaks the OpenAI protocol, such as vLLM."""

from __future__ import annotations

from collections.abc import Sequence

from ....core.record import RequestFailed
from ..base import CANNOT_SCORE, Engine
from ..jobs import Json, Steps
from ..registry import register_engine


@register_engine("openai")
class OpenAi(Engine):
    key_variable = "OPENAI_API_KEY"

    def score(self, context: str, continuations: Sequence[str]) -> Steps[Json]:
        """The server's own counts tell where the context ends; its text offsets shift with special tokens."""
        body = {"model": self.model, "max_tokens": 1, "temperature": 0}
        alone = yield from self.fetch("/v1/completions", {**body, "prompt": context})
        start, sums = alone["usage"]["prompt_tokens"], []
        for continuation in continuations:
            echo = {**body, "prompt": context + continuation, "echo": True, "logprobs": 1}
            reply = yield from self.fetch("/v1/completions", echo)
            end = reply["usage"]["prompt_tokens"]
            logprobs = (reply["choices"][0].get("logprobs") or {}).get("token_logprobs") or ()
            if not start < end <= len(logprobs):
                raise RequestFailed(CANNOT_SCORE, "the server does not echo a prompt's log-probabilities")
            sums.append(sum(logprobs[start:end]))
        return {"logprobs": sums, "model": alone.get("model"), "prompt_tokens": start}
