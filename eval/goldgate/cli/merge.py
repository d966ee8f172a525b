"""`goldgate merge`: joins the shards of a sweep."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from ..benchmarks.sweeps.sweep.merge import MergeConfig, merge
from ..report.progress import Progress
from ..runner.settings import gather
from .arguments import parse_arguments
from .help import show_help
from .measure import show_ending
from .output import stdout_kept_clear

_ABOUT = """Join the records of all shards of a sweep, and grade and gate them as one run.

A RUN is a run's id or folder, or a folder that holds runs. Shards that are missing, doubled or from different \
conditions are refused. The gates are those that the shards ran with."""

_EXAMPLES = ("merge shards/", "merge shard-1 shard-2 --gold gold/qa.jsonl --gates p95=1500")


def main(argv: Sequence[str]) -> int:
    arguments = parse_arguments(argv, MergeConfig, max_words=len(argv))
    if arguments.help:
        return show_help("merge RUN... [flags]", _ABOUT, MergeConfig, _EXAMPLES, json=True)
    with stdout_kept_clear():
        layers = gather("merge", MergeConfig, arguments.flags, arguments.config)
        ending = merge(arguments.words, layers, Progress(sys.stderr), arguments.config)
    return show_ending(ending, arguments.json)
