"""`goldgate gold verify`: checks a frozen gold set against its manifest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core import values
from ..core.errors import InputError
from ..core.options import option
from ..core.wording import count
from ..gold.corpus import read_corpus
from ..gold.frozen import breach, corpus_breach, require_manifest
from ..gold.reader import read_gold
from .gold import GoldFile, Subcommand, say


@dataclass(frozen=True)
class VerifyConfig(GoldFile):
    corpus: Path | None = option(None, values.path, "also check the documents that the set was frozen with", "FILE")


def _run(config: VerifyConfig, files: Sequence[Path]) -> int:
    gold, manifest = read_gold(files[0]), require_manifest(files[0])
    if config.corpus and not manifest.corpus_sha256:
        raise InputError(f"{manifest.path} records no corpus. Freeze the set again with --corpus.")
    corpus = read_corpus(config.corpus) if config.corpus else []
    faults = [fault for fault in (breach(gold, manifest), corpus_breach(corpus, manifest)) if fault]
    what = f"{gold.path} and {config.corpus} match" if corpus else f"{gold.path} matches"
    say(faults or [f"{what} {manifest.path}: {count(len(gold.cases), 'question')}.", f"SHA-256: {gold.sha256}"])
    return 1 if faults else 0


COMMAND = Subcommand(
    "FILE",
    "Check that a gold set is as it was frozen. Exits with 1 if it has changed, and with 2 if it has no manifest.",
    ("gold verify gold/qa.jsonl", "gold verify gold/qa.jsonl --corpus docs.jsonl"),
    VerifyConfig,
    _run,
)
