"""Reads a corpus: a table of `id`, `title` and `text`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.values import identifier, text
from ..formats.fields import optional, required
from ..formats.tables import read_table
from ..grading.sources import counts_for, is_pattern, read_source

_FIELDS = ("id", "title", "text")
_EXAMPLE = '{"id": "d1", "title": "Pumps", "text": "..."}'


@dataclass(frozen=True)
class Document:
    id: str
    title: str
    text: str
    extra: Mapping[str, object] = field(default_factory=dict, compare=False)

    def to_json(self) -> dict[str, object]:
        return {"id": self.id, "title": self.title, "text": self.text, **self.extra}


def read_corpus(path: Path, *, allow_empty: bool = False) -> list[Document]:
    """`allow_empty` lets a document without text through, as published collections hold some."""
    documents = []
    places: dict[str, str] = {}
    for place, row in read_table(path, _FIELDS):
        document = _document(place, row)
        if not document.text and not allow_empty:
            raise InputError(f'{place}: "text" is empty. Fill it in, or remove the row.')
        if document.id in places:
            raise InputError(f'{place}: the id "{document.id}" is also at {places[document.id]}. Give each its own.')
        places[document.id] = place
        documents.append(document)
    if not documents:
        raise InputError(f"{path} holds no documents. Write one a line, such as {_EXAMPLE}.")
    return documents


def _document(place: str, row: dict[str, Any]) -> Document:
    if "text" not in row:
        raise InputError(f'{place}: "text" is missing. Write the row as {_EXAMPLE}.')
    title, body = (optional(place, row, [name], text, "") for name in ("title", "text"))
    extra = {name: value for name, value in row.items() if name not in _FIELDS}
    return Document(required(place, row, ["id"], identifier), title, body, extra)


def cited_documents(names: Iterable[str], corpus: Sequence[Document]) -> dict[str, Document]:
    """For each gold citation that has any, the text of all the documents and chunks that count for it."""
    by_id = {document.id: document for document in corpus}
    found = {name: by_id.get(name) for name in names}
    by_name = defaultdict(list)
    if None in found.values():
        for document in corpus:
            by_name[read_source(document.id).name].append(document)
    for name in [name for name in found if name not in by_id]:
        candidates = corpus if is_pattern(name) else by_name[read_source(name).name]
        if texts := [f"{one.title}\n\n{one.text}" for one in candidates if counts_for(one.id, name)]:
            found[name] = Document(id=name, title="", text="\n\n".join(texts))
    return {name: document for name, document in found.items() if document}
