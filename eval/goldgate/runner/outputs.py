"""Keeps an output from replacing an input or a stored file, by whatever path or link it is named."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from ..core.errors import InputError
from ..core.options import Layer
from ..gold.verdicts import SUFFIX
from ..store.checkpoint import FOLDER
from ..store.run_folder import RunFolder
from ..store.trace import LATENCY, NEWEST, TRACE

# The endings of what goldgate reads and stores. In a wrong call, they are all that tells an input.
_DATA = {
    *(".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".xlsx", ".yaml", ".yml", ".txt", ".conll", ".qrels"),
    *(".py", ".pyz", ".zip", ".sqlite", ".pem", ".crt", ".key"),
}
_SHARED_BY_RUNS = (TRACE, LATENCY, NEWEST, "history.sqlite", "fault-in-place.json")
_OF_A_RUN = ("result.json", "records.jsonl", "scores.csv")


def require_free(path: Path, flag: str, is_earlier_output: Callable[[Path], bool], inputs: Iterable[Path] = ()) -> None:
    """An output may replace an earlier one of its kind, and a file that cannot be goldgate's data."""
    real = Path(os.path.realpath(path))
    if any(_is_same(real, other) for other in inputs):
        found = "is an input of this call"
    elif real.name.endswith(SUFFIX):
        found = "is where verdicts are stored"
    elif is_stored(real):
        found = "is a file of a run"
    elif _may_be_data(real) and not is_earlier_output(real):
        found = "holds other data"
    else:
        return
    raise InputError(f"{flag} {path} {found}, and is left as it is. Name another file.")


def is_stored(path: Path) -> bool:
    """Whether runs keep a file there, or may do so while the output is being written."""
    if path.name in _OF_A_RUN and os.path.isfile(RunFolder(path.parent).result_path):
        return True
    return path.name in _SHARED_BY_RUNS or (path.parent.name == FOLDER and path.suffix == ".jsonl")


def named_files(layers: Iterable[Layer], but: Iterable[str]) -> Iterator[Path]:
    """Every text among the raw settings, as a path, since those of a wrong call cannot be read as settings."""
    outputs = set(but)
    for layer in layers:
        for text in _texts([raw for key, raw in layer.values.items() if key not in outputs]):
            # FILE.py:FUNCTION names a file too.
            for name in {text, text.rpartition(":")[0]} - {""}:
                yield (layer.folder or Path()) / os.path.expanduser(name)


def _texts(raw: object) -> Iterator[str]:
    if isinstance(raw, (str, os.PathLike)):
        yield os.fspath(raw)
    elif isinstance(raw, (Mapping, list, tuple)):
        for item in raw.values() if isinstance(raw, Mapping) else raw:
            yield from _texts(item)


def _is_same(real: Path, other: Path) -> bool:
    with contextlib.suppress(OSError, ValueError):
        return os.path.isfile(real) and os.path.samefile(real, other)
    return False


def _may_be_data(real: Path) -> bool:
    """A file with a second name may be a hard link to anything."""
    if not os.path.isfile(real) or not (status := real.stat()).st_size:
        return False
    return real.suffix.lower() in _DATA or status.st_nlink > 1
