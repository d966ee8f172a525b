"""Splits text into sentences, terms, character n-grams and tokens."""

from __future__ import annotations

import re
from collections.abc import Mapping

from .words import IRREGULAR_FORMS, STOP_WORDS, SUFFIXES

_TAG = r"[^\W\d_]+(?:-\d[^\W_]*)+"
_WORD = re.compile(rf"{_TAG}|\d+(?:[.,]\d+)*|[^\W_]+")
# Near to how a model counts: a run of letters, a run of digits, or one sign.
_TOKEN = re.compile(r"[^\W\d_]+|\d+|\S")
# The second look-behind keeps an initial, as in "J. Watt", with its name.
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\s[A-Z]\.)\s+(?=[^a-z\s])|\n")
_SHORTEST_STEM = 3
_LONGEST_SUFFIX = max(map(len, SUFFIXES))


def sentences(text: str) -> list[str]:
    return [part.strip() for part in _SENTENCE_END.split(text) if part.strip()]


def terms(text: str) -> list[str]:
    """The stems of the words that carry meaning. A tag (P-101A) and a number (16.2) each stay whole."""
    return [_stem(word) for word in _WORD.findall(text.casefold()) if word not in STOP_WORDS]


def is_tag(term: str) -> bool:
    return "-" in term


def tags(text: str) -> list[str]:
    return list(dict.fromkeys(filter(is_tag, _WORD.findall(text))))


def with_tags(text: str, aliases: Mapping[str, str]) -> str:
    """The text in lower case, with its tag in place of each other name of an asset."""
    plain = " ".join(text.casefold().split())
    for alias in sorted(aliases, key=len, reverse=True):
        if alias in plain:
            plain = re.sub(rf"\b{re.escape(alias)}\b", aliases[alias], plain)
    return plain


def trigrams(term: str) -> list[str]:
    padded = f" {term} "
    return [padded[start : start + 3] for start in range(len(term))]


def count_tokens(text: str) -> int:
    return len(_TOKEN.findall(text))


def first_tokens(text: str, count: int) -> str:
    ends = [token.end() for token in _TOKEN.finditer(text)]
    return text[: ends[count - 1]] if count < len(ends) else text


def _stem(word: str) -> str:
    if not word.isalpha():
        return word
    word = IRREGULAR_FORMS.get(word, word)
    cuts = range(max(_SHORTEST_STEM, len(word) - _LONGEST_SUFFIX), len(word))
    word = next((word[:cut] for cut in cuts if word[cut:] in SUFFIXES), word)
    doubled = len(word) > _SHORTEST_STEM and word[-1] == word[-2]
    return word[:-1] if doubled else word
