"""MMLU: questions with four choices in 57 subjects, after five worked examples."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from string import ascii_uppercase as LETTERS

from ...core import values
from ...core.errors import InputError
from ...core.figure import Figure
from ...core.findings import Findings
from ...core.options import option
from ...core.record import Record
from ...core.wording import count
from ...runner.each_case import each_case
from ...runner.engine_benchmark import EngineBenchmark
from ...runner.predictions import TextsFile
from ...runner.registry import register_benchmark
from ...targets.base import Target
from ...targets.engines.base import Engine
from ...targets.engines.prompt import Prompt
from ._figures import (
    ACCURACY,
    CUT_OFF,
    UNPARSED,
    Graded,
    mean_of_strata,
)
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
from ._readers import Item, Split, read_mmlu
from ._sample import DataSet, Sample

_DATA_SET = DataSet("mmlu", home="https://github.com/hendrycks/test", sizes=(14_042,), strata="subject")
_SHOTS = 5
# The protocol of Hendrycks et al. 2021 fixes this line. With another, scores could not be set beside published ones.
_HEADING = "The following are multiple choice questions (with answers) about {}."
MACRO = Figure("macro_accuracy", about="the mean of the subjects")


@dataclass(frozen=True)
class MmluConfig(ChoiceConfig):
    shots: int = option(_SHOTS, values.whole(0, 100), "worked examples before each question (default 5)", "N")


@register_benchmark("mmlu")
class Mmlu(EngineBenchmark[MmluConfig]):
    """A model's knowledge in 57 subjects, by 5-shot multiple choice.

    The choice is the letter with the highest log-probability. An engine that gives none is asked to write the letter.
    """

    category = "quality"
    config_type = MmluConfig
    figures = (ACCURACY, MACRO, UNPARSED, CUT_OFF)
    _examples = ("run mmlu --engine llama.cpp --gold data/mmlu --limit 500 --gates accuracy=0.6",)

    def _prepare(self, config: MmluConfig) -> None:
        super()._prepare(config)
        self._sample = Sample(self._context, _DATA_SET, partial(_read, config))

    def _target(self, config: MmluConfig) -> Target:
        if config.predictions:
            return TextsFile(config.predictions, self._context, self._sample.by_qid)
        return super()._target(config)

    def _start(self, target: Target, config: MmluConfig) -> None:
        super()._start(target, config)
        if isinstance(target, Engine):
            scoring = choose_scoring(self._context, target)
            self._sample.use_prompts(partial(_prompt, scoring, self._sample.split, config.shots))

    def _execute(self, target: Target, config: MmluConfig) -> Iterator[list[Record]]:
        return each_case(self._context, target, self._sample.requests)

    def _measure(self, records: Iterator[Record], config: MmluConfig) -> Findings:
        departures = scoring_departures(self._context)
        if config.shots != _SHOTS:
            departures.append(f"it has {count(config.shots, 'worked example')}, not {_SHOTS}")
        self._evidence = self._sample.evidence(departures)
        graded = Graded(records, self._sample.by_qid, grade_choice)
        return self._sample.findings(graded, self.figures, departures, macro_accuracy=mean_of_strata(graded.tally))


def _read(config: MmluConfig, path: Path) -> Split:
    split = read_mmlu(path)
    for subject in sorted({item.category for item in split.items}):
        if (found := len(split.examples.get(subject, ()))) < config.shots and not config.predictions:
            raise InputError(
                f"{path} has {count(found, 'worked example')} for {subject}, and --shots is {config.shots}. Put "
                f"the dev split beside the test split (dev/SUBJECT_dev.csv or dev.jsonl), or give --shots {found}."
            )
    return split


def _prompt(scoring: str, split: Split, shots: int, item: Item) -> Prompt:
    examples = split.examples.get(item.category, ())[:shots]
    worked = [f"{lettered(example)}\nAnswer: {LETTERS[example.right]}" for example in examples]
    page = "\n\n".join([_HEADING.format(item.category.replace("_", " ")), *worked, f"{lettered(item)}\nAnswer:"])
    if scoring == LOGPROB:
        return logprob_prompt(item, page, LETTERS[: len(item.choices)])
    return Prompt(item.qid, item.question, text=f"Answer the last question below. {ASK_FOR_LETTER}\n\n{page}")
