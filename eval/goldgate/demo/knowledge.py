"""The demo's entity extractor, audit and graph on its own corpus, as functions for the benchmarks of those names."""

from __future__ import annotations

from functools import cache

from ..core.record import Knobs
from ..gold.corpus import read_corpus
from .audit import audit
from .entities import find_entities
from .files import demo_file
from .graph import build_graph
from .shapes import Graph


def ner(text: str, knobs: Knobs) -> dict[str, object]:
    return {"entities": [mention._asdict() for mention in find_entities(text)]}


def compliance(question: str, knobs: Knobs) -> dict[str, object]:
    return {"findings": list(audit(read_corpus(demo_file("corpus.jsonl"))))}


def linkage(entity: str, knobs: Knobs) -> dict[str, object]:
    """The entity, if the graph has it, and its edges."""
    graph = _graph()
    return {
        "entities": [{"id": node.id, "type": node.types[0]} for node in graph.nodes if node.id == entity],
        "edges": [edge._asdict() for edge in graph.edges if entity in (edge.source, edge.target)],
    }


@cache
def _graph() -> Graph:
    return build_graph(read_corpus(demo_file("corpus.jsonl")))
