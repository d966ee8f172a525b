"""Locks on open files, which end with their process. Where there are none (Windows, some disks), all go ahead."""

from __future__ import annotations

import contextlib
from typing import IO, Any


def lock(file: IO[Any], wait: bool = True) -> bool:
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
