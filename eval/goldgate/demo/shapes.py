"""What is known of a body of documents: the entities in them, the evidence that they give, and how they link."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

GAP = "gap"
STATUSES = (GAP, "covered", "unverified_evidence")

_LABEL_BREAK = re.compile(r"[\s_\-–—/\\.,;:()\[\]]+")


class Mention(NamedTuple):
    """Offsets count characters, with the end left out. A bare mention has none, and -1 in their place."""

    type: str
    text: str
    start: int = -1
    end: int = -1

    @property
    def is_bare(self) -> bool:
        return self.start < 0


class LabelledText(NamedTuple):
    """Texts with the same `document` are resampled together."""

    id: str
    text: str
    mentions: tuple[Mention, ...]
    document: str


class Asset(NamedTuple):
    id: str
    kind: str


class Evidence(NamedTuple):
    """A document, and the assets that it is linked to."""

    id: str
    type: str
    assets: tuple[str, ...]


class Clause(NamedTuple):
    id: str
    applies_to: tuple[str, ...]
    requires: str


@dataclass(frozen=True)
class Manifest:
    assets: tuple[Asset, ...]
    documents: tuple[Evidence, ...]
    clauses: tuple[Clause, ...]


class Node(NamedTuple):
    id: str
    name: str = ""
    types: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()


class Edge(NamedTuple):
    source: str
    relation: str
    target: str
    verified: bool = False


@dataclass(frozen=True)
class Graph:
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]


def folded(text: str) -> str:
    """Text without the differences of case, spacing and Unicode form."""
    return " ".join((text if text.isascii() else unicodedata.normalize("NFKC", text)).casefold().split())


def label_words(label: str) -> list[str]:
    return [word for word in _LABEL_BREAK.split(folded(label)) if word]


@lru_cache(maxsize=2**12)
def label_key(label: str) -> str:
    """What the labels `supplied_by`, `SUPPLIED BY` and `suppliedBy` have in common."""
    return "".join(label_words(label)) or label
