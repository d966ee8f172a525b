"""Reads a question: which terms matter and how much, and what kind of answer it asks for."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from .text import is_tag, terms, with_tags
from .words import ANSWER_SHAPES, ASKS_FOR_LIST, ASKS_YES_OR_NO

_MOST_TERMS = 64


@dataclass(frozen=True)
class Query:
    text: str
    weights: dict[str, float]
    """The rarity of each term, in the question's order."""
    tags: tuple[str, ...]
    topic: tuple[str, ...]
    """What is asked about the tags: the other terms, if there are any."""
    shape: re.Pattern[str] | None
    """What an answer should hold, such as a number or a date."""
    wants_list: bool

    def fits(self, sentence: str) -> bool:
        return self.shape is None or bool(self.shape.search(sentence))


def read_question(question: str, aliases: Mapping[str, str], rarity: Callable[[str], float]) -> Query:
    plain = with_tags(question, aliases)
    wanted = list(dict.fromkeys(terms(plain)))[:_MOST_TERMS]
    if re.search(ASKS_YES_OR_NO, plain):
        # In "Is the limit 20 bar?" the figure is what is in doubt, so the evidence need not hold it.
        wanted = [term for term in wanted if not term[0].isdigit()]
    return Query(
        text=question,
        weights={term: rarity(term) for term in wanted},
        tags=tuple(filter(is_tag, wanted)),
        topic=tuple([term for term in wanted if not is_tag(term)] or wanted),
        shape=next((re.compile(shape) for cue, shape in ANSWER_SHAPES if re.search(cue, plain)), None),
        wants_list=bool(re.search(ASKS_FOR_LIST, plain)),
    )
