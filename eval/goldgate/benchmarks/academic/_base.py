"""What the academic tests share: their files, sample, checkpoints and predictions, and how the model is asked."""

from __future__ import annotations

import dataclasses
import hashlib
import math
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
from ...core.record import Failure, Record
from ...core.wording import count
from ...load.background import in_background
from ...load.closed_loop import closed_loop
from ...load.order import balanced_order
from ...load.schedule import Send
from ...runner.config import GoldConfig
from ...runner.engine_benchmark import ConcurrencyConfig, EngineBenchmark, ModelConfig
from ...runner.engine_requests import judge_requests
from ...runner.predictions import NO_PREDICTION, PredictionsConfig, PredictionsFile, file_sha256
from ...targets.base import Target
from ...targets.engines.base import Engine
from ...targets.engines.config import as_for
from ...targets.engines.prompt import Prompt
from ._figures import Mark, exam_findings, rates_table
from ._readers import Exam, Item


@dataclass(frozen=True)
class QualityConfig(PredictionsConfig, ConcurrencyConfig, ModelConfig):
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
        if not config.predictions:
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
        file = PredictionsFile(config.predictions, self._context)
        self._rows_given = file.rows({item.qid for item in self._exam.items}, ("answer",))
        for place, row in self._rows_given.values():
            if "answer" not in row:
                raise InputError(f'{place} has no "answer". Write rows such as {{"qid": "1", "answer": "B"}}.')
        return file

    def _start(self, target: Any, config: C) -> None:
        if isinstance(target, Engine):
            super()._start(target, config)
            self._choose_protocol(target, config)
            # A checkpoint that was made with other prompts, or scored in another way, must not be resumed.
            first = self._prompt(self._exam.items[0])
            self._context.conditions["prompt_sha256"] = _hash([first.text, *first.continuations])

    def _choose_protocol(self, engine: Engine, config: C) -> None:
        """Follows the engine's start, for a test that depends on what the engine can do."""

    def _resumes(self, config: C) -> bool:
        return not config.fresh and not config.predictions

    def _execute(self, target: Engine | PredictionsFile, config: C) -> Iterator[list[Record]]:
        if isinstance(target, PredictionsFile):
            yield [self._predicted(target, item) for item in self._items]
            return
        saved = {item.qid: record for item in self._items if (record := self._saved(item.qid))}
        yield list(saved.values())
        progress, left = self._context.progress, len(self._items) - len(saved)
        progress.say(f"Asking {target.model} on {target.name} {count(left, 'question')}.")
        progress.expect(left)
        sends = (Send(0, self._prompt(item), {}) for item in self._items if item.qid not in saved)
        for records in in_background(closed_loop(target, sends, config.concurrency, math.inf, config.timeout)):
            # No figure here is a time, so a late send weakens nothing.
            yield [dataclasses.replace(record, lag_ms=None) for record in records]

    def _predicted(self, file: PredictionsFile, item: Item) -> Record:
        if item.qid not in self._rows_given:
            return file.missing(item.qid, item.question)
        place, row = self._rows_given[item.qid]
        answer = row["answer"]
        if isinstance(answer, str) or (type(answer) in (int, float) and answer - answer == 0):
            return Record(item.qid, item.question, data={"text": str(answer), "numeric": not isinstance(answer, str)})
        failure = Failure(NO_PREDICTION, f'{place}: its "answer" is neither text nor a number')
        return Record(item.qid, item.question, failure=failure)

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
