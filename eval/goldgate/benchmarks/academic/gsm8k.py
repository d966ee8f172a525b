"""GSM8K: school word problems, solved step by step and graded on the final number."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, cast

from ...core.findings import Concern, Findings
from ...core.grade import Grade
from ...core.record import Record
from ...core.wording import count
from ...runner.each_case import each_case
from ...runner.engine_benchmark import EngineBenchmark
from ...runner.engine_requests import CHECK_THE_MODEL
from ...runner.predictions import TextsFile
from ...runner.registry import register_benchmark
from ...targets.base import Target
from ...targets.engines.base import Engine
from ...targets.engines.config import max_tokens
from ...targets.engines.noise import FEWEST_TOKENS
from ...targets.engines.prompt import Prompt
from ...targets.engines.refusals import TEMPERATURE
from ._figures import ACCURACY, CUT_OFF, UNPARSED, Answer, Graded, is_cut_off, unread_answer
from ._final_number import read_final_number
from ._readers import Item, read_gsm8k
from ._sample import FROM_FILE, AcademicConfig, DataSet, Sample

_DATA_SET = DataSet("gsm8k", home="https://github.com/openai/grade-school-math", sizes=(1_319,), strata="length")
_TASK = 'Work it out step by step. Then write a last line that has "Answer:" and the number.'


@dataclass(frozen=True)
class Gsm8kConfig(AcademicConfig):
    max_tokens: int = max_tokens(512)


@register_benchmark("gsm8k")
class Gsm8k(EngineBenchmark[Gsm8kConfig]):
    """A model's arithmetic reasoning on school word problems, by chain of thought.

    The model gets no worked examples. Only its final number is graded, and by value: $1,000.00 is 1000.
    """

    category = "quality"
    config_type = Gsm8kConfig
    figures = (ACCURACY, UNPARSED, CUT_OFF)
    _examples = ("run gsm8k --engine ollama --model llama3.2 --gold data/gsm8k/test.jsonl --concurrency 4",)

    def _prepare(self, config: Gsm8kConfig) -> None:
        super()._prepare(config)
        self._sample = Sample(self._context, _DATA_SET, read_gsm8k)

    def _target(self, config: Gsm8kConfig) -> Target:
        if config.predictions:
            return TextsFile(config.predictions, self._context, self._sample.by_qid)
        return super()._target(config)

    def _start(self, target: Target, config: Gsm8kConfig) -> None:
        super()._start(target, config)
        if isinstance(target, Engine):
            self._sample.use_prompts(_prompt)

    def _execute(self, target: Target, config: Gsm8kConfig) -> Iterator[list[Record]]:
        return each_case(self._context, target, self._sample.requests)

    def _measure(self, records: Iterator[Record], config: Gsm8kConfig) -> Findings:
        departures = []
        if config.predictions:
            departures.append(FROM_FILE)
        elif config.temperature:
            departures.append(f"the temperature is {config.temperature:g}, not 0")
        elif TEMPERATURE in cast("list[str]", self._context.conditions.get("refused_fields", [])):
            departures.append("the server refused a temperature of 0")
        self._evidence = self._sample.evidence(departures)
        graded = Graded(records, self._sample.by_qid, _grade)
        found = self._sample.findings(graded, self.figures, departures)
        return found if config.predictions else replace(found, concerns=[*found.concerns, *_without_working(graded)])


def _without_working(graded: Graded) -> Iterator[Concern]:
    """A number alone can be read and graded, so nothing else shows a model that stops after its first token."""
    replies = [record.data for record in graded.records if not record.failure]
    bare = sum(len(str(data["text"]).split()) == 1 and _tokens(data) < FEWEST_TOKENS for data in replies)
    if replies and bare >= len(replies) / 2:
        text = f"In {bare:,} of {count(len(replies), 'item')}, the reply was one word, with no working."
        yield Concern(f"{text} {CHECK_THE_MODEL}")


def _tokens(data: Mapping[str, Any]) -> float:
    return float(data.get("output_tokens", 0))


def _prompt(item: Item) -> Prompt:
    return Prompt(item.qid, item.question, text=f"{item.question}\n\n{_TASK}")


def _grade(item: Item, data: Mapping[str, Any]) -> Answer:
    expected = _written(item.number or Fraction(0))
    number = read_final_number(data["text"], is_cut_off(data))
    if number is None:
        return unread_answer(data, expected)
    return Answer(data["text"], expected, Grade(number == item.number, f"its final number is {_written(number)}"))


def _written(number: Fraction) -> str:
    return str(number if number.denominator == 1 else float(number))
