"""`goldgate list`: shows the benchmarks by category with their options, and the suites."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Collection, Sequence
from typing import Any

from ..checks.registry import known_checks
from ..core.errors import InputError
from ..core.options import Option, configure, options_of
from ..report.text import wrap, write
from ..runner.benchmark import Benchmark
from ..runner.catalogue import Catalogue, Suite
from ..runner.config import PluginsConfig, RunConfig
from ..runner.settings import presets
from ..targets.config import TargetConfig
from ..targets.engines.config import EngineConfig
from ..targets.engines.registry import engine_names
from .arguments import flag_name, parse_arguments
from .help import entries, show_help
from .output import stdout_kept_clear
from .run import about_suite

_ABOUT = "Show every benchmark with its options, the suites and the checks. A broken plugin is named and left out."
_COLUMN = 19
# Options that many benchmarks share are listed once, under these names.
_GROUPS = {"pipeline": options_of(TargetConfig), "server": options_of(EngineConfig), "all": options_of(RunConfig)}


def main(argv: Sequence[str]) -> int:
    arguments = parse_arguments(argv, PluginsConfig)
    if arguments.help:
        return show_help("list [flags]", _ABOUT, PluginsConfig, ["list", "list --plugins benchmarks/"])
    categories: dict[str, list[str]] = {}
    suites: list[str] = []
    with stdout_kept_clear():
        catalogue = Catalogue(arguments.flags, arguments.config)
    if problem := arguments.flags.problem or catalogue.problem:
        raise InputError(problem)
    broken = list(catalogue.broken)
    for name in catalogue.names():
        try:
            if not isinstance(found := catalogue.find(name), Suite):
                configure(found.config_type, [layer for _, layer in presets(found.config_type)])
        except InputError as error:
            broken.append(str(error))
            continue
        if isinstance(found, Suite):
            suites += entries([(found.name, about_suite(found))], _COLUMN)
        else:
            categories.setdefault(found.category, []).extend(_entry(found))
    sections = [
        *([*wrap(f"Category: {category}"), *lines] for category, lines in sorted(categories.items())),
        ["Suites:", *suites],
        ["Checks, for --checks in sweep, score, qa and capacity:", *entries(_checks(), _COLUMN)],
        ["Shared options:", *entries([(f"[{name}]", _flags(group)) for name, group in _GROUPS.items()], _COLUMN)],
        wrap(f"Engines: {', '.join(engine_names())}."),
        ["Left out:", *(line for fault in dict.fromkeys(broken) for line in wrap(fault, "  - "))] if broken else [],
        ["See `goldgate run NAME --help`, and `goldgate new --help` to add your own."],
    ]
    write(sys.stdout, "\n\n".join("\n".join(section) for section in sections if section) + "\n")
    return 0


def _checks() -> list[tuple[str, str]]:
    return [(name, check.figure.about) for name, check in known_checks().items() if name == check.name]


def _entry(benchmark: type[Benchmark[Any]]) -> list[str]:
    options = options_of(benchmark.config_type)
    groups = [name for name, group in _GROUPS.items() if group.keys() <= options.keys()]
    flags = _flags(options, {key for name in groups for key in _GROUPS[name]})
    about = inspect.cleandoc(benchmark.__doc__ or "").partition("\n\n")[0]
    shared = " ".join(f"[{name}]" for name in groups)
    return [*entries([(benchmark.name, about)], _COLUMN), *wrap(f"{flags} {shared}", " " * _COLUMN)]


def _flags(options: dict[str, Option], but: Collection[str] = ()) -> str:
    """A setting that only a file can hold is written as its key."""
    return " ".join(flag_name(name) if one.flag else f"{name}:" for name, one in options.items() if name not in but)
