"""Exact match and F1, as SQuAD 2.0 defines them."""

from __future__ import annotations

import re
import string
from collections import Counter
from collections.abc import Sequence

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def overlap_scores(answer: str, references: Sequence[str]) -> dict[str, float]:
    """The best over the references. A refusal is the empty answer, which is right where there is no reference."""
    given = _words(answer)
    wanted = [words for words in map(_words, references) if words] or [[]]
    return {"exact_match": float(given in wanted), "f1": max(_f1(given, words) for words in wanted)}


def _words(text: str) -> list[str]:
    return re.sub(r"\b(?:an?|the)\b", " ", text.lower().translate(_NO_PUNCTUATION)).split()


def _f1(given: list[str], wanted: list[str]) -> float:
    shared = sum((Counter(given) & Counter(wanted)).values())
    return 2 * shared / (len(given) + len(wanted)) if given or wanted else 1.0
