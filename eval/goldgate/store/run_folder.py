"""A run's own folder: its result, and its records as they arrive."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import InputError
from ..core.jsontext import kind_of
from ..core.record import Record
from ..core.result import SCHEMA, Result
from ..core.version import check_format
from ..formats.appender import replace_file
from .rows import from_row
from .texts import NumberedTexts

LATEST = "latest"

_RUN_ID = "[0-9]" * 8 + "-*"
_MAX_IN_SUITE = 100
_KINDS: dict[str, type] = {
    **dict.fromkeys(("benchmark", "verdict", "validity"), str),
    **dict.fromkeys(("reasons", "notes", "gates", "diagnoses", "misses", "tables"), list),
    **dict.fromkeys(("metrics", "conditions"), dict),
}


def new_run_id() -> str:
    """Ids sort by their start, and the random end keeps apart runs that start together."""
    seconds, milliseconds = divmod(time.time_ns() // 10**6, 1000)
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(seconds))}-{milliseconds:03}{os.urandom(2).hex()}"


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def find(cls, name: str, runs_dir: Path, benchmark: str | None = None) -> RunFolder:
        """The run that a user names by its id, its folder or its result file, or as the `latest`, of `benchmark`."""
        for path in (runs_dir / name, Path(name), Path(name).parent if Path(name).name == "result.json" else None):
            if path and cls(path).result_path.is_file():
                return cls(path)
        if name == LATEST:
            return _latest(runs_dir, benchmark)
        raise InputError(f"There is no run {name} here or in {runs_dir}. Give a run's id or its folder.")

    @property
    def result_path(self) -> Path:
        return self.path / "result.json"

    @property
    def records_path(self) -> Path:
        return self.path / "records.jsonl"

    def save_result(self, result: Result) -> None:
        replace_file(self.result_path, result.to_json() + "\n")

    def result(self) -> Result:
        return read_result(self.result_path)

    def records(self) -> Iterator[Record]:
        """Every whole record. A run that was killed may have left half of its last one."""
        if not self.records_path.exists():
            return
        name, texts = str(self.records_path), NumberedTexts()
        with open(self.records_path, "rb") as file:
            for number, line in enumerate(file, 1):
                try:
                    row = json.loads(line)
                except (ValueError, RecursionError):
                    if not line.endswith(b"\n"):
                        return
                    row = None
                if not isinstance(row, dict):
                    raise InputError(f"{name}, line {number} is damaged. Restore the file, or run again.")
                place = f"{name}, line {number}"
                yield from_row(texts.restore(row, place), place)


def _latest(runs_dir: Path, benchmark: str | None) -> RunFolder:
    """The last to start, whatever became of it. A comparison is no run of a system, and is passed over."""
    folders = (RunFolder(path.parent) for path in sorted(runs_dir.glob(f"{_RUN_ID}/result.json"), reverse=True))
    for folder in folders:
        name = folder.result()["benchmark"]
        if name == benchmark:
            return folder
        if benchmark is None and name != "compare":
            return _suite_of(folder, folders) or folder
    kind = f"run of {benchmark}" if benchmark else "run"
    raise InputError(f"There is no {kind} in {runs_dir}. Make one first, or name another --runs-dir.")


def _suite_of(run: RunFolder, earlier: Iterator[RunFolder]) -> RunFolder | None:
    """A suite starts before its own benchmarks, and stands for them."""
    with contextlib.suppress(InputError):
        for folder in itertools.islice(earlier, _MAX_IN_SUITE):
            if "benchmarks" in (result := folder.result())["conditions"]:
                listed = (member.get("run_ids", ()) for member in result.get("benchmarks", {}).values())
                return folder if any(run.path.name in ids for ids in listed) else None
    return None


def read_result(path: Path) -> Result:
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the run's id.") from None
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict):
        raise InputError(f"{path} is damaged. Restore it, or run again.")
    check_format(content.get("schema"), SCHEMA, path)
    if not content.keys() >= {"benchmark", "run_id", "verdict", "validity", "reasons", "metrics", "conditions"}:
        raise InputError(f"{path} is not a whole result. Restore it, or run again.")
    for key, kind in _KINDS.items():
        if key in content and not isinstance(content[key], kind):
            raise InputError(f'{path} is damaged: "{key}" is {kind_of(content[key])}. Restore it, or run again.')
    return Result(content)
