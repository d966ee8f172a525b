"""The settings that describe a target. They may stand at the top of the configuration file."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from ..core import values
from ..core.options import nested, option
from .mapping import ReplyMapping

Headers = tuple[tuple[str, str], ...]

_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")


@dataclass(frozen=True)
class FunctionName:
    """`source` is a Python file, or the name of a module that can be imported."""

    source: str
    function: str

    def __str__(self) -> str:
        return f"{self.source}:{self.function}"

    @property
    def is_file(self) -> bool:
        return self.source.endswith(".py")


def _function_name(raw: object) -> FunctionName:
    source, _, function = raw.strip().rpartition(":") if isinstance(raw, str) else ("", "", "")
    if not source or not all(part.isidentifier() for part in function.split(".")):
        raise ValueError("Name the file and the function, as in pipeline.py:answer.")
    return FunctionName(source, function)


def _rebase_function(folder: Path, name: FunctionName) -> FunctionName:
    return FunctionName(str(folder / name.source), name.function) if name.is_file else name


def read_headers(raw: object) -> Headers:
    pairs: list[tuple[str, str]] = []
    for item in values.listed(raw):
        if isinstance(item, dict):
            pairs += [(name, values.text(value)) for name, value in item.items()]
        else:
            name, _, value = values.text(item).partition(":")
            pairs.append((name.strip(), value.strip()))
    if not all(_HEADER_NAME.fullmatch(name) and value for name, value in pairs):
        raise ValueError("Write a name, a colon and a value, as in 'Authorization: Bearer ${TOKEN}'.")
    return tuple(pairs)


def _template(raw: object) -> object:
    if not isinstance(raw, (dict, list)):
        raise ValueError('Write the request\'s JSON under it, such as {"query": "{{question}}"}.')
    return raw


def reply_option() -> ReplyMapping:
    mapping: ReplyMapping = option(
        ReplyMapping(), nested(ReplyMapping, "reply"), "paths into the reply", flag=False, ignored_by=("regrade",)
    )
    return mapping


@dataclass(frozen=True)
class TargetConfig:
    http: str | None = option(None, values.text, "the service's URL", "URL", secret=True, excludes="pipeline")
    pipeline: FunctionName | None = option(
        None,
        _function_name,
        "a plain or async function f(question, knobs), run in a child process",
        "FILE.py:FUNCTION",
        excludes="http",
        rebase=_rebase_function,
        ignored_by=("compare", "regrade"),
    )
    header: Headers = option(
        (),
        read_headers,
        "a request header; ${NAME} is filled from the environment; may be repeated",
        "'NAME: VALUE'",
        repeated=True,
        secret=True,
        merge=lambda pinned, given: pinned + given,
    )
    method: str = option(
        "POST", values.one_of("POST", "GET", "PUT", "PATCH"), "the HTTP method", flag=False, ignored_by=("regrade",)
    )
    request: object = option(None, _template, "the request's JSON, with {{placeholders}}", flag=False, secret=True)
    reply: ReplyMapping = reply_option()
    ca_file: Path | None = option(
        None, values.path, "trust this certificate authority (PEM)", "FILE", ignored_by=("regrade",)
    )
    client_cert: Path | None = option(
        None, values.path, "present this client certificate (PEM)", "FILE", ignored_by=("regrade",)
    )
    client_key: Path | None = option(
        None, values.path, "its key, if that is a separate file", "FILE", ignored_by=("regrade",)
    )
    max_reply_mb: float = option(
        8.0, values.between(0.001, 32), "a larger reply fails (default 8)", "MB", ignored_by=("regrade",)
    )
    transport: str = option(
        "urllib",
        values.one_of("urllib", "selector"),
        "how HTTP is carried: urllib (default), or selector for high rates and many open streams",
        "NAME",
        ignored_by=("resume", "regrade"),
    )
    max_in_flight: int | None = option(
        None, values.whole(1), "a request past this many in flight fails unsent", "N", ignored_by=("resume", "regrade")
    )
    timeout: float = option(
        60.0, values.seconds, "limit on a whole request (default 60)", "SECONDS", ignored_by=("resume",)
    )
