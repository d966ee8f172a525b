"""The settings that describe a target. They may stand at the top of the configuration file."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from ..core import values
from ..core.options import ALL_USES, nested, option
from .mapping import ReplyMapping

Headers = tuple[tuple[str, str], ...]

# The settings that each name a system to ask.
TARGET_KEYS = ("http", "pipeline", "command")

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


@dataclass(frozen=True)
class Command:
    """Text is a line for the shell, and a tuple is run with no shell. `folder` is that of the configuration file."""

    line: str | tuple[str, ...]
    folder: Path | None = None

    def __str__(self) -> str:
        return self.line if isinstance(self.line, str) else shlex.join(self.line)


def _command(raw: object) -> Command:
    command = Command(tuple(map(values.text, raw)) if isinstance(raw, (list, tuple)) else values.text(raw))
    if not command.line or "\0" in str(command):
        raise ValueError("Write a command line, such as 'python3 rag.py'.")
    if re.search(r"\{\{\s*(?:question|q)\s*\}\}", str(command)):
        raise ValueError("The question comes on standard input, where no shell can expand it. Read it from there.")
    return command


def _rebase_command(folder: Path, command: Command) -> Command:
    return Command(command.line, folder)


@dataclass(frozen=True)
class OAuth:
    url: str = option("", values.text, "the token endpoint", secret=True)
    client_id: str = option("", values.text, "the client's id", secret=True)
    client_secret: str = option("", values.text, "its secret, as ${NAME}", secret=True)
    scope: str = option("", values.text, "the scopes, with spaces between", secret=True)
    audience: str = option("", values.text, "the API that the token is for", secret=True)


def _oauth(raw: object) -> OAuth:
    form = "Give url, client_id and client_secret, as in url=https://host/token,client_id=ID,client_secret=${SECRET}."
    if isinstance(raw, str):
        pairs = [pair.partition("=") for pair in re.split(rf",\s*(?=(?:{'|'.join(vars(OAuth()))})=)", raw)]
        raw = {name.strip(): value for name, _, value in pairs}
        if raw.keys() - vars(OAuth()):
            raise ValueError(form)
    oauth = nested(OAuth, "oauth")(raw)
    if not (oauth.url and oauth.client_id and oauth.client_secret):
        raise ValueError(form)
    return oauth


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
    command: Command | None = option(
        None,
        _command,
        "a program that reads the question on standard input, and prints its answer or JSON",
        "COMMAND",
        secret=True,
        excludes=("http", "pipeline", "predictions"),
        rebase=_rebase_command,
        ignored_by=ALL_USES,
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
    token_command: Command | None = option(
        None,
        _command,
        "a command that prints a bearer token; it is run again when the token expires",
        "COMMAND",
        secret=True,
        rebase=_rebase_command,
        ignored_by=ALL_USES,
    )
    oauth: OAuth | None = option(
        None,
        _oauth,
        "get and renew a token by OAuth client credentials: url, client_id, client_secret, scope and audience",
        "A=1,B=2",
        secret=True,
        excludes="token_command",
        ignored_by=ALL_USES,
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


def named_target(config: TargetConfig) -> str | None:
    """Which of TARGET_KEYS is given, if any is. A plugin's own setting named `command` is not --command."""
    if isinstance(config.command, Command):
        return "command"
    return "http" if config.http else "pipeline" if config.pipeline else None
