"""Runs a child command, and ends it together with whatever it has started."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ..formats.files import MB

MAX_OUTPUT_MB = 4

# A program that the command left running may hold its pipes open for good.
_DRAIN_SECONDS = 0.5


@dataclass(frozen=True)
class Finished:
    """`code` is negative if a signal ended the command. Each stream is cut at its limit."""

    code: int
    stdout: str
    stderr: str


def start_command(
    command: str | Sequence[str],
    folder: Path | None = None,
    stderr: int = subprocess.PIPE,
    variables: Mapping[str, str] | None = None,
) -> subprocess.Popen[bytes]:
    """Text is a line for the shell, and a list is run with no shell. The caller closes the pipes."""
    # Its own session keeps Ctrl-C from reaching it, and lets `end_group` end its children too.
    return subprocess.Popen(
        command,
        shell=isinstance(command, str),
        cwd=folder,
        env={**os.environ, **variables} if variables else None,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        start_new_session=True,
    )


def end_group(process: subprocess.Popen[bytes], *, force: bool) -> None:
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True, check=False)
        else:
            os.killpg(process.pid, signal.SIGKILL if force else signal.SIGTERM)


def run_command(
    command: str | Sequence[str],
    timeout: float | None,
    *,
    folder: Path | None = None,
    stdin: str | None = "",
    variables: Mapping[str, str] | None = None,
    max_bytes: int = MAX_OUTPUT_MB * MB,
    started: Callable[[subprocess.Popen[bytes]], None] | None = None,
) -> Finished:
    """Raises TimeoutError after `timeout` seconds, and another OSError if the command cannot be started.

    With `stdin` of None, its standard input stays open and empty, so its end tells the command that goldgate is gone.
    `started` gets the process, for a caller that ends it from another thread.
    """
    process = start_command(command, folder, variables=variables)
    assert process.stdin and process.stdout and process.stderr
    try:
        stdout, stderr = _Drain(process.stdout, max_bytes), _Drain(process.stderr, max_bytes)
        if started:
            started(process)
        if stdin is not None:
            threading.Thread(target=_feed, args=[process.stdin, stdin.encode(errors="replace")], daemon=True).start()
        code = process.wait(timeout)
    except subprocess.TimeoutExpired:
        raise TimeoutError from None
    finally:
        if process.poll() is None:
            end_group(process, force=True)
            with contextlib.suppress(OSError):
                process.kill()
                process.wait()
        if stdin is None:
            process.stdin.close()
    deadline = time.monotonic() + _DRAIN_SECONDS
    return Finished(code, stdout.text(deadline), stderr.text(deadline))


def _feed(pipe: IO[bytes], data: bytes) -> None:
    """A command need not read its input."""
    with contextlib.suppress(OSError), pipe:
        pipe.write(data)


class _Drain:
    """Keeps the start of a pipe in memory, since a scenario's revert must work on a full disk."""

    def __init__(self, pipe: IO[bytes], max_bytes: int) -> None:
        self._kept, self._max_bytes = bytearray(), max_bytes
        self._thread = threading.Thread(target=self._read, args=[pipe], daemon=True)
        self._thread.start()

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := os.read(pipe.fileno(), 1 << 16):
                self._kept += chunk[: self._max_bytes - len(self._kept)]

    def text(self, deadline: float) -> str:
        self._thread.join(max(0.0, deadline - time.monotonic()))
        return bytes(self._kept).decode(errors="replace")
