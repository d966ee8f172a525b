"""A command's help text, made from its declared settings."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from ..core.options import options_of
from ..report.text import wrap, write
from .arguments import flag_name

_COLUMN = 26


def show_help(
    usage: str, about: str, settings: type, examples: Sequence[str] = (), json: bool = False, own_config: str = ""
) -> int:
    """`json` is for commands that have --json. `own_config` explains --config for one that reads no settings."""
    options = options_of(settings)
    flags = [(f"{flag_name(name)} {one.metavar or ''}".strip(), one.help) for name, one in options.items() if one.flag]
    flags.append(("--config FILE", own_config or "read pinned settings from here, not from ./goldgate.yaml"))
    if json:
        flags.append(("--json", "write the result as JSON, as happens anyway in a pipe"))
    sections = [
        [f"Usage: goldgate {usage}"],
        *(wrap(paragraph) for paragraph in about.split("\n\n")),
        ["Examples:", *(f"  goldgate {example}" for example in examples)] if examples else [],
        ["Flags:", *entries(flags)],
    ]
    if keys := [(name, one.help) for name, one in options.items() if not (one.flag or own_config)]:
        sections.append(["Only in the configuration file:", *entries(keys)])
    write(sys.stdout, "\n\n".join("\n".join(section) for section in sections if section) + "\n")
    return 0


def entries(pairs: Sequence[tuple[str, str]], column: int = _COLUMN) -> list[str]:
    lines = []
    for name, text in pairs:
        if len(name) + 4 <= column:
            lines += wrap(text, f"  {name}".ljust(column))
        else:
            lines += [f"  {name}", *wrap(text, " " * column)]
    return lines
