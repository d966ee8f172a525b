"""The third stage: writes the answer. The default writer quotes the sentences that fit the question best."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ..core.record import REFUSAL
from .query import Query
from .rerank import Hit
from .text import count_tokens, first_tokens
from .words import LEANS_ON_TITLE

# A further sentence is quoted when its score is at least this share of the best one's.
_AS_GOOD, _AS_GOOD_FOR_A_LIST = 0.95, 0.8


@dataclass(frozen=True)
class Draft:
    """`usage` holds the counts of tokens, under OpenAI's names."""

    claim: str
    sources: tuple[Hit, ...]
    usage: object = None


REFUSED = Draft(REFUSAL, ())


class Writer(Protocol):
    provider: str

    def write(self, query: Query, context: Sequence[Hit], max_tokens: int) -> Draft:
        """An answer from a context of at least one passage."""


class Extractor:
    provider = "extractive"

    def write(self, query: Query, context: Sequence[Hit], max_tokens: int) -> Draft:
        ranked = sorted(((item, hit) for hit in context for item in hit.evidence), key=lambda choice: -choice[0].score)
        floor = ranked[0][0].score * (_AS_GOOD_FOR_A_LIST if query.wants_list else _AS_GOOD)
        claim = ""
        sources: dict[str, Hit] = {}
        for item, hit in ranked:
            if item.score < floor or count_tokens(claim) >= max_tokens:
                break
            claim += " " + _quote(item.sentence.text, hit.passage.document.title)
            sources[hit.passage.document.id] = hit
        claim = first_tokens(claim.strip(), max_tokens)
        read = count_tokens(query.text) + sum(hit.passage.tokens for hit in context)
        return Draft(claim, tuple(sources.values()), {"prompt_tokens": read, "completion_tokens": count_tokens(claim)})


def _quote(sentence: str, title: str) -> str:
    return f"{title}: {sentence}" if title and re.match(LEANS_ON_TITLE, sentence) else sentence
