"""`goldgate gold freeze`: records a gold set's content in a manifest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core import values
from ..core.errors import InputError
from ..core.options import option
from ..core.wording import count
from ..gold.corpus import read_corpus
from ..gold.frozen import breach, corpus_breach, find_manifest, freeze
from ..gold.lint import check_gold
from .gold import GoldFile, Subcommand, say


@dataclass(frozen=True)
class FreezeConfig(GoldFile):
    note: str = option("", values.text, "where the questions came from, and who labelled them", "TEXT")
    corpus: Path | None = option(None, values.path, "also record the hash of these documents", "FILE")
    force: bool = option(False, values.yes_no, "accept a change to a set that is frozen")


def _run(config: FreezeConfig, files: Sequence[Path]) -> int:
    path, corpus = files[0], read_corpus(config.corpus) if config.corpus else []
    checked = check_gold(path, {}, corpus)
    # A published set has to be frozen as it is, contradictions and all.
    if checked.unreadable:
        raise InputError("\n".join([*checked.unreadable, f"{path} was not frozen. Correct it first."]))
    gold = checked.gold
    try:
        earlier = find_manifest(path)
    except InputError:
        if not config.force:
            raise
        earlier = None
    fault = breach(gold, earlier) or (earlier and corpus_breach(corpus, earlier))
    if fault and not config.force:
        raise InputError(fault)
    manifest, written = freeze(gold, config.note, corpus, earlier)
    if not written:
        say([f"{path} is already frozen in {manifest}, and has not changed."])
        return 0
    lines = [f"Froze {count(len(gold.cases), 'question')} of {path} in {manifest}.", f"SHA-256: {gold.sha256}"]
    if checked.errors or checked.warnings:
        lines.append(f"The set has {checked}; `goldgate gold check` lists them.")
    say([*lines, "Commit both files. Runs now refuse the set if it changes."])
    return 0


COMMAND = Subcommand(
    "FILE",
    "Write NAME.manifest.json beside a gold set, with the SHA-256 of its content, its counts and its provenance. "
    "From then on, every run refuses the set if its content has changed.\n\n"
    "Line ends, the order of rows and the file's format are not content.",
    ('gold freeze gold/qa.jsonl --note "From support tickets, March"', "gold freeze gold/qa.jsonl --force"),
    FreezeConfig,
    _run,
)
