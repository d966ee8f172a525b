"""Notes a fault on disk before it is injected, with all that is needed to undo it after a kill."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from ....core.errors import InputError
from ....core.jsontext import require_text
from ....core.version import check_format
from ....formats.appender import replace_file
from ....formats.locks import lock
from ....store.rows import FORMAT_KEY
from .steps import PROBE, Step, read_steps

FORMAT = 1


@dataclass(frozen=True)
class Fault:
    """It stands apart from the scenario file, which may be changed or gone by the next start.

    `variables` has a hash of each variable that says where the fault is. `settles` is the Unix time until which a
    call that injects it may still be on its way.
    """

    scenario: str
    folder: Path
    revert: tuple[Step, ...]
    healthy: tuple[Step, ...]
    variables: Mapping[str, str]
    settles: float = 0


class FaultJournal:
    """Only the batch that holds it may act on it. The system frees a lock when its holder dies."""

    def __init__(self, runs_dir: Path) -> None:
        self.path = runs_dir / "fault-in-place.json"
        self._locks: dict[Path, IO[Any]] = {}

    def hold(self, scenario_file: Path | None = None) -> None:
        """Locking the scenario file as well keeps out a batch that has another runs folder."""
        held = self.path.with_name(".scenarios.lock")
        try:
            held.parent.mkdir(parents=True, exist_ok=True)
            self._lock(held, "ab", f"in {held.parent}")
            if scenario_file:
                self._lock(scenario_file, "rb", f"on {scenario_file}")
        except OSError as error:
            raise InputError(f"{error.filename} cannot be opened: {error.strerror}. Check its permissions.") from None

    def release(self) -> None:
        while self._locks:
            self._locks.popitem()[1].close()

    def note(self, fault: Fault) -> None:
        steps = {"revert": [step.written for step in fault.revert], "healthy": [step.written for step in fault.healthy]}
        replace_file(self.path, json.dumps({FORMAT_KEY: FORMAT, **vars(fault), **steps}, indent=1, default=str) + "\n")
        # To outlast a loss of power too. Not every system can sync a folder.
        for path in (self.path, self.path.parent):
            with contextlib.suppress(OSError), contextlib.ExitStack() as opened:
                descriptor = os.open(path, os.O_RDONLY)
                opened.callback(os.close, descriptor)
                os.fsync(descriptor)

    def clear(self) -> None:
        """A note that cannot be removed costs only a needless revert."""
        with contextlib.suppress(OSError):
            self.path.unlink()

    def fault(self) -> Fault | None:
        try:
            row = json.loads(self.path.read_bytes())
            check_format(row.get(FORMAT_KEY), FORMAT, self.path)
            return Fault(
                scenario=require_text(row["scenario"]),
                folder=Path(row["folder"]),
                revert=read_steps(row["revert"], f"{self.path}, revert"),
                healthy=read_steps(row["healthy"], f"{self.path}, healthy", PROBE),
                variables=dict(row["variables"]),
                settles=float(row["settles"]),
            )
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise InputError(
                f"{self.path} notes a fault that may still be in place, and cannot be read. "
                "Check the system and undo the fault by hand, then delete that file."
            ) from None

    def _lock(self, path: Path, mode: str, where: str) -> None:
        if path not in self._locks:
            self._locks[path] = open(path, mode)  # noqa: SIM115
            if not lock(self._locks[path], wait=False):
                raise InputError(
                    f"Another batch of scenarios is running {where}, and two faults at once would spoil both. "
                    "Wait for it to end."
                )
