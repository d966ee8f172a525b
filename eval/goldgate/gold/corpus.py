"""Reads a corpus: a table of `id`, `title` and `text`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from ..core.values import identifier, text
from ..formats.fields import optional, required
from ..formats.tables import read_table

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
