"""Finds where an answer says the opposite of a reference, or puts something else in the place of one of its terms."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import combinations, permutations, takewhile
from typing import NamedTuple

from . import lexicon, wording
from .claims import Claims
from .labels import Labels
from .matching import Span
from .quantities import read
from .terms import NAME, PLAIN, Term, word_root
from .tokens import STOP

# How many occurrences of one root are compared, and how many values in pairs. This keeps the work linear.
_OCCURRENCES, _VALUES = 50, 12
# Two clauses speak of the same thing if each holds this share of the other.
_ALIKE = 0.5
# In tokens.
_INSERTION = 15


class Conflict(NamedTuple):
    """The answer's text at `span` stands against a term of the reference. If not `plain`, it may be a paraphrase."""

    term: Term
    span: Span
    plain: bool


class Alignment:
    """Pairs each term of a reference with its partner: its occurrence in the answer's clause most like its own."""

    def __init__(self, reference: Claims, answer: Claims, asked: Collection[str]) -> None:
        self.reference, self.answer, self.asked = reference, answer, asked
        self.partners = {term.first: partner for term in reference.terms if (partner := self._partner(term))}

    def conflicts(self) -> list[Conflict]:
        """The plain ones first."""
        found = [*self._other_polarity(), *self._opposites(), *self._replaced(), *self._swapped(), *self._moved()]
        found += [*self._sidelined(), *self._multiplied()]
        return sorted(found, key=lambda conflict: not conflict.plain)

    def lost_denial(self) -> bool:
        """Whether a clause of the reference denies something, and no clause that shares a term with it does."""
        denials = {term.clause for term in self.reference.terms if self.reference.is_negated(term)}
        for term, partner in self._pairs():
            if (
                self._same_bound(term, partner)
                or self.answer.is_negated(partner)
                or self.answer.denied.get(partner.clause)
            ):
                denials.discard(term.clause)
        return bool(denials)

    def stand_in(self, missing: Sequence[Term]) -> Conflict | None:
        """A word of the answer's own beside the neighbour of a missing term: "to legal" for "to payroll"."""
        for other in self.answer.terms:
            if other.root not in self.reference.by_root and other.root not in self.asked:
                for term in missing:
                    if self._fit(term, other):
                        return Conflict(term, other.span, plain=False)
        return None

    def other_role(self, part: Term) -> Conflict | None:
        """A clause that says of another what was asked: "founded in Oslo, but based in Bergen", for a base in Oslo."""
        clause = self.partners[part.first].clause
        own = self.answer.clause_roots[clause]
        if part.shape != NAME or own.issubset(self.reference.by_root) or not own.isdisjoint(self.asked):
            return None
        lacking = self.reference.clause_roots[part.clause].intersection(self.asked)
        for term in self.answer.terms:
            if term.root in lacking and term.clause != clause and not self.answer.is_negated(term):
                for other in self.answer.clauses[term.clause]:
                    if (
                        other.shape == NAME
                        and other.root not in self.reference.by_root
                        and other.root not in self.asked
                    ):
                        return Conflict(part, self.answer.clause_span(other), plain=False)
                lacking.discard(term.root)
        return None

    def held(self, term: Term, other: Term) -> float:
        """The share of a reference's clause that a clause of the answer holds."""
        roots = self.reference.clause_roots[term.clause]
        return len(roots & self.answer.clause_roots[other.clause]) / len(roots)

    def _alike(self, term: Term, other: Term) -> bool:
        """Whether the clauses of two terms are much the same, those terms aside."""
        theirs = self.reference.clause_roots[term.clause] - {term.root}
        ours = self.answer.clause_roots[other.clause] - {other.root}
        return len(theirs & ours) >= _ALIKE * max(len(theirs), len(ours))

    def _fit(self, term: Term, other: Term) -> int:
        """How many neighbours two terms share, side by side."""
        sides = zip(self.reference.neighbours[term.first], self.answer.neighbours[other.first])
        return sum(1 for theirs, ours in sides if theirs and theirs == ours)

    def _same_polarity(self, term: Term, other: Term) -> bool:
        return self.reference.is_negated(term) == self.answer.is_negated(other)

    def _same_bound(self, term: Term, other: Term) -> bool:
        """Whether the answer has "up to 5" for "not more than 5"."""
        return bool(self.reference.denied.get(term.clause)) and any(
            word_root(theirs) in self.reference.clause_roots[term.clause]
            and word_root(ours) in self.answer.clause_roots[other.clause]
            for theirs, ours in wording.DENIED_BOUNDS
        )

    def _partner(self, term: Term) -> Term | None:
        return max(
            self.answer.by_root.get(term.root, [])[:_OCCURRENCES],
            key=lambda other: (self.held(term, other), self._fit(term, other), self._same_polarity(term, other)),
            default=None,
        )

    def _pairs(self) -> list[tuple[Term, Term]]:
        return [(term, self.partners[term.first]) for term in self.reference.terms if term.first in self.partners]

    def _other_polarity(self) -> Iterator[Conflict]:
        for term, partner in self._pairs():
            if self._same_bound(term, partner) and not self.answer.denied.get(partner.clause):
                continue
            theirs = self.reference.denied.get(term.clause, [])
            ours = self.answer.denied.get(partner.clause, [])
            span = self.answer.clause_span(partner)
            same_words = self.reference.clause_roots[term.clause] == self.answer.clause_roots[partner.clause]
            # A denial may reach a clause from outside it: "Not covered: floods".
            both_deny = not (theirs and ours) and self.reference.is_negated(term) and self.answer.is_negated(partner)
            if same_words and len(theirs) % 2 != len(ours) % 2 and not both_deny:
                yield Conflict(term, span, plain=not self._denied_later(partner))
            # Word order moves a negation's reach: "dental is not covered", and "it does not cover dental".
            if self._same_polarity(term, partner) or (theirs and theirs == ours):
                continue
            denying, affirming = (theirs, ours) if self.reference.is_negated(term) else (ours, theirs)
            # A negation in other words: "may not smoke" and "smoking is banned".
            if set(affirming) - set(denying):
                if term.root in denying:
                    yield Conflict(term, span, plain=False)
                continue
            # Two negations may come to the same as none: "not without a receipt" and "with a receipt".
            doubled = len(denying) == 2 and not affirming
            if self._alike(term, partner):
                outright = term.root in denying or self.held(term, partner) == 1
                if outright or self.answer.is_negated(partner):
                    yield Conflict(term, span, plain=outright and not doubled and not self._denied_later(partner))
                continue
            denies_part = self.answer.is_negated(partner) and (term.shape or term.root not in self.asked)
            if denies_part or (term.root in denying and self.held(term, partner) >= _ALIKE):
                yield Conflict(term, span, plain=False)

    def _denied_later(self, term: Term) -> bool:
        """Whether a term may be the subject of a denial past an insertion: "Floods, however small, are not covered"."""
        tokens, end = self.answer.passage.tokens, self.answer.clauses[term.clause][-1].end
        rest = list(takewhile(lambda token: token.pause < STOP, tokens[end : end + _INSERTION]))
        if not rest or not rest[0].pause or self.answer.is_negated(term):
            return False
        return any(
            verb.pause and verb.word in lexicon.AUXILIARIES and following.word == "not"
            for verb, following in zip(rest, rest[1:])
        )

    def _opposites(self) -> Iterator[Conflict]:
        for term in self.reference.terms:
            partner = self.partners.get(term.first)
            own = self.held(term, partner) if partner else 0
            for root in sorted(opposite_roots(term.root) - self.reference.clause_roots[term.clause]):
                for other in self.answer.by_root.get(root, [])[:_OCCURRENCES]:
                    if not self._same_polarity(term, other) or term.root in self.answer.clause_roots[other.clause]:
                        continue
                    if self.held(term, other) >= own and self._alike(term, other):
                        in_place = term.root not in self.asked or self._fit(term, other) > 0
                        # "Kept up to 9 days" is "deleted after 9 days", so the words around these must be the same.
                        if word_root("later") in (term.root, root):
                            in_place = self.reference.neighbours[term.first] == self.answer.neighbours[other.first]
                        yield Conflict(term, self.answer.clause_span(other), plain=own < _ALIKE and in_place)
                    elif not partner and root not in self.reference.by_root and self.held(term, other) > 0:
                        yield Conflict(term, self.answer.clause_span(other), plain=False)

    def _replaced(self) -> Iterator[Conflict]:
        """A new term between the same neighbours. Another name or number is wrong. Another word may be a synonym."""
        kept = {(term.root, self.answer.neighbours[term.first]) for term in self.answer.terms}
        own_places = {(term.root, self.reference.neighbours[term.first]) for term in self.reference.terms}
        in_place = {
            (_kind(term), self.answer.neighbours[term.first]): term
            for term in self.answer.terms
            if term.is_numbered or term.root not in self.reference.by_root
        }
        for term in self.reference.terms:
            place = self.reference.neighbours[term.first]
            other = in_place.get((_kind(term), place))
            if not other or (term.root, place) in kept or not any(place) or not self._same_polarity(term, other):
                continue
            if (other.root, place) in own_places:
                continue
            absent = term.root not in self.answer.by_root
            if not term.is_numbered and (not absent or other.root in self.asked):
                continue
            if term.shape == PLAIN and term.root in self.asked:
                continue
            if self._alike(term, other):
                yield Conflict(term, other.span, plain=absent and PLAIN not in (term.shape, other.shape))
            elif all(place) and absent:
                yield Conflict(term, other.span, plain=False)

    def _sidelined(self) -> Iterator[Conflict]:
        """A term that is there, but apart from its neighbours, which a new one has: "lasts 3 days, or 6 on request"."""
        new = [term for term in self.answer.terms if term.root not in self.reference.by_root]
        new = [term for term in new if term.root not in self.asked][:_OCCURRENCES]
        for term, partner in self._pairs():
            if term.root in self.asked or self._fit(term, partner):
                continue
            for other in new:
                if other.shape != term.shape or other.clause == partner.clause or not self._fit(term, other):
                    continue
                said_otherwise = not self.answer.clause_roots[partner.clause].issubset(self.reference.by_root)
                if self._same_polarity(term, other) and (term.amount or (said_otherwise and self._alike(term, other))):
                    yield Conflict(term, self.answer.clause_span(other), plain=False)

    def _multiplied(self) -> Iterator[Conflict]:
        """The answer has "twice the fee" for "the fee"."""
        for term in self.answer.terms:
            if self.answer.passage.tokens[term.first].word in wording.MULTIPLES:
                parts = self.reference.by_root.get(self.answer.neighbours[term.first][1])
                if parts and term.root not in self.reference.by_root and term.root not in self.asked:
                    yield Conflict(parts[0], self.answer.clause_span(term), plain=False)

    def _swapped(self) -> Iterator[Conflict]:
        """Two terms of a kind, each with the other's neighbours: Ana reports to Bo, and Bo reports to Ana."""
        pairs = [(term, partner) for term, partner in self._pairs() if term.amount or term.root not in self.asked]
        for (one, first), (other, second) in combinations(pairs[:_OCCURRENCES], 2):
            if one.root == other.root or _kind(one) != _kind(other):
                continue
            if self._fit(other, first) <= self._fit(one, first) or self._fit(one, second) <= self._fit(other, second):
                continue
            if one.shape and one.shape != NAME:
                yield Conflict(one, self.answer.clause_span(second), plain=True)
            elif _passive(self.reference, one) == _passive(self.answer, first):
                yield Conflict(one, self.answer.clause_span(second), plain=one.capital and other.capital)

    def _moved(self) -> Iterator[Conflict]:
        """A value that is said of what the reference says another of. It is plain if the two changed places."""
        values = [term for term, _ in self._pairs() if term.shape and term.root not in self.asked][:_VALUES]
        if len(values) < 2:
            return
        theirs = Labels(self.reference.passage.text, self.reference.terms, self.asked)
        ours = Labels(self.answer.passage.text, self.answer.terms, self.asked)
        labels = {term: _roots(theirs.of(term)) for term in values}
        said = {term: [_roots(ours.of(one)) for one in self.answer.by_root[term.root][:_VALUES]] for term in values}

        def moved(term: Term, other: Term) -> bool:
            return all(len(label & labels[other]) > len(label & labels[term]) for label in said[term])

        for one, other in permutations(values, 2):
            first, second = self.partners[one.first], self.partners[other.first]
            in_one_range = first.end == second.first or second.end == first.first
            if one.shape == other.shape and not in_one_range and moved(one, other):
                yield Conflict(other, self.answer.clause_span(first), plain=moved(other, one))


def _roots(terms: Sequence[Term]) -> set[str]:
    return {term.root for term in terms}


def _kind(term: Term) -> str:
    """A name may stand in the place of a word, and a word in that of a name."""
    return PLAIN if term.shape == NAME else term.shape


def _passive(claims: Claims, term: Term) -> bool:
    clause = claims.clauses[term.clause]
    return any(token.word == "by" for token in claims.passage.tokens[clause[0].first : clause[-1].end])


def opposite_roots(root: str) -> set[str]:
    roots = set(_opposites().get(root, ()))
    for prefix in wording.NEGATIVE_PREFIXES:
        if len(root) > 3:
            roots.add(prefix + root)
        if root.startswith(prefix) and len(root) > len(prefix) + 3:
            roots.add(root.removeprefix(prefix))
    return roots


@cache
def _opposites() -> dict[str, set[str]]:
    opposites: dict[str, set[str]] = {}
    for pair in (*lexicon.OPPOSITES, *wording.OPPOSITES):
        one, other = (word_root(read(word)[0].key) for word in pair)
        opposites.setdefault(one, set()).add(other)
        opposites.setdefault(other, set()).add(one)
    return opposites
