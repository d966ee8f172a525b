"""A model server as a target. A subclass says only where its server differs from the OpenAI protocol."""

from __future__ import annotations

import dataclasses
import json
import os
import re
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import ClassVar
from urllib.parse import urlsplit, urlunsplit

from ...core.case import Case
from ...core.errors import InputError, suggestion
from ...core.jsontext import compact, require_text
from ...core.record import Failure, Knobs, Reply, RequestFailed
from ...core.wording import duration
from ..base import Arrival, Service
from ..http.address import is_loopback, origin, read_address, with_header
from ..http.call import BROKEN, Call, Head, Reader
from ..http.network import proxy_for, settle
from ..http.service import open_transport
from ..http.status import raised
from ..reply import BAD_REPLY
from ..retries import BUSY, RATE_LIMITED, OnRetry, Retries
from ..secrets import Secrets, names_credential
from . import protocol
from .config import EngineConfig
from .jobs import Jobs, Json, Steps, exchange
from .prompt import Prompt
from .refusals import refused_field, refuses_limit, without_refused
from .replies import WholeReader, generation_reader, with_times
from .server import Launched, Server, Servers

PROMPT_CUT = "prompt cut"
CANNOT_SCORE = "cannot score"
GREETING = Prompt("ready", "", text="Name one colour.", max_tokens=4)

_TRIAL = Prompt("trial", "", text="The sky is", continuations=(" blue today",))
_ROOM_TO_REASON = 2048
_GREETINGS = 4
_STARTING_SECONDS = 300
_DOWN_SECONDS = 5
_PAUSE_SECONDS = 0.1
_REFUSED = "connection refused"
_DOWN = (_REFUSED, "connection lost")
_BUSY = ("timeout", "http 429", "http 502", "http 503", "http 504")
_NO_LIST = ("http 400", "http 404", "http 405", "http 501", BAD_REPLY)
# No server runs a smaller context, so a lower count comes from another way of counting, not from a cut.
_SMALLEST_CONTEXT = 128


class Engine(Service):
    """`request` and `read_event` say how text is generated, and `models` which models there are.

    Making one sends nothing. After `start`, `model` is the name to ask for and `details` describes its weights.
    """

    kind: ClassVar[str] = "engine"
    default_url: ClassVar[str] = "http://127.0.0.1:8000"
    key_variable: ClassVar[str | None] = None

    def __init__(self, config: EngineConfig, servers: Servers) -> None:
        self.config, self.secrets = config, Secrets()
        self.model = config.model or ""
        self.details: Json = {}
        self.on_retry: OnRetry = lambda name, failure, wait: None
        key = self.key_variable and os.environ.get(self.key_variable, "").strip()
        # The exported key may be for another service than the one that the user has given a credential for.
        self._has_own_login = _has_login(config)
        login = (("Authorization", f"Bearer ${{{self.key_variable}}}"),) if key and not self._has_own_login else ()
        self.address = read_address(config.url or self.default_url, (*login, *config.header), self.secrets, "--url")
        self.name = f"{self.kind} at {self.address.shown}"
        self.is_local = is_loopback(origin(self.address.url)[1])
        self.server: Server = servers.get((self.kind, self.address.url, config.model))
        self.http = config.http_settings(proxied=bool(proxy_for(self.address.url, self.secrets)))
        self._headers = with_header(self.address.headers, "Content-Type", "application/json")
        self._jobs = Jobs(open_transport(self.address.url, self.http, self.secrets))
        self.secrets.add_command(config.start_command or "")

    # What a subclass may change.

    def models(self) -> Steps[Json]:
        """Each model's name with its details. A reply to this shows that the server is ready."""
        return protocol.listed_models((yield from self.fetch("/v1/models")))

    def request(self, prompt: Prompt) -> tuple[str, Json]:
        """The path and the body that stream a reply."""
        settings = self.config.temperature, prompt.max_tokens or self.config.max_tokens, prompt.timed
        return "/v1/chat/completions", protocol.chat_body(self.model, prompt.text, *settings, self.details.get("owner"))

    def read_event(self, event: Json) -> Json:
        """Any of `text`, `reasoning`, `finish_reason`, `model`, `prompt_tokens` and `output_tokens`."""
        return protocol.chat_event(event)

    def score(self, context: str, continuations: Sequence[str]) -> Steps[Json]:
        """`logprobs`, with one sum for each continuation, and `model`."""
        yield from ()
        raise RequestFailed(CANNOT_SCORE, f"{self.kind} gives no log-probabilities of a given text")

    def make_cold(self) -> str | None:
        """Take the model out of memory, and say how. None if this server cannot."""
        if self.server.launched is None or self.server.launched.exit_code is not None:
            return None
        self.server.stop()
        self.start(self.config.wait_ready or 0)
        return "restarted" if self.server.launched else None

    # What a subclass may call.

    def url_of(self, path: str) -> str:
        """--url may name the server, its API's base such as /v1 or /v1beta/openai, or its chat endpoint."""
        parts = urlsplit(self.address.url)
        base = re.sub(r"(/chat/completions|/api/chat|/api)?/*$", "", parts.path, count=1)
        if not path.startswith("/v1/"):
            base = base.removesuffix("/v1")
        elif re.search(r"/v\d\w*(/|$)|/openai(/|$)", base):
            path = path.removeprefix("/v1")
        return urlunsplit(parts._replace(path=base + path))

    def fetch(self, path: str, body: Json | None = None) -> Steps[Json]:
        """A GET, or with a body a POST. Use it with `yield from`."""
        reply, _ = yield from exchange(self._call(path, body, WholeReader))
        return reply

    def run(self, steps: Steps[Json], timeout: float | None = None) -> Json:
        """Wait for the outcome of some steps, while no prompt is in flight."""
        try:
            return self._jobs.run(steps, timeout or self.config.timeout)
        except RequestFailed as error:
            if error.failure.cause in ("http 401", "http 403"):
                cause = self.secrets.clean_failure(error.failure)
                raise InputError(f"{self.name} wants a valid key ({cause}). {self._key_advice()}") from None
            raise self._failed(error.failure) from None

    # What benchmarks call.

    def start(self, wait: float) -> None:
        """Wait until the server lists its models, launching it if it is down. No prompt is sent."""
        settle(self.address.url, self.secrets)
        began, launched = time.perf_counter(), None
        while True:
            try:
                # A 503 is a server that is still loading, which is asked often so that its start can be timed.
                timeout = min(self.config.timeout, max(wait, _DOWN_SECONDS))
                listed = self._run_patiently(lambda: _as_steps(self.models), timeout, causes=(RATE_LIMITED,))
                break
            except RequestFailed as error:
                failure = error.failure
            if failure.cause in _NO_LIST and self.model:
                listed = {}
                break
            if failure.cause not in (*_DOWN, *_BUSY):
                advice = "check --engine and --url" if self.model else "check --engine and --url, and name the --model"
                raise self._failed(failure, advice)
            limit = wait or (_STARTING_SECONDS if launched or failure.cause == "http 503" else _DOWN_SECONDS)
            if failure.cause == _REFUSED and self.config.start_command and not launched:
                self.server.stop()
                launched = self.server.launched = Launched(self.config.start_command)
            elif launched and (code := launched.exit_code):
                words = self.secrets.mask(launched.last_words())[-200:]
                raise self._failed(Failure("not ready", f"the start command ended with status {code}: {words}"))
            elif time.perf_counter() - began >= limit:
                raise self._failed(Failure("not ready", f"{self.name} did not answer in {duration(limit)}; {failure}"))
            time.sleep(_PAUSE_SECONDS)
        if launched:
            self.server.startup_ms = round((time.perf_counter() - began) * 1000, 3)
        self._choose_model(listed)

    def greet(self) -> Json:
        """The reply to a short prompt, asked once for each server. It loads the model, and names it."""
        deadline, tries, greeting = time.perf_counter() + (self.config.wait_ready or 0), 0, GREETING
        while self.server.first_reply is None:
            try:
                self.server.first_reply = self._run_patiently(partial(self._stream, greeting))
            except RequestFailed as error:
                if error.failure.cause == "http 404":
                    problem = f'{self.name} cannot serve "{self.model}" ({error.failure})'
                    raise InputError(f"{problem}. {self._advice}") from None
                if greeting is GREETING and refuses_limit(error.failure):
                    greeting = dataclasses.replace(GREETING, max_tokens=_ROOM_TO_REASON)
                    continue
                # A server may list a model that it is still loading.
                tries += 1
                if (
                    tries >= _GREETINGS or error.failure.cause in ("timeout", *BUSY)
                ) and time.perf_counter() > deadline:
                    raise
                time.sleep(_PAUSE_SECONDS * min(tries, _GREETINGS))
        return self.server.first_reply

    def cannot_score(self) -> str | None:
        """Why the server gives no log-probabilities, if it does not. One that is merely down or busy raises."""
        try:
            self._run_patiently(lambda: self._scores(_TRIAL))
        except RequestFailed as error:
            if error.failure.cause in (*_DOWN, *_BUSY, BROKEN):
                raise
            return error.failure.detail if error.failure.cause == CANNOT_SCORE else str(error.failure)
        return None

    def submit(self, ticket: int, case: Case, knobs: Knobs) -> None:
        prompt = _as_prompt(case)
        self._jobs.submit(ticket, self._scores(prompt) if prompt.continuations else self._generate(prompt))

    def poll(self, wait: float) -> list[Arrival]:
        return self._jobs.poll(wait)

    def cancel(self, ticket: int) -> None:
        self._jobs.cancel(ticket)

    def close(self) -> None:
        self._jobs.close()

    def show_request(self, case: Case, knobs: Knobs) -> str:
        path, body = self.request(_as_prompt(case))
        body = without_refused(body, self.server.refused_fields)
        return self.secrets.mask(f"POST {path}\n\n{json.dumps(body, ensure_ascii=False)}")

    def _run_patiently(
        self, steps: Callable[[], Steps[Json]], timeout: float | None = None, causes: Sequence[str] = BUSY
    ) -> Json:
        """For what is asked before the run, and so is not measured."""
        retries = Retries()
        while True:
            try:
                return self.run(steps(), timeout)
            except RequestFailed as error:
                if error.failure.cause not in causes or (wait := retries.take(error.failure)) is None:
                    raise
                self.on_retry(self.name, error.failure, wait)
                time.sleep(wait)

    def _key_advice(self) -> str:
        if not self.key_variable:
            return "Give it with --header 'Authorization: Bearer ${KEY}'."
        if self._has_own_login:
            return (
                f"Check the credential that you gave. {self.key_variable} is not sent beside it, unless you add "
                f"--header 'Authorization: Bearer ${{{self.key_variable}}}'."
            )
        return f"Export it as {self.key_variable}, or give it with --header 'Authorization: Bearer ${{KEY}}'."

    def _failed(self, failure: Failure, advice: str = "") -> RequestFailed:
        clean = self.secrets.clean_failure(failure)
        return raised(dataclasses.replace(clean, detail=f"{clean.detail}; {advice}") if advice else clean)

    def _choose_model(self, listed: Json) -> None:
        advice = suggestion(self.model, list(listed)[:50]) if listed else "It lists no model; load one first."
        self._advice = self.secrets.mask(advice)
        if not self.model and len(listed) != 1:
            raise InputError(f"Name the model of {self.name} with --model. {self._advice}")
        self.model = self.model or next(iter(listed))
        names = [name for name in listed if protocol.same_model(self.model, name) or len(listed) == 1]
        found = listed[self.model if self.model in listed else names[0]] if names else {}
        self.details = {name: value for name, value in found.items() if value}

    def _call(self, path: str, body: Json | None, reader: Callable[[Head], Reader]) -> Call:
        sent = None if body is None else compact(body).encode()
        return Call("GET" if body is None else "POST", self.url_of(path), self._headers, sent, reader)

    def _stream(self, prompt: Prompt) -> Steps[Json]:
        path, body = self.request(prompt)
        body = without_refused(body, self.server.refused_fields)
        try:
            generation, sent = yield from exchange(self._call(path, body, partial(generation_reader, self.read_event)))
        except RequestFailed as error:
            if not (refused := refused_field(body, error.failure)):
                raise
            self.server.refused_fields.add(refused)
            return (yield from self._stream(prompt))
        return {**generation, "sent": sent}

    def _generate(self, prompt: Prompt) -> Steps[Json]:
        generation = yield from self._stream(prompt)
        _require_whole(prompt, generation.get("prompt_tokens"))
        data = with_times(generation, prompt.timed)
        if prompt.timed:
            data.update(text="", prompt_words=len(prompt.text.split()))
        return {key: self.hidden(value) if isinstance(value, str) else value for key, value in data.items()}

    def _scores(self, prompt: Prompt) -> Steps[Json]:
        scored = yield from _as_steps(partial(self.score, prompt.text, prompt.continuations))
        _require_whole(prompt, scored.get("prompt_tokens"))
        logprobs = [float(value) for value in scored["logprobs"]]
        if len(logprobs) != len(prompt.continuations) or not all(-1e12 < value < 1e-3 for value in logprobs):
            raise ValueError("these are not log-probabilities")
        return {"logprobs": logprobs, "model": self.hidden(scored.get("model") or "")}

    def hidden(self, text: str) -> str:
        """A reply's text without the credentials that a server may have echoed."""
        return self.secrets.clean_reply(Reply(require_text(text))).claim


def _has_login(config: EngineConfig) -> bool:
    in_headers = any(names_credential(name) and not name.lower().endswith("-id") for name, _ in config.header)
    return in_headers or bool(re.match(r"\w+://[^/?#]*@", config.url or ""))


def _as_steps(hook: Callable[[], Steps[Json] | Json]) -> Steps[Json]:
    """A hook that fetches nothing has no `yield`, and so gives its value at once."""
    return given if isinstance(given := hook(), Mapping) else (yield from given)


def _as_prompt(case: Case) -> Prompt:
    return case if isinstance(case, Prompt) else Prompt(case.qid, case.question, text=case.question)


def _require_whole(prompt: Prompt, tokens: int | None) -> None:
    """A word is at least one token, so a count well below the words shows a server that cut the prompt silently."""
    if tokens and _SMALLEST_CONTEXT <= tokens < 0.95 * (words := len(prompt.text.split())):
        raise RequestFailed(PROMPT_CUT, f"the server read {tokens:,} tokens of a prompt of {words:,} words")
