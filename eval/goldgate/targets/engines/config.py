"""The settings that describe a model server, and how it is asked."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core import values
from ...core.options import option, options_of
from ..config import Headers, TargetConfig

# These describe the server, and so may stand at the top of the configuration file.
SERVER_KEYS = ("engine", "url", "model", "start_command")


def as_for(settings: type, name: str, default: Any, help: str | None = None) -> Any:
    """Declare a setting that another class has too, with a default of its own."""
    declared = options_of(settings)[name]
    changed = dataclasses.replace(declared, help=help or declared.help)
    return dataclasses.field(default=default, metadata={"option": changed})


def max_tokens(default: int) -> Any:
    return option(default, values.whole(1, 1 << 20), f"the most tokens in a reply (default {default})", "N")


@dataclass(frozen=True)
class EngineConfig:
    engine: str | None = option(
        None, values.text, "the kind of server: openai (vLLM and other compatible ones), llama.cpp or ollama", "NAME"
    )
    url: str | None = option(None, values.text, "its address (default: its usual port here)", "URL", secret=True)
    model: str | None = option(None, values.text, "the model to ask (default: the only one that it has)", "NAME")
    start_command: str | None = option(
        None,
        values.text,
        "a shell command that starts the server if it is not running",
        "COMMAND",
        secret=True,
        ignored_by=("resume",),
    )
    wait_ready: float | None = option(
        None,
        values.seconds,
        "wait this long for the server (default 300 while it starts, 5 if it is down)",
        "SECONDS",
        ignored_by=("resume", "compare"),
    )
    temperature: float = option(0.0, values.between(0, 2), "the sampling temperature (default 0)", "T")
    max_tokens: int = max_tokens(256)
    timeout: float = as_for(TargetConfig, "timeout", 300.0, "limit on a whole request (default 300)")
    header: Headers = as_for(TargetConfig, "header", ())
    ca_file: Path | None = as_for(TargetConfig, "ca_file", None)
    client_cert: Path | None = as_for(TargetConfig, "client_cert", None)
    client_key: Path | None = as_for(TargetConfig, "client_key", None)
    max_reply_mb: float = as_for(TargetConfig, "max_reply_mb", 32.0, "a larger reply fails (default 32)")
    transport: str | None = as_for(
        TargetConfig, "transport", None, "how HTTP is carried: selector (default), or urllib (default behind a proxy)"
    )

    def http_settings(self, proxied: bool) -> TargetConfig:
        """One thread stamps the tokens of many streams more exactly than a thread for each, but cannot use a proxy."""
        shared = {name: getattr(self, name) for name in options_of(EngineConfig).keys() & options_of(TargetConfig)}
        return TargetConfig(**{**shared, "transport": self.transport or ("urllib" if proxied else "selector")})
