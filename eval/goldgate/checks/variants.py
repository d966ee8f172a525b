"""Harmless rewordings of gold questions, for the check `stable`.

A name may be written in small letters, as `nginx` is. So only words that are known to be ordinary English change.
"""

from __future__ import annotations

import dataclasses
import random
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from ..core.case import Case
from ..grading.lexicon import ARTICLES, AUXILIARIES, NEGATIVE_PREFIXES, PREPOSITIONS, word_set
from ._language import language_of
from ._language_words import LANGUAGES

T = TypeVar("T")

# What stands between a question's id and the kind of its variant.
VARIANT_MARK = "~"
_KINDS = ("case", "typo", "polite")
_ENDINGS = tuple(VARIANT_MARK + kind for kind in _KINDS)

_ASKING = word_set("what which when where why who whom whose how")
# Will and May are names too.
_OPENERS = (_ASKING | AUXILIARIES | ARTICLES | PREPOSITIONS | word_set("if tell list name give")) - {"will", "may", "a"}
_COMMON = word_set(
    "what which when where whose does have should could would must many much long often about there their with from "
    "this that these those need needs take takes make makes know work works used using give gives happens allowed "
    "limit policy price order people company customer number amount maximum minimum before after during between"
)
_ORDINARY_ENDING = re.compile(r"[a-z]{4,}(?:tion|sion|ment|ance|ence|sure|ture|ity|able|ated|ized)s?")
_NEGATIVE = (*NEGATIVE_PREFIXES, "in", "im", "ir", "il", "except", "exclu", "absen")
# Words between spaces, outside quotation marks and code.
_WORD = re.compile(r"""`[^`]*`|"[^"]*"|“[^”]*”|(?<!\w)'[^']*'|(?<!\S)([A-Za-z]+)(?=[?,.!]?(?:\s|$))""")
_WRAPPERS = (
    "Hello! {} Thank you.",
    "Hi, I have a question. {}",
    "Could you help me with this, please? {}",
    "{} Thanks for your help!",
)


def with_variants(cases: Iterable[Case], seed: int) -> Iterator[Case]:
    """Each question, and then its variants in one cluster with it. A conversation's turns get none."""
    for case in cases:
        if case.conversation or not (wordings := variants(case.question, seed)):
            yield case
            continue
        yield (case := dataclasses.replace(case, cluster=case.cluster or case.qid))
        for kind, wording in wordings.items():
            yield dataclasses.replace(case, qid=f"{case.qid}{VARIANT_MARK}{kind}", question=wording, must_pass=False)


def is_variant(qid: str) -> bool:
    return qid.endswith(_ENDINGS)


def variants(question: str, seed: int) -> dict[str, str]:
    """By kind. They depend on the question and the seed alone, so a new row changes no other's."""
    english = LANGUAGES["en"]
    if language_of(question, english) not in (None, english.name) or not re.search("[A-Za-z]", question):
        return {}
    chance = random.Random(ascii((seed, question)))
    wordings = _other_case(question), _with_slip(question, chance), _polite(question, chance)
    return {kind: wording for kind, wording in zip(_KINDS, wordings) if wording != question}


def _other_case(question: str) -> str:
    """As typed into a chat, with no capital and no question mark; or the other way round."""
    first, _, rest = question.partition(" ")
    if first.lower() not in _OPENERS or first.isupper() or (first.lower() in ARTICLES and rest[:1].isupper()):
        return question
    return f"{first.capitalize()} {rest}" if first.islower() else f"{first.lower()} {rest.removesuffix('?')}"


def _with_slip(question: str, chance: random.Random) -> str:
    """One letter inside a word is typed twice. Unlike a swap, that never makes another word, as "form" of "from"."""
    words = [word for word in _WORD.finditer(question) if word[1] and _is_ordinary(word[1], word.start() == 0)]
    if not words:
        return question
    word = _pick(words, chance)
    at = word.start() + 1 + int(chance.random() * (len(word[1]) - 2))
    return question[: at + 1] + question[at:]


def _is_ordinary(word: str, is_first: bool) -> bool:
    if is_first and word.istitle():
        return word.lower() in _COMMON & _OPENERS
    return word in _COMMON or (bool(_ORDINARY_ENDING.fullmatch(word)) and not word.startswith(_NEGATIVE))


def _polite(question: str, chance: random.Random) -> str:
    ended = question if question.rstrip()[-1:] in "?.!" else f"{question}\n"
    return _pick(_WRAPPERS, chance).format(ended).replace("\n ", "\n").rstrip()


def _pick(options: Sequence[T], chance: random.Random) -> T:
    """Python keeps only `random()` the same from version to version."""
    return options[int(chance.random() * len(options))]
