"""Files that survive a kill, a full disk and a second writer: whole lines appended, and whole files replaced."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from .locks import lock, unlock


class Appender:
    """Adds whole lines to a file that other processes may add to. Nothing is buffered, so a kill loses nothing."""

    def __init__(self, path: Path, header: bytes = b"") -> None:
        self.path = path
        self._header = header
        self._file = open(path, "a+b", buffering=0)  # noqa: SIM115
        self._end = -1

    def append(self, lines: bytes) -> None:
        with self._locked():
            size = self._file.seek(0, os.SEEK_END)
            if size == 0:
                lines = self._header + lines
            elif size != self._end and not self._ends_a_line(size):
                lines = b"\n" + lines
            try:
                rest = memoryview(lines)
                while rest:
                    rest = rest[self._file.write(rest) or 0 :]
            except OSError as error:
                with contextlib.suppress(OSError):
                    self._file.truncate(size)
                raise OSError(error.errno, error.strerror, str(self.path)) from None
            self._end = size + len(lines)

    def close(self) -> None:
        self._file.close()

    def _ends_a_line(self, size: int) -> bool:
        """A writer that was killed may have left half a line, which must not swallow the next row."""
        self._file.seek(size - 1)
        return self._file.read(1) == b"\n"

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        """Where there are no locks (Windows, some network disks), one write in append mode has to do."""
        lock(self._file)
        try:
            yield
        finally:
            unlock(self._file)


def replace_file(path: Path, text: str) -> None:
    """Write a file so that a reader finds the old one or the new one, never a part."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        draft.write_bytes(text.encode("utf-8", "replace"))
        os.replace(draft, path)
    except OSError as error:
        with contextlib.suppress(OSError):
            draft.unlink()
        raise OSError(error.errno, error.strerror, str(path)) from None
