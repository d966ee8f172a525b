"""Scores one ranking against relevance judgements, by the definitions of trec_eval."""

from __future__ import annotations

import dataclasses
import math
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence

from ...core.record import Record

# By document id. A grade above 0 is relevant, and is the document's gain in nDCG.
Grades = Mapping[str, float]

AT_K = ("hit", "precision", "recall", "ndcg")


def by_score(scores: Mapping[str, float]) -> tuple[str, ...]:
    """The highest score first, and of equal ones the greater id, as trec_eval has it."""
    return tuple(sorted(scores, key=lambda document: (scores[document], document), reverse=True))


def relevant_ranks(ranking: Iterable[str], grades: Grades) -> list[tuple[int, float]]:
    """The rank and the grade of each relevant document. One that comes again takes no further place."""
    return [
        (rank, grade) for rank, found in enumerate(dict.fromkeys(ranking), 1) if (grade := grades.get(found, 0)) > 0
    ]


def ranking_scores(ranking: Iterable[str], grades: Grades, ks: Sequence[int]) -> dict[str, float]:
    """`mrr` and `map` over the whole ranking, and keys such as `ndcg_at_10` for each k."""
    found = relevant_ranks(ranking, grades)
    ranks = [rank for rank, _ in found]
    ideal = list(enumerate(sorted((grade for grade in grades.values() if grade > 0), reverse=True), 1))
    scores = {
        "mrr": 1 / ranks[0] if ranks else 0.0,
        "map": sum(place / rank for place, rank in enumerate(ranks, 1)) / len(ideal) if ranks else 0.0,
    }
    for k in ks:
        n = bisect_right(ranks, k)
        at_k = (1.0, n / k, n / len(ideal), _gain(found[:n]) / _gain(ideal[:k])) if n else (0.0,) * len(AT_K)
        scores.update({f"{name}_at_{k}": value for name, value in zip(AT_K, at_k)})
    return scores


def _gain(graded: Iterable[tuple[int, float]]) -> float:
    return sum(grade / math.log2(rank + 1) for rank, grade in graded)


def without_itself(record: Record) -> Record:
    """BEIR's scorer passes over a document that has the query's own id, since in some sets each query is one too."""
    if not record.reply:
        return record
    others = tuple(name for name in record.reply.retrieved_ids or () if name != record.qid)
    return dataclasses.replace(record, reply=dataclasses.replace(record.reply, retrieved_ids=others))
