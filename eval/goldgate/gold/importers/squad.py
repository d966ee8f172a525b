"""Reads SQuAD 1.1 and 2.0: the original nested file, or a row for each question as Hugging Face exports it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from ...core.values import yes_no
from ...formats.fields import optional
from ...formats.lists import cell_value
from ...formats.tables import read_table
from ..corpus import Document
from ..dataset import Dataset, all_cases, with_the_rest
from ..rows import PlacedRow
from ..source import Importer, Source

COLUMNS = ("title", "paragraphs", "context", "id", "question", "answers", "is_impossible")

_REMEDY = "Check that this is a SQuAD file."


def read_squad(path: Path) -> Dataset:
    source = Source(path)
    return Dataset(all_cases(path, _rows(source)), tuple(source.documents))


def _recognises(source: Source) -> bool:
    first = source.rows[0][1]
    return "paragraphs" in first or ("context" in first and isinstance(cell_value(first.get("answers")), dict))


def _rows(source: Source) -> list[PlacedRow]:
    """Each paragraph is a document, with an id such as `Steam_engine#0`, and each article is a category."""
    documents: dict[tuple[str, str], Document] = {}
    sizes: Counter[str] = Counter()
    rows: list[PlacedRow] = []
    for place, title, paragraph, questions in _paragraphs(source.path):
        text = paragraph.get("context")
        if not isinstance(text, str) or not text.strip():
            raise InputError(f'{place} has no text under "context". {_REMEDY}')
        if (title, text) not in documents:
            # The text stays as it is, since `answer_start` counts its characters.
            documents[title, text] = Document(f"{title}#{sizes[title]}", title.replace("_", " "), str(text))
            sizes[title] += 1
        rows += [(at, _row(at, question, title, documents[title, text].id)) for at, question in questions]
    source.documents += documents.values()
    source.note('read as SQuAD. Each question cites its paragraph, by an id such as "Title#0".')
    return rows


def _paragraphs(path: Path) -> Iterator[tuple[str, str, Mapping[str, Any], list[PlacedRow]]]:
    for place, row in read_table(path, COLUMNS):
        title = str(row.get("title") or "").strip()
        if "paragraphs" not in row:
            yield place, title, row, [(place, row)]
            continue
        for at, paragraph in _objects(place, row, "paragraphs", "paragraph"):
            yield at, title, paragraph, _objects(at, paragraph, "qas", "question")


def _objects(place: str, holder: Mapping[str, Any], key: str, noun: str) -> list[PlacedRow]:
    items = cell_value(holder.get(key))
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise InputError(f'{place} has no list of objects under "{key}". {_REMEDY}')
    return [(f"{place}, {noun} {number}", item) for number, item in enumerate(items, 1)]


def _row(place: str, question: Mapping[str, Any], title: str, document: str) -> dict[str, Any]:
    answers = cell_value(question.get("answers"))
    if isinstance(answers, dict) and isinstance(answers.get("text"), list):
        texts = answers["text"]
    else:
        texts = [answer.get("text") for _, answer in _objects(place, question, "answers", "answer")]
    answerable = not optional(place, question, ["is_impossible"], yes_no, default=not texts)
    fields: dict[str, Any] = {"answerable": answerable, "category": title}
    fields |= {"reference_answers": texts, "gold_citations": [document]} if answerable else {"paragraph": document}
    return with_the_rest(fields, question, ("title", "context", "is_impossible", *(() if texts else ("answers",))))


IMPORTER = Importer("squad", _recognises, _rows, keys=("paragraphs",))
