"""Runs a benchmark from a command line, and shows how it ended."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Sequence
from typing import Any

from ..core.gates import limit_text
from ..report.progress import Progress
from ..runner.benchmark import Benchmark
from ..runner.run import Ending, perform
from ..runner.settings import gather
from .arguments import Arguments, parse_arguments
from .help import show_help
from .output import show_result, show_traceback, stdout_kept_clear


def measure_command(benchmark: Benchmark[Any], usage: str, argv: Sequence[str]) -> int:
    arguments = parse_arguments(argv, benchmark.config_type)
    if arguments.help:
        return show_help(f"{usage} [flags]", _about(benchmark), benchmark.config_type, benchmark._examples, json=True)
    return measure(benchmark, arguments)


def measure(benchmark: Benchmark[Any], arguments: Arguments) -> int:
    with stdout_kept_clear():
        layers = gather(benchmark.name, benchmark.config_type, arguments.flags, arguments.config, benchmark._borrows)
        ending = perform(benchmark, layers, Progress(sys.stderr))
    return show_ending(ending, arguments.json)


def show_ending(ending: Ending, json: bool) -> int:
    show_traceback(ending.error)
    show_result(ending.result, json, str(ending.folder.result_path) if ending.folder else "")
    return ending.exit_code


def _about(benchmark: Benchmark[Any]) -> str:
    gates = [
        f"{figure.name} {'<=' if figure.better == 'lower' else '>='} {limit_text(limit, figure.unit)}"
        for figure in benchmark.figures
        if (limit := benchmark.default_gates.get(figure.name)) is not None
    ]
    return f"{inspect.getdoc(benchmark) or benchmark.name}\n\nDefault gates: {', '.join(gates) or 'none'}."
