"""A pipeline function as a target. It runs in a child process, where it can hang, crash or print without harm."""

from __future__ import annotations

import contextlib
import json
import os
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from time import perf_counter
from typing import cast

from ..core.case import Case
from ..core.errors import InputError
from ..core.jsontext import compact
from ..core.record import Failure, Knobs, RequestFailed
from ..core.wording import duration
from ..formats.files import MB
from .base import Arrival, Inbox, Service
from .body import read_text
from .config import FunctionName, TargetConfig
from .conversation import as_sent, check_carried, continued
from .limits import chosen_limit
from .protocols import HISTORY
from .secret_knobs import revealed
from .secrets import Secrets
from .template import fill_json, names_in, row_fields

MIN_LOAD_SECONDS = 60

_INSIDE_CHILD = "GOLDGATE_PIPELINE_PROCESS"
_CARRY = 'Define the function as f(question, knobs, fields), and read fields["history"]', ' or fields["session"]'
# The package's folder leaves the path again at once, so that its neighbours cannot shadow the user's modules.
_BOOT = (
    "import sys; sys.path[0:1] = [sys.argv[1], *filter(None, sys.path[:1])]; "
    "from goldgate.targets.function_host import main; del sys.path[0]; main(*sys.argv[2:])"
)


class FunctionService(Service):
    def __init__(self, function: FunctionName, config: TargetConfig) -> None:
        self.name = str(function)
        if os.environ.get(_INSIDE_CHILD):
            raise InputError('This file starts a run when it is imported. Guard that with if __name__ == "__main__".')
        if function.is_file and not Path(function.source).is_file():
            raise InputError(f"--pipeline: {function.source}: no such file. The working folder is {Path.cwd()}.")
        self._mapping = config.reply
        root = str(Path(__file__).parents[2])
        limit = str(int(config.max_reply_mb * MB))
        self._command = [sys.executable, "-c", _BOOT, root, function.source, function.function, limit]
        self._limit = chosen_limit(config.max_in_flight)
        self._inbox = Inbox()
        self._child: _Child | None = None
        self.secrets = Secrets.of_environment()
        if isinstance(config.request, list):
            raise InputError('A function gets "request" among its knobs, so it cannot be a list. Give it keys.')
        self._template = self.secrets.expand_json(config.request)
        self._sends_fields = True
        self._names = names_in(json.dumps(self._template))
        self._checked: Sequence[Case] = ()
        self._turns: dict[int, Case] = {}

    def start(self, wait: float) -> None:
        self._child = child = self._child or _Child(self._command, self._arrive)
        limit = max(wait, MIN_LOAD_SECONDS)
        if not child.loaded.wait(limit):
            raise RequestFailed("not ready", f"{self.name} was still loading after {duration(limit)}")
        if child.unusable:
            raise InputError(f"--pipeline {self.name}: {self.secrets.mask(child.unusable)}")
        self._sends_fields = child.takes_fields
        names = self._names | ({"history", "session"} if child.takes_fields else set())
        self._note(check_carried(names, self._mapping, self._checked, *_CARRY, needed=self.must_converse))

    def check(self, cases: Sequence[Case], configurations: Sequence[Knobs]) -> None:
        super().check(cases, configurations)
        for case in cases:
            self._knobs(case, configurations[0])
        self._checked = cases

    def show_request(self, case: Case, knobs: Knobs) -> str:
        return f"{self.name}({case.question!r}, {self.secrets.mask(repr(dict(self._knobs(case, knobs))))})"

    def submit(self, ticket: int, case: Case, knobs: Knobs) -> None:
        if self._child and self._child.running >= self._limit.requests:
            self._inbox.put(self._limit.refuse(ticket))
            return
        if case.session:
            self._turns[ticket] = case
        if self._has_session(case):
            case = as_sent(case, self._mapping)
        line = compact([ticket, case.question, self._knobs(case, knobs), self._fields(case)])
        try:
            while self._child is None or not self._child.send(ticket, line):
                self._child = _Child(self._command, self._arrive)
        except (OSError, RuntimeError) as error:
            self._arrive(ticket, Failure("crash", f"the pipeline's process cannot be started: {error}"), perf_counter())

    def poll(self, wait: float) -> list[Arrival]:
        return self._inbox.take(wait)

    def cancel(self, ticket: int) -> None:
        """A thread cannot be stopped from outside, so the call runs on, and counts as in flight until it ends."""

    def close(self) -> None:
        if self._child:
            self._child.stop()

    def _knobs(self, case: Case, knobs: Knobs) -> Knobs:
        """A function has no request, so the keys of the filled template are added to its second argument."""
        filled = {} if self._template is None else cast(Knobs, fill_json(self._template, case, knobs))
        return {**revealed(knobs), **filled}

    def _has_session(self, case: Case) -> bool:
        return bool(case.turn or self._mapping.session or "session" in self._names)

    def _fields(self, case: Case) -> Mapping[str, object]:
        if not self._sends_fields:
            return {}
        fields = row_fields(case)
        if case.history or case.turn:
            fields["history"] = fill_json(HISTORY, case, {})
        if case.session and self._has_session(case):
            # A function that gives out its own ids has none at first.
            fields.setdefault("session", case.session.given or case.session.made_up or None)
        return fields

    def _arrive(self, ticket: int, result: str | Failure, sent: float) -> None:
        if isinstance(result, str) and self.transcript is not None:
            self.transcript.append(result)
        try:
            outcome = read_text(self._mapping, self.read_data, result) if isinstance(result, str) else result
        except RequestFailed as error:
            outcome = error.failure
        if turn := self._turns.pop(ticket, None):
            outcome = continued(outcome, turn, self._mapping)
        self._inbox.put(Arrival(ticket, outcome, sent, perf_counter()))


class _Child:
    """One life of the child process. Its pipes are served by threads, since a stuck child would block a write."""

    def __init__(self, command: list[str], arrive: Callable[[int, str | Failure, float], None]) -> None:
        self.loaded = threading.Event()
        self.unusable, self.takes_fields = "", False
        self._arrive = arrive
        self._lock = threading.Lock()
        self._sent: dict[int, float] = {}
        self._ended = False
        self._gone = threading.Event()
        self._outbox: queue.SimpleQueue[tuple[int, str] | None] = queue.SimpleQueue()
        # Its own session keeps Ctrl-C from reaching it, and lets `stop` end whatever it started.
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
            env={**os.environ, _INSIDE_CHILD: "1"},
        )
        for serve in (self._write, self._read, self._reap):
            threading.Thread(target=serve, daemon=True).start()

    @property
    def running(self) -> int:
        return 0 if self._ended else len(self._sent)

    def send(self, ticket: int, line: str) -> bool:
        """False if the process has ended."""
        with self._lock:
            if not self._ended:
                self._sent[ticket] = perf_counter()
                self._outbox.put((ticket, line))
            return not self._ended

    def stop(self) -> int:
        self._outbox.put(None)
        if not self._gone.wait(0 if self.running else 1):
            self._process.kill()
            self._gone.wait()
        return self._process.wait()

    def _reap(self) -> None:
        """A worker that the function forked holds the pipes open, and so would hide that the process has ended."""
        self._process.wait()
        if hasattr(os, "killpg"):
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._gone.set()

    def _write(self) -> None:
        assert self._process.stdin
        free_since = 0.0
        with contextlib.suppress(OSError), self._process.stdin as pipe:
            while request := self._outbox.get():
                ticket, line = request
                # Waking this thread is the harness's lag. Waiting behind a full pipe is the pipeline's doing.
                if self._sent.get(ticket, -1) > free_since:
                    self._sent[ticket] = perf_counter()
                pipe.write(line.encode() + b"\n")
                pipe.flush()
                free_since = perf_counter()

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe:
            for line in pipe:
                # Start-up hooks can print before the child has moved its pipes, and a crash can cut a line short.
                with contextlib.suppress(ValueError, KeyError):
                    if line.endswith(b"\n"):
                        self._handle(*line.decode().rstrip().split(" ", 2))
        with self._lock:
            self._ended = True
        code = self.stop()
        ending = f"was ended by signal {-code}" if code < 0 else f"exited with code {code}"
        if not self.loaded.is_set():
            self.unusable = f"its process {ending} while loading it. Run the file by itself to see why."
            self.loaded.set()
        for ticket, sent in list(self._sent.items()):
            self._arrive(ticket, Failure("crash", self.unusable or f"the pipeline's process {ending}"), sent)

    def _handle(self, kind: str = "", ticket: str = "", text: str = "") -> None:
        if kind == "ready":
            self.takes_fields = json.loads(text)
            self.loaded.set()
        elif kind == "unusable":
            self.unusable = json.loads(text)
            self.loaded.set()
        elif kind in ("reply", "failure"):
            result = text if kind == "reply" else Failure(*json.loads(text))
            self._arrive(int(ticket), result, self._sent.pop(int(ticket)))
