"""An index of finished runs in SQLite. Run folders are the truth, so the index may be lost at any time."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..core.comparable import UNDER_TEST, comparable_conditions
from ..core.errors import InputError
from ..core.jsontext import canonical, compact
from ..core.version import check_format
from .run_folder import RunFolder

if TYPE_CHECKING:
    from sqlite3 import Connection

INDEX = "history.sqlite"
SCHEMA = 1

_RUN_WAITS_SECONDS, _QUERY_WAITS_SECONDS = 0.5, 2.0
_TABLES = (
    "CREATE TABLE IF NOT EXISTS series (id TEXT PRIMARY KEY, conditions TEXT NOT NULL)",
    "CREATE TABLE IF NOT EXISTS runs (run_id TEXT PRIMARY KEY, benchmark TEXT, started TEXT, verdict TEXT, "
    "validity TEXT, level TEXT, target TEXT, git_commit TEXT, series TEXT, figures TEXT, units TEXT, stamp TEXT)",
)


class Entry(NamedTuple):
    """`series` is shared by runs under the same conditions. `figures` and `units` are JSON, by name."""

    run_id: str
    benchmark: str
    started: str
    verdict: str
    validity: str
    level: str
    target: str
    commit: str
    series: str
    figures: str
    units: str


class History(NamedTuple):
    """Every run, the oldest first, and the conditions of each series."""

    entries: Sequence[Entry]
    series: Mapping[str, Mapping[str, Any]]
    notes: Sequence[str]


def index_run(folder: RunFolder) -> None:
    """Never raises: whatever is missed here, the next query finds in the run's folder."""
    with contextlib.suppress(Exception), _opened(folder.path.parent / INDEX, _RUN_WAITS_SECONDS) as database:
        _write(database, [_row(folder, _stamp(folder.result_path))], [])


def read_history(runs_dir: Path, rebuild: bool = False) -> History:
    """The index, brought up to date with the folders."""
    try:
        import sqlite3
    except ImportError:
        raise InputError(
            f"history needs the sqlite3 module, which this Python lacks. Use another, or read the files in {runs_dir}."
        ) from None
    if not os.path.isdir(runs_dir):
        return History([], {}, [])
    path = runs_dir / INDEX
    notes: list[str] = []
    for from_scratch in (rebuild, True):
        try:
            if from_scratch:
                for file in (path, path.with_name(f"{INDEX}-journal")):
                    file.unlink(missing_ok=True)
            with _opened(path, _QUERY_WAITS_SECONDS) as database:
                return _synchronised(database, runs_dir, notes)
        except (sqlite3.DatabaseError, OSError, ValueError) as error:
            if isinstance(error, OSError) or any(
                word in str(error) for word in ("lock", "readonly", "open", "I/O", "full")
            ):
                notes.append(f"{path} cannot be used ({error}), so the run folders were read instead.")
                break
            notes.append(f"{path} was damaged, and has been rebuilt from the run folders.")
    with _opened(":memory:", 0) as database:
        return _synchronised(database, runs_dir, notes)


@contextlib.contextmanager
def _opened(path: Path | str, wait: float) -> Iterator[Connection]:
    """With the default journal, which unlike WAL also works on a network disk."""
    import sqlite3

    with contextlib.closing(sqlite3.connect(path, timeout=wait, isolation_level=None)) as database:
        version = database.execute("PRAGMA user_version").fetchone()[0]
        check_format(version, SCHEMA, path)
        # A run should not wait for the disk on behalf of a file that can be rebuilt.
        database.execute("PRAGMA synchronous = OFF")
        if version < SCHEMA:
            database.executescript(";".join(["BEGIN IMMEDIATE", *_TABLES, f"PRAGMA user_version = {SCHEMA}", "COMMIT"]))
        yield database


def _synchronised(database: Connection, runs_dir: Path, notes: Sequence[str]) -> History:
    indexed = dict(database.execute("SELECT run_id, stamp FROM runs"))
    present = dict(_stamps(runs_dir))
    rows, unreadable = [], []
    for name, stamp in present.items():
        if indexed.get(name) != stamp:
            try:
                rows.append(_row(RunFolder(runs_dir / name), stamp))
            except (InputError, KeyError, TypeError, AttributeError, ValueError):
                unreadable.append(name)
    gone = [*(indexed.keys() - present.keys()), *(indexed.keys() & unreadable)]
    if rows or gone:
        _write(database, rows, gone)
    entries = [Entry(*row[:-1]) for row in database.execute("SELECT * FROM runs")]
    entries.sort(key=lambda entry: (entry.started, entry.run_id))
    series = {key: json.loads(conditions) for key, conditions in database.execute("SELECT * FROM series")}
    if unreadable:
        names = ", ".join(sorted(unreadable)[:3])
        if len(unreadable) > 3:
            names += " and more"
        notes = [*notes, f"Left out, since the result is damaged or of a newer format: {names}."]
    return History(entries, series, notes)


def _write(database: Connection, rows: Sequence[tuple[Entry, str, str]], gone: Sequence[str]) -> None:
    database.execute("BEGIN IMMEDIATE")
    database.executemany("DELETE FROM runs WHERE run_id = ?", [(name,) for name in gone])
    database.executemany("REPLACE INTO series VALUES (?, ?)", {(entry.series, held) for entry, held, _ in rows})
    database.executemany(f"REPLACE INTO runs VALUES ({'?, ' * 11}?)", [(*entry, stamp) for entry, _, stamp in rows])
    database.execute("COMMIT")


def _stamps(runs_dir: Path) -> Iterator[tuple[str, str]]:
    for name in os.listdir(runs_dir):
        try:
            yield name, _stamp(f"{runs_dir}/{name}/result.json")
        except OSError:
            continue


def _stamp(result: Path | str) -> str:
    status = os.stat(result)
    return f"{status.st_mtime_ns} {status.st_size}"


def _row(folder: RunFolder, stamp: str) -> tuple[Entry, str, str]:
    """The entry, its series' conditions, and the stamp by which a later change of the result shows."""
    result = folder.result()
    conditions = result["conditions"]
    held = {key: value for key, value in comparable_conditions(conditions).items() if key not in UNDER_TEST}
    alike = canonical({**held, "benchmark": result["benchmark"]})
    # An invalid run's figures are left out, so that nobody takes them for measurements.
    metrics = result["metrics"] if result["verdict"] in ("pass", "fail") else {}
    figures = {name: one["value"] for name, one in metrics.items() if one["value"] is not None and one.get("n") != 0}
    if not all(isinstance(value, (int, float)) for value in figures.values()):
        raise TypeError("a figure is not a number")
    units = {name: str(metrics[name].get("unit", "")) for name in figures}
    fields = {
        "run_id": folder.path.name,
        "benchmark": result["benchmark"],
        "started": conditions.get("started"),
        "verdict": result["verdict"],
        "validity": result["validity"],
        "level": result.get("level"),
        "target": conditions.get("target"),
        "commit": conditions.get("commit"),
        "series": hashlib.sha256(alike.encode()).hexdigest()[:16],
        "figures": compact(figures),
        "units": compact(units),
    }
    # SQLite refuses a lone surrogate.
    texts = {name: str(value or "").encode(errors="replace").decode() for name, value in fields.items()}
    return Entry(**texts), alike, stamp
