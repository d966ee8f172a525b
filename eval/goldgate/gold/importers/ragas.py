"""Takes the documents out of a Ragas test set. Its columns are read by their names, as any table's are."""

from __future__ import annotations

import hashlib

from ...core import values
from ...formats.fields import optional
from ...formats.lists import cell_list
from ..cells import answers
from ..corpus import Document
from ..rows import PlacedRow
from ..source import Importer, Source
from ..table import gold_rows

_TEXTS, _IDS = "reference_contexts", "reference_context_ids"


def _recognises(source: Source) -> bool:
    names = source.names.keys()
    own = names & {"must_all", "answer_any", "gold_claim_substr", "reference_answers"}
    return not own and bool(names & {_TEXTS, "reference", "ground_truth", "ground_truths"})


def _rows(source: Source) -> list[PlacedRow]:
    """Reference contexts are the documents. They are gold citations only where the file gives their ids."""
    documents: dict[str, Document] = {}
    made_up: dict[str, dict[str, list[str]]] = {}
    rows: list[PlacedRow] = []
    for place, row in source.rows:
        ids: list[str] = optional(place, row, [_IDS], lambda raw: list(map(values.identifier, cell_list(raw))), [])
        texts: list[str] = optional(place, row, [_TEXTS], lambda raw: list(map(values.text, answers(raw))), [])
        if texts and not ids:
            ids = [hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:12] for text in texts]
            made_up[place] = {_IDS: ids}
        if len(ids) == len(texts):
            row = {name: value for name, value in row.items() if name != _TEXTS}
            for name, text in zip(ids, texts):
                # An id may be that of a whole document, of which each row quotes another part.
                if text not in (known := documents.setdefault(name, Document(name, "", text)).text):
                    documents[name] = Document(name, "", f"{known}\n\n{text}")
        rows.append((place, row))
    source.documents += documents.values()
    found = [(place, {**row, **made_up.get(place, {})}) for place, row in gold_rows(source, rows)]
    if made_up:
        source.note("its reference contexts have no ids that a pipeline could cite, so they are not gold citations.")
    return list(found)


IMPORTER = Importer("ragas", _recognises, _rows, takes=("sheet",))
