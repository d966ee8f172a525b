"""Locks on open files, which end with their process. Where there are none (Windows, some disks), all go ahead."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any


def lock(file: IO[Any] | int, wait: bool = True) -> bool:
    """False only if another process holds the lock and `wait` is false."""
    try:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except (ImportError, OSError) as error:
        return not isinstance(error, BlockingIOError)
    return True


def unlock(file: IO[Any]) -> None:
    with contextlib.suppress(ImportError, OSError):
        import fcntl

        fcntl.flock(file, fcntl.LOCK_UN)


@contextlib.contextmanager
def folder_locked(path: Path) -> Iterator[None]:
    """For replacing a file in it, since a lock on that file would stay with the old one."""
    with contextlib.ExitStack() as cleanup:
        with contextlib.suppress(OSError):
            folder = os.open(path, os.O_RDONLY)
            cleanup.callback(os.close, folder)
            lock(folder)
        yield
