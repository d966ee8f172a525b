"""`goldgate run NAME`: runs a benchmark, a benchmark file or a suite."""

from __future__ import annotations

import dataclasses
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from ..core.errors import InputError
from ..core.options import Layer
from ..core.wording import count
from ..report.progress import Progress
from ..runner.catalogue import Catalogue, Suite
from ..runner.config import PluginsConfig, RunConfig
from .arguments import Arguments, flag_name, parse_arguments
from .help import show_help
from .measure import measure, measure_command, show_ending
from .output import show_traceback, show_wrong_call, stdout_kept_clear

_ABOUT = """Run a benchmark or a suite, by its name or its file.

`goldgate list` shows them, `goldgate run NAME --help` the flags of one, and `goldgate new NAME` starts your own."""
_EXAMPLES = (
    "run qa --gold gold/qa.jsonl --http http://localhost:8000/ask",
    "run quick --engine ollama --model llama3.2",
    "run nightly.yaml",
    "run my-check --plugins benchmarks/",
)
_ABOUT_FLAGS = """A flag goes to every benchmark that has it, and wins over the suite's own values. A gate goes to \
every one that has the figure, or to one if its name stands in front, as in latency_p95=900."""


@dataclass(frozen=True)
class _Shared(PluginsConfig, RunConfig):
    """The flags that every run takes."""


def main(argv: Sequence[str]) -> int:
    paths, argv = _without_plugins(argv)
    name, rest = (argv[0], argv[1:]) if argv and not argv[0].startswith("-") else ("", argv)
    shared = parse_arguments(rest, RunConfig)
    if shared.help and not name:
        return show_help("run NAME [flags]", _ABOUT, _Shared, _EXAMPLES, json=True)
    try:
        if not name:
            raise InputError("Name a benchmark first, as in `goldgate run NAME`. `goldgate list` shows them.")
        with stdout_kept_clear():
            catalogue = Catalogue(Layer({"plugins": paths if all(paths) else ""}, flag_name), shared.config)
            found = catalogue.find(name)
    except InputError as error:
        return show_wrong_call(name, str(error), rest)
    except KeyboardInterrupt:
        show_wrong_call(name, "It was interrupted while the plugins were loading. Run it again.", rest)
        return 130
    for fault in catalogue.broken:
        Progress(sys.stderr).say(f"Left out: {fault}")
    if isinstance(found, Suite):
        return _run_suite(found, name, rest, catalogue.problem)
    if shared.help:
        return measure_command(found(), f"run {name}", rest)
    return measure(found(), _with_problem(parse_arguments(rest, found.config_type), catalogue.problem))


def _without_plugins(argv: Sequence[str]) -> tuple[list[str], list[str]]:
    """The plugins decide which other flags there are, so they are read first. A missing path is an empty one."""
    paths, others, rest = [], [], list(reversed(argv))
    while rest:
        flag, equals, value = (word := rest.pop()).partition("=")
        if flag != "--plugins":
            others.append(word)
        else:
            paths.append((value if equals or not rest or rest[-1].startswith("--") else rest.pop()).strip())
    return paths, others


def _with_problem(arguments: Arguments, problem: str) -> Arguments:
    flags = dataclasses.replace(arguments.flags, problem=problem or arguments.flags.problem)
    return dataclasses.replace(arguments, flags=flags)


def _run_suite(suite: Suite, name: str, argv: Sequence[str], problem: str) -> int:
    from ..suites.run import perform_suite
    from ..suites.settings import flags_of

    arguments = _with_problem(parse_arguments(argv, flags := flags_of(suite)), problem)
    if arguments.help:
        return show_help(f"run {name} [flags]", f"{about_suite(suite)}\n\n{_ABOUT_FLAGS}", flags, json=True)
    with stdout_kept_clear():
        ending = perform_suite(suite, arguments.flags, arguments.config, Progress(sys.stderr), show_traceback)
    return show_ending(ending, arguments.json)


def about_suite(suite: Suite) -> str:
    names = ", ".join(member.name for member in suite.members)
    return f"{suite.file.description} {count(suite.file.runs, 'run')} of: {names}.".strip()
