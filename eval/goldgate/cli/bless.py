"""`goldgate bless RUN`: makes a run the baseline."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core import values
from ..core.comparable import require_whole
from ..core.errors import InputError
from ..core.options import option
from ..core.wording import count
from ..regression.baseline import META, bless, find_run
from ..runner.config import RunsDir
from ..runner.outputs import require_free
from .arguments import parse_arguments
from .gold import say
from .help import show_help

_ABOUT = """Write a run's per-question scores and conditions under gold/, to commit and to compare later runs with.

RUN is a run's id or folder. An invalid run is refused."""
_EXAMPLES = ("bless 20250301-101500-0421f3a", "bless RUN --out gold/qa.baseline.csv --force-regen")


@dataclass(frozen=True)
class BlessConfig(RunsDir):
    out: Path | None = option(None, values.path, "the file (default gold/baselines/BENCHMARK.csv)", "FILE")
    force_regen: bool = option(False, values.yes_no, "replace a baseline that is there")
    latency: bool = option(True, values.yes_no, "--no-latency leaves it out, so that any machine and load will do")


def main(argv: Sequence[str]) -> int:
    arguments = parse_arguments(argv, BlessConfig, 1)
    if arguments.help:
        return show_help("bless RUN [flags]", _ABOUT, BlessConfig, _EXAMPLES)
    config = arguments.settings("bless", BlessConfig)
    if arguments.json:
        raise InputError("bless has no --json. Use its exit code.")
    folder = find_run("".join(arguments.words), config.runs_dir)
    require_whole(folder.path.name, folder.result()["conditions"], "a baseline")
    if config.out:
        # `bless` itself tells a baseline from other data.
        require_free(config.out, "--out", lambda _: True)
    path, side = bless(folder, config.out, config.force_regen, config.latency)
    lines = [f"Blessed {side.name}: {count(len({score.qid for score in side.scores}), 'question')}."]
    if folder.result()["verdict"] == "fail":
        lines.append("Warning: it failed its gates.")
    if side.validity == "SUSPECT":
        lines.append("Warning: it is SUSPECT, as every comparison with it will be.")
    lines.append(f"Commit {path} and {path.with_suffix(META)}.")
    lines.append(f"Then add to the command: --baseline {shlex.quote(str(path))}")
    say(lines)
    return 0
