"""Reads a gold set. Every `--gold` comes through here."""

from __future__ import annotations

import difflib
import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..core.case import Case
from ..core.jsontext import canonical
from ..formats.headers import bare
from .cells import is_empty, is_passage
from .further import KNOWN, MARKS, unused
from .importing import read_source
from .names import role_of
from .rows import FIELDS, SET_ASIDE, content, no_questions
from .source import Source


@dataclass(frozen=True)
class GoldSet:
    path: Path
    cases: tuple[Case, ...]
    notes: tuple[str, ...] = ()

    @cached_property
    def by_qid(self) -> Mapping[str, Case]:
        return {case.qid: case for case in self.cases}

    @cached_property
    def sha256(self) -> str:
        """A hash of what the set says, whatever its format, line ends, order of rows or spelling of yes and no."""
        rows = sorted(canonical(content(case)) for case in self.cases)
        return hashlib.sha256("\n".join(rows).encode()).hexdigest()

    def unread_fields(self) -> dict[str, str]:
        """The further fields that look like gold fields, each with the one that it looks like."""
        names = sorted({name for case in self.cases for name in case.extra if not name.startswith(SET_ASIDE)})
        fields = (*FIELDS, *KNOWN)
        meant = {
            name: near
            for name in unused(names)
            for near in difflib.get_close_matches(name.lower(), fields, n=1, cutoff=0.85)
        }
        for case in self.cases:
            meant |= {name: field for name in case.extra if (field := _lacking_field(case, name))}
        return meant

    def misspelt_fields(self) -> list[str]:
        """Further fields are allowed, so a misspelt one would otherwise drop a check without a word."""
        return [
            f'{self.path}: the field "{name}" is not used in grading. Did you mean "{field}"?'
            for name, field in self.unread_fields().items()
        ]


def _lacking_field(case: Case, name: str) -> str | None:
    """The gold field that the case lacks, and for which this further field has a usual name."""
    role, value = role_of(name), case.extra[name]
    if role in MARKS and bare(name) != role and not case.cluster:
        return role if {*MARKS} <= set(map(role_of, case.extra)) else None
    if role is None or not case.answerable or is_empty(value):
        return None
    if role in ("answer", "reference") and not case.reference_answers:
        return "reference_answers"
    if role == "plain_answer" and not case.has_facts:
        return "reference_answers"
    # An import of Ragas makes up such ids for contexts that have none.
    if role == "gold_citations" and name != "reference_context_ids":
        return None if case.gold_citations or is_passage(value) else role
    if role == "expect_calls":
        return role if case.expect_calls is None else None
    if role in ("must_all", "must_not", "forbid_calls"):
        return None if getattr(case, role) else role
    if role in ("answerable", "unanswerable"):
        return "answerable"
    return "history" if role == "history" and "history" not in case.extra else None


def read_gold(path: Path) -> GoldSet:
    source = Source(path)
    cases = tuple(case for _, case in read_source(source))
    if source.faults:
        raise source.faults[0]
    if not cases:
        raise no_questions(path)
    return GoldSet(path, cases, (*source.notes, *source.warnings, *source.errors, *decimal_ids(path, cases)))


def decimal_ids(path: Path, cases: Iterable[Case]) -> list[str]:
    """pandas writes whole numbers as 7.0 once their column has a gap. But 7.0 could also be a section's number."""
    cited = [name for case in cases for name in case.gold_citations]
    if not cited or not all(re.fullmatch(r"\d+\.0", name) for name in cited):
        return []
    return [f'{path}: every gold citation ends in .0, and "{cited[0]}" is not "{cited[0][:-2]}". Check the ids.']
