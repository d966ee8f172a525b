"""Shows how far a run is: one changing line at a terminal, and an occasional plain one in a log."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TextIO

from ..core.wording import duration
from .text import WIDTH, is_terminal, wrap, write

_TERMINAL_SECONDS = 0.2
_LOG_SECONDS = 15


class Progress:
    """With no stream it shows nothing."""

    def __init__(self, stream: TextIO | None = None, clock: Callable[[], float] = time.monotonic) -> None:
        self._stream, self._clock = stream, clock
        self.is_shown = stream is not None
        self._live = is_terminal(stream)
        self._on_screen = False
        self.expect(None)

    def say(self, text: str) -> None:
        self.clear()
        write(self._stream, "\n".join(wrap(text)) + "\n")

    def expect(self, total: int | None, seconds: float | None = None) -> None:
        """Start counting towards `total` records. Without `seconds`, the time left comes from the pace so far."""
        self._total, self._seconds = total, seconds
        self._done = self._failed = 0
        self._began = self._shown = self._clock()

    def advance(self, done: int, failed: int = 0) -> None:
        self._done += done
        self._failed += failed
        now = self._clock()
        if now - self._shown >= (_TERMINAL_SECONDS if self._live else _LOG_SECONDS):
            self._shown, self._on_screen = now, self._live
            line = self._line(now - self._began)
            write(self._stream, f"\r{line:<{WIDTH - 1}}" if self._live else line + "\n")

    def clear(self) -> None:
        if self._on_screen:
            write(self._stream, f"\r{'':<{WIDTH - 1}}\r")
            self._on_screen = False

    def _line(self, elapsed: float) -> str:
        line = f"  {self._done:,}{f' of {self._total:,}' if self._total else ''} done, {self._failed:,} failed"
        if self._seconds is not None:
            left = self._seconds - elapsed
        elif self._total and self._done:
            left = elapsed * (self._total - self._done) / self._done
        else:
            return line
        return f"{line}, about {duration(max(1, round(left)))} left" if left > 0 else f"{line}, waiting for the rest"
