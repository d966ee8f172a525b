"""Finds the shards of a sweep, and checks that together they are one whole run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ....core.errors import InputError
from ....core.options import options_of
from ....core.result import Result, base_name
from ....core.wording import clip
from ....load.shard import Shard, read_shard
from ....runner.config import ReportFiles
from ....runner.forbid import FORBID
from ....store.run_folder import RunFolder

# What may differ between the machines of one run.
_LOCAL = {
    *("shard", "gold", "cues", "baseline", "runs_dir", "ca_file", "client_cert", "client_key", "wait_ready"),
    *("budget", "verdict_store"),
    *options_of(ReportFiles),
}
_SHARED_CONDITIONS = ("gold_sha256", "target", "demo", "declared", "goldgate", "grader")
_DEPTHS = ("*", "*/*", "*/*/*")


@dataclass(frozen=True)
class Part:
    folder: RunFolder
    result: Result
    shard: Shard

    @property
    def conditions(self) -> Any:
        return self.result["conditions"]

    def __str__(self) -> str:
        return f"{self.shard} ({self.folder.path})"


def find_parts(names: Sequence[str], runs_dir: Path) -> list[Part]:
    """The shards in their order. Each name is a run, or a folder that holds runs."""
    parts = sorted((part for name in names for part in _named(name, runs_dir)), key=lambda part: part.shard.number)
    first = parts[0]
    for before, part in zip(parts, parts[1:]):
        if part.shard == before.shard:
            raise InputError(f"A shard is given twice: {before} and {part}. Name each once, from one run.")
        if difference := next(_differences(first, part), None):
            raise InputError(f"Shards {first} and {part} ran under different conditions: {difference}. Run them again.")
    if missing := sorted(set(range(1, first.shard.parts + 1)) - {part.shard.number for part in parts}):
        listed = clip(", ".join(f"{number}/{first.shard.parts}" for number in missing), 200)
        raise InputError(f"Shards are missing: {listed}. Name them too, or if they never started, run all again.")
    return parts


def _named(name: str, runs_dir: Path) -> list[Part]:
    if not name.strip():
        raise InputError("A run's name is empty. Give its id or its folder.")
    if not Path(name).is_dir() or RunFolder(Path(name)).result_path.exists():
        folder = RunFolder.find(name, runs_dir)
        if part := _part(folder):
            return [part]
        raise InputError(f"{folder.path} is not a shard of a sweep. Name runs of `goldgate sweep --shard I/N`.")
    files = sorted(path for depth in _DEPTHS for path in Path(name).glob(f"{depth}/result.json"))
    sweeps = filter(None, (_part(RunFolder(path.parent)) for path in files))
    if parts := [part for part in sweeps if "shards" not in part.conditions]:
        # Plain sweeps may lie beside the shards, and count only if there are no others, as in a job array of one.
        return [part for part in parts if part.shard.parts > 1] or parts
    raise InputError(f"{name} holds no shard of a sweep. Name the folder that was given as --runs-dir.")


def _part(folder: RunFolder) -> Part | None:
    result = folder.result()
    try:
        if base_name(result) != "sweep":
            return None
        return Part(folder, result, read_shard(result["conditions"]["settings"]["shard"]))
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError(f"{folder.result_path} does not say which shard it is. Restore it, or run again.") from None


def _differences(first: Part, other: Part) -> Iterator[str]:
    ours, theirs = (
        {
            "the number of shards": part.shard.parts,
            "the number of forbidden texts": part.conditions.get(FORBID, {}).get("texts", 0),
            **{key: part.conditions.get(key) for key in _SHARED_CONDITIONS},
            **{key: value for key, value in part.conditions["settings"].items() if key not in _LOCAL},
        }
        for part in (first, other)
    )
    # A machine that has no checkout cannot say.
    if first.conditions.get("commit") and other.conditions.get("commit"):
        ours["commit"], theirs["commit"] = first.conditions["commit"], other.conditions["commit"]
    for key in {**ours, **theirs}:
        if (one := repr(ours.get(key))) != (two := repr(theirs.get(key))):
            yield f"{key} is {clip(one, 80)} in one and {clip(two, 80)} in the other"
