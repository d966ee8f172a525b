"""The class that every benchmark extends."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar, cast

from ..core.case import Case
from ..core.evidence import Evidence
from ..core.figure import Figure, Metric
from ..core.findings import Concern, Findings
from ..core.gates import Gates
from ..core.record import Knobs, Record
from ..core.result import Result
from ..gold.reader import GoldSet
from ..load.open_loop import ask
from ..load.order import balanced_order
from ..report.progress import Progress
from ..store.checkpoint import Checkpoint
from ..store.rows import to_lines
from ..store.run_folder import RunFolder
from ..targets.base import Service, Target
from ..targets.knobs import BUILTIN
from . import choose_target
from .config import Config, RunConfig

C = TypeVar("C", bound=RunConfig)


@dataclass
class Context:
    """One run, as its benchmark sees it. `given` names the settings that the user set, and `pinned` those of them
    that only the configuration file gave.

    What a benchmark adds to `conditions`, `notes` and `concerns` reaches the result, however the run ends.
    """

    config: Any
    given: frozenset[str]
    gates: Gates
    progress: Progress
    run_id: str
    folder: RunFolder
    conditions: dict[str, object]
    notes: list[str] = field(default_factory=list)
    concerns: list[Concern] = field(default_factory=list)
    checkpoint: Checkpoint | None = None
    pinned: frozenset[str] = frozenset()

    def record_settings(self, **values: object) -> None:
        """Record what settings came to, where a default depends on the target or a file was named."""
        self.conditions["settings"] = {**cast("Mapping[str, object]", self.conditions["settings"]), **values}


class Benchmark(ABC, Generic[C]):
    """A subclass declares its `figures`, and implements `_execute` and `_measure`. `run` does the rest."""

    name: ClassVar[str] = "benchmark"
    category: ClassVar[str] = "pipeline"
    config_type: ClassVar[type[RunConfig]] = Config
    figures: Sequence[Figure] = ()
    default_gates: Mapping[str, float] = {}

    # Calls that the help text shows.
    _examples: ClassVar[Sequence[str]] = ()
    # Settings of other commands' sections that hold for this one too, such as `sweep.gold`.
    _borrows: ClassVar[Sequence[str]] = ()
    # True where failed requests are what is being measured, and so do not make the run invalid.
    _overloads: ClassVar[bool] = False
    # The level, and what is vouched for towards `publishable`. `_prepare` or `_measure` may set it for one run.
    _evidence: Evidence = Evidence()

    _context: Context

    def run(self, **settings: object) -> Result:
        """Run with settings named as the flags are. A wrong one raises InputError."""
        from .run import call

        return call(self, settings)

    @abstractmethod
    def _execute(self, target: Any, config: C) -> Iterable[Record | list[Record]]:
        """Yield each record as it ends. A list is saved at once, and an empty one only shows progress."""

    @abstractmethod
    def _measure(self, records: Iterator[Record], config: C) -> Mapping[str, Metric | float | None] | Findings:
        """From records to figures, with no request to the target. The records may be those of a run cut short."""

    @cached_property
    def gold(self) -> GoldSet:
        """The gold questions: those of --gold, or the demo's."""
        gold = choose_target.load_gold(self._context.config.gold, self._context.notes)
        self._context.conditions.update(gold=str(gold.path), gold_sha256=gold.sha256)
        return gold

    @cached_property
    def cases(self) -> Sequence[Case]:
        """The questions to ask, in the seeded order and within --limit."""
        return balanced_order(self.gold.cases, self._context.config.seed)[: self._context.config.limit]

    def _ask(self, target: Service, case: Case, knobs: Knobs = BUILTIN[0]) -> Record:
        """One question's record, from the checkpoint if it is there."""
        return self._saved(case.qid, knobs) or ask(target, case, knobs, self._context.config.timeout)

    def _saved(self, qid: str, knobs: Knobs | None = None) -> Record | None:
        """The item's record from the run that is being resumed. Yield it in place of doing the item again."""
        checkpoint = self._context.checkpoint
        return checkpoint.take(qid, knobs or {}) if checkpoint else None

    # The steps below come in this order. Each has a default that suits a benchmark of a pipeline.

    def _called(self, runs_dir: Path) -> None:
        """Comes first, even if the settings are wrong."""

    def _configured(self, config: C) -> None:
        """The place to set `figures` or `default_gates` that depend on the settings."""

    def _prepare(self, config: C) -> None:
        """Read and check all that `_measure` needs, raising InputError. Nothing is sent or written yet."""

    def _target(self, config: C) -> Target:
        """Choose the target, raising InputError. This and `_start` are left out when records are graded again."""
        return choose_target.choose_service(self._context.config, self.gold, self._context.notes)

    def _opened(self) -> None:
        """Follows the making of a live run's folder. An OSError from here or `_recorded` is a fault of the disk."""

    def _start(self, target: Any, config: C) -> None:
        """Get the target ready, or raise RequestFailed."""
        choose_target.start_target(target, self._context.config, lambda: self.cases, BUILTIN[0], self._context.progress)

    def _resumes(self, config: C) -> bool:
        """Whether to look for an unfinished run. Never unasked, since a new build may stand at the same URL."""
        return bool(getattr(config, "resume", False))

    def _rows(self, records: Sequence[Record]) -> bytes:
        """The lines to save for some records."""
        return to_lines(records, self._context.run_id)

    def _recorded(self, records: Sequence[Record], rows: bytes) -> None:
        """Follows each write to the run's records."""

    def _close(self) -> None:
        """Comes last, however the run ends."""
