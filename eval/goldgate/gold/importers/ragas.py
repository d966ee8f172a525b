"""Reads a Ragas test set, with today's column names or those from before version 0.2."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ...core import values
from ...formats.fields import optional
from ...formats.lists import CellText, cell_list, cell_value
from ...formats.tables import read_table
from .. import reader
from ..corpus import Document
from ..dataset import Dataset, all_cases, with_the_rest

_TEXTS, _IDS = "reference_contexts", "reference_context_ids"
# `answer`, `response`, `contexts` and `retrieved_contexts` are what some system gave, and so are never taken as gold.
_FIELDS = {
    "question": ("user_input",),
    "reference_answers": ("reference", "ground_truth", "ground_truths"),
    "category": ("synthesizer_name", "evolution_type"),
    "gold_citations": (_IDS,),
}
COLUMNS = (*(name for names in _FIELDS.values() for name in names), _TEXTS)


def read_ragas(path: Path, sheet: str | None = None) -> Dataset:
    """Reference contexts are the documents. They are gold citations only where the file gives their ids."""
    notes: list[str] = []
    documents: dict[str, Document] = {}
    rows, unnamed = [], False
    for place, source in read_table(path, (*reader.COLUMNS, *COLUMNS), sheet=sheet, note=notes.append):
        chosen = {
            field: name
            for field, names in _FIELDS.items()
            for name in reversed(names)
            if source.get(name) not in (None, "", []) and not source.get(field)
        }
        fields = {field: source[name] for field, name in chosen.items()}
        if "reference_answers" in fields:
            fields["reference_answers"] = _list(place, source, chosen["reference_answers"], _texts)
        ids, texts = _list(place, source, _IDS, _ids), _list(place, source, _TEXTS, _texts)
        if texts and not ids:
            unnamed = True
            ids = fields[_IDS] = [hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:12] for text in texts]
        used = set(chosen.values())
        if len(ids) == len(texts):
            used |= {_TEXTS, _IDS} if "gold_citations" in fields or _IDS in fields else {_TEXTS}
            for name, text in zip(ids, texts):
                # An id may be that of a whole document, of which each row quotes another part.
                if text not in (known := documents.setdefault(name, Document(name, "", text)).text):
                    documents[name] = Document(name, "", f"{known}\n\n{text}")
        rows.append((place, with_the_rest(fields, source, used)))
    if unnamed:
        notes.append(
            f"{path} has reference contexts without ids. They got ids of their own under {_IDS}, and are not "
            "gold citations, since a pipeline with other ids could never cite them."
        )
    return Dataset(all_cases(path, rows), tuple(documents.values()), tuple(notes))


def _list(place: str, source: Mapping[str, Any], name: str, read: Callable[[object], list[str]]) -> list[str]:
    return optional(place, source, [name], read, [])


def _ids(raw: object) -> list[str]:
    return [values.identifier(item) for item in cell_list(raw)]


def _texts(raw: object) -> list[str]:
    """One text stays whole, even with a `|` or several lines in it."""
    whole = cell_value(raw)
    if isinstance(whole, CellText) and whole.startswith(("['", '["')):
        raise ValueError("It is a list in neither JSON nor Python. Save the set as JSON Lines.")
    return [text for item in values.listed(whole) if (text := values.text(item))]
