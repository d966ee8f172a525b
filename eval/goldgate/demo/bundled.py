"""The demo on its own corpus, as a pipeline function. Importing this module builds the indexes."""

from __future__ import annotations

from ..gold.corpus import read_corpus
from .files import demo_file
from .pipeline import Pipeline

answer = Pipeline(read_corpus(demo_file("corpus.jsonl"))).answer
