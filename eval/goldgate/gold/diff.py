"""Which questions were added, removed and changed between two states of a gold set."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..core.case import Case
from .rows import field_contents

# A short digest of each field, by qid. It explains a change; the SHA-256 of the whole set is what detects one.
Digests = Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class Changes:
    """`changed` gives the names of the fields that differ, by qid."""

    added: tuple[str, ...]
    removed: tuple[str, ...]
    changed: Mapping[str, tuple[str, ...]]

    def __str__(self) -> str:
        return f"{len(self.added):,} added, {len(self.removed):,} removed, {len(self.changed):,} changed"


def digests(cases: Iterable[Case]) -> Digests:
    return {
        case.qid: {name: hashlib.sha256(text.encode()).hexdigest()[:8] for name, text in field_contents(case).items()}
        for case in cases
    }


def changes(old: Digests, new: Digests) -> Changes:
    return Changes(
        added=tuple(qid for qid in new if qid not in old),
        removed=tuple(qid for qid in old if qid not in new),
        changed={
            qid: tuple(name for name in {**old[qid], **fields} if old[qid].get(name) != fields.get(name))
            for qid, fields in new.items()
            if old.get(qid, fields) != fields
        },
    )
