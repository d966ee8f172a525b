"""Prepares a corpus for questions: its passages' terms, the aliases it defines and the documents it retires."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..gold.corpus import Document
from .text import count_tokens, is_tag, sentences, terms, trigrams
from .words import INTRODUCES_ALIAS, RETIRES_DOCUMENT


@dataclass(frozen=True)
class Sentence:
    text: str
    terms: tuple[str, ...]


@dataclass(frozen=True)
class Passage:
    document: Document
    title_terms: tuple[str, ...]
    sentences: tuple[Sentence, ...]
    terms: tuple[str, ...]
    spellings: dict[str, frozenset[str]]
    """The trigrams of each distinct term."""
    superseded: bool
    tokens: int


def prepare(documents: Sequence[Document]) -> list[Passage]:
    retired = {name for document in documents for name in re.findall(RETIRES_DOCUMENT, document.text)}
    return [_passage(document, superseded=document.id.partition("#")[0] in retired) for document in documents]


def aliases(passages: Sequence[Passage]) -> dict[str, str]:
    """Maps other names to tags, from sentences such as "F-1 is a fan, known as the windmill"."""
    found = {}
    for passage in passages:
        for sentence in passage.sentences:
            tags = [term for term in sentence.terms if is_tag(term)]
            if len(tags) == 1 and (alias := re.search(INTRODUCES_ALIAS, sentence.text)):
                found[alias[1].strip().casefold()] = tags[0]
    return found


def _passage(document: Document, *, superseded: bool) -> Passage:
    title_terms = tuple(terms(document.title))
    parts = tuple(Sentence(text, tuple(terms(text))) for text in sentences(document.text))
    every_term = title_terms + tuple(term for part in parts for term in part.terms)
    spellings = {term: frozenset(trigrams(term)) for term in every_term}
    return Passage(
        document,
        title_terms,
        parts,
        every_term,
        spellings,
        superseded,
        count_tokens(document.title) + count_tokens(document.text),
    )
