"""Relevance judgements as a gold set, so that TREC files and BEIR folders are asked and scored as ours are."""

from __future__ import annotations

from pathlib import Path

from ...core import values
from ...core.case import Case
from ...core.errors import InputError
from ...core.wording import clip, count
from ...formats.headers import quoted
from ..reader import GoldSet
from .beir import read_beir, read_judgements
from .trec import header_words, is_qrels, read_qrels, read_topics

_GRADES = "relevance"


def is_judgements(path: Path) -> bool:
    """Whether a file is TREC's qrels, or those of a BEIR folder by themselves."""
    return path.is_file() and (_is_table(path) or is_qrels(path))


def _is_table(path: Path) -> bool:
    words = header_words(path)
    return {"queryid", "corpusid"} <= words and "question" not in words


def beir_gold(folder: Path, split: str | None) -> GoldSet:
    dataset = read_beir(folder, split, with_documents=False)
    return GoldSet(folder, dataset.cases, dataset.notes)


def trec_gold(qrels: Path, topics: Path | None) -> GoldSet:
    """Without `topics` the questions are empty. A query with no relevant document stays in, as in trec_eval."""
    judged = read_judgements(qrels) if _is_table(qrels) else read_qrels(qrels)
    texts = read_topics(topics) if topics else {}
    if topics and (missing := [qid for qid in judged if qid not in texts]):
        raise InputError(f"{qrels} judges queries that {topics} lacks: {quoted(missing)}. Add them, or remove them.")
    cases = tuple(
        Case(
            qid,
            texts.get(qid, ""),
            gold_citations=tuple(sorted(document for document, grade in grades.items() if grade > 0)),
            extra={_GRADES: grades},
        )
        for qid, grades in judged.items()
    )
    hopeless = [case.qid for case in cases if not case.gold_citations]
    if len(hopeless) == len(cases):
        raise InputError(f"{qrels} has no grade above 0, so no ranking could score. Check that it is the right file.")
    note = f"{count(len(hopeless), 'query id')} with no relevant document can only score 0: {quoted(hopeless)}."
    return GoldSet(qrels, cases, (note,) if hopeless else ())


def grades_of(case: Case) -> dict[str, float]:
    """A gold citation has the grade 1, unless the row's `relevance` gives another. Empty if the row is not judged."""
    if not case.answerable:
        return {}
    given = case.extra.get(_GRADES)
    try:
        graded = (
            {str(key).strip(): values.number(grade) for key, grade in given.items()} if isinstance(given, dict) else {}
        )
    except ValueError:
        raise InputError(
            f'Gold question {clip(case.qid, 60)}: "{_GRADES}" cannot be read. Give each id a number, as in {{"d1": 2}}.'
        ) from None
    return {**dict.fromkeys(case.gold_citations, 1), **graded}
