"""MMLU: questions with four choices in 57 subjects, after five worked examples."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from string import ascii_uppercase as LETTERS

from ...core import values
from ...core.errors import InputError
from ...core.figure import Figure, Metric
from ...core.options import option
from ...core.wording import count
from ...runner.registry import register_benchmark
from ._figures import ACCURACY, CUT_OFF, UNPARSED, Mark, mean_of_strata
from ._multiple_choice import ASK_FOR_LETTER, ChoiceConfig, MultipleChoice, lettered
from ._readers import Exam, Item, read_mmlu

_SHOTS = 5
# The protocol of Hendrycks et al. 2021 fixes this line. With another, scores could not be set beside published ones.
_HEADING = "The following are multiple choice questions (with answers) about {}."
MACRO = Figure("macro_accuracy", about="the mean of the subjects")


@dataclass(frozen=True)
class MmluConfig(ChoiceConfig):
    shots: int = option(_SHOTS, values.whole(0, 100), "worked examples before each question (default 5)", "N")


@register_benchmark("mmlu")
class Mmlu(MultipleChoice[MmluConfig]):
    """A model's knowledge in 57 subjects, by 5-shot multiple choice.

    The choice is the letter with the highest log-probability. An engine that gives none is asked to write the letter.
    """

    config_type = MmluConfig
    figures = (ACCURACY, MACRO, UNPARSED, CUT_OFF)
    _examples = ("run mmlu --engine llama.cpp --gold data/mmlu --limit 500 --gates accuracy=0.6",)
    _data_set, _home, _sizes, _strata = "mmlu", "https://github.com/hendrycks/test", (14_042,), "subject"

    def _read(self, path: Path, config: MmluConfig) -> Exam:
        exam = read_mmlu(path)
        for subject in sorted({item.category for item in exam.items}):
            if (found := len(exam.examples.get(subject, ()))) < config.shots and not config.predictions:
                raise InputError(
                    f"{path} has {count(found, 'worked example')} for {subject}, and --shots is {config.shots}. Put "
                    f"the dev split beside the test split (dev/SUBJECT_dev.csv or dev.jsonl), or give --shots {found}."
                )
        return exam

    def _scored_text(self, item: Item) -> tuple[str, Sequence[str]]:
        return self._page(item), LETTERS[: len(item.choices)]

    def _letter_text(self, item: Item) -> str:
        return f"Answer the last question below. {ASK_FOR_LETTER}\n\n{self._page(item)}"

    def _page(self, item: Item) -> str:
        examples = self._exam.examples.get(item.category, ())[: self._context.config.shots]
        worked = [f"{_question(example)} {LETTERS[example.right]}" for example in examples]
        return "\n\n".join([_HEADING.format(item.category.replace("_", " ")), *worked, _question(item)])

    def _more(self, marks: Sequence[Mark]) -> Mapping[str, Metric]:
        return {MACRO.name: mean_of_strata(marks)}

    def _departures(self, config: MmluConfig) -> list[str]:
        shots = f"it has {count(config.shots, 'worked example')}, not {_SHOTS}"
        return [*super()._departures(config), *[shots] * (config.shots != _SHOTS)]


def _question(item: Item) -> str:
    return f"{item.question}\n{lettered(item.choices)}\nAnswer:"
