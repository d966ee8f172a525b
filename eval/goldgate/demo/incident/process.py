"""Starts the demo system in a process of its own, which ends with the harness."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

from ...core.record import RequestFailed

_BOOT = "import sys; sys.path[0] = sys.argv[1]; from goldgate.demo.incident.server import main; main(sys.argv[2])"


class DemoSystem:
    """Once it runs, `variables` has the addresses that the demo's scenario file uses."""

    def __init__(self) -> None:
        self.variables: dict[str, str] = {}
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="goldgate-demo-"))
        command = [sys.executable, "-c", _BOOT, str(Path(__file__).parents[3]), str(self.folder)]
        # Its own session keeps Ctrl-C from ending it before a fault is reverted.
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
        assert self._process.stdout
        if len(ports := self._process.stdout.readline().decode().split()) != 2:
            raise RequestFailed("not ready", "the demo's shop did not start")
        self.variables.update(zip(("DEMO_SHOP", "DEMO_SWITCHES"), (f"http://127.0.0.1:{port}" for port in ports)))

    def stop(self) -> None:
        if self._process:
            try:
                self._process.communicate(timeout=5)
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.communicate()
