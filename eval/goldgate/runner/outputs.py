"""Keeps an output from replacing an input or a stored file, by whatever path or link it is named."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from ..core.errors import InputError
from ..core.options import Layer
from ..formats.files import MB
from ..gold.verdicts import SUFFIX
from ..regression.baseline import META
from ..regression.fingerprints import QUESTIONS
from ..regression.replies import REPLIES
from ..store.checkpoint import FOLDER
from ..store.rows import FORMAT_KEY
from ..store.run_folder import RunFolder
from ..store.scores import SCORES
from ..store.trace import LATENCY, NEWEST, TRACE

_SHARED_BY_RUNS = (TRACE, LATENCY, NEWEST, "history.sqlite", "fault-in-place.json")
_OF_A_RUN = ("result.json", "records.jsonl", SCORES, QUESTIONS)


def require_free(path: Path, flag: str, may_replace: Callable[[Path], bool], inputs: Iterable[Path] = ()) -> None:
    """`may_replace` is asked about a file that has content. It must refuse what is not of the output's own kind,
    since a call need not name its inputs, and a wrong call may not know them.
    """
    real = Path(os.path.realpath(path))
    if any(_is_same(real, other) for other in inputs):
        found = "is an input of this call"
    elif real.name.endswith(SUFFIX):
        found = "is where verdicts are stored"
    elif real.name.endswith(REPLIES) and os.path.isfile(str(real).removesuffix(REPLIES) + META):
        found = "is a file of a baseline"
    elif _is_stored(real):
        found = "is a file of a run"
    elif os.path.isfile(real) and real.stat().st_size and not may_replace(real):
        found = "holds other data"
    else:
        return
    raise InputError(f"{flag} {path} {found}, and is left as it is. Name another file.")


def _is_stored(path: Path) -> bool:
    """Whether runs keep a file there, or may do so while the output is being written."""
    if path.name in _OF_A_RUN and os.path.isfile(RunFolder(path.parent).result_path):
        return True
    return path.name in _SHARED_BY_RUNS or (path.parent.name == FOLDER and path.suffix == ".jsonl")


def may_be_gold(path: Path) -> bool:
    """Not records, a checkpoint or verdicts, which the user may keep under any name."""
    try:
        with open(path, "rb") as file:
            keys = set(json.loads(file.readline(MB)))
    except (OSError, ValueError, TypeError, RecursionError):
        return True
    return FORMAT_KEY not in keys and not keys >= {"key", "verdict", "schema"}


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
    """A checkpoint or a verdict store may be yet to be made. A device, such as a terminal, can serve both ends."""
    with contextlib.suppress(OSError, ValueError):
        if not os.path.exists(real):
            return real == Path(os.path.realpath(other))
        return os.path.isfile(real) and os.path.samefile(real, other)
    return False
