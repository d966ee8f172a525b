"""`goldgate regrade RUN`: grades a run's records again."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from ..report.progress import Progress
from ..runner.regrade import RegradeConfig, regrade
from ..runner.settings import gather
from .arguments import parse_arguments
from .help import show_help
from .measure import show_ending
from .output import stdout_kept_clear

_ABOUT = """Grade a run's records again with today's grader, as a new run. The target is not asked.

RUN is a run's id or folder, or an archive from `goldgate export`. The settings and gates are those that it ran with."""
_EXAMPLES = ("regrade 20250301-101500-0421f3a", "regrade run.zip --gates precision=0.9")


def main(argv: Sequence[str]) -> int:
    arguments = parse_arguments(argv, RegradeConfig, 1)
    if arguments.help:
        return show_help("regrade RUN [flags]", _ABOUT, RegradeConfig, _EXAMPLES, json=True)
    with stdout_kept_clear():
        layers = gather("regrade", RegradeConfig, arguments.flags, arguments.config)
        ending = regrade("".join(arguments.words), layers, Progress(sys.stderr), arguments.config)
    return show_ending(ending, arguments.json)
