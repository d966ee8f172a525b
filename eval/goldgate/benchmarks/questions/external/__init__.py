"""Loads a public benchmark's corpus into the target, asks its questions, and takes the corpus out again."""

from __future__ import annotations

import contextlib
import dataclasses
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ....core import values
from ....core.case import Case
from ....core.errors import InputError
from ....core.evidence import Evidence
from ....core.findings import Concern, Findings
from ....core.options import option
from ....core.record import Record
from ....core.wording import count
from ....demo.files import demo_file
from ....gold.corpus import Document
from ....gold.importers.public import BEIR, SQUAD, read_public
from ....gold.reader import GoldSet
from ....runner.benchmark import Benchmark
from ....runner.checks import make_grader
from ....runner.choose_target import DEMO_NOTE, is_demo_set
from ....runner.config import AnswerRulesConfig, GoldConfig, QualityConfig, RunConfig
from ....runner.documents import DocumentStore, StoreFailed
from ....runner.each_case import CaseLoop
from ....runner.fail_fast import ItemMeans
from ....runner.interrupts import Interrupts
from ....runner.registry import register_benchmark
from ....targets.base import Service
from ....targets.config import TargetConfig, named_target
from ....targets.http.documents import Documents, DocumentsConfig, uses
from ....targets.http.service import DEFAULT_REQUEST, HttpService
from ....targets.knobs import BUILTIN
from ....targets.search_reply import read_ranking
from .._asking import ask_without_texts, read_as_search
from .figures import FIGURES, checks_for, evidence_found, external_findings

# A public set has no pass mark. These floors fail a system that only refuses, or only errs.
_ANSWER_GATES = {"accuracy": 0.3, "over": 0.5}
_RANKING_GATES = {"ndcg_at_10": 0.1}


@dataclass(frozen=True)
class ExternalConfig(DocumentsConfig, QualityConfig, GoldConfig, TargetConfig, AnswerRulesConfig, RunConfig):
    gold: Path | None = option(
        None,
        values.path,
        "a SQuAD file, a BEIR folder, or conversations with questions",
        "PATH",
        ignored_by=("resume", "compare"),
    )
    split: str | None = option(None, values.text, "which judgements of a BEIR folder (default test)", "NAME")
    by_paragraph: bool = option(False, values.yes_no, "load SQuAD one paragraph at a time, as its protocol has it")


@register_benchmark("external")
class External(Benchmark[ExternalConfig]):
    """A public benchmark, loaded into a scope of your service and asked through its normal path.

    It needs --http, since a function has no ingest endpoint. The scope is deleted afterwards.
    "documents" in goldgate.yaml names the ingest, count and delete endpoints.
    BEIR is gated on ndcg_at_10 >= 0.1 in place of the default gates.
    """

    config_type = ExternalConfig
    figures = FIGURES
    default_gates = _ANSWER_GATES
    _evidence = Evidence("external")
    _examples = (
        "run external --gold dev-v2.0.json --http http://localhost:8000/ask",
        "run external --gold scifact/ --http http://localhost:8000/ask --gates ndcg_at_10=0.6",
    )

    def _prepare(self, config: ExternalConfig) -> None:
        path = config.gold or demo_file("gold.jsonl").parent
        data = read_public(path, config.split)
        if config.by_paragraph and data.kind != SQUAD:
            raise InputError(f"--by-paragraph is for SQuAD, and {path} is read as {data.kind}. Leave it out.")
        self._context.notes += [note for part in data.parts for note in part.notes]
        self._data = data.by_paragraph() if config.by_paragraph else data
        self.gold = self._context.use_gold(GoldSet(path, data.cases))
        self._grader = make_grader(self._context, self.gold, checks_for(data))
        self._scope = f"goldgate-{data.corpus_sha256[:16]}"
        if data.kind == BEIR:
            self._context.gates.defaults = dict(_RANKING_GATES)
        self._context.conditions.update(
            corpus_sha256=data.corpus_sha256,
            data_set=data.published_as or data.kind,
            documents=data.size,
        )

    def _target(self, config: ExternalConfig) -> Service:
        opened = self._context.cleanup
        target: TargetConfig = config
        described = config.documents
        if demo := not named_target(config) and is_demo_set(self.gold):
            target, described = TargetConfig(http=_serve_demo(opened), timeout=config.timeout), Documents()
            self._context.notes.append(DEMO_NOTE)
        if not target.http:
            raise InputError(f"{self.gold.path} must be loaded into a service. Add --http URL.")
        if not uses("scope", target.http, target.request):
            if target.request is not None or target.method == "GET":
                raise InputError('The request never names the scope. Put "{{scope}}" in "request" or in the URL.')
            target = dataclasses.replace(target, request={**DEFAULT_REQUEST, "scope": "{{scope}}"})
        self._store = DocumentStore(described, target, "ingest", "count", "delete")
        opened.callback(self._store.close)
        service = HttpService(str(target.http), target)
        service.check(list(map(self._scoped, self.cases)), BUILTIN[:1])
        if self._data.kind == BEIR:
            if target.reply.retrieved_ids is None:
                raise InputError("reply.retrieved_ids is off, so there is no ranking to score. Set it to their path.")
            read_as_search(service, target.reply, read_ranking)
        if demo:
            service.name, service.is_demo = "demo", True
        return service

    def _scoped(self, case: Case) -> Case:
        return dataclasses.replace(case, extra={**case.extra, "scope": self._scope})

    def _execute(self, target: Service, config: ExternalConfig) -> Iterator[Record | list[Record]]:
        context, order = self._context, {case.qid: number for number, case in enumerate(self.cases)}
        work = f"{count(self._data.size, 'document')} into the scope {self._scope}"
        context.progress.say(f"Loading {work}, to ask {target.name} {count(len(order), 'question')}.")
        context.expect([(case, BUILTIN[0]) for case in self.cases])
        if config.fail_fast:
            context.outlook = ItemMeans(
                self, lambda one: external_findings([one], self._data, self._grader, config.timeout)
            )
        try:
            self._store.require_isolation(self._scope)
            with Interrupts(lambda _: context.progress.say("Stopping once the scope is deleted.")) as interrupts:
                try:
                    for part in self._data.parts:
                        if asked := sorted((c for c in part.cases if c.qid in order), key=lambda c: order[c.qid]):
                            yield from self._part(target, part.documents, asked, interrupts)
                finally:
                    self._clean_up()
        except StoreFailed as error:
            context.concerns.append(Concern(str(error), True))

    def _part(
        self, target: Service, documents: Sequence[Document], cases: Sequence[Case], interrupts: Interrupts
    ) -> Iterator[Record | list[Record]]:
        store, scope = self._store, self._scope
        with interrupts.allowed():
            # What the last part, or a run that was killed, has left.
            yield from store.clear(scope)
        for batch in store.batches(documents):
            # Never interrupted, since the batch could then arrive after the delete.
            store.ingest(scope, batch)
            with interrupts.allowed():
                yield []
        with interrupts.allowed():
            yield from store.settled(scope, len(documents))
            store.require_isolation(scope)
            items = [(self._scoped(case), BUILTIN[0]) for case in cases]
            yield from CaseLoop(self._context, target, ask_without_texts).records(items)
            if store.count(scope) != len(documents):
                raise StoreFailed(f"The scope {scope} changed during the run. Let only one run at a time load it.")

    def _clean_up(self) -> None:
        try:
            list(self._store.clear(self._scope))
        except StoreFailed as error:
            text = f"The scope {self._scope} may be left in the service, until the next run clears it. {error}"
            self._context.progress.say(text)
            self._context.concerns.append(Concern(text))

    def _measure(self, records: Iterator[Record], config: ExternalConfig) -> Findings:
        replies = list(records)
        found = external_findings(replies, self._data, self._grader, config.timeout)
        self._evidence, notes, concerns = evidence_found(replies, self._data, config.by_paragraph)
        # As another arm, so that `compare` refuses runs of different protocols.
        arm = "by paragraph" if config.by_paragraph else ""
        scores = [score._replace(arm=arm) for score in found.scores]
        return dataclasses.replace(found, notes=[*found.notes, *notes], concerns=concerns, scores=scores)


def _serve_demo(opened: contextlib.ExitStack) -> str:
    from ....demo.server import make_server

    server = opened.enter_context(make_server(0, None, None))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    opened.callback(server.shutdown)
    return f"http://127.0.0.1:{server.server_port}/ask"
