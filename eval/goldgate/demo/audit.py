"""Audits a corpus: reads its asset register and regulation, and looks for the documents that each clause needs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ..gold.corpus import Document
from .entities import find_entities
from .text import sentences

_SCOPE = re.compile(r"Clause (\S+) applies to ([^.]+)\.")
_CLASS = re.compile(r" (?:is an?|are) ([a-z ]+?)(?= with|[,.])")
# What a clause says, and how the title of a document that satisfies it begins.
_EVIDENCE = {
    "operating manual": "Manual",
    "isolation procedure": "Isolation procedure",
    "test certificate": "Test certificate",
    "laboratory report": "Laboratory report",
    "inspected": "Inspection report",
}


def tags(text: str) -> list[str]:
    return [mention.text for mention in find_entities(text) if mention.type == "EQUIPMENT"]


def audit(documents: Sequence[Document]) -> Iterator[dict[str, str]]:
    classes = dict(_register(documents))
    for document in documents:
        scope = _SCOPE.search(document.text)
        title = next((title for phrase, title in _EVIDENCE.items() if phrase in document.text), None)
        if not scope or not title:
            continue
        covered = {tag for other in documents if other.title.startswith(title) for tag in tags(other.title)}
        kinds = tuple(kind.removesuffix("s") for kind in re.split(", | and ", scope[2]))
        for tag, kind in classes.items():
            if scope[2].startswith("all ") or kind.endswith(kinds):
                yield {"clause": scope[1], "asset": tag, "status": "covered" if tag in covered else "gap"}


def _register(documents: Sequence[Document]) -> Iterator[tuple[str, str]]:
    for document in documents:
        if not document.title.startswith("Asset register"):
            continue
        for sentence in sentences(document.text):
            if kind := _CLASS.search(sentence):
                yield from ((tag, kind[1].removesuffix("s")) for tag in tags(sentence))
