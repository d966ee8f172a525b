"""Reads a BEIR folder: `queries.jsonl`, `qrels/SPLIT.tsv` and `corpus.jsonl`."""

from __future__ import annotations

import dataclasses
from pathlib import Path

from ...core import values
from ...core.errors import InputError, suggestion
from ...core.wording import clip, count
from ...formats.fields import required
from ...formats.headers import quoted
from ...formats.tables import read_table
from ..corpus import read_corpus
from ..dataset import Dataset, all_cases, with_the_rest
from ..rows import PlacedRow
from ..source import Importer, Source

QUERIES, CORPUS = "queries.jsonl", "corpus.jsonl"

_JUDGEMENT = ("query-id", "corpus-id", "score")


def read_beir(folder: Path, split: str | None = None, *, with_documents: bool = True) -> Dataset:
    """The judged queries of a split: by default `test`, or the only one.

    Documents with a score above 0 are the gold citations, and `extra["relevance"]` holds every score by document id.
    """
    source = Source(folder, split=split)
    cases = all_cases(folder / QUERIES, _rows(source, with_documents))
    return Dataset(cases, tuple(source.documents), tuple(source.notes))


def _rows(source: Source, with_documents: bool = True) -> list[PlacedRow]:
    folder = source.path
    qrels = _qrels_file(folder, source.split)
    judged = read_judgements(qrels)
    rows: list[PlacedRow] = []
    found, others, hopeless = set(), 0, []
    for place, query in read_table(folder / QUERIES, ("id", "text")):
        found.add(qid := required(place, query, ("_id", "id"), values.identifier))
        if qid not in judged:
            others += 1
        elif relevant := [document for document, score in judged[qid].items() if score > 0]:
            fields = {"qid": qid, "question": query.get("text"), "gold_citations": relevant, "relevance": judged[qid]}
            rows.append((place, with_the_rest(fields, query, ("id", "text"))))
        else:
            hopeless.append(qid)
    if missing := [qid for qid in judged if qid not in found]:
        raise InputError(
            f"{qrels} judges queries that {QUERIES} lacks: {quoted(missing)}. Check that the two belong together."
        )
    corpus = read_corpus(folder / CORPUS, allow_empty=True) if with_documents else []
    left_out = {
        f"queries that {qrels} does not judge": others,
        f"queries with no relevant document ({quoted(hopeless)})": len(hopeless),
        "documents with neither title nor text": sum(not (document.text or document.title) for document in corpus),
    }
    source.documents += [
        dataclasses.replace(one, text=one.text or one.title) for one in corpus if one.text or one.title
    ]
    source.notes += [f"Left out {what}: {n:,}." for what, n in left_out.items() if n]
    return rows


def _qrels_file(folder: Path, split: str | None) -> Path:
    splits = {path.stem: path for path in folder.glob("qrels/*.tsv")}
    if not splits:
        raise InputError(f"{folder} is no BEIR folder. Name the one that holds {QUERIES}, {CORPUS} and qrels/test.tsv.")
    name = split or (next(iter(splits)) if len(splits) == 1 else "test")
    if name not in splits:
        raise InputError(f'{folder} has no split "{name}". {suggestion(name, splits)}')
    return splits[name]


def read_judgements(path: Path) -> dict[str, dict[str, int]]:
    judged: dict[str, dict[str, int]] = {}
    for place, row in read_table(path, _JUDGEMENT):
        try:
            qid, document = values.identifier(row["query-id"]), values.identifier(row["corpus-id"])
            score = values.whole(-100)(row["score"])
        except (KeyError, ValueError):
            raise InputError(f"{place} needs a query-id, a corpus-id and a whole number as its score.") from None
        if judged.setdefault(qid, {}).setdefault(document, score) != score:
            raise InputError(
                f'{place} gives "{clip(document, 60)}" a second, different score for this query. Keep one.'
            )
    if not any(score > 0 for scores in judged.values() for score in scores.values()):
        raise InputError(f"{path} has {count(len(judged), 'query id')} and no score above 0. Choose another split.")
    return judged


# Every folder that is imported is taken for one.
IMPORTER = Importer("beir", lambda source: False, _rows, takes=("split",))
