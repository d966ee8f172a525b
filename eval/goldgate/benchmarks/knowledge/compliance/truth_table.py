"""Derives from a manifest which clauses apply to which assets, and which of those pairs lack evidence."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from ....demo.shapes import GAP, Asset, Clause, Manifest, label_key, label_words


class Pair(NamedTuple):
    """`evidence` has the ids of the documents of the required type that are linked to the asset."""

    clause: Clause
    asset: Asset
    evidence: tuple[str, ...]

    @property
    def is_gap(self) -> bool:
        return not self.evidence

    @property
    def key(self) -> tuple[str, str]:
        return self.clause.id, self.asset.id


def derive(manifest: Manifest) -> Iterator[Pair]:
    """By clause and then by asset, each in the manifest's order."""
    named: dict[str, list[int]] = defaultdict(list)
    for index, asset in enumerate(manifest.assets):
        for name in {"all", label_key(asset.kind), *label_words(asset.kind)}:
            named[name].append(index)
    evidence: dict[tuple[str, str], list[str]] = defaultdict(list)
    for document in manifest.documents:
        for linked in document.assets:
            evidence[linked, label_key(document.type)].append(document.id)
    for clause in manifest.clauses:
        required = label_key(clause.requires)
        for index in sorted({index for name in clause.applies_to for index in named.get(label_key(name), ())}):
            asset = manifest.assets[index]
            yield Pair(clause, asset, tuple(evidence.get((asset.id, required), ())))


def classify(pair: Pair, reported: Mapping[tuple[str, str], str]) -> Literal["tp", "fp", "fn", "tn"]:
    """A pair that is not reported counts as no gap reported."""
    if reported.get(pair.key) == GAP:
        return "tp" if pair.is_gap else "fp"
    return "fn" if pair.is_gap else "tn"
