"""Finds the phrases of the cue lists in a text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from ..lexicon import ADVERBS, FALSE_LY, FUNCTION_WORDS, NEGATORS
from ..quantities import read
from ..tokens import Token
from .cues import BUILT_IN, Cues

LOOK_AHEAD = ("before", "denial", "doubt")
LOOK_BACK = ("after", "predicate")
_MAX_ADVERBS = 3


class Cue(NamedTuple):
    """A phrase of one of the cue lists, at tokens `first` up to `end`, and at the offsets `span`."""

    name: str
    first: int
    end: int
    span: tuple[int, int]


# A tree of words. The key "" holds the name of the list whose phrase ends there.
_Tree = dict[str, "_Tree"]


def spot(tokens: Sequence[Token], cues: Cues) -> tuple[list[Cue], list[Cue]]:
    """The cues that look ahead or bound a reach, and those that look back. None at all if nothing negates."""
    forward, backward, triggers = _trees(cues)
    words = [token.word for token in tokens]
    if triggers.isdisjoint(words):
        return [], []
    ahead = list(_longest(tokens, words, forward))
    false = {at for cue in ahead if cue.name == "pseudo" for at in range(cue.first, cue.end)}
    return ahead, [cue for cue in _longest(tokens, words, backward) if cue.first not in false]


def is_adverb(token: Token) -> bool:
    return token.word in ADVERBS or (token.text.endswith("ly") and token.text.islower() and token.word not in FALSE_LY)


def _longest(tokens: Sequence[Token], words: list[str], tree: _Tree) -> Iterator[Cue]:
    """The longest cue at each place, from left to right."""
    done = 0
    for first in [at for at, word in enumerate(words) if word in tree]:
        if first < done:
            continue
        node, name, skipped = tree[words[first]], "", 0
        for at in range(first + 1, len(words) + 1):
            if "" in node and not skipped:
                name, done = next(iter(node[""])), at
            if at == len(words) or tokens[at].pause:
                break
            if words[at] in node:
                node, skipped = node[words[at]], 0
            elif skipped < _MAX_ADVERBS and is_adverb(tokens[at]):
                skipped += 1
            else:
                break
        if name:
            contracted = first and words[first] == "not" and tokens[first].start <= tokens[first - 1].end
            start = tokens[first - 1].start if contracted else tokens[first].start
            yield Cue(name, first, done, (start, tokens[done - 1].end))


@lru_cache(maxsize=16)
def _trees(cues: Cues) -> tuple[_Tree, _Tree, frozenset[str]]:
    """The phrases by direction, and one telling word of each that negates. A user's phrase outranks a built-in one."""
    entries = [(tuple(token.word for token in read(phrase)), name) for name, phrase in cues.added]
    for name, phrases in BUILT_IN.items():
        for phrase in phrases.split(","):
            entries += [(words, name) for words in product(*(word.split("/") for word in phrase.split()))]
    forward: _Tree = {}
    backward: _Tree = {}
    triggers = set()
    for words, name in (entry for entry in entries if entry[0]):
        node = backward if name in LOOK_BACK else forward
        for word in words:
            node = node.setdefault(word, {})
        node.setdefault("", {name: {}})
        if name in LOOK_AHEAD + LOOK_BACK:
            triggers.add(max(words, key=lambda word: (word in NEGATORS, word not in FUNCTION_WORDS, len(word))))
    return forward, backward, frozenset(triggers)
