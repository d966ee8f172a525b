"""`goldgate bless [RUN]`: makes a run the baseline."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core import values
from ..core.errors import InputError
from ..core.options import option
from ..core.result import base_name
from ..core.wording import clip, count
from ..regression.baseline import GRADED, find_run
from ..regression.blessing import bless
from ..runner.config import BaselineConfig, RunsDir
from ..runner.config_file import find_config
from ..runner.named_baseline import baseline_name
from ..runner.outputs import require_free
from ..runner.settings import read_lenient
from ..store.run_folder import LATEST
from .arguments import parse_arguments
from .gold import say
from .help import show_help

_ABOUT = """Write a run's scores, replies and conditions under gold/, to commit and to compare later runs with.

RUN is a run's id or folder; with none, it is the newest run. An invalid or partial run is refused."""
_EXAMPLES = ("bless", "bless --force-regen", "bless 20250301-101500-0421f3a --out gold/qa.baseline.csv --no-replies")


@dataclass(frozen=True)
class BlessConfig(RunsDir):
    out: Path | None = option(None, values.path, "the file (default gold/baselines/BENCHMARK.csv)", "FILE")
    force_regen: bool = option(False, values.yes_no, "replace a baseline that is there")
    latency: bool = option(True, values.yes_no, "--no-latency leaves it out, so that any machine and load will do")
    replies: bool = option(True, values.yes_no, "--no-replies writes no answer, so nothing can be graded again")


def main(argv: Sequence[str]) -> int:
    arguments = parse_arguments(argv, BlessConfig, 1)
    if arguments.help:
        return show_help("bless [RUN] [flags]", _ABOUT, BlessConfig, _EXAMPLES)
    config = arguments.settings("bless", BlessConfig)
    if arguments.json:
        raise InputError("bless has no --json. Use its exit code.")
    folder = find_run(arguments.words[0] if arguments.words else LATEST, config.runs_dir)
    if config.out:
        # `bless` itself tells a baseline from other data.
        require_free(config.out, "--out", lambda _: True)
    side, files, kept = bless(folder, config.out, config.force_regen, config.latency, config.replies)
    result, questions = folder.result(), {score.qid for score in side.scores}
    lines = [f"Blessed {side.name} ({side.benchmark}): {count(len(questions), 'question')}."]
    if result["verdict"] == "fail":
        lines.append("Warning: it failed its gates.")
    if side.validity == "SUSPECT":
        lines.append("Warning: it is SUSPECT, as every comparison with it will be.")
    if config.replies and base_name(result) in GRADED and (bare := questions - kept):
        lines.append(
            f"It keeps only the scores of {count(len(bare), 'question')}, such as {clip(min(bare), 40)}. Replies are "
            "left out if they leak, rest on retrieved texts, or are too long or too many."
        )
    lines.append(f"Commit {', '.join(map(str, files[:-1]))} and {files[-1]}.")
    if _is_configured(files[0], str(side.benchmark), arguments.config):
        lines.append("Each later run is compared with it.")
    else:
        lines.append(f"Then add to the command: --baseline {shlex.quote(str(files[0]))}")
    say(lines)
    return 0


def _is_configured(path: Path, benchmark: str, config: str | None) -> bool:
    file = find_config(config)
    setting = read_lenient(BaselineConfig, [file.section(benchmark)]).baseline if file else None
    name = setting and baseline_name(setting, benchmark)
    return bool(name) and os.path.realpath(str(name)) == os.path.realpath(path)
