"""From the rankings of `retrieval` to its figures: by query, by stratum and by arm. The headline is the worst arm's."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ....checks.correctness import Outcome
from ....checks.misses import miss
from ....core.case import Case
from ....core.figure import MUST_PASS, Figure, Metric
from ....core.findings import Column, Concern, Diagnosis, Findings, Miss, Plot, Score, Table
from ....core.jsontext import canonical, compact
from ....core.record import Knobs, Record
from ....core.requests import Traffic
from ....core.result import metric_json
from ....core.wording import clip, count, pairs
from .._ranking import AT_K, Grades, ranking_scores

_ABOUT = {
    "hit": "a relevant one is in the first {}",
    "precision": "share of the first {} that is relevant",
    "recall": "share of the relevant in the first {}",
    "ndcg": "graded gain of the first {}",
}
_IDS_SHOWN = 5


@dataclass(frozen=True)
class Ranked:
    """One query in one arm. `scores` is empty if the request failed, and `top` is the start of the ranking."""

    case: Case
    scores: Mapping[str, float]
    top: Sequence[str] = ()
    failure: str = ""


@dataclass
class RankedArm:
    number: int
    knobs: Knobs
    queries: list[Ranked] = field(default_factory=list)
    traffic: Traffic = field(default_factory=Traffic)


def measures(ks: Sequence[int]) -> list[Figure]:
    return [
        Figure("mrr", about="1 / rank of the first relevant"),
        Figure("map", about="mean average precision"),
        *(Figure(f"{name}_at_{k}", about=_ABOUT[name].format(k)) for name in AT_K for k in ks),
    ]


def retrieval_figures(ks: Sequence[int]) -> list[Figure]:
    counts = Figure("queries", "higher", "count", "queries scored"), Figure("empty", "lower", "count", "had no results")
    return [*measures(ks), *counts, MUST_PASS]


def gather_arms(
    records: Iterable[Record], cases: Mapping[str, Case], grades: Mapping[str, Grades], ks: Sequence[int]
) -> list[RankedArm]:
    arms: dict[str, RankedArm] = {}
    for record in records:
        arm = arms.get(key := canonical(record.knobs)) or arms.setdefault(key, RankedArm(len(arms) + 1, record.knobs))
        arm.traffic.add(record)
        if record.reply is None:
            arm.queries.append(Ranked(cases[record.qid], {}, failure=str(record.failure)))
        else:
            ranking = record.reply.retrieved_ids or ()
            scores = ranking_scores(ranking, grades[record.qid], ks)
            arm.queries.append(Ranked(cases[record.qid], scores, ranking[:_IDS_SHOWN]))
    return list(arms.values())


def retrieval_findings(arms: Sequence[RankedArm], ks: Sequence[int], max_error_rate: float) -> Findings:
    """A query is missed if it has no relevant document within the largest k."""
    figures, hit, several = measures(ks), f"hit_at_{max(ks)}", len(arms) > 1
    means = [_means(arm.queries, figures) for arm in arms]
    strata = [{name: _means(among, figures) for name, among in _strata(arm.queries).items()} for arm in arms]
    passed = [{one.case.qid for one in arm.queries if one.scores.get(hit)} for arm in arms]
    empty = [[one.case.qid for one in arm.queries if one.scores and not one.top] for arm in arms]
    metrics = {
        **_worst(means, figures),
        "queries": Metric(min((found["mrr"].n or 0 for found in means), default=0)),
        "empty": Metric(max(map(len, empty), default=0)),
    }
    names = sorted({name for found in strata for name in found})
    by_category = {name: _row(_worst([found[name] for found in strata if name in found], figures)) for name in names}
    rows = [
        {"arm": arm.number, "knobs": arm.knobs, **_row(own), "by_category": {k: _row(m) for k, m in by_name.items()}}
        for arm, own, by_name in zip(arms, means, strata)
    ]
    shown = [Column("n", "n", "count"), *_columns(max(ks))]
    plot = Plot("bars", f"nDCG@{max(ks)} by category", Column("", "category"), shown[-1:])
    arm_columns = [Column("arm", "arm", "count"), *shown[1:], Column("knobs", "knobs")]
    title = "By category (worst arm)" if several else "By category"
    # The other figures move with these, and each further test would make a comparison less sensitive.
    compared = ("mrr", f"recall_at_{max(ks)}", f"ndcg_at_{max(ks)}")
    notes = ["Each headline figure is that of the worst arm."] if several else []
    if none := max(empty, key=len, default=[]):
        notes.append(f'No results, so a score of 0: {count(len(none), "query id")}, such as "{clip(none[0], 60)}".')
    return Findings(
        metrics,
        concerns=[
            Concern(f"Arm {arm.number}: {concern.text}", True)
            for arm in arms
            for concern in arm.traffic.concerns(max_error_rate)
            if several and concern.fatal
        ],
        notes=notes,
        misses=[found for arm in arms for found in _misses(arm, hit, max(ks), several)],
        diagnoses=list(_foreign_ids(arms)),
        tables=[
            Table("arms", "Arms", arm_columns, rows).shown_if(several),
            Table("by_category", title, shown, by_category, [plot]).shown_if(len(names) > 1),
            Table("by_query", "Queries", (), [_query_row(arm, one) for arm in arms for one in arm.queries]),
        ],
        scores=[
            Score(one.case.qid, label, one.case.category, name, one.scores[name])
            for arm, label in ((arm, compact(arm.knobs) if several else "") for arm in arms)
            for one in arm.queries
            for name in compared
            if one.scores
        ],
        passed=set.intersection(*passed) if passed else (),
    )


def _means(queries: Sequence[Ranked], figures: Sequence[Figure]) -> dict[str, Metric]:
    """Wilson's interval holds for a mean of scores from 0 to 1 too, since none vary more than right-or-wrong ones."""
    scored = [one.scores for one in queries if one.scores]
    return {
        figure.name: Metric.rate(
            math.fsum(scores[figure.name] for scores in scored), len(scored), "no query was scored"
        )
        for figure in figures
    }


def _strata(queries: Sequence[Ranked]) -> dict[str, list[Ranked]]:
    strata: dict[str, list[Ranked]] = {}
    for one in queries:
        strata.setdefault(one.case.category or "(none)", []).append(one)
    return strata


def _worst(means: Sequence[Mapping[str, Metric]], figures: Sequence[Figure]) -> dict[str, Metric]:
    return {figure.name: figure.worst(found[figure.name] for found in means) for figure in figures}


def _row(means: Mapping[str, Metric]) -> dict[str, object]:
    values = {name: metric.value for name, metric in means.items()}
    return {"n": means["mrr"].n, **values, "metrics": {name: metric_json(metric) for name, metric in means.items()}}


def _columns(k: int) -> list[Column]:
    at_k = (Column(f"{name}_at_{k}", f"{name}@{k}", "rate") for name in ("hit", "recall", "ndcg"))
    return [Column("mrr", "mrr", "rate"), Column("map", "map", "rate"), *at_k]


def _query_row(arm: RankedArm, one: Ranked) -> dict[str, object]:
    scores = {name: round(value, 6) for name, value in one.scores.items()}
    return {"qid": one.case.qid, "arm": arm.number, "category": one.case.category, **scores}


def _misses(arm: RankedArm, hit: str, k: int, several: bool) -> Iterator[Miss]:
    where = (f"arm {arm.number} ({pairs(arm.knobs)})",) if several else ()
    for one in arm.queries:
        if one.scores.get(hit):
            continue
        if one.failure:
            kind, reason = Outcome.FAILED.value, f"the request failed ({one.failure})"
        elif not one.top:
            kind, reason = "no results", "nothing was retrieved"
        elif one.scores["mrr"]:
            kind, reason = "ranked too low", f"the first relevant document is at {1 / one.scores['mrr']:,.0f}, past {k}"
        else:
            kind, reason = "not retrieved", "no relevant document was retrieved"
        case = one.case
        expected = " or ".join(case.gold_citations[:_IDS_SHOWN])
        if len(case.gold_citations) > _IDS_SHOWN:
            expected += " or more"
        answer = ", ".join(one.top)
        yield dataclasses.replace(miss(case, kind, reason, answer), expected=expected, where=where)


def _foreign_ids(arms: Sequence[RankedArm]) -> Iterator[Diagnosis]:
    """Results without a single hit are more often named in another way than all wrong."""
    answered = [one for arm in arms for one in arm.queries if one.top and one.case.gold_citations]
    if answered and not any(one.scores["mrr"] for one in answered):
        got, wanted = clip(answered[0].top[0], 60), clip(answered[0].case.gold_citations[0], 60)
        yield Diagnosis(
            "ids-differ",
            f'No retrieved id is relevant to its query. The system gives ids like "{got}", and the gold "{wanted}".',
            "If they name documents in different ways, point reply.retrieved_ids at the ids that the gold set uses.",
        )
