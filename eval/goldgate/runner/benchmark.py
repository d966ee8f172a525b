"""The class that every benchmark extends."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Generic, Optional, TypeVar, Union

from ..core.case import Case
from ..core.evidence import Evidence
from ..core.figure import Figure, Metric
from ..core.findings import Findings
from ..core.grade import Grade
from ..core.record import Knobs, Record
from ..core.result import Result
from ..gold.reader import GoldSet
from ..load.order import asking_order
from ..targets.base import Target
from ..targets.knobs import BUILTIN
from .choose_target import choose_service, load_gold, start_target
from .config import Config, RunConfig, predictions_path
from .each_case import ask_case
from .follow_ups import without_follow_ups
from .loop_state import LoopContext
from .predictions import AnswersFile
from .selection import selected

C = TypeVar("C", bound=RunConfig)
# A figure as `_measure` may give it. A mapping holds the grade of each item, by its qid.
Measured = Union[Metric, float, Mapping[str, Optional[Grade]], None]
# The categories in which a busy service is a finding.
_NEVER_RETRY = ("load", "performance")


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
    # True where the records also go to the trace that all sweeps of a runs folder share.
    _traced: ClassVar[bool] = False
    # The level, and what is vouched for towards `publishable`. `_prepare` or `_measure` may set it for one run.
    _evidence: Evidence = Evidence()

    _context: LoopContext

    def run(self, **settings: object) -> Result:
        """Run with settings named as the flags are. A wrong one raises InputError."""
        from .run import call

        return call(self, settings)

    @abstractmethod
    def _execute(self, target: Any, config: C) -> Iterable[Record | list[Record]]:
        """Yield each record as it ends. A list is saved at once, and an empty one only shows progress."""

    @abstractmethod
    def _measure(self, records: Iterator[Record], config: C) -> Mapping[str, Measured] | Findings:
        """From records to figures, with no request to the target. The records may be those of a run cut short."""

    @cached_property
    def gold(self) -> GoldSet:
        """The gold questions: those of --gold, or the demo's."""
        context = self._context
        return context.use_gold(selected(load_gold(context.config.gold, context.notes), context, self.name))

    @cached_property
    def cases(self) -> Sequence[Case]:
        """The questions to ask, in the seeded order and within --limit. A conversation gives its first turn."""
        context = self._context
        return asking_order(without_follow_ups(self.gold.cases, context), context.config.seed, context.config.limit)

    def _ask(self, target: Target, case: Case, knobs: Knobs = BUILTIN[0]) -> Record:
        """One question's record, from the checkpoint if it is there."""
        is_patient = not self._overloads and self.category not in _NEVER_RETRY
        return self._context.as_graded(ask_case(self._context, target, case, knobs, is_patient))

    def _saved(self, qid: str, knobs: Knobs | None = None) -> Record | None:
        """The item's record from the run that is being resumed. Yield it in place of doing the item again."""
        return self._context.saved(qid, knobs or {})

    # The steps below come in this order, before `_execute`. Each has a default that suits a benchmark of a pipeline.
    # Add no further ones: a plugin may have a method or an attribute of any other name.

    def _configured(self, config: C) -> None:
        """The place to set `figures` or `default_gates` that depend on the settings."""

    def _prepare(self, config: C) -> None:
        """Read and check all that `_measure` needs, raising InputError. Nothing is sent or written yet."""

    def _target(self, config: C) -> Target:
        """Choose the target, raising InputError. This and `_start` are left out when records are graded again."""
        context = self._context
        if path := predictions_path(config):
            return AnswersFile(path, context, self.gold.by_qid)
        return choose_service(context.config, self.gold, context.notes)

    def _start(self, target: Any, config: C) -> None:
        """Get the target ready, or raise RequestFailed."""
        start_target(self._context, target, lambda: self.cases)
