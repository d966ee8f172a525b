"""Runs one command, with no shell and within a deadline."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ....core.wording import duration
from ....formats.files import MB

MAX_OUTPUT_MB = 4

# A program that the command left running may hold its pipes open for good.
_DRAIN_SECONDS = 0.5
# Runs a command, and ends it when standard input closes. Left behind by a harness that was killed, a command could
# put its fault in place after the next start had reverted it.
_TETHER = """
import os, signal, subprocess, sys, threading
try:
    child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
except OSError as error:
    sys.exit(f"it cannot be started: {error.strerror}")
threading.Thread(target=lambda: os._exit(child.wait())).start()
os.read(0, 1)
os.killpg(os.getpid(), signal.SIGKILL) if hasattr(os, "killpg") else child.kill()
"""


@dataclass(frozen=True)
class Ran:
    """`problem` is empty if the step succeeded. It is `broken` if it gave no answer at all, not even a no.

    A call is `adrift` if it was given up on, and the server may still carry it out.
    """

    output: str = ""
    problem: str = ""
    broken: bool = False
    adrift: bool = False


def run_command(argv: Sequence[str], folder: Path, timeout: float, tethered: bool = False) -> Ran:
    """A `tethered` command is ended if the harness dies. Any other runs on, as a revert should."""
    try:
        # Its own session keeps Ctrl-C from reaching it, and lets a deadline end whatever it started.
        process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _TETHER, *argv] if tethered else argv,
            cwd=folder,
            stdin=subprocess.PIPE if tethered else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        return Ran(problem=f"it cannot be started: {getattr(error, 'strerror', error)}", broken=True)
    try:
        out, err = _Drain(process.stdout), _Drain(process.stderr)
        code = process.wait(timeout)
    except subprocess.TimeoutExpired:
        return Ran(problem=f"it did not end within {duration(timeout)}", broken=True)
    finally:
        if process.poll() is None:
            _kill(process)
        if process.stdin:
            process.stdin.close()
    output = out.text()
    return Ran(output, f"exit code {code}: {err.text() or output}".strip().rstrip(":") if code else "", code < 0)


def _kill(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()


class _Drain:
    """Keeps the start of a pipe in memory, since a revert must work on a full disk."""

    def __init__(self, pipe: IO[bytes] | None) -> None:
        self._kept = bytearray()
        self._thread = threading.Thread(target=self._read, args=[pipe], daemon=True)
        self._thread.start()

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := os.read(pipe.fileno(), 1 << 16):
                self._kept += chunk[: MAX_OUTPUT_MB * MB - len(self._kept)]

    def text(self) -> str:
        self._thread.join(_DRAIN_SECONDS)
        return bytes(self._kept).decode(errors="replace")
