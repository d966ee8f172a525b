"""What a question asserts and what it denies, which decides whether a negation in the answer is the answer."""

from __future__ import annotations

from collections.abc import Sequence

from .. import lexicon
from ..quantities import read
from ..tokens import Token, stem
from .cues import Cues
from .find_cues import LOOK_BACK, Cue, is_adverb, spot

_OFFERING = frozenset(stem(token.key) for token in read(", ".join(lexicon.OFFERING)))
_ONE_IDEA = "offer"


class Polarity:
    """One question. "Which valve must not be opened?" denies opening, so "Do not open XV-203" states XV-203."""

    def __init__(self, question: str, cues: Cues) -> None:
        tokens = read(question)
        forward, backward = spot(tokens, cues)
        negations = [cue for cue in forward + backward if cue.name in ("before", *LOOK_BACK)]
        denied = [tokens[at] for cue in negations if (at := denied_place(tokens, cue)) is not None]
        self.denied = {_idea(token) for token in denied}
        self.asserted = {_idea(token) for token in tokens if token.word not in lexicon.FUNCTION_WORDS} - self.denied
        self.forbids = any(token.word in ("what", "which") for token in tokens) and any(
            token.word in ("do", "doing") or token.word in lexicon.FORBIDDING for token in denied
        )

    def asserts(self, token: Token) -> bool:
        return not self.denied and _idea(token) in self.asserted

    def asks_for(self, tokens: Sequence[Token], cue: Cue, places: Sequence[int]) -> bool:
        """Whether the negation of an occurrence is the question's own."""
        place = denied_place(tokens, cue) if self.denied and cue.name in ("before", *LOOK_BACK) else None
        if place is None:
            return False
        idea = _idea(tokens[place])
        if self.forbids and cue.name == "before":
            return not cue.first or tokens[cue.first - 1].word not in lexicon.COPULAS or idea == _ONE_IDEA
        return place not in places and idea in self.denied


def denied_place(tokens: Sequence[Token], cue: Cue) -> int | None:
    """The place of the word that a cue denies outright: "opened" in "must not be opened", or "excluded" itself."""
    if cue.name in LOOK_BACK:
        return cue.end - 1
    if _idea(tokens[cue.first]) == _ONE_IDEA:
        return cue.first
    for at in range(cue.end, min(cue.end + 5, len(tokens))):
        token = tokens[at]
        if token.word in ("do", "have") or not (token.word in lexicon.FUNCTION_WORDS or is_adverb(token)):
            return at
    return None


def _idea(token: Token) -> str:
    root = stem(token.key)
    return _ONE_IDEA if root in _OFFERING or token.word in lexicon.FORBIDDING else root
