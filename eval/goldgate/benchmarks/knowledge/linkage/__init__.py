"""Counts how many of the expected entities and edges a knowledge graph holds."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ....core.case import Case
from ....core.findings import Findings
from ....core.record import Record
from ....demo.shapes import Edge, Graph
from ....runner.config import PaceConfig
from ....runner.each_case import each_case
from ....runner.predictions import PredictionsFile, uncollected
from ....runner.registry import register_benchmark
from ....targets.base import Service, Target
from .._structured import StructuredBenchmark, StructuredConfig
from .figures import FIGURES, link_findings
from .matching import Names, Sighting, cover
from .reader import graph_of, read_expected, read_export

# The id of a record that stands for the whole graph, not for one entity.
_WHOLE = "(graph)"


@dataclass(frozen=True)
class LinkageConfig(PaceConfig, StructuredConfig):
    pass


@register_benchmark("linkage")
class Linkage(StructuredBenchmark[LinkageConfig, Graph]):
    """Count the expected entities and edges that a knowledge graph holds, and list its orphans and missing links.

    --predictions is an export of the graph. A live target gets each entity's id as its question, and gives
    {"entities": [...], "edges": [...]} around it; if the request has no place for the id, it is asked once.
    """

    config_type = LinkageConfig
    figures = FIGURES
    default_gates: Mapping[str, float] = {"entity_coverage": 0.9, "edge_coverage": 0.9, "cross_linked": 0.5}
    _examples = (
        "run linkage --gold gold/links.json --predictions export.json",
        "run linkage --gold gold/links.json --http http://127.0.0.1:8080/graph --gates verified_share=0.5",
    )
    _demo_gold = "linkage.json"

    def _read_gold(self, path: Path, note: Callable[[str], None]) -> Graph:
        return read_expected(path, note)

    def _prepare(self, config: LinkageConfig) -> None:
        super()._prepare(config)
        self._names = Names(self._expected)

    def _requests(self) -> Sequence[Case]:
        return [Case(node.id, node.id, extra={"name": node.name or node.id}) for node in self._expected.nodes]

    def _read_output(self, place: str, output: object, whole: object) -> Mapping[str, object]:
        return self._names.sight(graph_of(place, output))._asdict()

    @uncollected()
    def _target(self, config: LinkageConfig) -> Target:
        target = super()._target(config)
        if isinstance(target, PredictionsFile):
            self._given = self._names.sight(read_export(target.path, self._context.notes.append))
        return target

    def _execute(self, target: Target, config: LinkageConfig) -> Iterator[Record | list[Record]]:
        if not isinstance(target, Service):
            yield Record(_WHOLE, data=self._given._asdict())
            return
        cases, whole = self._requests(), Case(_WHOLE, _WHOLE, extra={"name": _WHOLE})
        if target.show_request(cases[0], {}) == target.show_request(whole, {}):
            cases = [whole]
        seen = set[object]()
        for records in each_case(self._context, target, [(case, {}) for case in cases], noun="request"):
            yield [_news(record, seen) for record in records]

    @uncollected()
    def _measure(self, records: Iterator[Record], config: LinkageConfig) -> Findings:
        sightings = {record.qid: _sighting(record.data) for record in records if not record.failure}
        expected = self._expected
        if _WHOLE not in sightings:
            # A request that failed says nothing of its entity, or of that entity's edges.
            expected = Graph(
                tuple(node for node in expected.nodes if node.id in sightings),
                tuple(edge for edge in expected.edges if edge.source in sightings and edge.target in sightings),
            )
        outside = sum(sighting.outside for sighting in sightings.values())
        return link_findings(cover(expected, sightings.values()), bool(self._expected.edges), outside)


def _sighting(data: Mapping[str, Any]) -> Sighting:
    entities = [(name, tuple(types)) for name, types in data["entities"]]
    return Sighting(entities, [Edge(*edge) for edge in data["edges"]], data["linked"], data["outside"])


def _news(record: Record, seen: set[object]) -> Record:
    """Without what earlier replies showed, since an endpoint may give the whole graph for every entity."""
    if record.failure:
        return record
    entities, edges, linked, outside = _sighting(record.data)
    new = [[item for item in part if item not in seen] for part in (entities, edges, linked)]
    seen.update(*new)
    return dataclasses.replace(record, data=dict(zip(Sighting._fields, [*new, outside * any(new)])))
