"""Turns what was found of an expected graph into the figures of `linkage`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ....core.figure import Figure, Metric
from ....core.findings import Column, Diagnosis, Findings, Miss, Plot, Score, Table
from ....core.wording import clip, count
from ....demo.shapes import Edge
from .matching import Coverage

# With fewer, a few true edges that the gold set happens to lack would look like a graph that links everything.
MIN_CONCEIVABLE = 10

_EDGES = Figure("edge_coverage", about="expected edges in the graph")
_VERIFIED = Figure("verified_share", about="found edges that are verified")
_CROSSED = Figure("cross_linked", "lower", about="unexpected pairings it links")
FIGURES = (
    Figure("entity_coverage", about="expected entities in the graph"),
    _EDGES,
    _VERIFIED,
    _CROSSED,
    *(
        Figure(f"{state}_{things}", "higher", "count")
        for things in ("entities", "edges")
        for state in ("expected", "found")
    ),
    Figure("verified_edges", "higher", "count"),
    Figure("orphan_count", "lower", "count", "entities that stand alone"),
)
_COLUMNS = (Column("n", "expected", "count"), Column("found", "found", "count"), Column("coverage", "share", "rate"))
_PLOT = Plot("bars", "Edges found, by relation", Column("", "relation"), _COLUMNS[-1:])


def link_findings(found: Coverage, has_edges: bool, outside: int) -> Findings:
    """`has_edges` is about the whole gold set, and `outside` counts the rows that were left out."""
    entities = [(node.id, node.types[0] if node.types else "", why) for node, why in found.entities]
    edges = [(_name(edge), edge.relation, why) for edge, why in found.edges]
    parts = (("entity", entities), ("edge", edges))
    orphans = [Miss(name, "orphan", "it is in the graph, with none of its expected edges") for name in found.orphans]
    wanted = {end for edge, _ in found.edges for end in (edge.source, edge.target)}
    return Findings(
        _metrics(found, has_edges),
        notes=[f"Left out: {count(outside, 'row')} about entities that the gold set lacks."] if outside else [],
        misses=[
            *(Miss(name, f"missing {kind}", why, category=of) for kind, rows in parts for name, of, why in rows if why),
            *(miss for miss in orphans if miss.qid in wanted),
        ],
        diagnoses=list(_diagnoses(found)),
        tables=[
            Table("by_type", "Entities, by type", _COLUMNS, _shares(entities)),
            Table("by_relation", "Edges, by relation", _COLUMNS, _shares(edges), [_PLOT] if edges else []),
        ],
        details={
            "orphans": found.orphans,
            "missing_entities": [name for name, _, why in entities if why],
            "missing_links": [dict(zip(Edge._fields, edge[:3])) for edge, why in found.edges if why],
        },
        scores=[
            Score(name, "", of, f"{kind}_coverage", float(not why)) for kind, rows in parts for name, of, why in rows
        ],
    )


def _metrics(found: Coverage, has_edges: bool) -> dict[str, Metric]:
    entities, edges = sum(not why for _, why in found.entities), sum(not why for _, why in found.edges)
    crossed = Metric(found.unexpected / max(found.conceivable, 1), found.conceivable)
    metrics = {
        "entity_coverage": Metric.rate(entities, len(found.entities)),
        "edge_coverage": Metric.rate(edges, len(found.edges)),
        "verified_share": Metric.rate(found.verified, edges, "no expected edge was found"),
        "cross_linked": crossed
        if found.conceivable >= MIN_CONCEIVABLE
        else _CROSSED.skipped("too few edges are expected"),
        "expected_entities": Metric(len(found.entities)),
        "found_entities": Metric(entities),
        "expected_edges": Metric(len(found.edges)),
        "found_edges": Metric(edges),
        "verified_edges": Metric(found.verified),
        "orphan_count": Metric(len(found.orphans)),
    }
    caseless = () if has_edges else (_EDGES, _VERIFIED)
    return {**metrics, **{figure.name: figure.skipped("the gold set has no edges") for figure in caseless}}


def _name(edge: Edge) -> str:
    return f"{edge.source} -{edge.relation}-> {edge.target}"


def _shares(rows: list[tuple[str, str, str]]) -> dict[str, dict[str, object]]:
    expected, found = Counter(of for _, of, _ in rows), Counter(of for _, of, why in rows if not why)
    return {
        of or "(any)": {"n": n, "found": found[of], "coverage": round(found[of] / n, 6)}
        for of, n in expected.most_common()
    }


def _diagnoses(found: Coverage) -> Iterator[Diagnosis]:
    if found.orphans:
        yield Diagnosis(
            "orphan-entities",
            f"In the graph, but without their edges: {clip(', '.join(found.orphans[:50]), 200)}.",
            "Look for a second node under another name, and at the step that links documents to entities.",
        )
