"""Runs a question through the demo's four stages, and times each."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from ..gold.corpus import Document
from .dialogue import standalone, work_order
from .guard import is_supported
from .library import Passage, aliases, prepare
from .query import Query, read_question
from .rerank import cut_at_knee, rerank
from .retrieval import Bm25, fuse, ngrams
from .settings import Settings, read_settings
from .writer import REFUSED, Extractor, Writer


class Pipeline:
    """Answers questions about a corpus. It changes nothing once built, so threads can share it."""

    def __init__(self, documents: Sequence[Document], writer: Writer | None = None) -> None:
        self._passages = prepare(documents)
        self._aliases = aliases(self._passages)
        self._by_word = Bm25([passage.terms for passage in self._passages])
        self._by_ngram = Bm25([ngrams(passage.terms) for passage in self._passages])
        self._writer = writer or Extractor()

    def answer(
        self, question: str, knobs: Mapping[str, Any], history: Sequence[Mapping[str, Any]] = ()
    ) -> dict[str, Any]:
        settings = read_settings(knobs)
        question = standalone(question, history, self._aliases)
        if ordered := work_order(question, self._aliases):
            return ordered
        stage_ms: dict[str, float] = {}
        with _timed(stage_ms, "retrieval"):
            query = read_question(question, self._aliases, self._by_word.rarity)
            candidates = self._retrieve(query, settings)
        with _timed(stage_ms, "rerank"):
            hits = rerank(query, candidates[: settings.rerank_depth])
            context = cut_at_knee(hits) if settings.knee else hits
        with _timed(stage_ms, "llm"):
            draft = self._writer.write(query, context, settings.max_tokens) if context else REFUSED
        with _timed(stage_ms, "guard"):
            final = draft if is_supported(query, draft) else REFUSED
        return {
            "answer_json": {"claim": final.claim, "citations": [hit.passage.document.id for hit in final.sources]},
            "retrieved_ids": [hit.passage.document.id for hit in context],
            "contexts": [hit.passage.document.text for hit in context],
            "stage_ms": stage_ms,
            "provider": self._writer.provider,
            "usage": draft.usage,
        }

    def _retrieve(self, query: Query, settings: Settings) -> list[Passage]:
        lexical = self._by_word.search(query.weights, settings.k_lex)
        semantic = self._by_ngram.search(ngrams(query.weights), settings.k_sem)
        return [self._passages[number] for number in fuse(lexical, semantic, intersect=settings.intersect)]


@contextmanager
def _timed(stage_ms: dict[str, float], stage: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    stage_ms[stage] = round((time.perf_counter() - start) * 1000, 3)
