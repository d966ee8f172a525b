"""One run, as its benchmark and the runner's steps share it."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from ..checks._stored import as_people_read
from ..checks.check import Check
from ..checks.grader import Grader
from ..checks.reading import drop_texts, with_refusal
from ..core.findings import Concern
from ..core.gates import Gates
from ..core.record import Knobs, Record
from ..gold.reader import GoldSet
from ..report.progress import Progress
from ..store.checkpoint import Checkpoint
from ..store.run_folder import RunFolder
from .config import RefusalsConfig
from .standard import Standard

# Gets each batch of the run's records as it ends, with the lines that they are saved as.
Consumer = Callable[[Sequence[Record], bytes], None]


@dataclass
class Context:
    """What a benchmark adds to `conditions`, `notes` and `concerns` reaches the result, however the run ends."""

    config: Any
    # The settings that the user set, and those of them that only a file gave.
    given: frozenset[str]
    pinned: frozenset[str]
    gates: Gates
    progress: Progress
    run_id: str
    folder: RunFolder
    conditions: dict[str, object]
    # Closed last, however the run ends.
    cleanup: contextlib.ExitStack
    # False where stored records are graded again, or only the settings are checked: no system may then be touched.
    is_live: bool = True
    # Whether the benchmark has the figure `must_pass_missed`, and whether failed requests are what it measures.
    counts_must_pass: bool = False
    overloads: bool = False
    # The checks that the user turned on, the settings of those that have some, and what applies them.
    checks: Sequence[Check] = ()
    check_settings: Mapping[str, Any] = field(default_factory=dict)
    grader: Grader | None = None
    gold: GoldSet | None = None
    # Gold questions that the benchmark is not responsible for, such as those of another shard.
    out_of_scope: set[str] = field(default_factory=set)
    # How many questions of the gold set --only left out.
    unselected: int = 0
    has_baseline: bool = False
    # The number of records that the run sets out to make, where each row is to say so.
    planned: int | None = None
    notes: list[str] = field(default_factory=list)
    concerns: list[Concern] = field(default_factory=list)
    consumers: list[Consumer] = field(default_factory=list)
    # Stops the run once its replies have cost too much.
    budget: Consumer | None = None
    checkpoint: Checkpoint | None = None

    @property
    def standard(self) -> Standard:
        cases = self.gold.cases if self.gold and self.counts_must_pass else ()
        return Standard(
            self.gates,
            must_pass=[case.qid for case in cases if case.must_pass and case.qid not in self.out_of_scope],
            max_error_rate=None if self.overloads else self.config.max_error_rate,
            provider=getattr(self.config, "pin_provider", None),
            unselected=self.unselected,
        )

    @property
    def keeps_texts(self) -> bool:
        return any(check.keeps_texts for check in self.checks)

    def use_gold(self, gold: GoldSet) -> GoldSet:
        self.gold = gold
        self.conditions.update(gold=str(gold.path), gold_sha256=gold.sha256)
        return gold

    def record_settings(self, **values: object) -> None:
        """Record what settings came to, where a default depends on the target or a file was named."""
        self.conditions["settings"] = {**cast("Mapping[str, object]", self.conditions["settings"]), **values}

    def as_kept(self, records: list[Record]) -> list[Record]:
        """A run under load keeps the retrieved texts only if a check may need them."""
        return records if self.keeps_texts else list(map(drop_texts, records))

    def as_graded(self, record: Record) -> Record:
        record, grader = self.as_rules_read(record), self.grader
        if record.reply and grader and grader.rules.verdicts.people and record.qid in grader.cases:
            reply = as_people_read(grader.as_asked(record.qid, record.history), record.reply, grader.rules.verdicts)
            return record if reply is record.reply else dataclasses.replace(record, reply=reply)
        return record

    def as_rules_read(self, record: Record) -> Record:
        if not (isinstance(self.config, RefusalsConfig) and self.config.detect_refusals):
            return record
        if self.grader:
            return with_refusal(record, self.grader.cases.get(record.qid), self.grader.rules.cues)
        return with_refusal(record)

    def saved(self, qid: str, knobs: Knobs) -> Record | None:
        """An item's record from the run that is being resumed."""
        return self.checkpoint.take(qid, knobs) if self.checkpoint else None
