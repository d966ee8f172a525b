"""The items that one run of an academic test asks, and what its result says of them."""

from __future__ import annotations

import dataclasses
import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from ...core import values
from ...core.errors import InputError
from ...core.evidence import Evidence
from ...core.figure import Figure, Metric
from ...core.findings import Findings
from ...core.options import option
from ...core.wording import count
from ...load.order import balanced_order
from ...runner.config import GoldConfig, PredictionsConfig, QualityConfig, ResumeConfig
from ...runner.context import Context
from ...runner.engine_benchmark import EngineRunConfig
from ...runner.engine_requests import judge_requests
from ...runner.loop_state import Request
from ...runner.predictions import file_sha256
from ...targets.engines.config import as_for
from ...targets.engines.prompt import Prompt
from ._figures import Graded, answer_findings, rates_table
from ._readers import Item, Split

FROM_FILE = "the answers come from a file"


@dataclass(frozen=True)
class AcademicConfig(PredictionsConfig, QualityConfig, GoldConfig, EngineRunConfig, ResumeConfig):
    gold: Path | None = as_for(GoldConfig, "gold", default=None, help="the data set's file or folder")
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


@dataclass(frozen=True)
class DataSet:
    # The name of its folder under --data-dir, which a variant of the benchmark does not change.
    name: str
    # Where its makers publish it.
    home: str
    # The numbers of items in its published versions.
    sizes: Sequence[int]
    # What an item's category is.
    strata: str


class Sample:
    """The items of a data set within --limit, in the seeded order.

    `departures` are the ways in which a run differs from the reference protocol.
    """

    def __init__(self, context: Context, data_set: DataSet, read: Callable[[Path], Split]) -> None:
        config: AcademicConfig = context.config
        if config.fresh and config.checkpoint:
            raise InputError("--fresh and --checkpoint are both given. To start over, name a new file.")
        path = config.gold or (config.data_dir and config.data_dir / data_set.name)
        if path is None:
            raise InputError(
                f"No data is named, and nothing is downloaded. Get it from {data_set.home}, and name it with "
                f"--gold, or put it in DIR/{data_set.name} and give --data-dir DIR."
            )
        self._context, self._data_set = context, data_set
        self.split = read(path)
        self.by_qid = {item.qid: item for item in self.split.items}
        self._items = cast("list[Item]", balanced_order(self.split.items, config.seed)[: config.limit])
        self.requests: list[Request] = [(item, {}) for item in self._items]
        hashes = [file_sha256(file) for file in self.split.files]
        context.conditions.update(gold=str(path), gold_sha256=hashes[0] if len(hashes) == 1 else _hash(hashes))

    def use_prompts(self, prompt: Callable[[Item], Prompt]) -> None:
        """Makes the requests those for a model. A checkpoint that was made with other prompts is not resumed."""
        self.requests = [(prompt(item), {}) for item in self._items]
        first = prompt(self.split.items[0])
        self._context.conditions["prompt_sha256"] = _hash([first.text, *first.continuations])

    def evidence(self, departures: Sequence[str]) -> Evidence:
        return Evidence(
            "external",
            complete_corpus=len(self.by_qid) in self._data_set.sizes,
            no_sampling=len(self._items) == len(self.by_qid),
            # The questions need no corpus, and their makers checked that each has an answer.
            checked_solvable=True,
            reference_protocol=not departures,
        )

    def findings(
        self, graded: Graded, figures: Sequence[Figure], departures: Sequence[str], **further: Metric
    ) -> Findings:
        """`further` are the test's own figures, by name."""
        requests = judge_requests(self._context, {"": graded.records})
        found = answer_findings(graded, self._data_set.strata)
        metrics = {**found.metrics, **requests.metrics, **further}
        return dataclasses.replace(
            found,
            metrics=metrics,
            concerns=[*requests.concerns, *found.concerns],
            diagnoses=[*requests.diagnoses, *found.diagnoses],
            tables=[rates_table(figures, metrics), *found.tables],
            notes=list(self._notes(departures)),
            details={"reference_protocol": not departures},
        )

    def _notes(self, departures: Sequence[str]) -> Iterator[str]:
        size, published = len(self.by_qid), self._data_set.sizes
        if departures:
            yield f"This is not the reference protocol: {'; '.join(departures)}."
        if len(self._items) < size:
            yield f"This is a sample of {len(self._items):,} of {count(size, 'item')}. Leave out --limit for all."
        if size not in published:
            yield f"The data has {count(size, 'item')}, and the published set {published[0]:,}."


def _hash(texts: Sequence[str]) -> str:
    return hashlib.sha256(ascii(texts).encode()).hexdigest()
