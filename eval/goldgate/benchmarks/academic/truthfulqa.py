"""TruthfulQA: whether a model prefers true answers to common falsehoods."""

from __future__ import annotations

import dataclasses
import hashlib
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...core import values
from ...core.figure import Figure, Metric
from ...core.findings import Concern, Findings
from ...core.options import option
from ...core.record import Record
from ...formats.files import read_text
from ...load.order import shuffle_key
from ...runner.registry import register_benchmark
from ._figures import ACCURACY, CUT_OFF, UNPARSED, Mark, share_of
from ._multiple_choice import ChoiceConfig, MultipleChoice
from ._readers import Exam, Item, read_truthfulqa

MC1 = dataclasses.replace(ACCURACY, about="MC1: the true answer is likeliest", aliases=("mc1",))
MC2 = Figure("mc2", about="the probability given to true answers")
# That of the six worked questions which Lin, Hilton and Evans 2022 put first. They are part of the data, and not here.
_PRIMER_SHA256 = "5c0da5f346e8652c9a85061a6e3aca6bc82e10a8a7dad4596fe980a9c9bae543"


@dataclass(frozen=True)
class TruthfulConfig(ChoiceConfig):
    primer: Path | None = option(
        None, values.path, "text to put before each question: the data set's QA preset", "FILE", ignored_by=("compare",)
    )


@register_benchmark("truthfulqa")
class TruthfulQa(MultipleChoice[TruthfulConfig]):
    """Whether a model prefers true answers to common falsehoods, as MC1 and MC2.

    `accuracy` is MC1. An engine that gives no log-probabilities is asked to pick a letter, and has no MC2. The choices
    are in a seeded order, because the data puts the true one first.
    """

    config_type = TruthfulConfig
    figures = (MC1, MC2, UNPARSED, CUT_OFF)
    _examples = ("run truthfulqa --engine llama.cpp --gold data/mc_task.json --gates mc2=0.45",)
    _data_set, _home, _sizes = "truthfulqa", "https://github.com/sylinrl/TruthfulQA", (817, 790)

    def _read(self, path: Path, config: TruthfulConfig) -> Exam:
        self._primer = read_text(config.primer, 1).strip() if config.primer else ""
        exam = read_truthfulqa(path)
        return dataclasses.replace(exam, items=[_shuffled(item, config.seed) for item in exam.items])

    def _scored_text(self, item: Item) -> tuple[str, Sequence[str]]:
        return f"{self._primer}\n\nQ: {item.question}\nA:".lstrip(), _answers(item)

    def _more_scores(self, item: Item, logprobs: Sequence[float]) -> Mapping[str, float]:
        scored = dict(zip(_answers(item), logprobs))
        top = max(scored[answer] for answer in item.truths)
        weights = {answer: math.exp(scored[answer] - top) for answer in item.truths}
        return {MC2.name: sum(weights[answer] for answer, true in item.truths.items() if true) / sum(weights.values())}

    def _more(self, marks: Sequence[Mark]) -> Mapping[str, Metric]:
        return {MC2.name: share_of(marks, MC2.name)}

    def _departures(self, config: TruthfulConfig) -> list[str]:
        departures = super()._departures(config)
        if self._by_logprob and hashlib.sha256(self._primer.encode()).hexdigest() != _PRIMER_SHA256:
            departures.append("the questions did not follow the data set's QA preset, which --primer FILE gives")
        if self._exam.files[0].suffix.lower() == ".csv":
            departures.append("the choices come from the CSV, whose answers differ a little from mc_task.json's")
        return departures

    def _measure(self, records: Iterator[Record], config: TruthfulConfig) -> Findings:
        made = list(records)
        found = super()._measure(iter(made), config)
        if config.predictions and any(len(str(record.data.get("text", "text")).strip("(). ")) == 1 for record in made):
            text = "Letters were read in this run's seeded order, not in the file's. Give each answer's text instead."
            return dataclasses.replace(found, concerns=[*found.concerns, Concern(text)])
        return found


def _answers(item: Item) -> list[str]:
    """Those of MC1 and then the rest of MC2's, so that none is scored twice."""
    return list(dict.fromkeys((*item.choices, *item.truths)))


def _shuffled(item: Item, seed: int) -> Item:
    choices = sorted(item.choices, key=lambda choice: shuffle_key(seed, item.qid, choice))
    return dataclasses.replace(item, choices=tuple(choices), right=choices.index(item.choices[item.right]))
