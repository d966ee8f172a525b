"""How far a cue reaches: over a phrase, a list or a clause, ahead or back."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .. import lexicon
from ..lexicon import AUXILIARIES, BOUNDS, COMMANDS, FUNCTION_WORDS, PREPOSITIONS, PRONOUNS
from ..tokens import BREAK, COMMA, FLOWS, GLYPH, NUMBER, NUMERIC, STOP, Token
from .find_cues import LOOK_AHEAD, Cue, is_adverb

# Lengths in words that carry meaning: of a phrase, and of a list's item, which is what tells it from a clause.
_PHRASE, _ITEM = 6, 4
# Lengths in tokens. They keep the work for one cue bounded.
_NEAR, _FAR = 12, 80
_JOINERS = ("or", "nor", "and")
_RELATIVES = ("who", "which", "that")
_LINKS = AUXILIARIES | {"all", "both", "seems", "appears"}
_INTRODUCERS = ("that", "means", "indicates", "shows", "says")
_SUBJECTS = PRONOUNS - {"it"}


class Reach:
    """The places that cues cover in one text. `cues` are those that look ahead, and those that bound them."""

    def __init__(self, tokens: Sequence[Token], cues: Sequence[Cue]) -> None:
        self.tokens = tokens
        self.starts = {cue.first: cue for cue in cues}

    def ahead(self, cue: Cue) -> Iterator[int]:
        start = self._start(cue)
        if start is None:
            return
        titled = self._titled(cue)
        for at in self._phrase(cue, start) if cue.name == "before" else self._clause(cue, start):
            token = self.tokens[at]
            if titled and token.text.islower() and token.word not in lexicon.ARTICLES:
                return
            yield at

    def behind(self, cue: Cue) -> list[int]:
        """The subject of a cue such as "is wrong", or the label of one such as ": none"."""
        tokens, at = self.tokens, cue.first
        while at and not tokens[at].pause and cue.first - at < 4 and self._links(at - 1):
            at -= 1
        linked = tokens[cue.first].word in AUXILIARIES or any(t.word in _LINKS for t in tokens[at : cue.first])
        closes = cue.end == len(tokens) or tokens[cue.end].pause != FLOWS
        if tokens[at].pause:
            labelled = closes and tokens[at].pause == BREAK and "\n" not in tokens[at].gap
            return self._subject(at, plural=False) if labelled else []
        bare = cue.end - cue.first == 1 and tokens[cue.first].word == "no"
        terse = closes and not self._titled(cue) and tokens[at - 1].word not in FUNCTION_WORDS
        if bare or not (linked or terse or cue.name == "after"):
            return []
        # "18 bar is too high" rejects a value, whereas "the pressure is too high" states a fault.
        if tokens[cue.first].word == "too" and tokens[at - 1].kind < NUMBER:
            return []
        if at > 1 and tokens[at - 1].word in ("that", "this", "which"):
            return self.earlier(at - 1)
        return self._subject(at, plural=tokens[at].word not in ("is", "was", "has", "does"))

    def earlier(self, at: int) -> list[int]:
        """The phrase that a pronoun points back to, from the clause that starts at a place."""
        if at > 1 and (self._name(at - 1) == "end" or self.tokens[at - 1].word in lexicon.RETRACTIONS | {"no"}):
            at -= 1
        return self._subject(at, plural=False) if self.tokens[at].pause or self._name(at) == "end" else []

    def opening(self, at: int) -> int:
        """The first place of the stretch without punctuation that holds a place."""
        first = at
        while first and not self.tokens[first].pause and at - first < _NEAR and self._name(first - 1) != "end":
            first -= 1
        return first

    def is_condition(self, cue: Cue) -> bool:
        """Whether a cue opens a sentence that says what cannot be done: "Without a permit, you may not enter"."""
        pairs = ((self.tokens[at - 1].word, self.tokens[at].word) for at in self._near(cue.end))
        opens = not cue.first or self.tokens[cue.first].pause == STOP
        return opens and any(verb in ("can", "may", "must") and word in ("not", "never") for verb, word in pairs)

    def _name(self, at: int) -> str:
        return self.starts[at].name if at in self.starts else ""

    def _ends(self, at: int) -> bool:
        return self._name(at) in ("end", "limit")

    def _links(self, at: int) -> bool:
        return self.tokens[at].word in _LINKS or is_adverb(self.tokens[at])

    def _titled(self, cue: Cue) -> bool:
        """A capital inside a sentence marks a title, which a cue does not leave: Tomorrow Never Dies."""
        token = self.tokens[cue.first]
        return cue.first > 0 and not token.pause and token.text.istitle()

    def _start(self, cue: Cue) -> int | None:
        """Where the reach begins, past an interruption such as ", in fact,". None if the cue stands alone."""
        tokens, last = self.tokens, self.tokens[cue.end - 1].word
        if cue.end == len(tokens) or (first := tokens[cue.end]).pause == STOP:
            return None
        if last == "no" and cue.end - cue.first == 1 and (first.pause or first.word in PRONOUNS | {"the", "and"}):
            return None
        if first.pause and (first.word in PRONOUNS or ")" in first.gap or "|" in first.gap):
            return None
        if "," not in first.gap:
            return cue.end
        if cue.name == "doubt":
            return self._resumption(cue.end)
        if last in ("not", "never") and (first.word in ("however", "under") or first.word in PREPOSITIONS):
            return next((at for at in self._near(cue.end + 1, 5) if tokens[at].pause == COMMA), None)
        return cue.end if last in ("not", "never") and is_adverb(first) and first.word != "so" else None

    def _resumption(self, comma: int) -> int | None:
        """Where a doubt goes on after an interruption: "cannot confirm, from the text, that ..."."""
        tokens = self.tokens
        after = next((at for at in self._near(comma + 1) if tokens[at].pause), None)
        return after if after and tokens[after].word in ("that", "if", "whether") else None

    def _near(self, start: int, count: int = _NEAR) -> Iterator[int]:
        """The next few places in the same sentence."""
        for at in range(start, min(start + count, len(self.tokens))):
            if self.tokens[at].pause == STOP:
                return
            yield at

    def _fronted(self, cue: Cue) -> bool:
        """Whether a cue is in an opening such as "If there is no flow", which the main clause will follow."""
        return self.tokens[self.opening(cue.first)].word in lexicon.SUBORDINATORS

    def _comma_follows(self, at: int) -> bool:
        return any(self.tokens[place].pause for place in self._near(at + 1))

    def _clause(self, cue: Cue, start: int) -> Iterator[int]:
        tokens, listed = self.tokens, 0
        for at in range(start, len(tokens)):
            token = tokens[at]
            if at > start:
                subject = token.word == "and" and at + 1 < len(tokens) and tokens[at + 1].word in PRONOUNS | {"the"}
                if token.pause > COMMA and not (token.pause == BREAK and self._aside(at)):
                    return
                if token.pause == COMMA and at > listed:
                    listed = self._resumption(at) or listed
                if at > listed and (subject or self._name(at) == "end"):
                    return
                parted = token.pause == COMMA and at > listed and not _dated(tokens, at)
                if parted and not (listed := self._list_end(cue, at)):
                    return
            yield at

    def _phrase(self, cue: Cue, start: int) -> Iterator[int]:
        tokens, length, listed, quoted = self.tokens, 0.0, 0, False
        verbs = self._main_verbs(cue)
        for at in range(start, len(tokens)):
            token, before = tokens[at], tokens[at - 1]
            if '"' in token.gap:
                if token.gap.lstrip(".,").startswith('"') and not quoted:
                    return
                quoted = token.gap.endswith('"')
            if at > start and token.pause > COMMA and not (token.pause == BREAK and self._aside(at)):
                return
            if self._ends(at) and (length or not self._passed_over(at)):
                if token.word in BOUNDS and token.word != "within":
                    yield at
                return
            if at > start and (("," in token.gap and not _dated(tokens, at)) or token.word == "and"):
                if at > listed and not (listed := self._list_end(cue, at)):
                    return
                length = 0
            reports = token.word in lexicon.REPORTING and not token.pause and before.word not in lexicon.ARTICLES
            if reports or (
                token.word == "that" and any(tokens[p].word in lexicon.REPORTING for p in self._near(at, 3))
            ):
                yield from self._clause(cue, at)
                return
            if token.word in _JOINERS:
                length = 0
            elif length >= _PHRASE or (length and _opens_clause(before, token, verbs)):
                return
            elif token.word not in FUNCTION_WORDS and not is_adverb(token):
                length += _weight(token)
            yield at

    def _main_verbs(self, cue: Cue) -> frozenset[str]:
        """The words that would begin the main clause, if the cue is not in it: "users without a key need ..."."""
        if self._fronted(cue) and not self._comma_follows(cue.end):
            return lexicon.VERBS | COMMANDS | ({"the"} if self.tokens[cue.first].word == "no" else set())
        before = [token.word for token in self.tokens[max(cue.first - 2, 0) : cue.first]]
        main = not before or self.tokens[cue.first].pause or (before[-1] in AUXILIARIES and before[0] not in _RELATIVES)
        return frozenset() if main else lexicon.VERBS

    def _passed_over(self, at: int) -> bool:
        """Whether a word that would end a reach is itself what is denied: "not due to rust", "not under warranty"."""
        word = self.tokens[at].word
        if word in BOUNDS and not word.startswith(("exceed", "within")):
            return not any(self.tokens[place].kind in NUMERIC for place in self._near(at, 6))
        return word in ("yet", "actually", "so", "because", "due", "within") and not self.tokens[at].pause

    def _aside(self, at: int) -> bool:
        """Whether the break before a place is a bracket around a few words, which the reach goes through."""
        tokens = self.tokens
        if "(" in tokens[at].gap:
            inside = tokens[at : at + _ITEM + 1]
            closed = any(")" in token.gap for token in inside[1:]) or len(inside) < 2
            return closed and not any(_auxiliary(token) or token.word in COMMANDS for token in inside[:2])
        opened = next((p for p in range(at - 1, max(at - _ITEM - 1, 0), -1) if "(" in tokens[p].gap), None)
        return ")" in tokens[at].gap and opened is not None and self._name(opened) not in LOOK_AHEAD

    def _list_end(self, cue: Cue, start: int) -> int:
        """The place of the last item's opening if a list goes on at a comma or an "and", and otherwise 0."""
        tokens, length, items, joiner, commands, last = self.tokens, 0.0, 0, "", False, start
        for at in self._near(start, _FAR):
            token = tokens[at]
            if self._ends(at) or (joiner and token.pause):
                break
            if token.word in _JOINERS:
                last, joiner, length = at, token.word, 0
                if joiner != "and":
                    parallel = not commands or any(tokens[p].word in COMMANDS for p in self._near(at + 1, 1))
                    return at if parallel and (self._comma_follows(at) or not self._fronted(cue)) else 0
                if at == start and token.pause and not any(t.pause == COMMA for t in tokens[max(at - 3, 0) : at]):
                    return 0
                continue
            if token.pause and not _dated(tokens, at):
                last, length, items = at, 0, items + 1
            commands = commands or (not length and (token.word in COMMANDS or token.word in lexicon.VERBS))
            length += _weight(token)
            verb = _auxiliary(token) or (joiner and (token.word in PREPOSITIONS or token.word.endswith("ed")))
            if verb or token.word in PRONOUNS or length > (2 if joiner else _ITEM):
                return 0
        # "No leaks, cracks, dents" is a list, but "not 5, 6, 7" may be a correction.
        bare = items > 1 and tokens[cue.first].word != "not"
        fronted = self._fronted(cue) and not self._comma_follows(last)
        return last if (joiner or bare) and not commands and not (fronted and tokens[start].pause) else 0

    def _subject(self, end: int, plural: bool) -> list[int]:
        """The phrase or list that ends before a place. The bound in "files over 10 MB" is no part of it."""
        tokens, length, listed = self.tokens, 0.0, False
        places: list[int] = []
        item: list[int] = []
        for at in range(end - 1, max(end - _FAR, -1), -1):
            token = tokens[at]
            if token.word in BOUNDS or token.word == "than":
                item = []
            elif self._ends(at) or _auxiliary(token) or token.word in _INTRODUCERS or length >= _PHRASE:
                break
            elif token.word in _JOINERS:
                if token.word == "and" and not plural:
                    break
                listed, length = True, 0
            item.append(at)
            length += _weight(token)
            if token.pause or not at:
                if places and (token.word in PREPOSITIONS | lexicon.SUBORDINATORS | COMMANDS or length > _ITEM):
                    return places
                places, item, length = places + item, [], 0
                if token.pause != COMMA or not (listed or _dated(tokens, at)):
                    break
        return places or item


def _auxiliary(token: Token) -> bool:
    return token.word in AUXILIARIES and (token.word != "may" or token.text == "may")


def _opens_clause(before: Token, token: Token, verbs: frozenset[str]) -> bool:
    if _auxiliary(token) or token.word in _SUBJECTS or token.word == "that" or token.text.lower() == "it's":
        return True
    if before.key in lexicon.COSTS and token.word in PREPOSITIONS:
        return token.word != "of"
    return token.word in verbs and before.word not in FUNCTION_WORDS


def _dated(tokens: Sequence[Token], at: int) -> bool:
    """Whether a comma is the one before a date's year."""
    return len(tokens[at].word) == 4 and tokens[at].word.isdigit() and tokens[at - 1].key in lexicon.MONTHS


def _weight(token: Token) -> float:
    """How much of a word a token is: XV-203 is one word, and a Chinese or Thai word takes several tokens."""
    return 0.34 if token.kind == GLYPH else 0.1 if token.gap in ("", "-", "/") and token.start else 1
