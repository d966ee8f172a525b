"""Works out which tokens of an answer a negation or a doubt cancels, and which cue does it."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property

from .. import lexicon
from ..matching import Passage
from ..tokens import BREAK, COMMA, STOP
from .cues import Cues
from .find_cues import LOOK_AHEAD, Cue, spot
from .polarity import Polarity, denied_place
from .scope import Reach

_STRUCK = re.compile(r"~~[^~\n]+~~")
_BULLETS = re.compile(r"[*_ ]*:[*_ \t\r]*(?:\n\s{0,12}(?:[-*•+]|\d\d?[.)])[ \t][^\n]{0,500}){1,50}")
_ITEM = re.compile(r"\n\s*(?:[-*•+]|\d\d?[.)])[ \t]([^\n;(—]*)")
_INLINE = re.compile(r"[*_ ]*:([^\n;:]{1,500}?)(?=\.\s|[\n;:]|$)")
_LIST_WORDS = ("following", "these", "include", "support", "use", "cover", "for")
_HEADING_TOKENS = 5


class Scopes:
    """The cancelled tokens of one answer to one question."""

    def __init__(self, passage: Passage, question: str, cues: Cues) -> None:
        self.text, self.tokens, self.question, self.cues = passage.text, passage.tokens, question, cues
        self.marks: dict[int, list[Cue]] = {}
        forward, backward = spot(self.tokens, cues)
        self.reach = Reach(self.tokens, [cue for cue in forward if not self._prefix(cue)])
        self._idioms = {at for cue in forward if cue.name == "pseudo" for at in range(cue.first, cue.end)}
        undone = None
        for cue in forward:
            if cue.name in LOOK_AHEAD and cue != undone:
                undone = self._look_ahead(cue)
        for cue in backward:
            if all(outer.name == "doubt" for outer in self.marks.get(cue.first, ())):
                self._mark(self.reach.behind(cue), cue)
                self._mark_list(cue)
        self._mark_punctuation()

    def cancelling(self, places: Sequence[int]) -> Cue | None:
        """The cue that cancels an occurrence. A cue inside it is part of the fact."""
        for at in places:
            for cue in self.marks.get(at, ()):
                if cue.first not in places and not self._polarity.asks_for(self.tokens, cue, places):
                    return cue
        return None

    def is_idiom(self, at: int) -> bool:
        """Whether the negator at a place negates nothing, as in "not only"."""
        return at in self._idioms

    @cached_property
    def _polarity(self) -> Polarity:
        return Polarity(self.question, self.cues)

    @cached_property
    def _offsets(self) -> list[int]:
        return [token.start for token in self.tokens]

    def _between(self, start: int, end: int) -> range:
        return range(bisect_left(self._offsets, start), bisect_left(self._offsets, end))

    def _mark(self, places: Iterable[int], cue: Cue) -> None:
        for at in places:
            self.marks.setdefault(at, []).append(cue)

    def _prefix(self, cue: Cue) -> bool:
        """Whether a cue is the front of a compound, and denies only its other part: non-return, no-load."""
        word, hyphen = self.tokens[cue.first].word, self.text.startswith("-", cue.span[1])
        return cue.name == "before" and cue.end < len(self.tokens) and (word == "non" or (word == "no" and hyphen))

    def _look_ahead(self, cue: Cue) -> Cue | None:
        """Marks what a cue cancels. Returns a second negation that this one undoes."""
        tokens, word = self.tokens, self.tokens[cue.first].word
        if self._prefix(cue):
            self._mark([cue.end], cue)
            return None
        if word == "nor" and cue.name == "before" and cue.first in self.marks:
            return None
        if word == "except" and cue.first - 1 in self.marks:
            return None
        if word == "without" and self.reach.is_condition(cue):
            return None
        self._mark_subject(cue)
        self._mark_list(cue)
        for at in self.reach.ahead(cue):
            inner = self.reach.starts.get(at)
            passes = inner and inner.name == "before" and (cue.name == "doubt" or tokens[at].word == "nor")
            if not inner or inner.name not in LOOK_AHEAD or passes:
                self._mark([at], cue)
            else:
                doubled = cue.name == "denial" or at == cue.end or tokens[at].word in lexicon.EXCEPTIONS
                # "Never, never" repeats itself, and "no x or no y" lists two negations.
                apart = tokens[at].pause or tokens[at - 1].word in ("or", "and") or tokens[at].word == word == "never"
                if inner.name == "doubt" or not doubled or apart:
                    return None
                self._mark([at], cue)
                return inner
        return None

    def _mark_subject(self, cue: Cue) -> None:
        """Cancels back where a cue denies just what was asked, or doubts what was just said."""
        tokens = self.tokens
        if cue.name == "doubt":
            end = cue.end
            if end < len(tokens) and tokens[end].word in ("this", "that", "it"):
                end += 1
            first = self.reach.opening(cue.first)
            if first and tokens[first].word in ("i", "we") and (end == len(tokens) or tokens[end].pause == STOP):
                self._mark(self.reach.earlier(first), cue)
        elif cue.name == "before" and cue.first and tokens[cue.first - 1].word in lexicon.AUXILIARIES:
            place = denied_place(tokens, cue)
            if tokens[cue.first].word in ("not", "never") and place and self._polarity.asserts(tokens[place]):
                self._mark(self.reach.behind(cue), cue)

    def _mark_list(self, cue: Cue) -> None:
        """Cancels the items under a heading such as "Not supported:"."""
        tokens = self.tokens
        nearby = range(cue.end, min(cue.end + _HEADING_TOKENS, len(tokens)))
        colon = next((at for at in nearby if tokens[at].pause), None)
        if colon is None or ":" not in tokens[colon].gap or (colon == cue.end and tokens[colon - 1].word == "no"):
            return
        first = self.reach.opening(cue.first)
        heading = first == cue.first and tokens[first].word == "not" and tokens[colon - 1].word.endswith(("ed", "ble"))
        words = [token.word for token in tokens[first:colon]]
        alone = colon == cue.end and (first == cue.first or words[-1] in ("not", "never"))
        if not (heading or alone or words[-1] in _LIST_WORDS or "following" in words or "these" in words):
            return
        if bullets := _BULLETS.match(self.text, tokens[colon - 1].end):
            for item in _ITEM.finditer(self.text, *bullets.span()):
                self._mark(self._between(*item.span(1)), cue)
        elif inline := _INLINE.match(self.text, tokens[colon - 1].end):
            places = self._between(*inline.span(1))
            remedy = not alone and tokens[colon].word in lexicon.COMMANDS
            if cue.name in ("doubt", "denial") or not (
                remedy or any(tokens[at].word in lexicon.AUXILIARIES for at in places)
            ):
                self._mark(places, cue)

    def _mark_punctuation(self) -> None:
        """Cancels what is struck out, "sugar" in "sugar-free", and what is only asked."""
        text, tokens = self.text, self.tokens
        for struck in _STRUCK.finditer(text):
            self._mark(self._between(*struck.span()), Cue("mark", -1, -1, (struck.start(), struck.start() + 2)))
        if "-free" in text:
            for at in range(1, len(tokens)):
                if tokens[at].word == "free" and tokens[at].gap == "-":
                    self._mark([at - 1], Cue("mark", at, at + 1, (tokens[at].start, tokens[at].end)))
        if "?" in text:
            self._mark_questions()

    def _mark_questions(self) -> None:
        text, tokens = self.text, self.tokens
        first = 0
        for end in range(1, len(tokens) + 1):
            if end == len(tokens) or tokens[end].pause >= BREAK:
                if text[tokens[end - 1].end : tokens[end - 1].end + 4].lstrip("*_` ").startswith("?"):
                    self._mark_question(first, end)
                first = end

    def _mark_question(self, first: int, end: int) -> None:
        """A question that takes yes or no states nothing, unless a yes follows."""
        tokens = self.tokens
        reply = tokens[end].word if end < len(tokens) else ""
        suggests = any(token.word in ("tried", "please") for token in tokens[first : first + 3])
        polar = tokens[first].word in lexicon.AUXILIARIES and tokens[first].key not in lexicon.MONTHS
        if reply == "no" and (end + 1 == len(tokens) or tokens[end + 1].pause >= COMMA):
            self._mark(range(first, end), Cue("mark", end, end + 1, (tokens[end].start, tokens[end].end)))
        elif polar and reply != "yes" and not suggests and '"' not in tokens[first].gap:
            at = self.text.index("?", tokens[end - 1].end)
            self._mark(range(first, end), Cue("mark", -1, -1, (at, at + 1)))
