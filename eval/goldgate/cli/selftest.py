"""`goldgate selftest`: shows that this copy of the harness works on this machine."""

from __future__ import annotations

import platform
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ..core.errors import InputError, crash_message
from ..core.version import __version__
from ..core.wording import count
from ..report.text import wrap, write
from .arguments import parse_arguments
from .help import show_help
from .output import show_traceback
from .self_checks import PARTS, Probe

_ABOUT = (
    "Check the grader, the statistics and a sweep of a loopback server against known values. It takes a few seconds, "
    "needs no pytest and no network, and leaves no file. The exit code is 1 if a check fails."
)


@dataclass(frozen=True)
class SelftestConfig:
    """The command has no settings of its own."""


def main(argv: Sequence[str]) -> int:
    arguments = parse_arguments(argv, SelftestConfig)
    if arguments.help:
        return show_help("selftest", _ABOUT, SelftestConfig, ["selftest"])
    if arguments.flags.problem:
        raise InputError(arguments.flags.problem)
    _say([f"goldgate {__version__} on Python {platform.python_version()}"])
    failed = [name for name, part in PARTS.items() if not _holds(name, part)]
    remedy = "Do not gate with this copy: reinstall it, and check that this machine allows loopback connections."
    _say(wrap(f"FAIL: {', '.join(failed)}. {remedy}", rest="  ") if failed else ["PASS: the harness works here."])
    return 1 if failed else 0


def _holds(name: str, part: Callable[[], Iterable[Probe]]) -> bool:
    checked, faults = 0, []
    try:
        for probe in part():
            checked += 1
            if probe.got != probe.expected:
                faults.append(f"{probe.about}: got {probe.got}, and expected {probe.expected}")
    except Exception as error:
        show_traceback(error)
        faults.append(str(error) if isinstance(error, InputError) else crash_message(error))
    _say([f"  {'FAIL' if faults else 'pass'}  {name}, {count(checked, 'check')}"])
    _say([line for fault in faults for line in wrap(fault, "        - ")])
    return not faults


def _say(lines: Iterable[str]) -> None:
    write(sys.stdout, "".join(f"{line}\n" for line in lines))
