"""Reads a graph: the expected entities and edges, a system's export, or its reply to a query."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from ....core import values
from ....core.errors import InputError
from ....core.wording import clip
from ....demo.shapes import Edge, Graph, Node, folded, label_key
from ....formats.fields import optional, required
from ....formats.lists import cell_list
from ....formats.tables import read_table
from .._bundle import Row, Rows, listed_rows, listed_tables, read_bundle

_IDS, _NAMES = ("id", "node_id", "entity_id", "entity", "key"), ("name", "label", "title")
_TYPES = ("labels", "entity_type", "type", "class")
_SOURCES = ("source", "from", "subject", "head", "src", "source_id", "start", "start_id")
_TARGETS = ("target", "to", "object", "tail", "dst", "target_id", "end", "end_id")
_RELATIONS = ("relation", "predicate", "relationship", "rel", "label", "type")
_NODE = (*_IDS, *_NAMES, *_TYPES, "aliases")
_EDGE = (*_SOURCES, *_TARGETS, *_RELATIONS, "verified", "status")
_EITHER = (*_NODE, *_EDGE)
_LAYOUT = {("entities", "nodes"): _NODE, ("edges", "links", "relations", "relationships", "triples"): _EDGE}
# Graph tools keep a row's own fields under one of these.
_WRAPPERS = ("data", "properties", "attributes")
_ROW_KINDS = ("node", "relationship")
_FORM = 'Give {"entities": [{"id": ...}], "edges": [{"source": ..., "relation": ..., "target": ...}]}'


def read_export(path: Path, note: Callable[[str], None]) -> Graph:
    nodes, edges = _file_rows(path, note)
    return Graph(tuple(_node(*row) for row in nodes), tuple(_edge(*row) for row in edges))


def graph_of(place: str, output: object) -> Graph:
    if isinstance(output, list):
        nodes, edges = _sorted_out(listed_rows(place, output, _EITHER))
    elif tables := listed_tables(place, output, _LAYOUT):
        nodes, edges = tables.get("entities", []), tables.get("edges", [])
    else:
        raise InputError(f"{place} has no entities or edges. {_FORM}, or set --reply-path.")
    return Graph(tuple(_node(*row) for row in nodes), tuple(_edge(*row) for row in edges))


def read_expected(path: Path, note: Callable[[str], None]) -> Graph:
    """If it lists no entities, they are the ends of its edges. An edge that is given twice counts once."""
    node_rows, edge_rows = _file_rows(path, note)
    nodes: dict[str, Node] = {}
    for place, row in node_rows:
        if folded((node := _node(place, row)).id) in nodes:
            raise InputError(f'{place}: an earlier entity has the id "{clip(node.id, 60)}". Give each its own.')
        nodes[folded(node.id)] = node
    edges: dict[tuple[str, str, str], Edge] = {}
    for place, row in edge_rows:
        edge = _edge(place, row)
        for end in (edge.source, edge.target):
            if node_rows and folded(end) not in nodes:
                raise InputError(f'{place}: there is no entity "{clip(end, 60)}". Add it, or correct the id.')
            nodes.setdefault(folded(end), Node(end))
        source, target = nodes[folded(edge.source)].id, nodes[folded(edge.target)].id
        edges.setdefault((source, label_key(edge.relation), target), Edge(source, edge.relation, target))
    if not nodes:
        raise InputError(f"{path} holds no entities or edges. {_FORM}.")
    return Graph(tuple(nodes.values()), tuple(edges.values()))


def _file_rows(path: Path, note: Callable[[str], None]) -> tuple[Rows, Rows]:
    if tables := read_bundle(path, _LAYOUT, note):
        return tables.get("entities", []), tables.get("edges", [])
    if path.is_dir():
        raise InputError(f"{path} holds neither entities.csv nor edges.csv. Add them, or name a file.")
    return _sorted_out(read_table(path, _EITHER, note=note))


def _sorted_out(rows: Iterable[Row]) -> tuple[Rows, Rows]:
    """Nodes and edges from one table. A node may have a "source" too, so its id decides where the target is lacking."""
    nodes: Rows = []
    edges: Rows = []
    for place, row in rows:
        filled = {key for key, value in _unwrapped(row).items() if value not in (None, "")}
        is_edge = filled.intersection(_TARGETS) or (filled.intersection(_SOURCES) and not filled.intersection(_IDS))
        (edges if is_edge else nodes).append((place, row))
    return nodes, edges


def _unwrapped(row: Mapping[str, Any]) -> dict[str, Any]:
    """Neo4j's exports use "type" to tell a node from a relationship."""
    inner = {key: value for name in _WRAPPERS if isinstance(row.get(name), dict) for key, value in row[name].items()}
    return {**inner, **{key: value for key, value in row.items() if key != "type" or value not in _ROW_KINDS}}


def _node(place: str, row: dict[str, Any]) -> Node:
    """A database has its own id for a node, and keeps the user's among the properties. That one becomes an alias."""
    inner = [str(row[key]["id"]) for key in _WRAPPERS if isinstance(row.get(key), dict) and "id" in row[key]]
    row = _unwrapped(row)
    if not row.keys() & {*_IDS, "name"}:
        raise InputError(f'{place} has no "id". {_FORM}.')
    aliases: tuple[str, ...] = optional(place, row, ("aliases",), _texts, ())
    return Node(
        required(place, row, (*_IDS, "name"), values.identifier),
        optional(place, row, _NAMES, values.text, ""),
        optional(place, row, _TYPES, _texts, ()),
        (*inner, *aliases),
    )


def _edge(place: str, row: dict[str, Any]) -> Edge:
    row = _unwrapped(row)
    verified_status = str(row.get("status")).strip().lower() == "verified"
    return Edge(
        required(place, row, _SOURCES, values.document_id),
        optional(place, row, _RELATIONS, values.text, ""),
        required(place, row, _TARGETS, values.document_id),
        optional(place, row, ("verified",), values.yes_no, verified_status),
    )


def _texts(raw: object) -> tuple[str, ...]:
    return tuple(map(values.identifier, cell_list(raw)))
