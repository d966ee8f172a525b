"""Holds back Ctrl-C and termination while a fault is in place, so that none can fall between it and its revert."""

from __future__ import annotations

import contextlib
import signal
from collections.abc import Callable, Iterator
from typing import Any

_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT") if hasattr(signal, name)]
_WAIT = "Stopping once the fault is reverted. After kill -9, the next start would revert it."


class Interrupts:
    """Inside it a signal sets `pending`, and is raised at the end. Inside `allowed`, the first is raised at once."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self.pending = False
        self._say, self._allowed = say, False
        self._handlers: dict[int, Any] = {}

    def __enter__(self) -> Interrupts:
        # Only the main thread may set a handler, and only it is interrupted.
        with contextlib.suppress(ValueError):
            for number in _SIGNALS:
                if signal.getsignal(number) not in (signal.SIG_IGN, None):
                    self._handlers[number] = signal.signal(number, self._handle)
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        if self.pending and kind is not GeneratorExit:
            raise KeyboardInterrupt from None

    @contextlib.contextmanager
    def allowed(self) -> Iterator[None]:
        self._allowed = True
        try:
            if self.pending:
                raise KeyboardInterrupt
            yield
        finally:
            self._allowed = False

    def _handle(self, *_: object) -> None:
        allowed, self._allowed, self.pending = self._allowed, False, True
        # The signal may have come in the middle of another write.
        with contextlib.suppress(RuntimeError):
            self._say(_WAIT)
        if allowed:
            raise KeyboardInterrupt
