"""Saves each finished item with what it depends on, so that a run that stopped can go on and no other run can."""

from __future__ import annotations

import contextlib
import dataclasses
import hashlib
import json
import os
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from ..core.comparable import differing
from ..core.errors import InputError
from ..core.jsontext import canonical
from ..core.record import Knobs, Record
from ..core.version import check_format
from ..core.wording import count
from ..formats.appender import Appender, replace_file
from ..formats.files import open_bytes
from ..targets.secret_knobs import is_unmasked, masked_saved, revealed
from .rows import FORMAT, FORMAT_KEY, from_row, to_lines
from .run_folder import RunFolder

FOLDER = "checkpoints"
_MAX_HEADER_BYTES = 1 << 24

Identity = Mapping[str, object]


class Checkpoint:
    """The first line holds the identity, each further one a record, and the last may say that the run finished.

    A run with no `named` file has its own under the runs folder, which goes once the run has a verdict.
    """

    def __init__(self, runs_dir: Path, run_id: str, identity: Identity, named: Path | None, resume: bool) -> None:
        self.resumed = self.retried = 0
        self.note = ""
        self._runs_dir, self._run_id, self._named = runs_dir, run_id, named
        self._identity = _without_unset(json.loads(canonical(identity)))
        self._saved: dict[tuple[str, str], deque[Record]] = {}
        self._failed: Counter[tuple[str, str]] = Counter()
        self._taken: dict[int, Record] = {}
        folder, self._kind = runs_dir / FOLDER, f"{identity['benchmark']}."
        stem = f"{self._kind}{hashlib.sha256(canonical(identity).encode()).hexdigest()[:16]}."
        self.path = _real_file(named) if named else folder / f"{stem}{run_id}.jsonl"
        source = named if named else max(self._tries(), key=_run_id, default=None) if resume else None
        self.had_source = source is not None
        kept = self._read(source) if source and source.exists() and source.stat().st_size else []
        if resume and not source:
            self.note = f"There is no unfinished run to resume{self._nearest()}, so this one starts from the beginning."
        self.path.parent.mkdir(parents=True, exist_ok=True)
        header = canonical({FORMAT_KEY: FORMAT, "checkpoint": identity, "run_id": run_id})
        replace_file(self.path, f"{header}\n{to_lines(kept, run_id).decode()}")
        self._file = Appender(self.path)
        if source and not named:
            _remove(source)

    def take(self, qid: str, knobs: Knobs) -> Record | None:
        key, unmasked = (qid, canonical(knobs)), (qid, canonical(revealed(knobs)))
        if self._saved.get(key):
            record = self._saved[key].popleft()
            self._taken[id(record)] = record
            self.resumed += 1
            return record
        # goldgate 0.1.0 saved a knob's credential as it was. Such a record is saved again when it comes back masked.
        if self._saved.get(unmasked):
            self.resumed += 1
            return dataclasses.replace(self._saved[unmasked].popleft(), knobs=knobs)
        key = key if self._failed[key] else unmasked
        if self._failed[key]:
            self._failed[key] -= 1
            self.retried += 1
        return None

    def add(self, records: Sequence[Record]) -> None:
        if new := [record for record in records if self._taken.pop(id(record), None) is None]:
            self._file.append(to_lines(new, self._run_id))

    def close(self, finished: bool) -> None:
        # Older tries of the same run go too, or they could be resumed after this one had replaced them.
        spent = self._tries() if finished else []
        try:
            if finished and self._named:
                self._file.append(b'{"finished":true}\n')
        except OSError:
            spent.append(self.path)  # Unmarked, it would be replayed as a new run. Removing it needs no room.
        self._file.close()
        for path in spent:
            _remove(path)

    def _unfinished(self) -> dict[Path, str]:
        """This benchmark's checkpoints in the runs folder, each with how it differs from this run."""
        found = {}
        for path in (self._runs_dir / FOLDER).glob(f"{self._kind}*.jsonl"):
            with contextlib.suppress(InputError), open_bytes(path) as file:
                found[path] = self._difference(_header(file, path))
        return found

    def _tries(self) -> list[Path]:
        return [path for path, difference in self._unfinished().items() if not difference]

    def _read(self, path: Path) -> list[Record]:
        with open_bytes(path) as file:
            header = _header(file, path)
            rows = [(number, row) for number, line in enumerate(file, 2) if (row := _row(line))]
        if (rows and rows[-1][1].get("finished")) or self._has_verdict(header.get("run_id")):
            self.note = f"{path} was of a run that finished, so this one starts from the beginning."
            return []
        if self._difference(header):
            raise InputError(
                f"{path} is the checkpoint of another run: it differs in {self._difference(header)}. "
                "Use the same settings, or name another file."
            )
        records = [from_row(row, f"{path}, line {number}") for number, row in rows]
        self._failed.update((record.qid, canonical(record.knobs)) for record in records if record.failure)
        kept, unfinished = _finished(records)
        for record in kept:
            self._saved.setdefault((record.qid, canonical(record.knobs)), deque()).append(record)
        self.note = f"Resumed: {count(len(kept), 'item')} done before, {sum(self._failed.values()):,} failed before."
        if unfinished:
            self.note += f" Starting {count(unfinished, 'unfinished conversation')} again."
        return [record for record in kept if not is_unmasked(record.knobs)]

    def _has_verdict(self, run_id: object) -> bool:
        """A run can be killed after it has saved its result, and before it has marked its checkpoint."""
        try:
            return bool(RunFolder(self._runs_dir / str(run_id)).result()["validity"] != "INVALID")
        except (InputError, ValueError):
            return False

    def _nearest(self) -> str:
        others = self._unfinished()
        return f" (the last one differs in {others[max(others, key=_run_id)]})" if others else ""

    def _difference(self, header: Mapping[str, Any]) -> str:
        saved, wanted = _without_unset(header["checkpoint"]), self._identity
        return ", ".join(sorted(key.removesuffix("_sha256") for key in differing(saved, wanted)))


def _finished(records: Sequence[Record]) -> tuple[list[Record], int]:
    """The records that need not be made again, and the number of conversations that broke off.

    A service may have forgotten a session since, so such a conversation keeps none of its turns.
    """
    kept: list[Record] = []
    begun: dict[str, list[Record]] = {}
    for record in records:
        if record.failure:
            continue
        if record.turns_left:
            begun.setdefault(record.asking, []).append(record)
        else:
            kept += [*begun.pop(record.asking, ()), record]
    return kept, len(begun)


def _without_unset(identity: Identity) -> dict[str, object]:
    """A setting that a later release added, and that is not set, must not keep a run from being resumed."""
    return {key: value for key, value in identity.items() if value is not None and value is not False}


def _run_id(path: Path) -> str:
    return path.name.split(".")[-2]


def _real_file(named: Path) -> Path:
    """The file is replaced as a whole, which must not happen to a link, a pipe or a device."""
    if named.exists() and not named.is_file():
        raise InputError(f"--checkpoint: {named} is not a plain file. Name a file, such as runs/qa.checkpoint.")
    return Path(os.path.realpath(named)) if named.is_symlink() else named


def _remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.unlink()


def _row(line: bytes) -> dict[str, Any]:
    """Empty for a line that a kill cut short; its item is done again."""
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return row if isinstance(row, dict) else {}


def _header(file: BinaryIO, path: Path) -> dict[str, Any]:
    header = _row(file.readline(_MAX_HEADER_BYTES))
    if not isinstance(header.get("checkpoint"), dict):
        raise InputError(f"{path} is not a checkpoint, and is left as it is. Name another file.")
    check_format(header.get(FORMAT_KEY), FORMAT, path)
    return dict(masked_saved(header))
