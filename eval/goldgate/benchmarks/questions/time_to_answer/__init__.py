"""Puts the same questions to the pipeline and to keyword search, and compares what each costs a person."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ....checks.correctness import Outcome
from ....checks.keywords import FACTS_STAND_IN, uses_facts, wanted_keywords
from ....checks.tally import miss
from ....core import values
from ....core.case import Case
from ....core.errors import InputError
from ....core.findings import Findings
from ....core.options import option
from ....core.record import Knobs, Record, Reply, RequestFailed
from ....core.wording import clip, count
from ....demo.files import demo_file
from ....demo.retrieval import Bm25
from ....demo.text import terms
from ....gold.corpus import read_corpus
from ....load.order import balanced_order
from ....runner.choose_target import choose_service, grading_rules, is_demo_set, start_target
from ....runner.config import AnswerRulesConfig
from ....runner.each_case import Asking, AskingConfig, ask_alone
from ....runner.predictions import PredictionsFile, file_sha256
from ....runner.registry import register_benchmark
from ....targets.base import Service, Target
from ....targets.knobs import BUILTIN
from ....targets.search_reply import read_found
from .._side_service import Described, SideService, read_described
from .figures import FIGURES, MAX_DOCUMENTS, effort, effort_findings

_SEARCH_FAILED = "keyword search"


@dataclass(frozen=True)
class TimeToAnswerConfig(AskingConfig, AnswerRulesConfig):
    corpus: Path | None = option(None, values.path, "rows of {id, title, text} to search with BM25", "FILE")
    search: Described | None = option(
        None,
        read_described,
        "your own keyword search, in place of BM25",
        "URL",
        secret=True,
        rebase=lambda folder, search: search.under(folder),
    )
    seconds_per_document: float = option(
        120.0, values.between(0, 86400), "assumed time to read one document (default 120)", "SECONDS"
    )


@register_benchmark("time-to-answer")
class TimeToAnswer(Asking[TimeToAnswerConfig]):
    """The pipeline against keyword search: machine time, documents to open, and time to a trusted answer.

    The last rests on an assumed reading time. A wrong, refused or timed-out answer earns no saving.
    """

    config_type = TimeToAnswerConfig
    figures = FIGURES
    default_gates = {"saving_ms": 0, "accuracy": 0.80}  # noqa: RUF012
    _examples = (
        "run time-to-answer --gold gold/qa.csv --corpus docs.jsonl --http http://localhost:8000/ask",
        "run time-to-answer --gold gold/qa.csv --pipeline rag.py:answer --search http://localhost:9000/find",
    )

    _endpoint: SideService | None = None

    def _prepare(self, config: TimeToAnswerConfig) -> None:
        gold, context = self.gold, self._context
        self._rules = grading_rules(config)
        self._wanted = wanted_keywords([case for case in gold.cases if case.answerable])
        usable = [case for case in gold.cases if case.qid in self._wanted]
        if not usable:
            raise InputError(f"{gold.path} has no keywords to look for. Add expect_any to its answerable rows.")
        context.notes += [FACTS_STAND_IN] * uses_facts(usable)
        if others := len(gold.cases) - len(usable):
            context.notes.append(f"Left out {count(others, 'question')} with no answer or no keywords to find.")
        self._questions = balanced_order(usable, config.seed)[: config.limit]
        corpus = config.corpus or (demo_file("corpus.jsonl") if is_demo_set(gold) else None)
        documents = read_corpus(corpus, allow_empty=True) if corpus else []
        self._texts = {document.id: f"{document.title}\n{document.text}" for document in documents}
        context.conditions["corpus_sha256"] = corpus and file_sha256(corpus)

    def _target(self, config: TimeToAnswerConfig) -> Target:
        if config.search:
            self._endpoint = SideService("search", config.search, config, read_found)
            for case in self._questions:
                self._endpoint.check(case)
        elif not self._texts:
            raise InputError("There is nothing to compare with. Add --corpus FILE for BM25, or --search URL.")
        self._context.conditions["search"] = self._endpoint.service.name if self._endpoint else "BM25"
        if config.predictions:
            file = PredictionsFile(config.predictions, self._context)
            self._predicted = file.answers(self.gold.by_qid, config.reply)
            return file
        service = choose_service(config, self.gold, self._context.notes)
        service.check(self._questions, BUILTIN[:1])
        return service

    def _start(self, target: Target, config: TimeToAnswerConfig) -> None:
        if self._endpoint:
            self._endpoint.service.start(config.wait_ready or 0)
        start_target(target, config, lambda: self._questions, BUILTIN[0], self._context.progress)

    def _is_live(self, target: Target) -> bool:
        return super()._is_live(target) or self._endpoint is not None

    def _execute(self, target: Target, config: TimeToAnswerConfig) -> Iterator[Record | list[Record]]:
        search = self._endpoint.ask if self._endpoint else self._bm25()

        def both(case: Case, knobs: Knobs) -> Record:
            try:
                data = self._results(search(case))
            except RequestFailed as error:
                return Record(case.qid, case.question, failure=error.failure, knobs=knobs)
            if isinstance(target, Service):
                return dataclasses.replace(ask_alone(target, case, knobs, config.timeout), data=data)
            return dataclasses.replace(self._predicted[case.qid], knobs=knobs, data=data)

        return self._in_turn(target, [(case, BUILTIN[0]) for case in self._questions], both)

    def _bm25(self) -> Callable[[Case], Record]:
        """Indexing is not timed, as the pipeline's is not."""
        ids, index = list(self._texts), Bm25([terms(text) for text in self._texts.values()])

        def search(case: Case) -> Record:
            start = self._clock.now()
            found = tuple(ids[number] for number in index.search(terms(case.question), MAX_DOCUMENTS))
            elapsed = round((self._clock.now() - start) * 1000, 3)
            return Record(case.qid, reply=Reply("", retrieved_ids=found), e2e_ms=elapsed)

        return search

    def _results(self, searched: Record) -> dict[str, object]:
        """A record's `data`. Results that cannot be opened would count against search, and flatter the pipeline."""
        if (reply := searched.reply) is None:
            raise RequestFailed(_SEARCH_FAILED, str(searched.failure))
        ids, texts = (reply.retrieved_ids or ())[:MAX_DOCUMENTS], reply.contexts[:MAX_DOCUMENTS]
        unknown = [found for found in ids if found not in self._texts]
        if unknown and not texts:
            remedy = "add --corpus with that document, or set search.reply.contexts to the path of the texts"
            raise RequestFailed(_SEARCH_FAILED, f'its result "{clip(unknown[0], 60)}" has no text; {remedy}')
        # A person reads the document, not just the snippet that search shows of it.
        return {"ms": searched.e2e_ms, "ids": ids, "texts": () if ids and not unknown else texts}

    def _close(self) -> None:
        if self._endpoint:
            self._endpoint.service.close()

    def _measure(self, records: Iterator[Record], config: TimeToAnswerConfig) -> Findings:
        cases, efforts, unsearched = self.gold.by_qid, [], []
        for record in records:
            case = cases[record.qid]
            if record.data:
                efforts.append(effort(record, case, self._wanted[case.qid], self._texts, self._rules))
            else:
                unsearched.append(miss(case, Outcome.FAILED.value, f"the request failed ({record.failure})"))
        must_pass = [qid for qid in self._wanted if cases[qid].must_pass]
        found = effort_findings(efforts, must_pass, config.seconds_per_document)
        gate_results = list(self._gate_results(found.metrics).values())
        return dataclasses.replace(found, gate_results=gate_results, misses=[*found.misses, *unsearched])
