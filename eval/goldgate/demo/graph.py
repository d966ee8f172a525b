"""Builds a knowledge graph from a corpus: its entities, and the relations that single sentences state."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ..gold.corpus import Document
from .entities import find_entities
from .shapes import Edge, Graph, Node
from .text import sentences

_VERB = re.compile(r"\b(supersedes|supplied|built|inspected|tested|sampled|protected by|approved)\b")


def build_graph(documents: Sequence[Document]) -> Graph:
    """An edge is verified when its sentence names both ends, and not when one is taken from the title."""
    types = {found.text: found.type for one in documents for found in find_entities(f"{one.title}. {one.text}")}
    edges = dict.fromkeys(edge for document in documents for edge in _edges(document))
    return Graph(tuple(Node(name, types=(kind,)) for name, kind in types.items() if kind != "DATE"), tuple(edges))


def _edges(document: Document) -> Iterator[Edge]:
    topics = _names(document.title)
    if document.id in topics:
        yield from (Edge(document.id, "concerns", topic, verified=True) for topic in topics if topic != document.id)
    for sentence in sentences(document.text):
        if verb := _VERB.search(sentence):
            subjects = _names(sentence[: verb.start()])
            if sources := subjects or topics:
                for target in _names(sentence[verb.end() :]):
                    yield Edge(sources[0], verb[1].replace(" ", "_"), target, verified=bool(subjects))


def _names(text: str) -> list[str]:
    return [mention.text for mention in find_entities(text) if mention.type != "DATE"]
