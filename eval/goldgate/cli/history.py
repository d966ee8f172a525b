"""`goldgate history`: lists past runs, shows one, gives a figure's trend, and prunes."""

from __future__ import annotations

import contextlib
import re
import shutil
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core import values
from ..core.errors import InputError, suggestion
from ..core.evidence import CLAIMS
from ..core.jsontext import for_any_reader
from ..core.options import field_name, option
from ..core.wording import count
from ..report.history import entries_json, listing, trend_text
from ..report.scorecard import scorecard
from ..report.text import has_colour, wrap, write
from ..runner.config import RunsDir
from ..store.history import Entry, History, read_history
from ..store.run_folder import RunFolder
from ..store.trend import trend
from .arguments import parse_arguments
from .help import show_help

_USAGE = "history [show RUN | trend FIGURE | prune | rebuild] [flags]"
_ABOUT = """List past runs, show one, give a figure's trend, or delete old runs.

A trend keeps runs whose conditions differ in separate series. The index is kept up to date from the run folders; \
`rebuild` makes it again."""
_EXAMPLES = (
    "history --benchmark sweep --verdict fail --since 2025-03-01",
    "history trend precision",
    "history prune --keep 100 --dry-run",
)
_WORDS = {"": 0, "show": 2, "trend": 2, "prune": 1, "rebuild": 1}
_SHOWN = 20
_BUSY_SECONDS = 86400


def _day(raw: object) -> str:
    with contextlib.suppress(ValueError):
        if re.fullmatch(r"\d{4}-\d\d-\d\d", day := values.text(raw)) and time.strptime(day, "%Y-%m-%d"):
            return day
    raise ValueError("Write a date, such as 2025-03-01.")


@dataclass(frozen=True)
class HistoryConfig(RunsDir):
    benchmark: str | None = option(None, values.text, "only runs of this benchmark", "NAME")
    verdict: str | None = option(
        None, values.one_of("pass", "fail", "invalid", "error"), "only pass, fail, invalid or error", "VERDICT"
    )
    level: str | None = option(None, values.one_of(*CLAIMS), "only contract, deployment or external", "LEVEL")
    target: str | None = option(None, values.text, "only runs whose target holds this text", "TEXT")
    commit: str | None = option(None, values.text, "only runs whose commit starts like this", "HASH")
    since: str | None = option(None, _day, "only runs from this day on, in UTC", "YYYY-MM-DD")
    last: int = option(_SHOWN, values.whole(0), f"show this many of the newest (default {_SHOWN}; 0 for all)", "N")
    keep: int | None = option(None, values.whole(0), "prune: spare this many of each benchmark's newest", "N")
    older_than: float | None = option(None, values.between(0, 10_000), "prune: spare runs that are newer", "DAYS")
    dry_run: bool = option(False, values.yes_no, "prune: only list what would be deleted")

    def admits(self, entry: Entry) -> bool:
        return (
            (not self.benchmark or field_name(self.benchmark) == field_name(entry.benchmark))
            and self.verdict in (None, entry.verdict)
            and self.level in (None, entry.level)
            and (self.target or "") in entry.target
            and entry.commit.startswith(self.commit or "")
            and entry.started >= (self.since or "")
        )


def main(argv: Sequence[str]) -> int:
    arguments = parse_arguments(argv, HistoryConfig, 2)
    if arguments.help:
        return show_help(_USAGE, _ABOUT, HistoryConfig, _EXAMPLES, json=True)
    config, words = arguments.settings("history", HistoryConfig), arguments.words
    action = words[0] if words else ""
    if _WORDS.get(action) != len(words):
        advice = "" if action in _WORDS else suggestion(action, filter(None, _WORDS)) + " "
        raise InputError(f"{advice}Write: goldgate {_USAGE}")
    if action != "prune" and (stray := arguments.flags.values.keys() & {"keep", "older_than", "dry_run"}):
        raise InputError(f"--{min(stray).replace('_', '-')} belongs to `goldgate history prune`.")
    if action == "show":
        return _show(RunFolder.find(words[1], config.runs_dir), arguments.json)
    history = read_history(config.runs_dir, rebuild=action == "rebuild")
    write(sys.stderr, "".join(f"{line}\n" for note in history.notes for line in wrap(note, "Note: ")))
    entries = list(filter(config.admits, history.entries))
    if action == "rebuild":
        total = len(history.entries)
        return _answer({"indexed": total}, f"Indexed {count(total, 'run')}.\n", arguments.json)
    if action == "trend":
        series = trend(words[1], entries, history.series, config.last)
        return _answer({"figure": words[1], "series": series}, trend_text(words[1], series), arguments.json)
    if action == "prune":
        return _prune(entries, config, arguments.json)
    return _list(entries, history, config, arguments.json)


def _answer(content: dict[str, object], text: str, as_json: bool) -> int:
    write(sys.stdout, for_any_reader({"schema": 1, **content}) + "\n" if as_json else text)
    return 0


def _list(entries: Sequence[Entry], history: History, config: HistoryConfig, as_json: bool) -> int:
    shown = entries[-config.last :]
    none = "No run matches.\n" if history.entries else f"There are no runs in {config.runs_dir}.\n"
    write(sys.stdout, entries_json(shown, len(entries)) if as_json else listing(shown, len(entries)) if shown else none)
    return 0


def _show(folder: RunFolder, as_json: bool) -> int:
    result = folder.result()
    try:
        text = (
            result.to_json() + "\n" if as_json else scorecard(result, str(folder.result_path), has_colour(sys.stdout))
        )
    except (KeyError, TypeError, AttributeError, ValueError):
        raise InputError(f"{folder.result_path} is not a whole result. Restore it, or run again.") from None
    write(sys.stdout, text)
    return 0


def _prune(entries: Sequence[Entry], config: HistoryConfig, as_json: bool) -> int:
    if config.keep is None and config.older_than is None:
        raise InputError("Say which runs to spare, with --keep N, --older-than DAYS or both.")
    before = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(max(0, time.time() - (config.older_than or 0) * 86400)))
    seen: dict[str, int] = {}
    doomed = []
    for entry in reversed(entries):
        seen[entry.benchmark] = seen.get(entry.benchmark, 0) + 1
        old = config.older_than is None or "" < entry.started <= before
        if seen[entry.benchmark] > (config.keep or 0) and old and _may_delete(config.runs_dir / entry.run_id):
            doomed.append(entry.run_id)
    share = f"{len(doomed):,} of {count(len(entries), 'run')}"
    if config.dry_run:
        text = "".join(f"{name}\n" for name in reversed(doomed)) + f"Would delete {share}.\n"
    else:
        for name in doomed:
            _delete(config.runs_dir / name)
        text = f"Deleted {share}.\n"
    return _answer({"pruned": doomed[::-1], "dry_run": config.dry_run}, text, as_json)


def _delete(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except OSError as error:
        raise InputError(f"{error.filename} cannot be deleted: {error.strerror}. Check its permissions.") from None


def _may_delete(path: Path) -> bool:
    """Not a link or a folder that someone has named, and not a run that may still be going."""
    folder = RunFolder(path)
    result = folder.result()
    if path.is_symlink() or result["run_id"] != path.name:
        return False
    going = (
        result["verdict"] == "invalid" and "records" not in result["conditions"] and result["benchmark"] != "compare"
    )
    return not going or time.time() - max(file.stat().st_mtime for file in path.iterdir()) > _BUSY_SECONDS
