"""One answer to one question, and whether the answer stands by a fact that occurs in it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from ..core.fact import Fact, NumberFact
from ..core.grade import Grade
from . import lexicon, wording
from .amounts import Amount, gives_amount, named_scale, nearly_gives, off_by_rounding
from .attribution import Attribution
from .guesses import guess_lists
from .matching import Hit, Passage, Span, occurrences, phrase, stands_alone
from .negation import Scopes
from .negation.cues import Cues
from .negation.hedges import Rivals, retracts
from .quantities import unit_name
from .reasons import Objection, quote
from .terms import BARE_NUMBER, Term, read_terms, sole_amount, terms_of
from .tokens import NUMBER, NUMERIC
from .working import Working, is_worked

_GUESS_WORDS = wording.GUESSING | {"or"}
_NEAR = 12


class Reading:
    """Nothing is worked out until a fact has been found. `expected` holds all that the gold row asks for."""

    def __init__(self, passage: Passage, question: str, cues: Cues, expected: Sequence[Fact]) -> None:
        self.passage, self.question, self.cues, self.expected = passage, question, cues, expected
        self.rivals = Rivals(passage.tokens, question, expected)

    @cached_property
    def scopes(self) -> Scopes:
        return Scopes(self.passage, self.question, self.cues)

    @cached_property
    def terms(self) -> list[Term]:
        return read_terms(self.passage)

    @cached_property
    def asked(self) -> set[str]:
        return {term.root for term in terms_of(self.question)}

    @cached_property
    def scale(self) -> int:
        return named_scale(phrase(self.question)[0])

    @cached_property
    def rounds(self) -> bool:
        """Version 3.14 does not round to 3.1."""
        return wording.ASKING_LABEL.isdisjoint(token.word for token in phrase(self.question)[0])

    def states(self, facts: Sequence[Fact]) -> Grade | None:
        """None if no fact occurs at all."""
        return self.judge(hit for fact in facts for hit in self.hits(fact))

    def asserts(self, fact: Fact) -> Grade | None:
        """Whether a forbidden fact is put forward in any way, even as a guess or as something later retracted."""
        return self.judge(occurrences(self.passage, fact), banned=True)

    def hits(self, fact: Fact) -> Iterator[Hit]:
        """Of a fact that is retracted in the end, only the retraction."""
        hits = list(occurrences(self.passage, fact))
        if len(hits) > 1:
            cue = self.scopes.cancelling(hits[-1].places)
            if cue and retracts(self.passage.tokens, hits[-2], hits[-1], cue):
                hits = [hits[-1]]
        yield from hits
        if isinstance(fact, str) and not hits and sole_amount(fact) and self.scale > 1:
            yield from self.amount_hits(fact, rounding=False)
        if isinstance(fact, str) and not hits and self._has_table and (wanted := sole_amount(fact)) and wanted.unit:
            yield from self._cell_hits(wanted)

    def _cell_hits(self, wanted: Amount) -> Iterator[Hit]:
        """Where a table has the number in a cell, and its unit in the head of the row or column."""
        labels, tokens = self._attribution.labels, self.passage.tokens
        for term in self.terms:
            in_cell = term.shape == BARE_NUMBER and labels.in_table(term)
            units = [unit_name(tokens[head.first]) for head in labels.of(term)] if in_cell else []
            if term.amount and term.amount.value == wanted.value and wanted.unit in units:
                yield self.passage.hit(term.first, term.end)

    def amount_hits(self, fact: str, rounding: bool) -> Iterator[Hit]:
        """Where a fact that is one amount is given in another scale or unit, or with more digits."""
        wanted, tokens = sole_amount(fact), self.passage.tokens
        # A number that the question holds may only have been repeated.
        if wanted is None or self.asked.issuperset(term.root for term in terms_of(fact)):
            return
        for found in self.passage.amounts:
            # "30 staff" is not 30 days, whereas a bare "30" may be.
            counts_other = found.end < len(tokens) and not tokens[found.end].pause and not found.unit
            if wanted.unit and counts_other and tokens[found.end].word not in lexicon.FUNCTION_WORDS:
                continue
            if found.first and tokens[found.first - 1].word in lexicon.LABELS and not found.unit:
                continue
            whole = (wanted.per and found.per) or stands_alone(self.passage, found.first, found.end)
            if whole and gives_amount(wanted, found, self.scale, rounding and self.rounds):
                yield self.passage.hit(found.first, found.end)

    def near_hits(self, wanted: Amount) -> Iterator[Hit]:
        """Where an amount is given so nearly that rules cannot call it wrong."""
        if not self.rounds:
            return
        worked = is_worked(self.passage.text)
        for found in self.passage.amounts:
            if nearly_gives(wanted, found, self.scale) or (worked and off_by_rounding(wanted, found)):
                yield self.passage.hit(found.first, found.end)

    def judge(self, hits: Iterable[Hit], banned: bool = False) -> Grade | None:
        """A pass for the first occurrence that stands, or else a miss for the first that does not."""
        first: tuple[Hit, Objection] | None = None
        cancelled: set[int] = set()
        for hit in hits:
            cue = self.scopes.cancelling(hit.places)
            objection = Objection("is cancelled by", cue.span) if cue else self.objection(hit.places, banned)
            if objection:
                first = first or (hit, objection)
                cancelled.update(hit.places)
            elif cancelled.isdisjoint(hit.places):
                return Grade(True, f"states {self.quote(hit.span)}", hit.span)
        return self.miss(first[0].span, first[1]) if first else None

    def miss(self, span: Span, objection: Objection) -> Grade:
        reason = f"{self.quote(span)} {objection.why} {self.quote(objection.span)}"
        return Grade(False, reason, (min(span[0], objection.span[0]), max(span[1], objection.span[1])))

    def objection(self, places: Sequence[int], banned: bool = False) -> Objection | None:
        """Why the tokens at some places are not the answer, though nothing negates them."""
        if former := self.rivals.superseding(places, banned):
            return Objection("is cancelled by", former.span)
        if banned or not places:
            return None
        if withdrawn := self.rivals.withdrawing(places):
            return Objection("is cancelled by", withdrawn.span)
        if bound := self._bound(places):
            return Objection("is only a bound, after", bound)
        if not self._may_have_rivals(places):
            return None
        first, end = bisect_left(self._ends, places[0] + 1), bisect_left(self._firsts, places[-1] + 1)
        for term in self.terms[first:end]:
            guesses = self._guesses.get(term.first)
            if guesses and not (guesses[0].first >= places[0] and guesses[-1].first <= places[-1]):
                return Objection("is one of the alternatives in", (guesses[0].span[0], guesses[-1].span[1]))
            if self._working and (step := self._working.step_to(term, self._is_expected)):
                return Objection("is only a step in working out", step)
            if subject := self._attribution.other_subject(term):
                return Objection("is said of something that was not asked about:", subject.span)
        return None

    def quote(self, span: Span) -> str:
        return quote(self.passage.text[span[0] : span[1]])

    def _may_have_rivals(self, places: Sequence[int]) -> bool:
        """A quick look, since most occurrences are no number, and stand in no list, table or pair of like clauses."""
        tokens, first, end = self.passage.tokens, places[0], places[-1] + 1
        if self._has_table or any(token.word in _GUESS_WORDS for token in tokens[max(first - _NEAR, 0) : end + _NEAR]):
            return True
        numerals = sum(tokens[at].kind in NUMERIC for at in places)
        if numerals or tokens[first].word == "a":
            return self._numerals > numerals
        if end == len(tokens) or tokens[end].pause or tokens[end].word in lexicon.FUNCTION_WORDS:
            return False
        nearby = tokens[max(first - _NEAR, 0) : end + _NEAR]
        return sum(token.key == tokens[end].key for token in nearby) > 1

    @cached_property
    def _numerals(self) -> int:
        return sum(token.kind in NUMERIC for token in self.passage.tokens)

    @cached_property
    def _has_table(self) -> bool:
        return "|" in self.passage.text

    def _bound(self, places: Sequence[int]) -> Span | None:
        """The "<" or "fewer than" before a number, where the question asks for a count and not for a limit."""
        tokens, at = self.passage.tokens, places[0]
        if at == 0 or tokens[at].kind != NUMBER or tokens[at - 1].word not in ("<", ">", "than"):
            return None
        lead = [token.word for token in tokens[max(at - 6, 0) : at]]
        asking = [token.word for token in phrase(self.question)[0]]
        if not wording.LIMITING.isdisjoint([*lead, *asking]) or not lexicon.NEGATORS.isdisjoint(lead):
            return None
        sign = tokens[at - 1]
        if sign.word == "than":
            counted = "many" in asking and len(places) == 1 and lead[-2:-1] in (["fewer"], ["less"], ["more"])
            return (tokens[at - 2].start, sign.end) if counted else None
        # Elsewhere ">" is an arrow, the end of a tag, a quotation or a step in a menu.
        compares = self.passage.text[sign.start] == sign.word and sign.gap.strip(" *:") == ""
        if at > 1:
            compares = compares and (sign.word == "<" or lead[-2] in lexicon.FUNCTION_WORDS) and sign.gap != ""
        elif sign.word == ">":
            compares = compares and not tokens[at].gap
        return (sign.start, sign.end) if compares and (len(places) == 1 or "many" in asking) else None

    @cached_property
    def _firsts(self) -> list[int]:
        return [term.first for term in self.terms]

    @cached_property
    def _ends(self) -> list[int]:
        return [term.end for term in self.terms]

    def _is_expected(self, term: Term) -> bool:
        return term.root in self._expected_roots

    @cached_property
    def _expected_roots(self) -> set[str]:
        texts = [f"{fact.number} {fact.unit}" if isinstance(fact, NumberFact) else fact for fact in self.expected]
        return {term.root for text in texts if isinstance(text, str) for term in terms_of(text)}

    @cached_property
    def _guesses(self) -> dict[int, list[Term]]:
        lists = guess_lists(self.passage.tokens, self.terms, self._is_expected)
        return {term.first: guesses for guesses in lists for term in guesses}

    @cached_property
    def _working(self) -> Working | None:
        return Working(self.passage, self.terms, self.asked) if is_worked(self.passage.text) else None

    @cached_property
    def _attribution(self) -> Attribution:
        return Attribution(self.passage.text, self.terms, terms_of(self.question), self._is_expected)
