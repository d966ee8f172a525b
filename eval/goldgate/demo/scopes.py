"""The demo server's further corpora, each loaded under a name and kept apart from the others."""

from __future__ import annotations

import threading
from collections.abc import Sequence

from ..gold.corpus import Document
from .pipeline import Pipeline
from .writer import Writer

# The indexes take many times the memory of their text.
MAX_SCOPES, MAX_DOCUMENTS, MAX_CHARACTERS = 8, 20_000, 10_000_000


class Scopes:
    def __init__(self, writer: Writer | None) -> None:
        self._writer, self._lock = writer, threading.Lock()
        self._documents: dict[str, dict[str, Document]] = {}
        self._pipelines: dict[str, Pipeline] = {}

    def add(self, name: str, documents: Sequence[Document]) -> bool:
        """A document replaces that of the same id. False, with nothing added, if a limit would be passed."""
        with self._lock:
            scopes = {**self._documents, name: {**self._documents.get(name, {}), **{one.id: one for one in documents}}}
            sizes = [len(one.id) + len(one.title) + len(one.text) for held in scopes.values() for one in held.values()]
            if len(scopes) > MAX_SCOPES or len(sizes) > MAX_DOCUMENTS or sum(sizes) > MAX_CHARACTERS:
                return False
            self._documents = scopes
            self._pipelines.pop(name, None)
            return True

    def indexed(self, name: str) -> tuple[Pipeline | None, int]:
        """The scope's pipeline, built now if need be, and the number of documents that it answers from."""
        with self._lock:
            held = self._documents.get(name, {})
            if held and name not in self._pipelines:
                self._pipelines[name] = Pipeline(list(held.values()), self._writer)
            return self._pipelines.get(name), len(held)

    def delete(self, name: str) -> None:
        with self._lock:
            self._documents.pop(name, None)
            self._pipelines.pop(name, None)
