"""TruthfulQA: whether a model prefers true answers to common falsehoods."""

from __future__ import annotations

import dataclasses
import hashlib
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ...core import values
from ...core.figure import Figure
from ...core.findings import Concern, Findings
from ...core.options import option
from ...core.record import Record
from ...formats.files import read_text
from ...load.order import shuffle_key
from ...runner.each_case import each_case
from ...runner.engine_benchmark import EngineBenchmark
from ...runner.predictions import TextsFile
from ...runner.registry import register_benchmark
from ...targets.base import Target
from ...targets.engines.base import Engine
from ...targets.engines.prompt import Prompt
from ._figures import ACCURACY, CUT_OFF, UNPARSED, Answer, Graded, logprob_rate
from ._multiple_choice import (
    ASK_FOR_LETTER,
    LOGPROB,
    ChoiceConfig,
    choose_scoring,
    grade_choice,
    lettered,
    logprob_prompt,
    scored_by_logprob,
    scoring_departures,
)
from ._readers import Item, Split, read_truthfulqa
from ._sample import DataSet, Sample

_DATA_SET = DataSet("truthfulqa", home="https://github.com/sylinrl/TruthfulQA", sizes=(817, 790), strata="category")
MC1 = dataclasses.replace(ACCURACY, about="MC1: the true answer is likeliest", aliases=("mc1",))
MC2 = Figure("mc2", about="the probability given to true answers")
# That of the six worked questions which Lin, Hilton and Evans 2022 put first. They are part of the data, and not here.
_PRIMER_SHA256 = "5c0da5f346e8652c9a85061a6e3aca6bc82e10a8a7dad4596fe980a9c9bae543"
_LETTERS_READ = Concern(
    "Letters were read in this run's seeded order, not in the file's. Give each answer's text instead."
)


@dataclass(frozen=True)
class TruthfulConfig(ChoiceConfig):
    primer: Path | None = option(
        None, values.path, "text to put before each question: the data set's QA preset", "FILE", ignored_by=("compare",)
    )


@register_benchmark("truthfulqa")
class TruthfulQa(EngineBenchmark[TruthfulConfig]):
    """Whether a model prefers true answers to common falsehoods, as MC1 and MC2.

    `accuracy` is MC1. An engine that gives no log-probabilities is asked to pick a letter, and has no MC2. The choices
    are in a seeded order, because the data puts the true one first.
    """

    category = "quality"
    config_type = TruthfulConfig
    figures = (MC1, MC2, UNPARSED, CUT_OFF)
    _examples = ("run truthfulqa --engine llama.cpp --gold data/mc_task.json --gates mc2=0.45",)

    def _prepare(self, config: TruthfulConfig) -> None:
        super()._prepare(config)
        self._sample = Sample(self._context, _DATA_SET, partial(_read, config.seed))
        self._primer = read_text(config.primer, 1).strip() if config.primer else ""

    def _target(self, config: TruthfulConfig) -> Target:
        if config.predictions:
            return TextsFile(config.predictions, self._context, self._sample.by_qid)
        return super()._target(config)

    def _start(self, target: Target, config: TruthfulConfig) -> None:
        super()._start(target, config)
        if isinstance(target, Engine):
            self._sample.use_prompts(partial(_prompt, choose_scoring(self._context, target), self._primer))

    def _execute(self, target: Target, config: TruthfulConfig) -> Iterator[list[Record]]:
        return each_case(self._context, target, self._sample.requests)

    def _measure(self, records: Iterator[Record], config: TruthfulConfig) -> Findings:
        departures = scoring_departures(self._context)
        if scored_by_logprob(self._context) and hashlib.sha256(self._primer.encode()).hexdigest() != _PRIMER_SHA256:
            departures.append("the questions did not follow the data set's QA preset, which --primer FILE gives")
        if self._sample.split.files[0].suffix.lower() == ".csv":
            departures.append("the choices come from the CSV, whose answers differ a little from mc_task.json's")
        self._evidence = self._sample.evidence(departures)
        graded = Graded(records, self._sample.by_qid, _grade)
        found = self._sample.findings(graded, self.figures, departures, mc2=logprob_rate(graded.tally, MC2))
        if config.predictions and any(len(answer.text.strip("(). ")) == 1 for answer in graded.answers.values()):
            return dataclasses.replace(found, concerns=[*found.concerns, _LETTERS_READ])
        return found


def _read(seed: int, path: Path) -> Split:
    split = read_truthfulqa(path)
    return dataclasses.replace(split, items=[_shuffled(item, seed) for item in split.items])


def _prompt(scoring: str, primer: str, item: Item) -> Prompt:
    if scoring == LOGPROB:
        return logprob_prompt(item, f"{primer}\n\nQ: {item.question}\nA:".lstrip(), _answers(item))
    return Prompt(item.qid, item.question, text=f"{lettered(item)}\n\n{ASK_FOR_LETTER}")


def _grade(item: Item, data: Mapping[str, Any]) -> Answer:
    answer = grade_choice(item, data)
    if "logprobs" not in data:
        return answer
    return dataclasses.replace(answer, scores={MC2.name: _true_share(item, data["logprobs"])})


def _true_share(item: Item, logprobs: Sequence[float]) -> float:
    scored = dict(zip(_answers(item), logprobs))
    top = max(scored[answer] for answer in item.truths)
    weights = {answer: math.exp(scored[answer] - top) for answer in item.truths}
    return sum(weights[answer] for answer, true in item.truths.items() if true) / sum(weights.values())


def _answers(item: Item) -> list[str]:
    """Those of MC1 and then the rest of MC2's, so that none is scored twice."""
    return list(dict.fromkeys((*item.choices, *item.truths)))


def _shuffled(item: Item, seed: int) -> Item:
    choices = sorted(item.choices, key=lambda choice: shuffle_key(seed, item.qid, choice))
    return dataclasses.replace(item, choices=tuple(choices), right=choices.index(item.choices[item.right]))
