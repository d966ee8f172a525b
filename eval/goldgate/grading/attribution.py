"""Finds a value that an answer gives to something else than was asked, in prose or in a table."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from .conflicts import opposite_roots
from .labels import Labels, value_shape
from .terms import NAME, PLAIN, YEAR, Term

# This keeps the work for one value bounded.
_RIVALS = 20
# The most terms in which two labels may differ and still be read as parallel.
_BRIEF = 3
_DEFINED, _DEFINED_CHARS = re.compile(r"\b(?:the|your)(?: [\w-]+){1,3} is \**$", re.IGNORECASE), 60


class Attribution:
    """The values of one answer. One that is `expected` is no rival, since the gold row asks for it too."""

    def __init__(
        self, text: str, terms: Sequence[Term], question: Sequence[Term], expected: Callable[[Term], bool]
    ) -> None:
        self.terms, self.question, self.expected = terms, question, expected
        self.asked = {term.root for term in question}
        self.labels = Labels(text, terms, self.asked)
        self._rivals: dict[str, list[tuple[Term, list[Term]]]] = {}

    def other_subject(self, value: Term) -> Term | None:
        """What a value is given to, if the answer has another value for what was asked."""
        if not value_shape(value) or value.root in self.asked:
            return None
        label = self.labels.of(value)
        for rival, rival_label in self._rivals_of(value_shape(value)):
            subject = self._displaced(value, label, rival, rival_label) if rival.root != value.root else None
            if subject and not self.expected(rival):
                return subject
        return self._sibling(label) if value.is_number else None

    def _displaced(self, value: Term, label: list[Term], rival: Term, rival_label: list[Term]) -> Term | None:
        """The subject of a value, where that of a rival value is the one in the question."""
        shared = {term.root for term in label} & {term.root for term in rival_label}
        own = [term for term in label if term.root not in shared]
        theirs = [term for term in rival_label if term.root not in shared]
        asked = [term for term in theirs if term.root in self.asked]
        if not own or not asked or any(self._is_wanted(term) for term in own):
            return None
        in_table = self.labels.in_table(value)
        brief = max(len(own), len(theirs)) <= _BRIEF
        if value.is_number or in_table:
            for term in own:
                if any(self._named_alike(term, other, brief) for other in asked):
                    return term
        # Unnamed subjects show only where two statements are alike but for them.
        if not brief or len(asked) < len(theirs):
            return None
        if in_table or (value.is_number and len(own) <= len(theirs) + min(len(shared), 1)):
            return own[0]
        if value.is_number and self._is_defined(value) and self._is_defined(rival):
            return own[0]
        if opposed := [term for term in own if any(other.root in opposite_roots(term.root) for other in asked)]:
            return opposed[0]
        return (
            own[0]
            if shared and len(own) == len(theirs) == 1 and len(label) <= _BRIEF and label[0].first > value.first
            else None
        )

    def _is_defined(self, value: Term) -> bool:
        """Whether a value ends a clause such as "the copay is $20"."""
        return bool(_DEFINED.search(self.labels.text, max(value.span[0] - _DEFINED_CHARS, 0), value.span[0]))

    def _is_wanted(self, term: Term) -> bool:
        return term.root in self.asked or (bool(value_shape(term)) and self.expected(term))

    def _named_alike(self, term: Term, asked: Term, brief: bool) -> bool:
        if asked.is_identifier or asked.shape == YEAR:
            return term.shape == asked.shape
        return brief and term.capital and term.shape in (PLAIN, NAME) and asked.root in self._asked_names

    def _sibling(self, label: Sequence[Term]) -> Term | None:
        """V-1, in an answer that never names the V-2 of the question."""
        for term in label:
            if term.shape in self._unanswered_shapes and not self.expected(term):
                return term
        return None

    @cached_property
    def _asked_names(self) -> set[str]:
        return {term.root for term in self.question if term.shape == NAME}

    @cached_property
    def _unanswered_shapes(self) -> set[str]:
        """The shapes of the identifiers in the question, if the answer names none of them. P-1 names P-1A too."""
        identifiers = [term for term in self.question if term.is_identifier]
        said = {_family(term) for term in self.terms if term.is_identifier}
        if any(_family(term) in said for term in identifiers):
            return set()
        return {term.shape for term in identifiers}

    def _rivals_of(self, shape: str) -> list[tuple[Term, list[Term]]]:
        """The values of a shape whose labels have the most of the question, with those labels."""
        if shape not in self._rivals:
            values = [term for term in self.terms if value_shape(term) == shape and term.root not in self.asked]
            rivals = [(term, self.labels.of(term)) for term in values]
            rivals.sort(key=lambda rival: -sum(term.root in self.asked for term in rival[1]))
            self._rivals[shape] = rivals[:_RIVALS]
        return self._rivals[shape]


def _family(identifier: Term) -> str:
    return identifier.root.rstrip("abcdefghijklmnopqrstuvwxyz")
