"""Finds where an answer holds a fact and does not stand by it: a former value, or a retraction."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import takewhile

from ...core.fact import Fact, NumberFact
from .. import lexicon
from ..matching import Hit, phrase
from ..tokens import BREAK, NUMBER, STOP, UNIT, Token
from .find_cues import Cue

_FORMER = re.compile(
    rf" (?:(?:{'|'.join(sorted(lexicon.CHANGES))})(?: \S+){{0,5}} from|(?:up|down) from|used to be"
    r"|(?:supersed|replac)(?:es|ed|ing)(?: the| old| earlier| previous| limit| value| of)*"
    r"|(?:previously|formerly)(?: it| was| set| to| at)*|(?:old|previous|former)(?: \S+){1,2} (?:of|was))$"
)
_GONE = re.compile(r"(?: \S+)? (?:is|was|has been)(?: now)? (?:superseded|replaced|withdrawn)")
_SUPPOSED = re.compile(r" (?:if (?:\S+ ){1,3}(?:were|had)|(?:suppose|imagine)(?: \S+){1,4})$")
_CORRECTED = re.compile(
    r" (?:(?:but|no|wait|sorry) (?:it|that)(?: is)? actually|actually (?:it|that) is"
    r"|(?:correction|misread|mistake)(?: it is| it should be)?"
    r"|i meant|make that|correct (?:answer|value|figure) is)$"
)
_NO_CONTENT = lexicon.FUNCTION_WORDS | lexicon.NEGATORS | lexicon.RETRACTIONS
_LOOK_BACK = 8


class Rivals:
    """The numbers of one answer. One that the `expected` facts hold is no rival, since the gold row asks for both."""

    def __init__(self, tokens: Sequence[Token], question: str, expected: Sequence[Fact]) -> None:
        self.tokens, self.question, self.expected = tokens, question, expected

    def superseding(self, places: Sequence[int], banned: bool) -> Cue | None:
        """The words that make a number a former value, in an answer that has another."""
        if not self._is_amount(places) or not (cue := self._former(places[0])):
            return None
        others = self._by_unit[self._unit(places[0])]
        asked_for = self._asks_of_past or self._wanted.intersection(others) - {self.tokens[places[0]].key}
        return cue if len(others) > 1 and (banned or not asked_for) else None

    def withdrawing(self, places: Sequence[int]) -> Cue | None:
        """The words that only suppose a number, or correct it later, in an answer that has another."""
        if not self._is_amount(places):
            return None
        at = places[0]
        others = self._by_unit[self._unit(at)]
        if len(others) < 2 or len(self._wanted.intersection(others)) > 1:
            return None
        correction = self._corrections.get(self._unit(at))
        if correction and correction.first > at and self.tokens[correction.end].key != self.tokens[at].key:
            return correction
        return self._after(_SUPPOSED, at)

    @cached_property
    def _corrections(self) -> dict[str, Cue]:
        """By unit, the words that bring in the last corrected value, if nothing follows to say what it is of."""
        numbers = (at for at, token in enumerate(self.tokens) if token.kind == NUMBER)
        closing = (at for at in numbers if all(token.pause for token in self.tokens[self._end(at) : self._end(at) + 1]))
        return {self._unit(at): cue for at in closing if (cue := self._after(_CORRECTED, at))}

    def _after(self, words: re.Pattern[str], at: int) -> Cue | None:
        found = words.search("".join(f" {token.word}" for token in self.tokens[max(at - _LOOK_BACK, 0) : at]))
        return _cue(self.tokens, at - found[0].count(" "), at) if found else None

    def _is_amount(self, places: Sequence[int]) -> bool:
        return bool(places) and self.tokens[places[0]].kind == NUMBER and places[-1] < self._end(places[0])

    @cached_property
    def _wanted(self) -> set[str]:
        texts = [str(fact.number) if isinstance(fact, NumberFact) else fact for fact in self.expected]
        return {token.key for text in texts if isinstance(text, str) for token in phrase(text)[0]}

    @cached_property
    def _asks_of_past(self) -> bool:
        return not lexicon.PAST.isdisjoint(token.word for token in phrase(self.question)[0])

    @cached_property
    def _by_unit(self) -> dict[str, set[str]]:
        values = defaultdict(set)
        for at, token in enumerate(self.tokens):
            if token.kind == NUMBER:
                values[self._unit(at)].add(token.key)
        return values

    def _end(self, at: int) -> int:
        """The place past a number and its unit."""
        after = self.tokens[at + 1 : at + 5]
        return at + 1 + next((n for n, one in enumerate(after) if one.kind != UNIT and one.word != "per"), len(after))

    def _unit(self, at: int) -> str:
        return " ".join(token.key for token in self.tokens[at + 1 : self._end(at)])

    def _former(self, at: int) -> Cue | None:
        tokens, first = self.tokens, at
        while first and at - first < _LOOK_BACK and tokens[first].pause < BREAK:
            first -= 1
        if found := _FORMER.search("".join(f" {token.word}" for token in tokens[first:at])):
            return _cue(tokens, at - found[0].count(" "), at)
        end = self._end(at)
        later = "".join(f" {one.word}" for one in takewhile(lambda one: one.pause < STOP, tokens[end : end + 6]))
        if found := _GONE.match(later):
            return _cue(tokens, end, end + found[0].count(" "))
        was = at and tokens[at - 1].word == "was" and ("(" in tokens[at - 1].gap or " now " in later)
        return _cue(tokens, at - 1, at) if was else None


def retracts(tokens: Sequence[Token], stated: Hit, denied: Hit, cue: Cue) -> bool:
    """Whether a later denial is about the same thing as a statement: it has the same words, or none of its own."""
    if not (stated.places and denied.places):
        return False
    first, middle = _clause(tokens, stated.places)
    end = _clause(tokens, [*denied.places, max(cue.end - 1, denied.places[-1])])[1]
    between = range(middle, denied.places[0] + 1)
    turn = max((at for at in between if tokens[at].word in lexicon.RETRACTIONS and tokens[at].pause), default=0)
    said = _content(tokens, range(first, middle), {*stated.places})
    unsaid = _content(tokens, range(turn or middle, end), {*denied.places, *range(cue.first, cue.end)})
    return bool(turn or any(tokens[at].pause == STOP for at in between)) and unsaid in (said, set())


def _clause(tokens: Sequence[Token], places: Sequence[int]) -> tuple[int, int]:
    first, end = places[0], places[-1] + 1
    while first and not tokens[first].pause:
        first -= 1
    while end < len(tokens) and not tokens[end].pause and tokens[end].word != "but":
        end += 1
    return first, end


def _content(tokens: Sequence[Token], places: range, but: Collection[int]) -> set[str]:
    return {tokens[at].key for at in places if at not in but and tokens[at].word not in _NO_CONTENT}


def _cue(tokens: Sequence[Token], first: int, end: int) -> Cue:
    words = tokens[first:end]
    return Cue("mark", first, end, (min(word.start for word in words), max(word.end for word in words)))
