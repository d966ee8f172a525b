"""Tells the words that carry a sentence's meaning from filler, and gives the forms of a word one root."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from ..grading.lexicon import FUNCTION_WORDS, word_set
from ..grading.quantities import read
from ..grading.terms import word_root
from ..grading.tokens import GLYPH, WORD, Token
from ..grading.wording import NO_TERMS

_ABOUT_SOURCES = word_set(
    """passage context document text source article excerpt information detail question answer response summary
    summarize mention state say said describe discuss explain suggest indicate note highlight emphasize specify refer
    provide given based explicitly directly clear unclear appear seem imply infer conclude conclusion list outline
    determine unable show demonstrate focus cover exact definitive difficult"""
)
_COURTESIES = word_set(
    """sure certainly course hope help helpful let know further anything else feel ask happy glad thank thanks great
    sorry apologize unfortunately welcome hello here brief briefly want luck enjoy"""
)
_LINKS = word_set(
    """additionally furthermore moreover overall finally lastly first firstly second next instead alternatively rather
    otherwise meanwhile similarly despite unlike ultimately essence contrast addition additional regarding due etc
    after before during until once since unless whether within over under down out off back away along across against
    toward towards throughout together itself themselves yourself something someone others having done doing"""
)
_DEGREES = word_set(
    """specifically particularly especially commonly often sometimes primarily mainly mostly essentially actually even
    still again already always only too more most less several various multiple certain specific different similar
    same another all either few lot own one two enough important importance key main primary major common general
    significant crucial essential potential potentially possible proper properly worth"""
)
_FRAMES = word_set(
    """example instance include involve depend vary follow step way method option type kind thing factor aspect point
    part process role concept idea difference distinction keep mind ensure need try consider lead result cause allow
    offer serve become come occur remain continue characterize relate"""
)
_FILLER = NO_TERMS | _ABOUT_SOURCES | _COURTESIES | _LINKS | _DEGREES | _FRAMES

_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|er|est|ment|e)$")
_ROOT_LETTERS = 5


def content_words(tokens: Iterable[Token]) -> dict[str, str]:
    """By root. Numbers and their units are left to be judged as values."""
    return {
        root_of(token.key): token.text
        for token in tokens
        if token.kind == GLYPH or (token.kind == WORD and _has_content(token.key, token.word))
    }


@lru_cache(maxsize=2**15)
def root_of(key: str) -> str:
    """Looser than the grader's, since a paraphrase turns "treated" into "treatment" and "large" into "larger"."""
    return _ENDING.sub("", word_root(key))[:_ROOT_LETTERS]


@lru_cache(maxsize=2**15)
def _has_content(key: str, word: str) -> bool:
    return len(word) > 2 and word not in FUNCTION_WORDS and _ENDING.sub("", key) not in _filler_forms()


@lru_cache(maxsize=1)
def _filler_forms() -> frozenset[str]:
    keys = {token.key for word in _FILLER for token in read(word)}
    return frozenset(keys | {_ENDING.sub("", key) for key in keys})
