"""Puts the same questions to the pipeline and to keyword search, and compares what each costs a person."""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ....checks.accuracy import accuracy
from ....checks.correctness import Assessment
from ....checks.misses import failed_request
from ....checks.retrieval import FACTS_STAND_IN, uses_facts, wanted_keywords
from ....checks.tally import scores
from ....core import values
from ....core.case import Case
from ....core.errors import InputError
from ....core.figure import Metric
from ....core.findings import Findings
from ....core.options import option
from ....core.record import Knobs, Record, Reply, RequestFailed
from ....core.wording import clip, count
from ....demo.files import demo_file
from ....demo.retrieval import Bm25
from ....demo.text import terms
from ....gold.corpus import read_corpus
from ....load.order import balanced_order
from ....runner.benchmark import Benchmark
from ....runner.checks import make_grader
from ....runner.choose_target import choose_service, is_demo_set
from ....runner.config import AnswerRulesConfig
from ....runner.each_case import Job, each_case
from ....runner.follow_ups import WHO_ASKS, without_follow_ups
from ....runner.predictions import AnswersFile, file_sha256
from ....runner.registry import register_benchmark
from ....targets.base import Target
from ....targets.knobs import BUILTIN
from ....targets.search_reply import read_found
from .._asking import AskingConfig
from .._side_service import Described, SideService, read_described
from .figures import FIGURES, MAX_DOCUMENTS, question_cost, time_findings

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
class TimeToAnswer(Benchmark[TimeToAnswerConfig]):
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
        self._grader = make_grader(context, gold, [accuracy])
        self._wanted = wanted_keywords([case for case in gold.cases if case.answerable])
        usable = [case for case in gold.cases if case.qid in self._wanted]
        if not usable:
            raise InputError(f"{gold.path} has no keywords to look for. Add expect_any to its answerable rows.")
        context.out_of_scope = gold.by_qid.keys() - self._wanted.keys()
        if uses_facts(usable):
            context.notes.append(FACTS_STAND_IN)
        if others := len(gold.cases) - len(usable):
            context.notes.append(f"Left out {count(others, 'question')} with no answer or no keywords to find.")
        if not (asked := without_follow_ups(usable, context)):
            raise InputError(f"{gold.path} has keywords only in later turns, and {WHO_ASKS}. Add single questions.")
        self.cases = balanced_order(asked, config.seed)[: config.limit]
        corpus = config.corpus or (demo_file("corpus.jsonl") if is_demo_set(gold) else None)
        documents = read_corpus(corpus, allow_empty=True) if corpus else []
        self._texts = {document.id: f"{document.title}\n{document.text}" for document in documents}
        context.conditions["corpus_sha256"] = corpus and file_sha256(corpus)

    def _target(self, config: TimeToAnswerConfig) -> Target:
        if config.search:
            self._endpoint = SideService("search", config.search, config, read_found)
            self._context.cleanup.callback(self._endpoint.service.close)
            for case in self.cases:
                self._endpoint.check(case)
        elif not self._texts:
            raise InputError("There is nothing to compare with. Add --corpus FILE for BM25, or --search URL.")
        self._context.conditions["search"] = self._endpoint.service.name if self._endpoint else "BM25"
        if config.predictions:
            return AnswersFile(config.predictions, self._context, self.gold.by_qid)
        service = choose_service(config, self.gold, self._context.notes)
        service.check(self.cases, BUILTIN[:1])
        return service

    def _start(self, target: Target, config: TimeToAnswerConfig) -> None:
        if self._endpoint:
            self._endpoint.service.start(config.wait_ready or 0)
        super()._start(target, config)

    def _execute(self, target: Target, config: TimeToAnswerConfig) -> Iterator[list[Record]]:
        endpoint = self._endpoint
        local = {} if endpoint else self._bm25_results()

        def search_and_ask(case: Case, knobs: Knobs) -> Job:
            searched = (yield from endpoint.ask(case)) if endpoint else local[case.qid]
            try:
                data = self._results(searched)
            except RequestFailed as error:
                return Record(case.qid, case.question, failure=error.failure, knobs=knobs)
            record = yield case, knobs
            return dataclasses.replace(record, knobs=knobs, data=data)

        items = [(case, BUILTIN[0]) for case in self.cases]
        return each_case(self._context, target, items, search_and_ask, asks_others=endpoint is not None)

    def _bm25_results(self) -> dict[str, Record]:
        """All are searched first, so that no reply waits for a search. Indexing is untimed, as the pipeline's is."""
        ids, index = list(self._texts), Bm25([terms(text) for text in self._texts.values()])

        def search(case: Case) -> Record:
            start = time.perf_counter()
            found = tuple(ids[number] for number in index.search(terms(case.question), MAX_DOCUMENTS))
            elapsed = round((time.perf_counter() - start) * 1000, 3)
            return Record(case.qid, reply=Reply("", retrieved_ids=found), e2e_ms=elapsed)

        return {case.qid: search(case) for case in self.cases}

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

    def _measure(self, records: Iterator[Record], config: TimeToAnswerConfig) -> Findings:
        tally, costs, unsearched = self._grader.new_tally(), [], []
        for record in records:
            case, grade = self.gold.by_qid[record.qid], self._grader.add(tally, record).get(accuracy.name)
            if record.data:
                assessment = grade if isinstance(grade, Assessment) else None
                costs.append(question_cost(record, case, assessment, self._wanted[case.qid], self._texts))
            else:
                unsearched.append(failed_request(case, record.failure))
        found = time_findings(costs, config.seconds_per_document)
        return dataclasses.replace(
            found,
            metrics={**found.metrics, **self._grader.metrics(tally), "unsure": Metric(tally.unsure(accuracy.name))},
            misses=[*found.misses, *unsearched],
            scores=[*found.scores, *scores([tally], [accuracy.name])],
            passed=tally.passed([accuracy.name]),
            undecided=tally.undecided([accuracy.name]),
        )
