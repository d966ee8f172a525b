"""Asks gold questions one at a time, and keeps retrieval, accuracy and provenance apart."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from ....checks.figures import UNDER
from ....checks.keywords import wanted_keywords
from ....core import values
from ....core.case import Case
from ....core.errors import InputError
from ....core.findings import Concern, Findings
from ....core.options import option
from ....core.record import Knobs, Record
from ....core.wording import count
from ....runner.choose_target import choose_service, grading_rules, start_target
from ....runner.config import AnswerRulesConfig
from ....runner.each_case import Asking, ask_alone, read_as_search
from ....runner.predictions import PredictionsFile, uncollected
from ....runner.registry import register_benchmark
from ....targets.base import Service, Target
from ....targets.knobs import BUILTIN
from ....targets.search_reply import read_found
from .figures import FIGURES, qa_findings
from .marks import mark
from .routing import Router, RoutingConfig, source_names

_RETRIEVAL_ONLY_GATES = {"retrieval": 0.80}
_NEVER_REFUSES = Concern(
    "The system answered every unanswerable question, and no gate checks that. Add --gates under=0.05. If it refused "
    'in other words than "not in context", list them under reply.refusal_phrases.'
)


@dataclass(frozen=True)
class QaConfig(RoutingConfig, AnswerRulesConfig):
    retrieval_only: bool = option(
        False, values.yes_no, "grade only the context; the gate is retrieval >= 0.8", must_match="always"
    )


@register_benchmark("qa")
class Qa(Asking[QaConfig]):
    """Answer quality, one question at a time: retrieval, accuracy and provenance, overall and by category.

    It asks a pipeline, or grades --predictions. Each answer is saved at once, so --resume can continue a run.
    """

    config_type = QaConfig
    figures = FIGURES
    default_gates = {"accuracy": 0.80, "provenance": 1}  # noqa: RUF012
    _examples = (
        "run qa --gold gold/qa.csv --http http://localhost:8000/ask --pace 15",
        "run qa --gold gold/qa.csv --http http://localhost:8000/ask --resume",
        "run qa --gold gold/qa.csv --predictions answers.jsonl",
    )

    _router: Router | None = None

    @uncollected()
    def _prepare(self, config: QaConfig) -> None:
        self._rules = grading_rules(config)
        self._wanted = wanted_keywords(self.gold.cases)
        if config.retrieval_only and not self._wanted:
            raise InputError(f"--retrieval-only: {self.gold.path} has no keywords to look for. Add expect_any.")

    def _target(self, config: QaConfig) -> Target:
        if config.predictions:
            file = PredictionsFile(config.predictions, self._context)
            self._predicted = file.answers(self.gold.by_qid, config.reply, not config.retrieval_only)
            return file
        self._router = router = Router(config)
        router.open(self.cases)
        if router.endpoints:
            self._context.conditions["context_sources"] = {k: one.service.name for k, one in router.endpoints.items()}
        elif config.send_context:
            raise InputError("--send-context: no gold row names a source to take it from. Add context_sources.")
        asked = [case for case in self.cases if not (config.retrieval_only and source_names(case))]
        self._asked = [router.request(case, {}, ())[0] for case in asked]
        if not asked:
            sources = Target()
            sources.name = ", ".join(endpoint.service.name for endpoint in router.endpoints.values())
            return sources
        service = choose_service(router.target, self.gold, self._context.notes)
        service.check(self._asked, BUILTIN[:1])
        if config.retrieval_only and not service.is_demo:
            read_as_search(service, config.reply, read_found)
        return service

    def _start(self, target: Target, config: QaConfig) -> None:
        if (router := self._router) is None:
            return
        for endpoint in router.endpoints.values():
            endpoint.service.start(config.wait_ready or 0)
        start_target(target, config, lambda: self._asked, BUILTIN[0], self._context.progress)

    def _execute(self, target: Target, config: QaConfig) -> Iterator[Record | list[Record]]:
        if self._router is None:
            needed = [case for case in self.cases if case.qid in self._wanted or not config.retrieval_only]
            return self._in_turn(target, [(case, {}) for case in needed], lambda case, _: self._predicted[case.qid])
        items = [(case, BUILTIN[0]) for case in self.cases]
        return self._in_turn(target, items, partial(_ask, target, self._router, config))

    def _close(self) -> None:
        for endpoint in self._router.endpoints.values() if self._router else ():
            endpoint.service.close()

    @uncollected()
    def _measure(self, records: Iterator[Record], config: QaConfig) -> Findings:
        graded, gold = not config.retrieval_only, self.gold
        rules = self._rules if graded else None
        marks = [mark(record, gold.by_qid[record.qid], self._wanted.get(record.qid), rules) for record in records]
        found = qa_findings(marks, gold.cases, self._wanted, config.timeout, graded)
        # Gates that a file pins for whole runs do not fail one that grades no answer; those typed for this run do.
        typed = {gate.figure for gate in config.gates if not gate.pinned}
        unmeasured = () if graded else {"accuracy", "provenance", "under", "over", "refused"} - typed
        gate_results = self._gate_results(found.metrics, None if graded else _RETRIEVAL_ONLY_GATES)
        sampled = f"--limit left {len(self.cases):,} of {count(len(gold.cases), 'question')}."
        under = found.metrics.get("under")
        hidden = (
            under and under.value == 1 and all(gate.figure not in (UNDER.name, *UNDER.aliases) for gate in config.gates)
        )
        return dataclasses.replace(
            found,
            concerns=[*found.concerns, *[_NEVER_REFUSES] * bool(hidden)],
            gate_results=[gate for name, gate in gate_results.items() if name not in unmeasured],
            notes=[*found.notes, *[sampled] * (len(self.cases) < len(gold.cases))],
        )


def _ask(target: Target, router: Router, config: QaConfig, case: Case, knobs: Knobs) -> Record:
    gathered = router.gather(case)
    if not isinstance(target, Service) or (config.retrieval_only and gathered.sources):
        return Record(case.qid, case.question, e2e_ms=gathered.ms, knobs=knobs, data=vars(gathered))
    record = ask_alone(target, *router.request(case, knobs, gathered.texts), config.timeout)
    # A person waits for the sources only if the answer does.
    elapsed = round((record.e2e_ms or 0) + gathered.ms * router.sends, 3)
    data = vars(dataclasses.replace(gathered, sent=router.sends)) if gathered.sources else {}
    return dataclasses.replace(record, e2e_ms=elapsed, knobs=knobs, data=data)
