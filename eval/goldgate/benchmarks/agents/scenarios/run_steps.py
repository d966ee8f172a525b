"""Carries out a scenario's steps, and keeps their secrets out of what is said about them."""

from __future__ import annotations

import dataclasses
import json
import re
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ....core.case import Case
from ....core.errors import InputError
from ....core.jsontext import compact
from ....core.record import Failure
from ....core.wording import clip, duration
from ....grading.answer import mentions
from ....targets.config import TargetConfig, read_headers
from ....targets.http.address import Address, read_address
from ....targets.http.call import Call, Head
from ....targets.http.readers import body_text
from ....targets.http.service import open_transport
from ....targets.process import MAX_OUTPUT_MB
from ....targets.secrets import MAX_DETAIL, VARIABLE, Secrets
from ....targets.template import fill_json, fill_text
from .command import StepResult, run_step_command
from .steps import Step

MAX_QUERY_CHARS = 4000

_URL_PAIR = re.compile(r"[?&]([^=&]+)=([^&]*)")
_URL_PASSWORD = re.compile(r"//[^/@:]*:([^/@]*)@")
_FLAG_OR_HEADER = re.compile(r"^(--[\w-]+(?==)|[\w-]+(?=: ))(.*)")
_SURE_CREDENTIAL = re.compile("(?:authorization|cookie|token|secret|password|api.?key)$", re.IGNORECASE)


class Blocked(Exception):
    """The rig failed, which says nothing of the agent."""


def attempts(seconds: float) -> Iterator[None]:
    """A turn at once, and more until the time is up: often at first, and later every two seconds."""
    start = time.monotonic()
    yield
    while (elapsed := time.monotonic() - start) < seconds:
        time.sleep(min(max(elapsed / 10, 0.02), 2, seconds - elapsed))
        yield


class Rig:
    """Commands run in `folder`. `variables` are filled before those of the environment, and are no secrets."""

    def __init__(self, folder: Path, variables: Mapping[str, str] | None = None) -> None:
        self.folder = folder
        self.secrets = Secrets()
        self._variables = {} if variables is None else variables

    def check(self, step: Step, place: str, installed: bool = True) -> None:
        """Raise InputError now for what would otherwise fail with a fault in place."""
        logins = [("password", value) for value in _URL_PASSWORD.findall(step.url)]
        flags = [pair for word in step.argv for pair in _FLAG_OR_HEADER.findall(word)]
        for name, value in (*step.headers, *_URL_PAIR.findall(step.url), *logins, *flags):
            if _SURE_CREDENTIAL.search(name) and "${" not in value:
                raise InputError(f'{place}: steps are stored, so "{name}" cannot be written out. Use ${{NAME}}.')
        if step.url:
            self._filled(step.body, place)
            url = self._address(step, Secrets(), place).url
            if step.ca_file:
                open_transport(url, self._config(step), Secrets()).close()
            return
        program = self._filled(list(step.argv), place)[0]
        if installed and not shutil.which(program if Path(program).name == program else self.folder / program):
            raise InputError(f'{place}: "{step.argv[0]}" is not a program that can be run from {self.folder}.')

    def run(self, step: Step, tethered: bool = False) -> StepResult:
        return self._run(step, lambda template, _: template, tethered)

    def probe(self, step: Step) -> StepResult:
        return self.expecting(step, self.run(step))

    def expecting(self, step: Step, ran: StepResult) -> StepResult:
        if ran.problem or step.expect is None or mentions(ran.output, step.expect):
            return ran
        return StepResult(ran.output, self._said(f'"{step.expect}" is not in its output: {ran.output}'.rstrip(": ")))

    def wait_until(self, probe: Step) -> str:
        """Nothing once the probe holds, or else why it did not in time."""
        for _ in attempts(probe.wait):
            if not (problem := self.probe(probe).problem):
                return ""
        return f"`{clip(str(probe), 120)}` still fails after {duration(probe.wait)} ({problem})"

    def query(self, tool: Step, query: object) -> StepResult:
        """Run a tool on an agent's query. That is put in last, so it can name no variable."""
        named = query if isinstance(query, dict) else {}
        case = Case("", "", extra={"query": query, **{f"query.{name}": value for name, value in named.items()}})

        def fill(template: Any, part: str) -> object:
            if part == "body":
                return fill_json(template, case, {})
            if part == "url":
                return fill_text(template, case, {}, partial(quote, safe="", errors="replace"))
            word = fill_text(template, case, {})
            if word != template and (not word.isprintable() or (word[:1] in ("-", "@") and template[0] == "{")):
                raise ValueError("it could be taken for an option, or holds a control character")
            return word

        if len(json.dumps(query)) > MAX_QUERY_CHARS:
            return StepResult(problem=f"it is longer than {MAX_QUERY_CHARS:,} characters")
        try:
            return self._run(tool, fill)
        except InputError:
            return StepResult(problem="it lacks an argument that the tool takes")
        except ValueError as error:
            return StepResult(problem=str(error))

    def _run(self, step: Step, fill: Callable[[Any, str], Any], tethered: bool = False) -> StepResult:
        if step.argv:
            argv = [fill(word, "argv") for word in self._filled(list(step.argv), "A step")]
            ran = run_step_command(argv, self.folder, step.timeout, tethered)
        else:
            ran = self._call(step, fill)
        return dataclasses.replace(ran, problem=self._said(ran.problem))

    def _call(self, step: Step, fill: Callable[[Any, str], Any]) -> StepResult:
        # An address's own values are hidden in its errors only. In a trace they may be the very evidence.
        own = Secrets()
        address = self._address(step, own, "A step")
        body = None if step.body is None else compact(fill(self._filled(step.body, "A step"), "body")).encode()
        named = {name.lower() for name in address.headers}
        typed = {"Content-Type": "application/json"} if body and "content-type" not in named else {}
        call = Call(step.method, fill(address.url, "url"), {**typed, **address.headers}, body, _Body)
        transport = open_transport(address.url, self._config(step), own)
        try:
            transport.submit(0, call)
            arrivals = transport.poll(step.timeout)
        finally:
            transport.close()
        outcome = arrivals[0].outcome if arrivals else Failure("timeout", f"no reply within {duration(step.timeout)}")
        if not isinstance(outcome, Mapping):
            timed_out = isinstance(outcome, Failure) and outcome.cause == "timeout"
            return StepResult(problem=own.mask(str(outcome)), broken=True, pending=timed_out)
        status, text = int(str(outcome["status"])), str(outcome["text"])
        problem = "" if 200 <= status < 300 else own.mask(f"http {status}: {text}".rstrip(": "))
        return StepResult(text, problem, broken=status >= 500 or status in (401, 403, 429), pending=status == 504)

    def _config(self, step: Step) -> TargetConfig:
        ca_file = self.folder / step.ca_file if step.ca_file else None
        return TargetConfig(timeout=step.timeout, ca_file=ca_file, max_reply_mb=MAX_OUTPUT_MB)

    def _address(self, step: Step, secrets: Secrets, place: str) -> Address:
        try:
            headers = read_headers(self._filled(dict(step.headers), place))
        except ValueError as remedy:
            raise InputError(f"{place}: a header is wrong. {remedy}") from None
        return read_address(self._filled(step.url, place), headers, secrets, place)

    def _filled(self, value: Any, place: str) -> Any:
        if isinstance(value, dict):
            return {key: self._filled(item, place) for key, item in value.items()}
        if isinstance(value, list):
            return [self._filled(item, place) for item in value]
        if not isinstance(value, str):
            return value
        return self.secrets.expand(VARIABLE.sub(lambda found: self._variables.get(found[1], found[0]), value), place)

    def _said(self, problem: str) -> str:
        return clip(self.secrets.mask(problem), MAX_DETAIL)


class _Body:
    def __init__(self, head: Head) -> None:
        self._head, self._body = head, bytearray()

    def feed(self, data: bytes) -> bool:
        self._body += data
        return False

    def finish(self) -> dict[str, object]:
        return {"status": self._head.status, "text": body_text(self._head, bytes(self._body))}
