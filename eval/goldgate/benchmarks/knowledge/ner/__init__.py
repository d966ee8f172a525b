"""Scores the entities that a system extracts from texts."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ....core import values
from ....core.case import Case
from ....core.errors import InputError
from ....core.figure import Figure, Metric
from ....core.findings import Concern, Findings
from ....core.options import option
from ....core.record import Failure, Knobs, Record, RequestFailed
from ....core.wording import clip, count
from ....demo.shapes import Mention
from ....load.order import balanced_order
from ....runner.benchmark import Benchmark
from ....runner.choose_target import start_target
from ....runner.config import GoldConfig, PaceConfig, ResumeConfig
from ....runner.each_case import Job, each_case, one_request
from ....runner.predictions import PredictionsFile, uncollected
from ....runner.registry import register_benchmark
from ....targets.base import Service, Target
from ....targets.mapping import ReplyMapping
from ....targets.reply import BAD_REPLY, check_finite, check_no_error
from .._structured import StructuredConfig, StructuredGold, open_predictions, open_service
from . import reader
from .conll import is_conll
from .figures import FIGURES, RULES, EntityTally
from .outlook import EntityOutlook


@dataclass(frozen=True)
class NerConfig(GoldConfig, PaceConfig, ResumeConfig, StructuredConfig):
    match: str = option(
        "overlap", values.one_of(*RULES), "overlap (default), or exact as in papers", "RULE", must_match="always"
    )
    type_aliases: Mapping[str, str] | None = option(
        None,
        reader.read_aliases,
        "other names for types, as in ORGANIZATION=ORG; TYPE=off leaves one out",
        "A=B,C=D",
        repeated=True,
    )
    model: str | None = option(None, values.text, "the model to ask for; sent as knobs.model, and recorded", "NAME")


@register_benchmark("ner")
class Ner(Benchmark[NerConfig]):
    """Score the entities that a system extracts: precision, recall and F1, by type.

    The gold set and --predictions are CoNLL, or rows of id, text and entities. A live target gets each text as its
    question, and gives {"entities": [{"type", "text"}]}, with "start" and "end" if it knows them.
    """

    category = "knowledge"
    config_type = NerConfig
    figures = (*FIGURES, Figure("fallbacks", "lower", "count", "extractions marked as a fallback"))
    default_gates: Mapping[str, float] = {"f1": 0.8, "overlong": 0.1}
    _examples = (
        "run ner --gold test.conll --predictions system.conll --match exact",
        "run ner --gold gold/ner.jsonl --http http://127.0.0.1:8080/entities --model small",
    )

    def _prepare(self, config: NerConfig) -> None:
        self._gold = StructuredGold(self._context, reader.read_labelled, demo="ner.jsonl")
        self._context.conditions["model"] = config.model
        self._texts = {text.id: text for text in self._gold.content}
        if config.limit and config.limit < len(self._texts):
            sample = balanced_order([Case(name, "") for name in self._texts], config.seed)[: config.limit]
            self._texts = {case.qid: self._texts[case.qid] for case in sample}
            self._context.notes.append(f"--limit took {config.limit:,} of {count(len(self._gold.content), 'text')}.")
        self._requests = [Case(text.id, text.text, extra={"text": text.text}) for text in self._texts.values()]
        self._knobs: Knobs = {"model": config.model} if config.model else {}

    @uncollected()
    def _target(self, config: NerConfig) -> Target:
        if config.predictions:
            file = open_predictions(self._context, config.predictions)
            file.records = self._predicted(file)
            self._job = one_request
            return file
        service = open_service(self._context, self._gold, _read_output, (self._requests[0], self._knobs))
        self._check(service, config)
        self._job = self._extract
        return service

    def _check(self, service: Service, config: NerConfig) -> None:
        cases = self._requests
        if empty := next((case.qid for case in cases if not case.question.strip()), None):
            raise InputError(
                f'{self._gold.path}: "{clip(empty, 60)}" has no "text" to send. Add it, or use --predictions.'
            )
        service.check(cases, [self._knobs])
        if config.model and service.is_demo:
            raise InputError("--model is given, but the demo has no model. Add --http, --pipeline or --command.")
        other = {"model": f"not {config.model}"}
        if config.model and service.show_request(cases[0], self._knobs) == service.show_request(cases[0], other):
            raise InputError('--model would be recorded but not sent. Put "{{knobs.model}}" in "request" or the URL.')

    def _predicted(self, file: PredictionsFile) -> dict[str, Record]:
        if is_conll(file.path):
            if not is_conll(self._gold.path):
                raise InputError(f"{file.path} is CoNLL, which is aligned by position. Give --gold in CoNLL too.")
            found = reader.aligned_conll(file.path, self._gold.content, self._context.notes.append)
            return {text.id: Record(text.id, data={"entities": one}) for text, one in zip(self._gold.content, found)}
        texts = {text.id: text.text for text in self._gold.content}
        rows = file.rows(texts, ("text", *reader.OUTPUT_COLUMNS), reader.IDS, texts)
        return {name: self._from_row(name, *rows[name]) for name in self._texts if name in rows}

    def _from_row(self, name: str, place: str, row: dict[str, Any]) -> Record:
        try:
            check_no_error(row, ReplyMapping())
            check_finite(row)
            reader.check_text(place, row, self._texts[name])
            return self._checked(Record(name, data=_read_output(place, row, None)), place)
        except RequestFailed as error:
            return Record(name, failure=Failure(error.failure.cause, f"{place}: {clip(error.failure.detail, 200)}"))
        except InputError as error:
            return Record(name, failure=Failure(BAD_REPLY, str(error)))

    def _checked(self, record: Record, place: str) -> Record:
        """The record with its entities read against their text."""
        if record.failure:
            return record
        try:
            mentions = reader.read_extraction(place, record.data["entities"], self._texts[record.qid])
        except InputError as error:
            return dataclasses.replace(record, failure=Failure(BAD_REPLY, str(error)), data={})
        return dataclasses.replace(record, data={**record.data, "entities": mentions})

    def _start(self, target: Target, config: NerConfig) -> None:
        start_target(self._context, target, lambda: self._requests, self._knobs)

    def _execute(self, target: Target, config: NerConfig) -> Iterator[list[Record]]:
        items = [(case, self._knobs) for case in self._requests]
        if config.fail_fast:
            self._context.outlook = EntityOutlook(self._texts, config.match, config.type_aliases or {})
        return each_case(self._context, target, items, self._job, noun="text")

    def _extract(self, case: Case, knobs: Knobs) -> Job:
        record = yield case, knobs
        return self._checked(record, "the reply")

    @uncollected()
    def _measure(self, records: Iterator[Record], config: NerConfig) -> Findings:
        tally = EntityTally(config.match, config.type_aliases or {})
        gold = {name: tally.retyped(text.mentions) for name, text in self._texts.items()}
        fallbacks = []
        for record in records:
            if not record.failure and record.qid in gold:
                data: Mapping[str, Any] = record.data
                predicted = tally.retyped([Mention(*mention) for mention in data["entities"]])
                tally.add(self._texts[record.qid], gold[record.qid], predicted)
                if data.get("fallback"):
                    fallbacks.append(record.qid)
        found = tally.findings(config.seed)
        metrics = {**found.metrics, "fallbacks": Metric(len(fallbacks))}
        concerns = [_fallback_concern(fallbacks)] if fallbacks else []
        return dataclasses.replace(found, metrics=metrics, concerns=concerns)


def _read_output(place: str, output: object, whole: object) -> Mapping[str, object]:
    fallback = reader.is_fallback(whole) or reader.is_fallback(output)
    return {"entities": reader.entity_list(place, output), "fallback": fallback}


def _fallback_concern(qids: Sequence[str]) -> Concern:
    return Concern(
        f'The target marked {count(len(qids), "extraction")} as a fallback, such as "{clip(qids[0], 60)}", '
        "so the figures are not the model's. Turn the fallback off, or fix what set it off."
    )
