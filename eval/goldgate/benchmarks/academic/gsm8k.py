"""GSM8K: school word problems, solved step by step and graded on the final number."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from ...runner.registry import register_benchmark
from ...targets.engines.config import max_tokens
from ...targets.engines.prompt import Prompt
from ._figures import ACCURACY, CUT_OFF, RIGHT, UNPARSED, WRONG, Mark
from ._final_number import read_final_number
from ._readers import Exam, Item, read_gsm8k
from ._sample import Quality, QualityConfig

_TASK = 'Work it out step by step. Then write a last line that has "Answer:" and the number.'


@dataclass(frozen=True)
class Gsm8kConfig(QualityConfig):
    max_tokens: int = max_tokens(512)


@register_benchmark("gsm8k")
class Gsm8k(Quality[Gsm8kConfig]):
    """A model's arithmetic reasoning on school word problems, by chain of thought.

    The model gets no worked examples. Only its final number is graded, and by value: $1,000.00 is 1000.
    """

    config_type = Gsm8kConfig
    figures = (ACCURACY, UNPARSED, CUT_OFF)
    _examples = ("run gsm8k --engine ollama --model llama3.2 --gold data/gsm8k/test.jsonl --concurrency 4",)
    _data_set, _home, _sizes, _strata = "gsm8k", "https://github.com/openai/grade-school-math", (1_319,), "length"

    def _read(self, path: Path, config: Gsm8kConfig) -> Exam:
        return read_gsm8k(path)

    def _prompt(self, item: Item) -> Prompt:
        return Prompt(item.qid, item.question, text=f"{item.question}\n\n{_TASK}")

    def _mark(self, item: Item, data: Mapping[str, Any]) -> Mark:
        cut_off, expected = data.get("finish_reason") == "length", _written(item.number or Fraction(0))
        if (number := read_final_number(data["text"], cut_off)) is None:
            return Mark(item, (CUT_OFF if cut_off else UNPARSED).name, expected, data["text"])
        kind = RIGHT if number == item.number else WRONG
        return Mark(item, kind, expected, data["text"], f"its final number is {_written(number)}")

    def _departures(self, config: Gsm8kConfig) -> list[str]:
        return super()._departures(config) or [f"the temperature is {config.temperature:g}, not 0"] * bool(
            config.temperature
        )


def _written(number: Fraction) -> str:
    return str(number if number.denominator == 1 else float(number))
