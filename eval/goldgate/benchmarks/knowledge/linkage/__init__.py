"""Counts how many of the expected entities and edges a knowledge graph holds."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from ....core.case import Case
from ....core.findings import Findings
from ....core.record import Knobs, Record
from ....demo.shapes import Edge, Graph
from ....runner.benchmark import Benchmark
from ....runner.choose_target import start_target
from ....runner.config import PaceConfig
from ....runner.each_case import Job, each_case, one_request
from ....runner.predictions import uncollected
from ....runner.registry import register_benchmark
from ....targets.base import Target
from .._structured import StructuredConfig, StructuredGold, open_predictions, open_service
from .figures import FIGURES, link_findings
from .matching import Names, Sighting, cover
from .reader import graph_of, read_expected, read_export

# The request for the whole graph, not for one entity.
_WHOLE = Case("(graph)", "(graph)", extra={"name": "(graph)"})


@dataclass(frozen=True)
class LinkageConfig(PaceConfig, StructuredConfig):
    pass


@register_benchmark("linkage")
class Linkage(Benchmark[LinkageConfig]):
    """Count the expected entities and edges that a knowledge graph holds, and list its orphans and missing links.

    --predictions is an export of the graph. A live target gets each entity's id as its question, and gives
    {"entities": [...], "edges": [...]} around it; if the request has no place for the id, it is asked once.
    """

    category = "knowledge"
    config_type = LinkageConfig
    figures = FIGURES
    default_gates: Mapping[str, float] = {"entity_coverage": 0.9, "edge_coverage": 0.9, "cross_linked": 0.5}
    _examples = (
        "run linkage --gold gold/links.json --predictions export.json",
        "run linkage --gold gold/links.json --http http://127.0.0.1:8080/graph --gates verified_share=0.5",
    )

    def _prepare(self, config: LinkageConfig) -> None:
        self._gold = StructuredGold(self._context, read_expected, demo="linkage.json")
        nodes = self._gold.content.nodes
        self._entities = [Case(node.id, node.id, extra={"name": node.name or node.id}) for node in nodes]

    @uncollected()
    def _target(self, config: LinkageConfig) -> Target:
        context, names = self._context, Names(self._gold.content)
        if config.predictions:
            file = open_predictions(context, config.predictions)
            sighting = names.sight(read_export(file.path, context.notes.append))
            file.records = {_WHOLE.qid: Record(_WHOLE.qid, data=sighting._asdict())}
            self._asked, self._job = [_WHOLE], one_request
            return file
        service = open_service(context, self._gold, partial(_read_output, names), (self._entities[0], {}))
        sends_id = service.show_request(self._entities[0], {}) != service.show_request(_WHOLE, {})
        self._asked = self._entities if sends_id else [_WHOLE]
        self._job = partial(_ask_for_news, set())
        return service

    def _start(self, target: Target, config: LinkageConfig) -> None:
        start_target(self._context, target, lambda: self._entities, {})

    def _execute(self, target: Target, config: LinkageConfig) -> Iterator[list[Record]]:
        # Any reply may still show any entity or edge.
        self._context.outlook = lambda record: {}
        return each_case(self._context, target, [(case, {}) for case in self._asked], self._job, noun="request")

    @uncollected()
    def _measure(self, records: Iterator[Record], config: LinkageConfig) -> Findings:
        sightings = {record.qid: _sighting(record.data) for record in records if not record.failure}
        expected = self._gold.content
        if _WHOLE.qid not in sightings:
            # A request that failed says nothing of its entity, or of that entity's edges.
            expected = Graph(
                tuple(node for node in expected.nodes if node.id in sightings),
                tuple(edge for edge in expected.edges if edge.source in sightings and edge.target in sightings),
            )
        outside = sum(sighting.outside for sighting in sightings.values())
        return link_findings(cover(expected, sightings.values()), bool(self._gold.content.edges), outside)


def _read_output(names: Names, place: str, output: object, whole: object) -> Mapping[str, object]:
    return names.sight(graph_of(place, output))._asdict()


def _sighting(data: Mapping[str, Any]) -> Sighting:
    entities = [(name, tuple(types)) for name, types in data["entities"]]
    return Sighting(entities, [Edge(*edge) for edge in data["edges"]], data["linked"], data["outside"])


def _ask_for_news(seen: set[object], case: Case, knobs: Knobs) -> Job:
    """Without what earlier replies showed, since an endpoint may give the whole graph for every entity."""
    record = yield case, knobs
    if record.failure:
        return record
    entities, edges, linked, outside = _sighting(record.data)
    new = [[item for item in part if item not in seen] for part in (entities, edges, linked)]
    seen.update(*new)
    return dataclasses.replace(record, data=dict(zip(Sighting._fields, [*new, outside if any(new) else 0])))
