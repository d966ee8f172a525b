"""HellaSwag: which of four endings follows an everyday scene."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from ...core.figure import Figure
from ...core.findings import Findings
from ...core.record import Record
from ...runner.each_case import each_case
from ...runner.engine_benchmark import EngineBenchmark
from ...runner.predictions import TextsFile
from ...runner.registry import register_benchmark
from ...targets.base import Target
from ...targets.engines.base import Engine
from ...targets.engines.prompt import Prompt
from ._figures import ACCURACY, CUT_OFF, UNPARSED, Answer, Graded, logprob_rate
from ._letters import likeliest
from ._multiple_choice import (
    ASK_FOR_LETTER,
    LOGPROB,
    ChoiceConfig,
    choose_scoring,
    grade_choice,
    lettered,
    logprob_prompt,
    scoring_departures,
)
from ._readers import Item, read_hellaswag
from ._sample import DataSet, Sample

_DATA_SET = DataSet("hellaswag", home="https://github.com/rowanz/hellaswag", sizes=(10_042,), strata="source")
NORMALISED = Figure("accuracy_norm", about="right, by log-probability a character")


@register_benchmark("hellaswag")
class HellaSwag(EngineBenchmark[ChoiceConfig]):
    """A model's common sense, by which of four endings it finds likeliest.

    `accuracy` compares whole log-probabilities, and `accuracy_norm` divides each by the ending's length. An engine
    that gives none is asked to pick a letter, and has no `accuracy_norm`.
    """

    category = "quality"
    config_type = ChoiceConfig
    figures = (ACCURACY, NORMALISED, UNPARSED, CUT_OFF)
    _examples = ("run hellaswag --engine llama.cpp --gold data/hellaswag_val.jsonl --gates accuracy_norm=0.7",)

    def _prepare(self, config: ChoiceConfig) -> None:
        super()._prepare(config)
        self._sample = Sample(self._context, _DATA_SET, read_hellaswag)

    def _target(self, config: ChoiceConfig) -> Target:
        if config.predictions:
            return TextsFile(config.predictions, self._context, self._sample.by_qid)
        return super()._target(config)

    def _start(self, target: Target, config: ChoiceConfig) -> None:
        super()._start(target, config)
        if isinstance(target, Engine):
            self._sample.use_prompts(partial(_prompt, choose_scoring(self._context, target)))

    def _execute(self, target: Target, config: ChoiceConfig) -> Iterator[list[Record]]:
        return each_case(self._context, target, self._sample.requests)

    def _measure(self, records: Iterator[Record], config: ChoiceConfig) -> Findings:
        departures = scoring_departures(self._context)
        self._evidence = self._sample.evidence(departures)
        graded = Graded(records, self._sample.by_qid, _grade)
        normalised = logprob_rate(graded.tally, NORMALISED)
        return self._sample.findings(graded, self.figures, departures, accuracy_norm=normalised)


def _prompt(scoring: str, item: Item) -> Prompt:
    if scoring == LOGPROB:
        return logprob_prompt(item, item.question, item.choices)
    text = f"Which ending most likely continues this text?\n\n{lettered(item)}\n\n{ASK_FOR_LETTER}"
    return Prompt(item.qid, item.question, text=text)


def _grade(item: Item, data: Mapping[str, Any]) -> Answer:
    answer = grade_choice(item, data)
    if "logprobs" not in data:
        return answer
    rates = [logprob / max(len(ending), 1) for logprob, ending in zip(data["logprobs"], item.choices)]
    return dataclasses.replace(answer, scores={NORMALISED.name: float(likeliest(rates, item.choices) == item.right)})
