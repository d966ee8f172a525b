"""Looks for the expected entities and edges in a system's graph."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ....demo.shapes import Edge, Graph, Node, folded, label_key


class Sighting(NamedTuple):
    """What a graph shows of the expected entities, under their own ids.

    `entities` pairs each with its types there, `linked` are those with any edge, and `outside` counts other rows.
    """

    entities: list[tuple[str, tuple[str, ...]]]
    edges: list[Edge]
    linked: list[str]
    outside: int


class Names:
    """Tells which expected entity a node is. No node stands for two."""

    def __init__(self, expected: Graph) -> None:
        self._by_id = {folded(node.id): node for node in expected.nodes}
        others = [(name, node) for node in expected.nodes for name in set(map(folded, (node.name, *node.aliases)))]
        bearers = Counter(name for name, _ in others)
        self._by_name = {**{name: node for name, node in others if name and bearers[name] == 1}, **self._by_id}

    def identify(self, node: Node) -> str | None:
        by_id, *named = (self._by_name.get(folded(name)) for name in (node.id, node.name, *node.aliases))
        by_name = next(filter(None, named), None)
        # A database's own numbering may meet the gold set's by chance, so a name outweighs a number.
        if node.id.isdigit() and (by_name or (node.name and by_id and by_id.name)):
            by_id = None
        return found.id if (found := by_id or by_name) else None

    def sight(self, graph: Graph) -> Sighting:
        """If the graph lists no nodes, they are the ends of its edges."""
        ends = dict.fromkeys(end for edge in graph.edges for end in (edge.source, edge.target))
        nodes = [(node, self.identify(node)) for node in graph.nodes or map(Node, ends)]
        listed = {node.id: name for node, name in nodes}
        known = {end: listed[end] if end in listed else self.identify(Node(end)) for end in ends}
        edges = [
            Edge(source, edge.relation, target, edge.verified)
            for edge in graph.edges
            if (source := known[edge.source]) and (target := known[edge.target])
        ]
        entities = [(name, node.types) for node, name in nodes if name]
        outside = len(graph.edges) - len(edges) + (len(nodes) - len(entities) if graph.nodes else 0)
        return Sighting(entities, edges, sorted(filter(None, set(known.values()))), outside)


@dataclass(frozen=True)
class Coverage:
    """Each expected entity and edge with why it is missing, which is empty if it was found.

    `unexpected` of the `conceivable` edges exist: those that swap the ends of two expected edges of one relation.
    """

    entities: list[tuple[Node, str]]
    edges: list[tuple[Edge, str]]
    verified: int
    orphans: list[str]
    unexpected: int
    conceivable: int


def cover(expected: Graph, sightings: Iterable[Sighting]) -> Coverage:
    types: dict[str, set[str]] = {}
    between: dict[tuple[str, str], dict[str, Edge]] = defaultdict(dict)
    linked: set[str] = set()
    for sighting in sightings:
        for name, kinds in sighting.entities:
            types.setdefault(name, set()).update(kinds)
        for edge in sighting.edges:
            relations, relation = between[edge.source, edge.target], label_key(edge.relation)
            if edge.verified or relation not in relations:
                relations[relation] = edge
        linked.update(sighting.linked)
    edges, verified = [], 0
    for edge in expected.edges:
        absent = [end for end in (edge.source, edge.target) if end not in types]
        found = [] if absent else _fitting(edge, between.get((edge.source, edge.target), {}))
        if any(one.verified for one in found):
            verified += 1
        edges.append((edge, "" if found else f"{absent[0]} is not in the graph" if absent else _why(edge, between)))
    wanted = {end for edge, _ in edges for end in (edge.source, edge.target)}
    held = {end for edge, why in edges if not why for end in (edge.source, edge.target)}
    orphans = [
        node.id
        for node in expected.nodes
        if node.id in types and node.id not in (held if node.id in wanted else linked)
    ]
    entities = [(node, _entity_fault(node, types.get(node.id))) for node in expected.nodes]
    return Coverage(entities, edges, verified, orphans, *_crossings(expected, between))


def _entity_fault(node: Node, types: set[str] | None) -> str:
    if types is None:
        return "it is not in the graph"
    if node.types and types and not set(map(label_key, node.types)) & set(map(label_key, types)):
        return f"the graph has it as {', '.join(sorted(types))}"
    return ""


def _fitting(edge: Edge, relations: dict[str, Edge]) -> list[Edge]:
    """An expected edge that names no relation is met by any."""
    return [found for key, found in relations.items() if not edge.relation or key == label_key(edge.relation)]


def _why(edge: Edge, between: dict[tuple[str, str], dict[str, Edge]]) -> str:
    if _fitting(edge, between.get((edge.target, edge.source), {})):
        return "the graph has it in the other direction"
    if others := between.get((edge.source, edge.target)):
        return f"they are linked only by {', '.join(other.relation or 'an unnamed edge' for other in others.values())}"
    return "both entities are in the graph, with no edge between them"


def _crossings(expected: Graph, between: dict[tuple[str, str], dict[str, Edge]]) -> tuple[int, int]:
    sources: dict[str, set[str]] = defaultdict(set)
    targets: dict[str, set[str]] = defaultdict(set)
    wanted = {(edge.source, label_key(edge.relation), edge.target) for edge in expected.edges}
    for source, relation, target in wanted:
        sources[relation].add(source)
        targets[relation].add(target)

    def crossing() -> Iterator[bool]:
        for (source, target), relations in between.items():
            for relation in {"", *relations} & sources.keys():
                if source != target and source in sources[relation] and target in targets[relation]:
                    yield (source, relation, target) not in wanted

    pairs = sum(len(ends) * len(targets[key]) - len(ends & targets[key]) for key, ends in sources.items())
    return sum(crossing()), pairs - sum(source != target for source, _, target in wanted)
