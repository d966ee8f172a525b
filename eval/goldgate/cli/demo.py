"""`goldgate demo`: serves the demo pipeline over HTTP."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core import values
from ..core.options import option
from ..demo.server import make_server
from ..report.text import write
from .arguments import parse_arguments
from .help import show_help

_ABOUT = "Serve the demo pipeline on this machine's loopback address, until Ctrl-C."
_EXAMPLES = ("demo --port 8000", "demo --corpus docs.jsonl --llm http://127.0.0.1:8080/v1")


@dataclass(frozen=True)
class DemoConfig:
    port: int = option(8000, values.whole(0, 65535), "the port; 0 takes a free one (default 8000)", "N")
    corpus: Path | None = option(None, values.path, "rows of {id, title, text} (default: the demo's)", "FILE")
    llm: str | None = option(None, values.text, "an OpenAI-compatible server to write the answers", "URL", secret=True)
    model: str | None = option(None, values.text, "the model to ask that server for", "NAME")


def main(argv: Sequence[str]) -> int:
    arguments = parse_arguments(argv, DemoConfig)
    if arguments.help:
        return show_help("demo [flags]", _ABOUT, DemoConfig, _EXAMPLES)
    config = arguments.settings("demo", DemoConfig)
    with make_server(config.port, config.corpus, config.llm, model=config.model) as server:
        url = f"http://127.0.0.1:{server.server_port}/"
        gold = " --gold FILE" if config.corpus else ""
        write(sys.stdout, f"The demo is at {url} (Ctrl-C stops it).\nMeasure it: goldgate sweep{gold} --http {url}\n")
        server.serve_forever()
    return 0
