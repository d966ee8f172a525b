"""The `goldgate` command. It imports only the module of the command that is called."""

from __future__ import annotations

import contextlib
import importlib
import signal
import sys
from collections.abc import Sequence
from typing import TextIO, cast

from ..core.errors import InputError, crash_message, suggestion
from ..core.version import __version__
from ..formats.files import pipes_kept
from ..report.text import printable, wrap, write
from .output import show_traceback, show_wrong_call
from .stdout import WatchedOutput

# Each has a module of its name here, with `main(argv) -> int`.
COMMANDS = {
    "sweep": "put gold questions to a pipeline under load, grade it and gate it",
    "score": "grade and gate a trace that exists",
    "run": "run a benchmark, a benchmark file or a suite",
    "list": "show the benchmarks, their options, the suites and the checks",
    "new": "start a check or a benchmark of your own",
    "compare": "say whether a run is worse than a baseline",
    "bless": "make a run the baseline",
    "history": "list past runs, and show a figure's trend",
    "regrade": "grade a run's records again, without asking the target",
    "review": "let people grade answers, or score scenarios",
    "export": "pack a run and its data into one archive",
    "gold": "check, import, freeze, verify and compare gold sets",
    "merge": "join the shards of a sweep, and gate them as one run",
    "report": "render a run as HTML, Markdown or JUnit",
    "init": "set a repository up: configuration, gold sheet and CI job",
    "probe": "send one question, and show what was read from the reply",
    "selftest": "check the grader, the statistics and a loopback sweep",
    "demo": "serve the demo pipeline over HTTP",
}

_MEASURING = ("sweep", "score", "run", "compare", "regrade", "merge")

_HELP = """\
Usage: goldgate COMMAND [flags]

The release gate for RAG and LLM systems that needs nothing but Python.

Commands:
{commands}

Try `goldgate sweep`, which measures a built-in demo, or `goldgate COMMAND --help`.

Exit codes: 0 passed, 1 a gate failed, 2 wrong call or input, 3 the run is
invalid, 130 interrupted.
"""


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    output = WatchedOutput(sys.stdout) if sys.stdout else None
    with contextlib.redirect_stdout(cast("TextIO", output)), pipes_kept():
        code = _call(words)
        write(sys.stdout, "")
    if problem := output.problem if output else "it is closed":
        write(sys.stderr, f"ERROR: Standard output cannot be written ({problem}).\n")
        return code or 3
    return code


def _call(words: Sequence[str]) -> int:
    name, *rest = words or ["--help"]
    if name in ("--help", "-h", "help"):
        if rest and rest[0] in COMMANDS:
            return _call([*rest, "--help"])
        print(_HELP.format(commands="\n".join(f"  {key:<10}{about}" for key, about in COMMANDS.items())), end="")
        return 0 if words else 2
    if name == "--version":
        print(f"goldgate {__version__}")
        return 0
    _interrupt_on_termination()
    try:
        if name not in COMMANDS:
            message = f'"{name.partition("=")[0][:40]}" is not a command. {suggestion(name, COMMANDS)}'
            return show_wrong_call("", message, rest)
        code: int = importlib.import_module(f"{__package__}.{name}").main(rest)
        return code
    except KeyboardInterrupt:
        return _fail(name, rest, "The command was interrupted.", 130)
    except InputError as error:
        return _fail(name, rest, str(error), 2)
    except Exception as error:
        show_traceback(error)
        return _fail(name, rest, crash_message(error), 3)


def _fail(name: str, argv: Sequence[str], message: str, code: int) -> int:
    if name in _MEASURING:
        show_wrong_call(name, message, argv)
    else:
        lines: list[str] = []
        for part in (message if code == 130 else f"ERROR: {message}").splitlines():
            # An indented line is a command to paste, which wrapping would break.
            lines += [printable(part)] if part.startswith("  ") else wrap(part, rest="  ")
        write(sys.stderr, "".join(f"{line}\n" for line in lines))
    return code


def _interrupt_on_termination() -> None:
    """CI systems cancel a job with SIGTERM, which should leave the same partial result as Ctrl-C."""
    for name in ("SIGTERM", "SIGHUP"):
        try:
            if signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
                signal.signal(getattr(signal, name), signal.default_int_handler)
        except (AttributeError, ValueError):
            continue  # Windows has no SIGHUP, and only the main thread may set a handler.
