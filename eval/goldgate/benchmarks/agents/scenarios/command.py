"""A scenario's step as a command, and what a step of either kind gives."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ....core.wording import duration
from ....targets.process import run_command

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
class StepResult:
    """`problem` is empty if the step succeeded. It is `broken` if it gave no answer at all, not even a no.

    A call is `pending` if it was given up on, and the server may still carry it out.
    """

    output: str = ""
    problem: str = ""
    broken: bool = False
    pending: bool = False


def run_step_command(argv: Sequence[str], folder: Path, timeout: float, tethered: bool) -> StepResult:
    """A `tethered` command is ended if the harness dies. Any other runs on, as a revert should."""
    try:
        if tethered:
            ran = run_command([sys.executable, "-I", "-S", "-c", _TETHER, *argv], timeout, folder=folder, stdin=None)
        else:
            ran = run_command(argv, timeout, folder=folder)
    except TimeoutError:
        return StepResult(problem=f"it did not end within {duration(timeout)}", broken=True)
    except (OSError, ValueError) as error:
        return StepResult(problem=f"it cannot be started: {getattr(error, 'strerror', error)}", broken=True)
    if ran.code == 0:
        return StepResult(ran.stdout)
    problem = f"exit code {ran.code}: {ran.stderr or ran.stdout}".strip().rstrip(":")
    return StepResult(ran.stdout, problem, broken=ran.code < 0)
