"""Reads LlamaIndex's sets that keep each part by the query's id. Its labelled RAG sets are ordinary tables."""

from __future__ import annotations

from typing import Any

from ...core.errors import InputError
from ..corpus import Document
from ..rows import PlacedRow
from ..source import Importer, Source
from ..table import gold_rows


def _recognises(source: Source) -> bool:
    return isinstance(source.rows[0][1].get("queries"), dict)


def _rows(source: Source) -> list[PlacedRow]:
    queries, responses, relevant, corpus = (
        _part(source, name) for name in ("queries", "responses", "relevant_docs", "corpus")
    )
    source.documents += [Document(name, "", str(text)) for name, text in corpus.items()]
    source.note('read as LlamaIndex\'s "queries", with "responses" as expected answers and "relevant_docs" as sources.')
    rows: list[PlacedRow] = [
        (
            f"{source.path}, query {number}",
            {
                "qid": qid,
                "question": text,
                "reference_answers": responses.get(qid),
                "gold_citations": relevant.get(qid),
            },
        )
        for number, (qid, text) in enumerate(queries.items(), 1)
    ]
    return gold_rows(source, rows)


def _part(source: Source, name: str) -> dict[str, Any]:
    part = source.rows[0][1].get(name) or {} if source.rows else {}
    if not isinstance(part, dict):
        raise InputError(f'{source.path}: "{name}" is not an object by id. Check that LlamaIndex saved this file.')
    return part


IMPORTER = Importer("llamaindex", _recognises, _rows)
