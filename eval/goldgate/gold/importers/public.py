"""Reads a public benchmark as parts, each some questions with the documents that they are asked of."""

from __future__ import annotations

import dataclasses
import hashlib
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ...core.case import Case
from ...core.errors import InputError
from ...core.jsontext import canonical
from ...formats.files import MB, open_bytes
from ..corpus import read_corpus
from ..dataset import Dataset
from ..reader import read_gold
from . import beir, conversations, squad

SQUAD, BEIR, CONVERSATIONS, OWN = "SQuAD", "BEIR", "conversations", "gold set"

# Questions and documents, as the publishers give them. A file cannot say whether it is only a part of its set.
PUBLISHED = {
    (SQUAD, 10_570, 2_067): "SQuAD 1.1 dev",
    (SQUAD, 11_873, 1_204): "SQuAD 2.0 dev",
    (BEIR, 323, 3_633): "NFCorpus",
    (BEIR, 300, 5_183): "SciFact",
    (BEIR, 1_406, 8_674): "ArguAna",
    (BEIR, 1_000, 25_657): "SCIDOCS",
    (BEIR, 648, 57_638): "FiQA-2018",
    (BEIR, 50, 171_332): "TREC-COVID",
    (BEIR, 49, 382_545): "Touche-2020",
    (BEIR, 10_000, 522_931): "Quora",
    (CONVERSATIONS, 1_986, 5_882): "LoCoMo",
}

_FORMS = "Name a SQuAD file, a BEIR folder, a file of conversations, or a folder with gold.jsonl and corpus.jsonl."


@dataclass(frozen=True)
class PublicSet:
    """`empty` counts the documents without any text, which no part holds."""

    kind: str
    parts: tuple[Dataset, ...]
    empty: int = 0

    @cached_property
    def cases(self) -> tuple[Case, ...]:
        return tuple(case for part in self.parts for case in part.cases)

    @cached_property
    def size(self) -> int:
        return sum(len(part.documents) for part in self.parts) + self.empty

    @property
    def published_as(self) -> str | None:
        return PUBLISHED.get((self.kind, len(self.cases), self.size))

    @cached_property
    def corpus_sha256(self) -> str:
        digest = hashlib.sha256()
        for row in sorted((one.id, one.title, one.text) for part in self.parts for one in part.documents):
            digest.update(canonical(row).encode())
        return digest.hexdigest()

    def by_paragraph(self) -> PublicSet:
        """SQuAD's questions, each with only the paragraph that it was written about."""
        asked: dict[object, list[Case]] = {}
        for case in self.cases:
            asked.setdefault(case.gold_citations[0] if case.answerable else case.extra["paragraph"], []).append(case)
        return PublicSet(SQUAD, tuple(Dataset(tuple(asked.get(one.id, ())), (one,)) for one in self.parts[0].documents))


def read_public(path: Path, split: str | None) -> PublicSet:
    if (path / beir.QUERIES).is_file():
        judged, corpus = (
            beir.read_beir(path, split, with_documents=False),
            read_corpus(path / beir.CORPUS, allow_empty=True),
        )
        held = tuple(dataclasses.replace(one, text=one.text or one.title) for one in corpus if one.text or one.title)
        return PublicSet(BEIR, (dataclasses.replace(judged, documents=held),), len(corpus) - len(held))
    if split:
        raise InputError("--split is for a BEIR folder, and --gold names none. Leave it out.")
    files = [file for file in sorted(path.glob("*.json")) if _kind(file)] if path.is_dir() else [path]
    if len(files) > 1:
        raise InputError(f"{path} holds several sets, such as {files[0].name} and {files[1].name}. Name one.")
    if not files and (path / "gold.jsonl").is_file():
        own = Dataset(read_gold(path / "gold.jsonl").cases, tuple(read_corpus(path / beir.CORPUS)))
        return PublicSet(OWN, (own,))
    if not files or not (kind := _kind(files[0])):
        raise InputError(f"{path} is no benchmark with a corpus. {_FORMS}")
    return PublicSet(
        kind, (squad.read_squad(files[0]),) if kind == SQUAD else (*conversations.read_conversations(files[0]),)
    )


def _kind(file: Path) -> str | None:
    """By the keys near its start, since a folder's other JSON files need not be tables."""
    with open_bytes(file) as raw:
        key = re.search(
            r'"(paragraphs|context|turns|qa|dia_id)"\s*:', raw.read(MB).decode(errors="ignore").replace("\0", "")
        )
    return None if key is None else SQUAD if key[1] in ("paragraphs", "context") else CONVERSATIONS
