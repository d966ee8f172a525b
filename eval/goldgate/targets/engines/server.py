"""What is known of a model server between benchmarks, and its process if goldgate started it."""

from __future__ import annotations

import contextlib
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Hashable
from dataclasses import dataclass, field

from ..process import end_group, start_command
from .jobs import Json

_WINDOWS = sys.platform == "win32"
_GRACE_SECONDS = 10
_KEPT_LINES = 3
# Runs its argument, and ends the process group when standard input closes, as it does if goldgate is killed.
_TETHER = 'exec 3<&0 </dev/null; ( (read _ <&3; kill 0) >/dev/null 2>&1 & ); exec /bin/sh -c "$1" 3<&-'


class Launched:
    """A start command that is running, with whatever it has started."""

    def __init__(self, command: str) -> None:
        tethered = command if _WINDOWS else ["/bin/sh", "-c", _TETHER, "sh", command]
        self._process = start_command(tethered, stderr=subprocess.STDOUT)
        self.pid = self._process.pid
        self._lines: deque[bytes] = deque(maxlen=_KEPT_LINES)
        # The children share the pipe, so this thread ends only when they all have.
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    @property
    def exit_code(self) -> int | None:
        return self._process.poll()

    def last_words(self) -> str:
        self._listener.join(0.2)
        return b" | ".join(tuple(self._lines)).decode(errors="replace")

    def stop(self) -> None:
        try:
            end_group(self._process, force=False)
            self._listener.join(_GRACE_SECONDS)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(0 if self._listener.is_alive() else _GRACE_SECONDS)
        finally:
            end_group(self._process, force=True)
            self._process.wait()
            if self._process.stdin:
                self._process.stdin.close()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe:
            while line := pipe.readline(1 << 16):
                if line.strip():
                    self._lines.append(line.strip())


@dataclass
class Server:
    """`first_reply` is that to a short prompt, once there is one. It names the model that really answers."""

    launched: Launched | None = None
    first_reply: Json | None = None
    startup_ms: float | None = None
    refused_fields: set[str] = field(default_factory=set)

    def stop(self) -> None:
        launched, self.launched, self.first_reply, self.startup_ms = self.launched, None, None, None
        if launched:
            launched.stop()


@dataclass
class Servers:
    """Benchmarks that share one of these set each server up once. Closing it stops those that goldgate started."""

    _known: dict[Hashable, Server] = field(default_factory=dict)

    def get(self, key: Hashable) -> Server:
        return self._known.setdefault(key, Server())

    def close(self) -> None:
        for server in self._known.values():
            server.stop()
