"""Scores the rankings of one or several arms against relevance judgements."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ....core import values
from ....core.case import Case
from ....core.errors import InputError
from ....core.findings import Findings
from ....core.jsontext import canonical
from ....core.options import option
from ....core.record import Failure, Knobs, Record, Reply
from ....core.wording import clip, count
from ....gold.importers.judgements import beir_gold, grades_of, is_judgements, trec_gold
from ....gold.reader import GoldSet
from ....load.order import balanced_order
from ....runner.benchmark import Benchmark
from ....runner.choose_target import choose_service, load_gold, no_target, start_target
from ....runner.config import KnobsConfig
from ....runner.context import Context
from ....runner.each_case import each_case
from ....runner.follow_ups import WHO_ASKS, without_follow_ups
from ....runner.predictions import PredictionsFile
from ....runner.registry import register_benchmark
from ....targets.base import Target
from ....targets.config import named_target
from ....targets.knobs import BUILTIN
from ....targets.search_reply import read_ranking
from .._asking import AskingConfig, ask_without_texts, read_as_search
from .._ranking import Grades, without_itself
from .figures import gather_arms, retrieval_figures, retrieval_findings
from .rankings import read_rankings

_KS = (1, 5, 10)
_MAX_KS = 20


def _ks(raw: object) -> tuple[int, ...]:
    ks = sorted(set(map(values.whole(1), raw.split(",") if isinstance(raw, str) else values.listed(raw))))
    if not 0 < len(ks) <= _MAX_KS:
        raise ValueError(f"Name from 1 to {_MAX_KS} cut-offs, such as 1,5,10.")
    return tuple(ks)


@dataclass(frozen=True)
class RetrievalConfig(KnobsConfig, AskingConfig):
    k: tuple[int, ...] = option(
        _KS, _ks, "the cut-offs of hit, precision, recall and nDCG (default 1,5,10)", "N,N", must_match="always"
    )
    topics: Path | None = option(None, values.path, "the queries' text, when --gold is TREC judgements", "FILE")
    split: str | None = option(None, values.text, "which judgements of a BEIR folder (default test)", "NAME")


class RankingsFile(PredictionsFile):
    def __init__(self, path: Path, context: Context) -> None:
        super().__init__(path, context)
        self.arms = read_rankings(path, context.notes.append)
        self._rankings = {canonical(arm.knobs): arm.rankings for arm in self.arms}

    def answer(self, case: Case, knobs: Knobs) -> Record:
        # A TREC run has no way to say that a query found nothing, but to leave it out.
        ranking = self._rankings[canonical(knobs)].get(case.qid, ())
        if isinstance(ranking, Failure):
            return Record(case.qid, case.question, failure=ranking, knobs=knobs)
        return Record(case.qid, case.question, Reply("", retrieved_ids=ranking), knobs=knobs)


@register_benchmark("retrieval")
class Retrieval(Benchmark[RetrievalConfig]):
    """Rank quality: MRR, MAP, and hit rate, precision, recall and nDCG at each k, for one or several arms.

    --gold is a gold set with gold_citations, a TREC qrels file or a BEIR folder. --predictions is a TREC run, or rows
    of qid and retrieved_ids. With several arms (--knobs, or run tags), each headline figure is the worst arm's.
    """

    config_type = RetrievalConfig
    figures = retrieval_figures(_KS)
    default_gates = {"mrr": 0.5}  # noqa: RUF012
    _examples = (
        "run retrieval --gold gold/qa.csv --http http://localhost:8000/ask --knobs arms.yaml",
        "run retrieval --gold qrels.txt --predictions run.txt --k 5,100",
        "run retrieval --gold scifact/ --pipeline rag.py:search --gates ndcg_at_10=0.6",
    )

    def _configured(self, config: RetrievalConfig) -> None:
        self.figures = retrieval_figures(config.k)

    @cached_property
    def gold(self) -> GoldSet:
        context = self._context
        config, path = context.config, context.config.gold
        is_beir = bool(path and path.is_dir())
        is_trec = bool(path and is_judgements(path))
        if config.topics and not is_trec:
            raise InputError("--topics is for TREC judgements, and --gold names none. Leave it out.")
        if config.split and not is_beir:
            raise InputError("--split is for a BEIR folder, and --gold names none. Leave it out.")
        if is_beir or is_trec:
            gold = beir_gold(path, config.split) if is_beir else trec_gold(path, config.topics)
            context.notes += gold.notes
        else:
            gold = load_gold(path, context.notes)
        return context.use_gold(gold)

    def _prepare(self, config: RetrievalConfig) -> None:
        gold = self.gold
        self._grades: dict[str, Grades] = {case.qid: found for case in gold.cases if (found := grades_of(case))}
        judged = [case for case in gold.cases if case.qid in self._grades]
        if not judged:
            raise InputError(f"{gold.path} names no relevant document. Add gold_citations to its answerable rows.")
        if unjudged := len(gold.cases) - len(judged):
            self._context.notes.append(f"Left out {count(unjudged, 'question')} with no gold citation to retrieve.")
        self._context.out_of_scope = gold.by_qid.keys() - self._grades.keys()
        if not (asked := without_follow_ups(judged, self._context)):
            raise InputError(f"{gold.path} cites documents only in later turns, and {WHO_ASKS}. Use --predictions.")
        self.cases = balanced_order(asked, config.seed)[: config.limit]

    def _target(self, config: RetrievalConfig) -> Target:
        if config.predictions:
            return self._read(config.predictions)
        live = bool(named_target(config))
        if not self.cases[0].question:
            unasked = InputError(f"{self.gold.path} has no text to ask. Add --topics FILE, or use --predictions FILE.")
            raise unasked if live else no_target(self.gold.path, ", or --predictions FILE")
        self._arms = config.configurations(BUILTIN[:1] if live else BUILTIN)
        self._context.record_settings(knobs=list(self._arms))
        if live and config.reply.retrieved_ids is None:
            raise InputError("reply.retrieved_ids is off, so there is no ranking to score. Set it to the ids' path.")
        service = choose_service(config, self.gold, self._context.notes)
        service.check(self.cases, self._arms)
        if live:
            read_as_search(service, config.reply, read_ranking)
        return service

    def _read(self, path: Path) -> RankingsFile:
        if "knobs" in self._context.given - self._context.pinned:
            raise InputError('--knobs is for a live target. In predictions, name each arm by its run tag or "arm".')
        file = RankingsFile(path, self._context)
        self._arms = tuple(arm.knobs for arm in file.arms)
        ids = list(dict.fromkeys(qid for arm in file.arms for qid in arm.rankings))
        if not self._grades.keys() & ids:
            raise InputError(
                f'{file.path} ranks none of the gold queries: it has ids like "{clip("".join(ids[:1]), 60)}", and '
                f'{self.gold.path} like "{clip(self.cases[0].qid, 60)}". Check that the two belong together.'
            )
        file.note_strangers([qid for qid in ids if qid not in self.gold.by_qid])
        return file

    def _start(self, target: Target, config: RetrievalConfig) -> None:
        start_target(self._context, target, lambda: self.cases, self._arms[0])

    def _execute(self, target: Target, config: RetrievalConfig) -> Iterator[list[Record]]:
        items = [(case, knobs) for case in self.cases for knobs in self._arms]
        return each_case(self._context, target, items, ask_without_texts)

    def _measure(self, records: Iterator[Record], config: RetrievalConfig) -> Findings:
        if config.gold and config.gold.is_dir():
            records = map(without_itself, records)
            self._context.notes.append("As in BEIR's scorer, a document with the query's own id is left out.")
        arms = gather_arms(records, self.gold.by_qid, self._grades, config.k)
        return retrieval_findings(arms, config.k, config.max_error_rate)
