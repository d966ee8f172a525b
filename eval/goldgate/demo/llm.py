"""A writer that has an OpenAI-compatible server answer from the context."""

from __future__ import annotations

import http.client
import json
import os
import re
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Mapping, Sequence
from typing import Any

from ..core.errors import InputError
from ..core.jsontext import parse_json
from ..core.record import REFUSAL, Failure
from ..targets.engines.refusals import refused_field, without_refused
from ..targets.http.address import is_loopback
from .query import Query
from .rerank import Hit
from .text import terms
from .writer import Draft

_INSTRUCTION = f"Answer in one short sentence, from the context alone. If it lacks the answer, reply: {REFUSAL}"
# About 1,500 tokens. Ollama cuts a prompt that overflows its window without saying so.
_MOST_CONTEXT_CHARACTERS = 6000
_MOST_REPLY_BYTES = 1 << 20
_TIMEOUT_SECONDS = 120


class ModelError(Exception):
    """The model server gave no answer."""


class ModelWriter:
    def __init__(self, url: str, model: str | None = None) -> None:
        address = _chat_address(url)
        self._url = address.geturl()
        self._model = model
        self._refused: frozenset[str] = frozenset()
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("OPENAI_API_KEY holds a character that no header may. Set it to the key alone.")
        # Built by hand to leave out the redirect handler, which would take the key wherever it is sent.
        self._opener = urllib.request.OpenerDirector()
        self._opener.add_handler(urllib.request.HTTPHandler())
        self._opener.add_handler(urllib.request.HTTPSHandler())
        if not is_loopback(address.hostname or ""):
            self._opener.add_handler(urllib.request.ProxyHandler())
        self.provider = model or "llm"

    def write(self, query: Query, context: Sequence[Hit], max_tokens: int) -> Draft:
        shown = _fitting(context)
        passages = "\n\n".join(map(_as_text, shown))[:_MOST_CONTEXT_CHARACTERS]
        messages = [
            {"role": "system", "content": _INSTRUCTION},
            {"role": "user", "content": f"Context:\n{passages}\n\nQuestion: {query.text}"},
        ]
        claim, usage = self._complete({"messages": messages, "temperature": 0, "max_tokens": max_tokens})
        if claim.casefold().startswith(REFUSAL):
            return Draft(REFUSAL, (), usage)
        # Small models do not cite reliably, so the source is the passage that has most of the answer's words.
        said = set(terms(claim))
        return Draft(claim, (max(shown, key=lambda hit: len(said.intersection(hit.passage.terms))),), usage)

    def _complete(self, body: Mapping[str, Any]) -> tuple[str, object]:
        body = without_refused(body, self._refused)
        status, reply = self._post({**body, "model": self._model} if self._model else body)
        if field := refused_field(body, Failure(f"http {status}", reply)):
            self._refused |= {field}
            return self._complete(without_refused(body, [field]))
        if status != 200:
            hint = " If it needs a model's name, give --model." if status in (400, 404) and not self._model else ""
            raise ModelError(f"The model server answered HTTP {status}: {self._excerpt(reply)}{hint}")
        try:
            completion = parse_json(reply)
            choice = completion["choices"][0]
            claim: str = choice["message"]["content"].strip()
            if claim and choice["finish_reason"]:
                return claim, completion.get("usage")
        except (ValueError, LookupError, TypeError, AttributeError):
            pass
        raise ModelError(f"The model server's reply holds no finished answer: {self._excerpt(reply)}")

    def _post(self, body: Mapping[str, Any]) -> tuple[int, str]:
        request = urllib.request.Request(self._url, json.dumps(body).encode(), {"Content-Type": "application/json"})
        if self._key:
            request.add_header("Authorization", f"Bearer {self._key}")
        try:
            with self._opener.open(request, timeout=_TIMEOUT_SECONDS) as response:
                return response.status, response.read(_MOST_REPLY_BYTES).decode(errors="replace")
        except (OSError, http.client.HTTPException) as error:
            reason = error.reason if isinstance(error, urllib.error.URLError) else type(error).__name__
            raise ModelError(f"The model server did not answer ({reason}). Check that it runs at --llm.") from None

    def _excerpt(self, text: str) -> str:
        """The start of the server's words. With a key, none: servers quote a bad one whole, in part or escaped."""
        return "details withheld, as they could quote the key" if self._key else " ".join(text.split())[:300]


def _chat_address(url: str) -> urllib.parse.SplitResult:
    try:
        address = urllib.parse.urlsplit(url)
        usable = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        usable = False
    if not usable or "@" in address.netloc or not all("!" <= character <= "~" for character in url):
        raise InputError("--llm needs a URL such as http://127.0.0.1:8080/v1. A key goes in OPENAI_API_KEY.")
    path = address.path.rstrip("/")
    if not path.endswith("/chat/completions"):
        path += "/chat/completions" if re.search(r"/v\d", path) else "/v1/chat/completions"
    return address._replace(path=path)


def _fitting(context: Sequence[Hit]) -> Sequence[Hit]:
    """The best passages that fit in the prompt, and at least one."""
    size = 0
    for count, hit in enumerate(context):
        size += len(_as_text(hit)) + len("\n\n")
        if size > _MOST_CONTEXT_CHARACTERS:
            return context[: max(count, 1)]
    return context


def _as_text(hit: Hit) -> str:
    return f"{hit.passage.document.title}\n{hit.passage.document.text}".strip()
