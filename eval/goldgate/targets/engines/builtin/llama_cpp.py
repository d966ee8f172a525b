"""llama.cpp's server, which chats as OpenAI's does and scores a text one forced token at a time."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

from ....core.record import RequestFailed
from ..base import CANNOT_SCORE, Engine
from ..jobs import Json, Steps
from ..registry import register_engine

# The likeliest tokens come with each reply, so that the four letters of a question seldom need a second request.
_TOP = 20
_LONGER_LISTS = (5_000, 300_000)
_FORCE = 1000


@register_engine("llama.cpp")
class LlamaCpp(Engine):
    default_url = "http://127.0.0.1:8080"
    key_variable = "LLAMA_API_KEY"

    def models(self) -> Steps[Json]:
        listed = yield from super().models()
        props: Json = {}
        # A server that routes between several models, or a proxy before one, may have no such page.
        with contextlib.suppress(RequestFailed):
            props = yield from self.fetch("/props")
        more = {"owner": "llamacpp", "file": props.get("model_path"), "version": props.get("build_info")}
        return {name: {**details, **more} for name, details in listed.items()}

    def score(self, context: str, continuations: Sequence[str]) -> Steps[Json]:
        """Only an item's own requests share the prompt cache, so that no score depends on the items before it."""
        before = yield from self._tokens(context)
        known: dict[tuple[int, ...], dict[int, float]] = {}
        sums = []
        reply: Json = {}
        for continuation in continuations:
            whole = yield from self._tokens(context + continuation)
            start = next((n for n, (a, b) in enumerate(zip(before, whole)) if a != b), len(before))
            if not 0 < start < len(whole):
                raise RequestFailed(CANNOT_SCORE, "the context or a choice has no tokens of its own")
            total = 0.0
            for at in range(start, len(whole)):
                following = known.setdefault(whole[:at], {})
                if whole[at] not in following:
                    reply = yield from self._look_up(whole[:at], whole[at], cached=bool(reply))
                    following.update(_logprobs(reply))
                total += following[whole[at]]
            sums.append(total)
        return {"logprobs": sums, "model": reply.get("model")}

    def _tokens(self, text: str) -> Steps[tuple[int, ...]]:
        reply = yield from self.fetch("/tokenize", {"model": self.model, "content": text, "add_special": True})
        return tuple(reply["tokens"])

    def _look_up(self, tokens: Sequence[int], wanted: int, cached: bool) -> Steps[Json]:
        """A forced token that is only part of a character gets no figure, or an error. It is then sought in a list."""
        try:
            if _logprobs(reply := (yield from self._force(tokens, wanted, _TOP, cached))):
                return reply
        except RequestFailed as error:
            if error.failure.cause != "http 500":
                raise
        harmless = (yield from self._tokens("a a"))[-2]
        for top in _LONGER_LISTS:
            if wanted in _logprobs(reply := (yield from self._force(tokens, harmless, top, cached=True))):
                return reply
        raise RequestFailed(CANNOT_SCORE, "the server gives no log-probability for one of the tokens")

    def _force(self, tokens: Sequence[int], forced: int, top: int, cached: bool) -> Steps[Json]:
        """The log-probabilities that come back are those before the bias."""
        body = {"model": self.model, "prompt": tokens, "n_predict": 1, "temperature": 0, "cache_prompt": cached}
        return self.fetch("/completion", {**body, "n_probs": top, "logit_bias": [[forced, _FORCE]]})


def _logprobs(reply: Json) -> dict[int, float]:
    steps = (reply.get("completion_probabilities") or ())[:1]
    return {token["id"]: token["logprob"] for step in steps for token in (*step["top_logprobs"], step)}
