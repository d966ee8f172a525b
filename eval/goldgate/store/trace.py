"""The files that all sweeps of a runs folder share: the trace, the latency table, and which sweep is the newest."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Sequence
from operator import itemgetter
from pathlib import Path

from ..core.errors import InputError
from ..core.jsontext import compact
from ..core.record import Record
from ..core.version import check_format
from ..formats.appender import Appender, replace_file
from ..formats.csv_writer import csv_line
from .rows import FORMAT, FORMAT_KEY

TRACE = "trace.jsonl"
LATENCY = "latency.csv"
NEWEST = "newest-sweep.json"

_STAGES = ("retrieval", "rerank", "llm", "guard")
_COLUMNS = ("ts", "qid", "e2e_ms", *(f"{stage}_ms" for stage in _STAGES), "knobs", "run_id", "rps", "error", FORMAT_KEY)


def forget_newest(runs_dir: Path) -> None:
    """Note that a sweep was called, before anything can go wrong with it. Emptying a file works on a full disk."""
    if (runs_dir / TRACE).exists() or (runs_dir / NEWEST).exists():
        with contextlib.suppress(OSError):
            (runs_dir / NEWEST).write_bytes(b"")


def mark_newest(runs_dir: Path, run_id: str) -> None:
    replace_file(runs_dir / NEWEST, compact({FORMAT_KEY: FORMAT, "run_id": run_id}) + "\n")


def read_newest(runs_dir: Path) -> str | None:
    """The newest sweep's id; an empty one if that sweep could not start, and None if no sweep is known."""
    try:
        marker = json.loads((runs_dir / NEWEST).read_bytes())
        check_format(marker[FORMAT_KEY], FORMAT, runs_dir / NEWEST)
        return str(marker["run_id"])
    except FileNotFoundError:
        return None
    except (OSError, ValueError, KeyError, TypeError):
        return ""


class SharedFiles:
    def __init__(self, runs_dir: Path, run_id: str) -> None:
        self._run_id = run_id
        self._in_order = itemgetter(*_column_places(runs_dir / LATENCY))
        self._trace = Appender(runs_dir / TRACE)
        self._latency = Appender(runs_dir / LATENCY, csv_line(_COLUMNS).encode())
        self._knobs: dict[int, tuple[object, str]] = {}

    def append(self, records: Sequence[Record], rows: bytes) -> None:
        """A batch is all warm-up or has none, and warm-up stays out."""
        if records[0].warmup:
            return
        self._trace.append(rows)
        self._latency.append("".join(map(self._line, records)).encode("utf-8", "replace"))

    def close(self) -> None:
        self._trace.close()
        self._latency.close()

    def _line(self, record: Record) -> str:
        stages = record.reply.stage_ms if record.reply else {}
        if not (knobs := self._knobs.get(id(record.knobs))):
            knobs = self._knobs[id(record.knobs)] = record.knobs, compact(record.knobs)
        cause = record.failure and record.failure.cause
        times = record.e2e_ms, *map(stages.get, _STAGES)
        return csv_line(
            self._in_order((record.ts, record.qid, *times, knobs[1], self._run_id, record.rps, cause, FORMAT, None))
        )


def _column_places(path: Path) -> list[int]:
    """A table that another tool or release began keeps its header, and our rows follow it."""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            header, first = (file.readline(1 << 16).strip() for _ in range(2))
    except FileNotFoundError:
        header = first = ""
    names = [name.strip('" ') for name in header.split(",")] if header else list(_COLUMNS)
    if names[:3] != list(_COLUMNS[:3]):
        raise InputError(f"{path} is not a latency table. Move it, or name another --runs-dir.")
    if names[-1] == FORMAT_KEY and (version := first.rpartition(",")[2]).isdecimal():
        check_format(int(version), FORMAT, path)
    return [_COLUMNS.index(name) if name in _COLUMNS else -1 for name in names]
