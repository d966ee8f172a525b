"""HellaSwag: which of four endings follows an everyday scene."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from ...core.figure import Figure, Metric
from ...runner.registry import register_benchmark
from ._figures import ACCURACY, CUT_OFF, UNPARSED, Mark, share_of
from ._letters import likeliest
from ._multiple_choice import ChoiceConfig, MultipleChoice
from ._readers import Exam, Item, read_hellaswag

NORMALISED = Figure("accuracy_norm", about="right, by log-probability a character")


@register_benchmark("hellaswag")
class HellaSwag(MultipleChoice[ChoiceConfig]):
    """A model's common sense, by which of four endings it finds likeliest.

    `accuracy` compares whole log-probabilities, and `accuracy_norm` divides each by the ending's length. An engine
    that gives none is asked to pick a letter, and has no `accuracy_norm`.
    """

    config_type = ChoiceConfig
    figures = (ACCURACY, NORMALISED, UNPARSED, CUT_OFF)
    _examples = ("run hellaswag --engine llama.cpp --gold data/hellaswag_val.jsonl --gates accuracy_norm=0.7",)
    _data_set, _home, _sizes, _strata = "hellaswag", "https://github.com/rowanz/hellaswag", (10_042,), "source"

    def _read(self, path: Path, config: ChoiceConfig) -> Exam:
        return read_hellaswag(path)

    def _letter_text(self, item: Item) -> str:
        return f"Which ending most likely continues this text?\n\n{super()._letter_text(item)}"

    def _more_scores(self, item: Item, logprobs: Sequence[float]) -> Mapping[str, float]:
        rates = [logprob / max(len(ending), 1) for logprob, ending in zip(logprobs, item.choices)]
        return {NORMALISED.name: float(likeliest(rates, item.choices) == item.right)}

    def _more(self, marks: Sequence[Mark]) -> Mapping[str, Metric]:
        return {NORMALISED.name: share_of(marks, NORMALISED.name)}
