"""Finds the demo's data files: in a checkout, in an installed copy, or inside the single-file build."""

from __future__ import annotations

import atexit
import os
import shutil
import tempfile
import zipfile
from functools import cache
from pathlib import Path

from ..core.errors import InputError

_HERE = Path(__file__).resolve().parent
_HOME = _HERE.parents[1]
_CHECKOUT = _HOME.parent / "gold" / "demo"
_UNPACKED = "GOLDGATE_DEMO_DATA"
GOLD_SETS = ("gold.jsonl", "conversations.jsonl")


def demo_file(name: str) -> Path:
    """The path of one of the demo's files, such as `gold.jsonl`."""
    if not (path := demo_folder() / name).is_file():
        raise InputError(
            f"The demo needs {path}, which is missing. Copy gold/demo/ from the goldgate repository "
            "to that place, or measure your own system with --gold and a target such as --http."
        )
    return path


@cache
def demo_folder() -> Path:
    """The installed place comes first: beside an installed copy, a gold/demo folder could be anyone's."""
    if _HOME.is_file():
        return _unpacked()
    return _HERE / "data" if (_HERE / "data").is_dir() else _CHECKOUT


def _unpacked() -> Path:
    """Child processes share their parent's copy, since one that is killed could not remove its own."""
    inside = _HERE.relative_to(_HOME) / "data"
    if not os.path.isdir(os.environ.get(_UNPACKED, "")):
        try:
            os.environ[_UNPACKED] = folder = tempfile.mkdtemp(prefix="goldgate-")
            atexit.register(shutil.rmtree, folder, ignore_errors=True)
            with zipfile.ZipFile(_HOME) as archive:
                archive.extractall(folder, [name for name in archive.namelist() if name.startswith(inside.as_posix())])
        except OSError as error:
            raise InputError(f"The demo cannot be unpacked ({error}). Set TMPDIR to a writable folder.") from None
    return Path(os.environ[_UNPACKED], inside)
