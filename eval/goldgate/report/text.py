"""Plain text for a terminal or a log: safe, wrapped, and in columns."""

from __future__ import annotations

import os
import re
import textwrap
from collections.abc import Sequence
from typing import TextIO

WIDTH = 80

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_COLOURS = {"green": "32", "red": "31", "yellow": "33"}


def printable(text: str) -> str:
    """Control characters written out, so that an answer cannot move the cursor or recolour the verdict."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def write(stream: TextIO | None, text: str) -> None:
    """Write whatever the stream's encoding is. A reader that has gone away is no reason to lose a run."""
    try:
        if stream is not None:
            encoding = stream.encoding or "utf-8"
            stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
            stream.flush()
    except (OSError, ValueError):
        pass


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def has_colour(stream: TextIO | None) -> bool:
    return is_terminal(stream) and not os.environ.get("NO_COLOR")


def paint(text: str, colour: str) -> str:
    return f"\x1b[{_COLOURS[colour]}m{text}\x1b[0m"


def wrap(text: str, first: str = "", rest: str | None = None, width: int = WIDTH) -> list[str]:
    """Lines of at most 80 columns. A path or URL stays whole, so that it can be copied."""
    return textwrap.wrap(
        printable(" ".join(text.split())),
        width,
        initial_indent=first,
        subsequent_indent=" " * len(first) if rest is None else rest,
        break_on_hyphens=False,
        break_long_words=False,
    ) or [first.rstrip()]


def wrap_message(text: str, first: str = "", rest: str | None = None) -> list[str]:
    """As `wrap`, but a later line that starts with two spaces is a command to paste, and stays whole."""
    rest = " " * len(first) if rest is None else rest
    head, *parts = re.split(r"\n(  .*)", text)
    lines = wrap(head, first, rest)
    for command, after in zip(parts[::2], parts[1::2]):
        lines.append(rest + printable(command))
        if after.strip():
            lines += wrap(after, rest)
    return lines


def columns(rows: Sequence[Sequence[str]], right: Sequence[bool] = (), indent: str = "  ") -> list[str]:
    """Rows in columns, of which `right` says which are numbers. The widest is wrapped, at spaces if any can be."""
    cells = [[printable(" ".join(cell.split())) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    words = [min(24, max(map(len, " ".join(column).split()), default=0)) for column in zip(*cells)]
    while sum(widths) + 2 * (len(widths) - 1) + len(indent) > WIDTH and max(widths) > 8:
        widths[max(range(len(widths)), key=lambda n: (widths[n] > max(words[n], 8), widths[n]))] -= 1
    aligns = [str.rjust if number else str.ljust for number in [*right, *[False] * len(widths)]]
    lines = []
    for row in cells:
        parts = [textwrap.wrap(cell, max(width, 1), break_on_hyphens=False) for cell, width in zip(row, widths)]
        for depth in range(max(map(len, parts))):
            pieces = (
                align("".join(part[depth : depth + 1]), width) for part, width, align in zip(parts, widths, aligns)
            )
            lines.append((indent + "  ".join(pieces)).rstrip())
    return lines
