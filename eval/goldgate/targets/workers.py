"""A pool of threads that grows, so that no job waits for an earlier one."""

from __future__ import annotations

import queue
import threading
from collections.abc import Callable

from ..core.errors import interrupt_kept


class Workers:
    """The threads are daemons: a job that hangs cannot keep the process alive."""

    def __init__(self) -> None:
        self._idle: list[queue.SimpleQueue[Callable[[], None] | None]] = []
        self._closed = False

    def run(self, job: Callable[[], None]) -> None:
        """Start `job` now. Raises RuntimeError if the system has no thread to spare."""
        try:
            jobs = self._idle.pop()
        except IndexError:
            jobs = queue.SimpleQueue()
            with interrupt_kept():
                threading.Thread(target=self._work, args=(jobs,), daemon=True).start()
        jobs.put(job)

    def close(self) -> None:
        self._closed = True
        while self._idle:
            self._idle.pop().put(None)

    def _work(self, jobs: queue.SimpleQueue[Callable[[], None] | None]) -> None:
        while job := jobs.get():
            job()
            if self._closed:
                return
            self._idle.append(jobs)
