"""The forms of a reference answer: its words that carry meaning, and the shorter answers that it holds."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from . import lexicon
from .matching import phrase
from .names import SAME_NAMES
from .quantities import read
from .tokens import NUMERIC, UNIT, Token, stem

LINKS = ("of", "the", "de", "for", "per")
# A longer reference is only matched word for word.
_MAX_WORDS = 40
_ROMAN = {numeral: str(value) for numeral, value in lexicon.ROMAN.items()}
_OPPOSITES = [(stem(read(one)[0].key), stem(read(other)[0].key)) for one, other in lexicon.OPPOSITES]
_ASIDE = re.compile(r"\([^()]*\)")


class Form(NamedTuple):
    """The words of a reference that carry meaning. `linked` holds those that come after a word such as "of"."""

    words: Sequence[Token]
    roots: Sequence[str]
    linked: frozenset[int]
    listed: bool
    ordered: bool
    tokens: Sequence[Token]


def meaningful(token: Token) -> bool:
    if token.word in lexicon.FUNCTION_WORDS:
        return token.kind == UNIT or token.text in ("May", "US", "I")
    return token.key != "and"


def counts(token: Token) -> bool:
    return token.kind in NUMERIC or token.text in lexicon.ROMAN


def opposites(form: Form) -> set[str]:
    """The roots that would turn a form's sense around."""
    roots = set(roots_of(form.tokens))
    paired = {other for pair in _OPPOSITES for one, other in (pair, pair[::-1]) if one in roots}
    prefixed = {prefix + root for root in roots if len(root) > 3 for prefix in lexicon.NEGATIVE_PREFIXES}
    return (paired | prefixed) - roots


def roots_of(tokens: Sequence[Token]) -> list[str]:
    """Keys that the forms of one word share, as do 8, eighth and VIII."""
    return [_root(token.key, token.kind, token.text, token.word) for token in tokens]


@lru_cache(maxsize=2**14)
def _root(key: str, kind: int, text: str, word: str) -> str:
    if kind in NUMERIC:
        return key.removesuffix("th")
    return _ROMAN.get(text) or lexicon.SYNONYMS.get(key) or stem(SAME_NAMES.get(word, key))


@lru_cache(maxsize=2**10)
def all_forms(references: tuple[str, ...]) -> tuple[list[Form], frozenset[str]]:
    """The forms of all references, and their core: the roots that a fair share of them hold."""
    forms = [form for text in references for form in forms_of(text) if len(form.words) <= _MAX_WORDS]
    shares = Counter(root for form in forms for root in set(form.roots))
    return forms, frozenset(root for root, count in shares.items() if count * 5 >= len(references))


@lru_cache(maxsize=2**12)
def forms_of(reference: str) -> list[Form]:
    """The reference without its asides in brackets, each side of an "or" in it, and a name that it describes."""
    tokens = phrase(_ASIDE.sub(" ", reference) if "(" in reference[1:] else reference)[0]
    cuts = [-1, *(at for at, token in enumerate(tokens) if token.word == "or"), len(tokens)]
    sides = [tokens[start + 1 : end] for start, end in zip(cuts, cuts[1:])] if len(cuts) == 3 else []
    # "No, it is not safe" says the same without its first word.
    replied = len(tokens) > 2 and tokens[0].word == "no" and tokens[1].pause
    rest = [tokens[1:]] if replied and any(token.word in lexicon.NEGATORS for token in tokens[1:]) else []
    return [_form(part) for part in (tokens, *sides, *rest, *_described_name(tokens))]


def _described_name(tokens: Sequence[Token]) -> list[Sequence[Token]]:
    """The full name in "the English author Rudyard Kipling" or "Jo March as Beth", but not in "son of Jo March"."""
    end = next((at for at, token in enumerate(tokens) if at and (token.pause or token.word == "as")), len(tokens))
    start = next((at for at in range(end, 0, -1) if not tokens[at - 1].text[0].isupper()), 0)
    if end - start < 2 or any(token.key == "and" or token.word in lexicon.ESSENTIALS for token in tokens[:start]):
        return []
    described = meaningful(tokens[start - 1]) if start else end < len(tokens) and tokens[end].word == "as"
    return [tokens[start:end]] if described and not counts(tokens[start - 1]) else []


def _form(tokens: Sequence[Token]) -> Form:
    words = [token for token in tokens if meaningful(token)]
    listed = any(token.key == "and" for token in tokens) or (len(words) > 2 and all(word.pause for word in words[1:]))
    # Oslo to Bergen is not Bergen to Oslo.
    ordered = any(token.word in lexicon.DIRECTED for token in tokens[1:]) and (
        len(words) == 2 or all(word.text[0].isupper() for word in words)
    )
    places = [at for at, token in enumerate(tokens) if meaningful(token)]
    linked = frozenset(index for index, at in enumerate(places) if at > 0 and tokens[at - 1].word in LINKS)
    return Form(words=words, roots=roots_of(words), linked=linked, listed=listed, ordered=ordered, tokens=tokens)
