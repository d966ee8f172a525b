"""`goldgate review`: lets people score a batch of scenarios."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Sequence

from ..benchmarks.agents.scenarios.review import Review, ReviewConfig
from ..core.errors import InputError
from ..core.wording import count
from ..report.progress import Progress
from ..report.text import wrap, write
from .arguments import parse_arguments
from .help import show_help
from .measure import show_ending
from .output import show_wrong_call

_ABOUT = """Write a sheet of a batch's findings and traces for people to score, or grade the batch again with their \
verdicts. No fault is injected, and the agent is not asked.

RUN is the id or folder of a run of `goldgate run scenarios`. Its thresholds stay as they were."""

_EXAMPLES = ("review RUN --out review.csv", "review RUN --verdicts review.csv --by Ana")


def main(argv: Sequence[str]) -> int:
    arguments = parse_arguments(argv, ReviewConfig, max_words=1)
    if arguments.help:
        return show_help("review RUN [flags]", _ABOUT, ReviewConfig, _EXAMPLES, json=True)
    try:
        config = arguments.settings("review", ReviewConfig)
        if not arguments.words:
            raise InputError("Name the batch, as in `goldgate review RUN`. Its id is in its result.")
        review = Review(arguments.words[0], config)
        if config.verdicts:
            return show_ending(review.grade(config.verdicts, Progress(sys.stderr)), arguments.json)
        path, rows = review.export()
    except InputError as error:
        if "verdicts" not in arguments.flags.values:
            raise
        return show_wrong_call("scenarios", str(error), arguments.json)
    told = f'{path} has {count(rows, "trial")}. Write pass or fail under "verdict" and your name under "by". Then run:'
    call = shlex.join(["goldgate", "review", str(review.folder.path), "--verdicts", str(path)])
    write(sys.stdout, "\n".join([*wrap(told), f"  {call}", ""]))
    return 0
