"""Knows a target's secrets, and keeps them out of everything that is shown or stored."""

from __future__ import annotations

import dataclasses
import functools
import json
import os
import re
from collections.abc import Callable, Iterable
from typing import Any

from ..core.case import Case
from ..core.errors import InputError
from ..core.record import Failure, Reply, ToolCall
from ..core.wording import clip

MASK = "***"
MAX_DETAIL = 300

VARIABLE = re.compile(r"\$\{([^{}]*)\}")
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/@\s]{6,})@")
_WRITTEN = re.compile(
    r"""(?:(?<![\w-])(-[\w-]+(?= )|[\w-]+(?=[=:]))[=: ]+|\b(?:Bearer|Basic) )"""
    r"""['"]?(?!Bearer|Basic)([^\s'";&|$-][^\s'";&|]*)"""
)
_CREDENTIAL_NAME = re.compile(
    r"authorization|token(?!s|iz)|secret|passw|credential|cookie|session|jwt|(?:key|auth|sig|signature|code)$", re.I
)


def names_credential(name: str) -> bool:
    return bool(_CREDENTIAL_NAME.search(name))


def written_credentials(command: str) -> list[tuple[str, str]]:
    """The names and values of a command's flags, variables and headers that hold a credential as it is."""
    found = [(name or "token", value) for name, value in _WRITTEN.findall(command)]
    return [(name, value) for name, value in found if names_credential(name) and not os.path.exists(value)]


class Secrets:
    """Every known value is masked in messages. Only likely credentials are masked in answers.

    An answer is graded after masking, so hiding a tenant's name there could fail a good system.
    """

    def __init__(self) -> None:
        self._in_messages: list[str] = []
        self._in_answers: list[str] = []

    @classmethod
    def of_environment(cls) -> Secrets:
        """A function reads its own keys from the environment, and an exception may quote them."""
        secrets = cls()
        for name, value in os.environ.copy().items():
            if names_credential(name) and len(value) >= 12:
                secrets.add(name, value)
            for password in _URL_PASSWORD.findall(value):
                secrets.add("password", password)
        return secrets

    def add(self, name: str, value: str) -> None:
        """Remember a value that was given under a header's, parameter's or variable's name."""
        credential = names_credential(name)
        secrets = [value]
        if credential:
            # A server may echo the token without its scheme, or one cookie of several.
            secrets += [part for part in re.split(r"[\s;,=]+", value)[1:] if len(part) >= 6 or " " in value]
        for secret in secrets:
            if len(secret) >= (3 if credential else 8):
                self._in_messages = sorted({*self._in_messages, secret}, key=len, reverse=True)
            if len(secret) >= (6 if credential else 20):
                self._in_answers = sorted({*self._in_answers, secret}, key=len, reverse=True)

    def add_command(self, command: str) -> None:
        """Remember the credentials in a command's flags and variables, which a program may print when it fails."""
        exported = [(name, os.environ.get(name, "")) for name in re.findall(r"\$\{?(\w+)", command)]
        for name, value in (*written_credentials(command), *exported):
            if names_credential(name):
                self.add(name, value)

    def require_variables(self, command: str, place: str) -> None:
        """The shell fills each `${NAME}` itself, but would take an unset one for empty."""
        for variable in re.findall(r"\$\{\w+\}", command):
            self.expand(variable, place)

    @staticmethod
    def mask_command(command: str) -> str:
        return _masked(command, [value for _, value in written_credentials(command) if len(value) >= 3])

    def expand(self, text: str, place: str) -> str:
        """Fill each `${NAME}` from the environment, and remember its value."""

        def value_of(variable: re.Match[str]) -> str:
            # CI systems pass a secret that is not defined as an empty variable.
            if not (value := os.environ.get(variable[1], "").strip()):
                raise InputError(f"{place} uses {variable[0]}, which is not set or is empty. Export it first.")
            self.add(variable[1], value)
            return value

        return VARIABLE.sub(value_of, text)

    def expand_json(self, template: object, key: str = "request") -> object:
        """Fill `${NAME}` throughout. This comes before any question is put in, so a question is never expanded."""
        if isinstance(template, dict):
            return {name: self.expand_json(item, name) for name, item in template.items()}
        if isinstance(template, list):
            return [self.expand_json(item, key) for item in template]
        if not isinstance(template, str):
            return template
        if names_credential(key) and "{" not in template:
            self.add(key, template)
        return self.expand(template, "The request")

    def spare(self, cases: Iterable[Case]) -> None:
        """Leave in answers what the gold set itself holds, such as an index's name in its ids: grading needs it."""
        if self._in_answers:
            known = " ".join(str(text) for case in cases for text in _graded(case)).casefold()
            self._in_answers = [secret for secret in self._in_answers if secret.casefold() not in known]

    def mask(self, text: str) -> str:
        return _masked(text, self._in_messages)

    def clean_failure(self, failure: Failure) -> Failure:
        """Masks before it cuts, so that no half of a secret is left."""
        return dataclasses.replace(failure, detail=clip(self.mask(failure.detail), MAX_DETAIL))

    def clean_reply(self, reply: Reply) -> Reply:
        return masked_reply(reply, lambda text: _masked(text, self._in_answers)) if self._in_answers else reply

    def clean_data(self, value: Any) -> Any:
        """A record's `data`, with its texts masked as an answer's are."""
        if self._in_answers and isinstance(value, dict):
            return {key: self.clean_data(item) for key, item in value.items()}
        if self._in_answers and isinstance(value, (list, tuple)):
            return [self.clean_data(item) for item in value]
        return _masked(value, self._in_answers) if isinstance(value, str) else value


def masked_reply(reply: Reply, mask: Callable[[str], str]) -> Reply:
    """The reply with `mask` applied to each text of it that is saved."""

    def each(texts: Iterable[str]) -> tuple[str, ...]:
        return tuple(map(mask, texts))

    return dataclasses.replace(
        reply,
        claim=mask(reply.claim),
        citations=each(reply.citations),
        retrieved_ids=reply.retrieved_ids and each(reply.retrieved_ids),
        stage_ms=dict(zip(each(reply.stage_ms), reply.stage_ms.values())),
        provider=reply.provider and mask(reply.provider),
        contexts=each(reply.contexts),
        tool_calls=tuple(ToolCall(*each(call)) for call in reply.tool_calls),
    )


def _graded(case: Case) -> tuple[object, ...]:
    facts = (*case.must_all, *case.alternatives, *case.must_not, *case.reference_answers)
    return (*facts, *case.gold_citations, *(case.expect_calls or ()))


def _masked(text: str, secrets: list[str]) -> str:
    for secret in secrets:
        text = _echo_of(secret).sub(MASK, text)
    return text


@functools.lru_cache(maxsize=1024)
def _echo_of(secret: str) -> re.Pattern[str]:
    return re.compile("".join(map(_spellings, secret)))


def _spellings(character: str) -> str:
    """A server may escape each sign in its own way, for JSON, HTML or a URL, and a proxy may do so again."""
    if character.isascii() and character.isalnum():
        return character
    code, plain = ord(character), re.escape(character)
    in_url = "".join(f"%(?:25)?{byte:02x}" for byte in character.encode(errors="surrogatepass"))
    escapes = [
        rf"\\{{1,4}}(?:{plain}|u{code:04x}|x{code:02x})",
        re.escape(json.dumps(character)[1:-1]),
        rf"&(?:amp;)?(?:#x0*{code:x}|#0*{code}|[a-z]{{2,8}});",
        in_url,
        r"\+" if character == " " else plain,
    ]
    return f"(?i:{'|'.join(escapes)})"
