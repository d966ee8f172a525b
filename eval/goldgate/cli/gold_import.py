"""`goldgate gold import`: converts questions in another format into a gold set."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core import values
from ..core.errors import InputError
from ..core.options import option
from ..core.wording import count
from ..gold.column_map import ColumnMap, read_column_map
from ..gold.dataset import Dataset, require_sound
from ..gold.further import unused
from ..gold.importers import beir
from ..gold.importing import detect, importers, read_source
from ..gold.source import Source
from ..gold.writer import corpus_path, write_dataset
from ..runner.outputs import may_be_gold, require_free
from .arguments import flag_name
from .gold import GoldFile, Subcommand, kinds_of, say

_FORMATS = tuple(importers())


@dataclass(frozen=True)
class ImportConfig(GoldFile):
    out: Path | None = option(
        None, values.path, "the gold set to write; documents go to NAME.corpus.jsonl", "NAME.jsonl"
    )
    format: str | None = option(None, values.one_of(*_FORMATS), f"{', '.join(_FORMATS)} (default: by content)", "NAME")
    map: ColumnMap = option(
        (), read_column_map, "which columns, paths or constants hold which fields", "FIELD=COLUMN,...", repeated=True
    )
    list_separator: str | None = option(None, values.text, "what parts a list in a table's cell (default |)", "TEXT")
    sheet: str | None = option(None, values.text, "a workbook's sheet, or the key of a list in JSON", "NAME")
    split: str | None = option(None, values.text, "the BEIR split (default test)", "NAME")
    live: bool = option(False, values.yes_no, "ask the earlier questions of each chat too, as turns of a conversation")
    force: bool = option(False, values.yes_no, "replace files that exist")


def _run(config: ImportConfig, files: Sequence[Path]) -> int:
    source, out = files[0], config.out
    if out is None:
        raise InputError("Say where the gold set goes, as in --out gold/qa.jsonl.")
    require_free(out, "--out", may_be_gold)
    name, dataset = _read(source, config)
    write_dataset(dataset, out, force=config.force, sources=(source, source / beir.QUERIES, source / beir.CORPUS))
    cases, check = dataset.cases, ["goldgate", "gold", "check", str(out)]
    lines = [
        f"Read {source} as {name}.",
        f"Wrote {count(len(cases), 'question')} to {out}, {kinds_of(cases)}.",
    ]
    if dataset.documents:
        lines.append(f"Wrote {count(len(dataset.documents), 'document')} to {corpus_path(out)}.")
        check += ["--corpus", str(corpus_path(out))]
    if further := unused(field for case in cases for field in case.extra):
        lines.append(f"Kept, but not used in grading: {', '.join(further)}.")
    say([*lines, *dataset.notes, f"Next: {shlex.join(check)}"])
    return 0


def _read(path: Path, config: ImportConfig) -> tuple[str, Dataset]:
    source = Source(
        path, config.map, config.sheet, config.list_separator, config.split, importing=True, live=config.live
    )
    importer = importers()[config.format] if config.format else detect(source)
    for setting in ("map", "list_separator", "sheet", "split"):
        if getattr(config, setting) and setting not in importer.takes:
            flag = flag_name(setting)
            raise InputError(f"{flag} does not apply to {path}, which is read as {importer.name}. Leave it out.")
    cases = tuple(case for _, case in read_source(source, importer))
    require_sound(path, cases, source.faults)
    return importer.name, Dataset(cases, tuple(source.documents), (*source.notes, *source.warnings, *source.errors))


COMMAND = Subcommand(
    "SOURCE --out NAME.jsonl",
    "Convert a table, another tool's test set or a log of replies into a gold set. Every --gold reads most such "
    "files as they are; import one to choose its columns, or to edit the result.\n\n"
    "Columns that are not gold fields are kept. If a row cannot be converted, nothing is written.",
    (
        "gold import dev-v2.0.json --out gold/squad.jsonl",
        "gold import scifact/ --split test --out gold/scifact.jsonl",
        "gold import faq.xlsx --map question=Ask,must_all=Facts --out faq.jsonl",
        "gold import off-topic.jsonl --map question=inputs.text,answerable=no --out off.jsonl",
        "gold import conversations.jsonl --live --out gold/talks.jsonl",
        "gold import chats.jsonl --format log --out gold/draft.jsonl",
    ),
    ImportConfig,
    _run,
    borrows=(),
)
