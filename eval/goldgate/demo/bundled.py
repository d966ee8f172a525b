"""The demo on its own corpus, as a pipeline function. Importing this module builds the indexes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..gold.corpus import read_corpus
from .files import demo_file
from .pipeline import Pipeline

_PIPELINE = Pipeline(read_corpus(demo_file("corpus.jsonl")))


def answer(question: str, knobs: Mapping[str, Any], fields: Mapping[str, Any]) -> dict[str, Any]:
    """Of a row's fields it reads only the earlier messages."""
    return _PIPELINE.answer(question, knobs, fields.get("history") or ())
