"""`goldgate gold`: the commands that look after gold sets, and what they share."""

from __future__ import annotations

import dataclasses
import importlib
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core import values
from ..core.case import Case
from ..core.errors import InputError, suggestion
from ..core.options import Layer, configure, field_name, option, options_of
from ..core.wording import count
from ..report.text import printable, write
from ..runner.settings import gather
from .arguments import parse_arguments
from .help import entries, show_help

# Each has a module `gold_NAME` here, with a `COMMAND`.
SUBCOMMANDS = {
    "check": "list every error of a gold set, and what makes it a weak test",
    "import": "convert a table, another tool's test set or a log into a gold set",
    "freeze": "record a set's content in a manifest, so that runs refuse a change",
    "verify": "check a frozen set against its manifest",
    "diff": "show the questions added, removed and changed",
    "draft": "write machine-made probes for a sample of your corpus",
}


@dataclass(frozen=True)
class Subcommand:
    """`run` gets the settings and the files that were named: from `least_files` to `most_files`."""

    arguments: str
    about: str
    examples: Sequence[str]
    settings: type
    run: Callable[[Any, Sequence[Path]], int]
    most_files: int = 1
    borrows: Sequence[str] = ("sweep.gold",)
    least_files: int = 1


@dataclass(frozen=True)
class GoldFile:
    gold: Path | None = option(None, values.path, "the gold set, if it is not given as an argument", "FILE")


def main(argv: Sequence[str]) -> int:
    name, *rest = argv or [""]
    if name in ("", "--help", "-h"):
        say(["Usage: goldgate gold COMMAND FILE [flags]", "", "Commands:", *entries(list(SUBCOMMANDS.items()), 10)])
        say(["", "Try `goldgate gold check gold/qa.csv`, or `goldgate gold COMMAND --help`."])
        return 0 if name else 2
    if name not in SUBCOMMANDS:
        raise InputError(f'"{name.partition("=")[0][:40]}" is not a gold command. {suggestion(name, SUBCOMMANDS)}')
    command = _subcommand(name)
    usage = f"gold {name} {command.arguments}"
    arguments = parse_arguments(rest, command.settings, command.most_files)
    if arguments.help:
        return show_help(f"{usage} [flags]", command.about, command.settings, command.examples)
    if arguments.json:
        raise InputError(f"gold {name} has no --json. Use its exit code.")
    layers = gather("gold", command.settings, arguments.flags, arguments.config, command.borrows)
    config: Any = configure(command.settings, [_own_part(layer, command.settings) for layer in layers])
    if not all(map(str.strip, arguments.words)):
        raise InputError(f"A file's name is empty. Write: goldgate {usage}")
    files = [values.path(word) for word in arguments.words]
    # A pinned set stands in only for a missing argument.
    if "gold" in arguments.flags.values or (not files and getattr(config, "gold", None)):
        files.append(config.gold)
    if not command.least_files <= len(files) <= command.most_files:
        raise InputError(f"{'Too many files are' if files else 'No file is'} named. Write: goldgate {usage}")
    return command.run(config, files)


def kinds_of(cases: Sequence[Case]) -> str:
    """`3 unanswerable, 6 in 2 conversations, 1 with expect_calls`."""
    parts = [f"{sum(not case.answerable for case in cases):,} unanswerable"]
    if turns := [case.conversation for case in cases if case.conversation]:
        parts.append(f"{len(turns):,} in {count(len(set(turns)), 'conversation')}")
    if calling := sum(case.expect_calls is not None for case in cases):
        parts.append(f"{calling:,} with expect_calls")
    return ", ".join(parts)


def say(lines: Iterable[str]) -> None:
    """Lines stay whole, so that a list of problems can be searched and counted."""
    write(sys.stdout, "".join(printable(line).replace("\n", "\\n") + "\n" for line in lines))


def _subcommand(name: str) -> Subcommand:
    command: Subcommand = importlib.import_module(f"{__package__}.gold_{name}").COMMAND
    return command


def _own_part(layer: Layer, settings: type) -> Layer:
    """The configuration file has one section for all of these commands."""
    if layer.folder is None or not layer.values:
        return layer
    others = {key for name in SUBCOMMANDS for key in options_of(_subcommand(name).settings)} - set(options_of(settings))
    return dataclasses.replace(layer, values={k: v for k, v in layer.values.items() if field_name(k) not in others})
