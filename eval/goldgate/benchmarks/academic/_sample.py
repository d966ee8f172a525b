"""What the academic tests share: their files, sample, checkpoints and predictions, and how the model is asked."""

from __future__ import annotations

import dataclasses
import hashlib
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeVar, cast

from ...core import values
from ...core.errors import InputError
from ...core.evidence import Evidence
from ...core.figure import Metric
from ...core.findings import Findings
from ...core.options import option
from ...core.record import Record
from ...core.wording import count
from ...load.order import balanced_order
from ...runner.config import ConcurrencyConfig, GoldConfig, PredictionsConfig, ResumeConfig
from ...runner.each_case import each_case
from ...runner.engine_benchmark import EngineBenchmark, EngineRunConfig
from ...runner.engine_requests import judge_requests
from ...runner.predictions import TextsFile, file_sha256
from ...targets.base import Target
from ...targets.engines.base import Engine
from ...targets.engines.config import as_for
from ...targets.engines.prompt import Prompt
from ._figures import Mark, exam_findings, rates_table
from ._readers import Exam, Item


@dataclass(frozen=True)
class QualityConfig(PredictionsConfig, ConcurrencyConfig, GoldConfig, EngineRunConfig, ResumeConfig):
    gold: Path | None = as_for(GoldConfig, "gold", None, "the data set's file or folder")
    data_dir: Path | None = option(
        None,
        values.path,
        "in place of --gold: a folder with one for each data set, named as its benchmark",
        "DIR",
        ignored_by=("compare",),
    )
    fresh: bool = option(
        False,
        values.yes_no,
        "start over, even if an unfinished run matches",
        excludes="resume",
        ignored_by=("resume", "compare"),
    )

    def _resumes(self) -> bool:
        """A model server says which weights it has, so an unfinished run that matches is taken up unasked."""
        return not self.fresh and not self.predictions


C = TypeVar("C", bound=QualityConfig)


class Quality(EngineBenchmark[C]):
    category = "quality"

    # The data set's name, which a variant of the benchmark does not change, and where its makers publish it.
    _data_set: ClassVar[str]
    _home: ClassVar[str]
    # The numbers of items in its published versions.
    _sizes: ClassVar[Sequence[int]]
    _strata: ClassVar[str] = "category"

    @abstractmethod
    def _read(self, path: Path, config: C) -> Exam: ...

    @abstractmethod
    def _prompt(self, item: Item) -> Prompt: ...

    @abstractmethod
    def _mark(self, item: Item, data: Mapping[str, Any]) -> Mark: ...

    def _more(self, marks: Sequence[Mark]) -> Mapping[str, Metric]:
        """The test's own figures."""
        return {}

    def _departures(self, config: C) -> list[str]:
        """How this run differs from the reference protocol."""
        return ["the answers come from a file"] if config.predictions else []

    def _prepare(self, config: C) -> None:
        if config.fresh and config.checkpoint:
            raise InputError("--fresh and --checkpoint are both given. To start over, name a new file.")
        super()._prepare(config)
        path = config.gold or (config.data_dir and config.data_dir / self._data_set)
        if path is None:
            raise InputError(
                f"No data is named, and nothing is downloaded. Get it from {self._home}, and name it with "
                f"--gold, or put it in DIR/{self._data_set} and give --data-dir DIR."
            )
        self._exam = self._read(path, config)
        self._items = cast("list[Item]", balanced_order(self._exam.items, config.seed)[: config.limit])
        hashes = [file_sha256(file) for file in self._exam.files]
        self._context.conditions.update(gold=str(path), gold_sha256=hashes[0] if len(hashes) == 1 else _hash(hashes))

    def _target(self, config: C) -> Target:
        if not config.predictions:
            return super()._target(config)
        return TextsFile(config.predictions, self._context, {item.qid: item for item in self._exam.items})

    def _start(self, target: Any, config: C) -> None:
        if isinstance(target, Engine):
            super()._start(target, config)
            self._choose_protocol(target, config)
            # A checkpoint that was made with other prompts, or scored in another way, must not be resumed.
            first = self._prompt(self._exam.items[0])
            self._context.conditions["prompt_sha256"] = _hash([first.text, *first.continuations])

    def _choose_protocol(self, engine: Engine, config: C) -> None:
        """Follows the engine's start, for a test that depends on what the engine can do."""

    def _execute(self, target: Target, config: C) -> Iterator[list[Record]]:
        asked = self._items if config.predictions else map(self._prompt, self._items)
        return each_case(self._context, target, [(case, {}) for case in asked])

    def _measure(self, records: Iterator[Record], config: C) -> Findings:
        made, items = list(records), {item.qid: item for item in self._exam.items}
        marks = [self._mark(items[record.qid], record.data) for record in made if not record.failure]
        requests = judge_requests({"": made}, config.timeout, config.max_error_rate)
        found = exam_findings(marks, [items[record.qid] for record in made if record.failure], requests, self._strata)
        departures, size = self._departures(config), len(items)
        notes = [f"This is not the reference protocol: {'; '.join(departures)}."] * bool(departures)
        if len(self._items) < size:
            notes.append(
                f"This is a sample of {len(self._items):,} of {count(size, 'item')}. Leave out --limit for all."
            )
        if size not in self._sizes:
            notes.append(f"The data has {count(size, 'item')}, and the published set {self._sizes[0]:,}.")
        # The questions need no corpus, and their makers checked that each has an answer.
        self._evidence = Evidence("external", size in self._sizes, len(self._items) == size, True, not departures)
        metrics = {**found.metrics, **self._more(marks)}
        return dataclasses.replace(
            found,
            metrics=metrics,
            tables=[rates_table(self.figures, metrics), *found.tables],
            notes=notes,
            details={"reference_protocol": not departures},
        )


def _hash(texts: Sequence[str]) -> str:
    return hashlib.sha256(ascii(texts).encode()).hexdigest()
