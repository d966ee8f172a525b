"""Asks each gold question, and keeps retrieval, accuracy and provenance apart."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from ....checks.retrieval import retrieval, wanted_keywords
from ....checks.under import under
from ....core import values
from ....core.case import Case
from ....core.errors import InputError
from ....core.findings import Concern, Findings
from ....core.options import option
from ....core.record import Knobs, Record
from ....core.wording import count
from ....load.order import asking_order
from ....runner.benchmark import Benchmark
from ....runner.checks import make_grader
from ....runner.checks_config import ChecksConfig
from ....runner.choose_target import choose_service, start_target
from ....runner.config import AnswerRulesConfig
from ....runner.conversations import THROUGHOUT, shown_figures, turns_of
from ....runner.each_case import Job, each_case
from ....runner.follow_ups import without_follow_ups
from ....runner.judge.config import JudgeConfig
from ....runner.loop_state import Request
from ....runner.predictions import AnswersFile, uncollected
from ....runner.registry import register_benchmark
from ....runner.repeat import RepeatConfig
from ....runner.selection import SelectionConfig
from ....targets.base import Target
from ....targets.knobs import BUILTIN
from ....targets.search_reply import read_found
from .._asking import read_as_search
from .figures import ANSWER_CHECKS, FIGURES, qa_findings, with_conversations
from .graded import grade_records
from .routing import Router, RoutingConfig, source_names

_RETRIEVAL_ONLY_GATES = {"retrieval": 0.80}
_OF_ANSWERS = (
    "accuracy",
    "provenance",
    "under",
    "over",
    "refused",
    "unsure",
    "tools",
    "forbidden_calls",
    THROUGHOUT.name,
)
_NEVER_REFUSES = Concern(
    "The system answered every unanswerable question, and no gate checks that. Add --gates under=0.05. If the misses "
    "are refusals, list their words under reply.refusal_phrases."
)


@dataclass(frozen=True)
class QaConfig(SelectionConfig, RepeatConfig, RoutingConfig, AnswerRulesConfig, ChecksConfig, JudgeConfig):
    retrieval_only: bool = option(
        False, values.yes_no, "grade only the context; the gate is retrieval >= 0.8", must_match="always"
    )


@register_benchmark("qa")
class Qa(Benchmark[QaConfig]):
    """Answer quality, question by question: retrieval, accuracy and provenance, overall and by category.

    It asks a pipeline, or grades --predictions. Each answer is saved at once, so --resume can continue a run.
    """

    config_type = QaConfig
    figures = FIGURES
    default_gates = {"accuracy": 0.80, "provenance": 1}  # noqa: RUF012
    _examples = (
        "run qa --gold gold/qa.csv --http http://localhost:8000/ask --concurrency 8 --fail-fast",
        "run qa --gold gold/qa.csv --http http://localhost:8000/ask --resume",
        "run qa --gold gold/qa.csv --predictions answers.jsonl",
    )

    _router: Router | None = None

    @uncollected()
    def _prepare(self, config: QaConfig) -> None:
        context, gold = self._context, self.gold
        self._grader = make_grader(
            context, gold, (retrieval,) if config.retrieval_only else (retrieval, *ANSWER_CHECKS)
        )
        cases: Sequence[Case] = gold.cases
        if config.retrieval_only:
            if not (wanted := wanted_keywords(gold.cases)):
                raise InputError(f"--retrieval-only: {gold.path} has no keywords to look for. Add expect_any.")
            context.out_of_scope = gold.by_qid.keys() - wanted
            context.gates.defaults.update(_RETRIEVAL_ONLY_GATES)
            # Gates that a file pins for whole runs do not fail one that grades no answer; those typed for this run do.
            context.gates.drop_untyped(_OF_ANSWERS)
            # With no answers, a later turn would have no history.
            cases = without_follow_ups(cases, context)
        self.cases = asking_order(cases, config.seed, config.limit)
        self._is_limited = len(self.cases) < len(cases)
        self._turns = {} if config.retrieval_only else turns_of(cases)
        self.figures = shown_figures(self.figures, self._turns, context.gates)

    def _target(self, config: QaConfig) -> Target:
        if config.predictions:
            return AnswersFile(config.predictions, self._context, self.gold.by_qid, required=not config.retrieval_only)
        self._router = router = Router(config)
        self._context.cleanup.callback(router.close)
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
        start_target(self._context, target, lambda: self._asked)

    def _execute(self, target: Target, config: QaConfig) -> Iterator[list[Record]]:
        context, converses = self._context, bool(self._turns)
        if self._router is None:
            items: list[Request] = [(case, {}) for case in self.cases if case.qid not in context.out_of_scope]
            return each_case(context, target, items, converses=converses)
        job = partial(_routed, self._router, config.retrieval_only)
        items = [(case, BUILTIN[0]) for case in self.cases]
        return each_case(context, target, items, job, repeat=config.repeat or 1, converses=converses)

    @uncollected()
    def _measure(self, records: Iterator[Record], config: QaConfig) -> Findings:
        questions, tally = grade_records(records, self._grader)
        found = qa_findings(questions, tally, self._grader, config.timeout)
        if THROUGHOUT in self.figures and not config.retrieval_only:
            found = with_conversations(found, questions, tally, self._turns)
        concerns, notes = list(found.concerns), list(found.notes)
        gates_under = any(gate.figure in (under.name, *under.figure.aliases) for gate in config.gates)
        if not config.retrieval_only and found.metrics[under.name].value == 1 and not gates_under:
            concerns.append(_NEVER_REFUSES)
        if self._is_limited:
            notes.append(f"--limit left {len(self.cases):,} of {count(len(self.gold.cases), 'question')}.")
        return dataclasses.replace(found, concerns=concerns, notes=notes)


def _routed(router: Router, retrieval_only: bool, case: Case, knobs: Knobs) -> Job:
    gathered = yield from router.gather(case)
    if retrieval_only and gathered.sources:
        return Record(case.qid, case.question, e2e_ms=gathered.ms, knobs=knobs, data=vars(gathered))
    record = yield router.request(case, knobs, gathered.texts)
    # A person waits for the sources only if the answer does.
    elapsed = round((record.e2e_ms or 0) + (gathered.ms if router.sends else 0), 3)
    data = vars(dataclasses.replace(gathered, sent=router.sends)) if gathered.sources else {}
    return dataclasses.replace(record, e2e_ms=elapsed, knobs=knobs, data=data)
