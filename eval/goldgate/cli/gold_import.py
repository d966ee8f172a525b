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
from ..gold.dataset import Dataset
from ..gold.importers import beir
from ..gold.importers.column_map import ColumnMap, read_column_map, read_mapped
from ..gold.importers.detect import FORMATS, detect_format
from ..gold.importers.ragas import read_ragas
from ..gold.importers.squad import read_squad
from ..gold.writer import corpus_path, write_dataset
from .arguments import flag_name
from .gold import GoldFile, Subcommand, say

_ONLY_FOR = {"map": ("table",), "list_separator": ("table",), "sheet": ("table", "ragas"), "split": ("beir",)}


@dataclass(frozen=True)
class ImportConfig(GoldFile):
    out: Path | None = option(
        None, values.path, "the gold set to write; documents go to NAME.corpus.jsonl", "NAME.jsonl"
    )
    format: str | None = option(None, values.one_of(*FORMATS), f"{', '.join(FORMATS)} (default: by content)", "NAME")
    map: ColumnMap = option(
        (), read_column_map, "which of a table's columns hold which fields", "FIELD=COLUMN,...", repeated=True
    )
    list_separator: str | None = option(None, values.text, "what parts a list in a table's cell (default |)", "TEXT")
    sheet: str | None = option(None, values.text, "a workbook's sheet, or the key of a list in JSON", "NAME")
    split: str | None = option(None, values.text, "the BEIR split (default test)", "NAME")
    force: bool = option(False, values.yes_no, "replace files that exist")


def _run(config: ImportConfig, files: Sequence[Path]) -> int:
    source, out = files[0], config.out
    if out is None:
        raise InputError("Say where the gold set goes, as in --out gold/qa.jsonl.")
    name = config.format or ("table" if config.map or config.list_separator else detect_format(source, config.sheet))
    dataset = _read(name, source, config)
    write_dataset(dataset, out, force=config.force, sources=(source, source / beir.QUERIES, source / beir.CORPUS))
    cases, check = dataset.cases, ["goldgate", "gold", "check", str(out)]
    unanswerable = sum(not case.answerable for case in cases)
    lines = [
        f"Read {source} as {name}.",
        f"Wrote {count(len(cases), 'question')} to {out}, {unanswerable:,} unanswerable.",
    ]
    if dataset.documents:
        lines.append(f"Wrote {count(len(dataset.documents), 'document')} to {corpus_path(out)}.")
        check += ["--corpus", str(corpus_path(out))]
    if further := dict.fromkeys(field for case in cases for field in case.extra):
        lines.append(f"Kept, but not used in grading: {', '.join(further)}.")
    say([*lines, *dataset.notes, f"Next: {shlex.join(check)}"])
    return 0


def _read(name: str, source: Path, config: ImportConfig) -> Dataset:
    for setting, formats in _ONLY_FOR.items():
        if getattr(config, setting) and name not in formats:
            raise InputError(f"{flag_name(setting)} does not apply to {source}, which is read as {name}. Leave it out.")
    if name == "squad":
        return read_squad(source)
    if name == "beir":
        return beir.read_beir(source, config.split)
    if name == "ragas":
        return read_ragas(source, config.sheet)
    try:
        return read_mapped(source, config.map, config.sheet, config.list_separator)
    except InputError as error:
        if config.map or not source.is_file():
            raise
        hint = "If its columns have other names, map them: --map question=COLUMN,reference_answers=COLUMN."
        raise InputError(f"{error}\n{hint}") from None


COMMAND = Subcommand(
    "SOURCE --out NAME.jsonl",
    "Convert a SQuAD file, a BEIR folder, a Ragas test set or any table into a gold set.\n\n"
    "Columns that are not gold fields are kept. If a row cannot be converted, nothing is written.",
    (
        "gold import dev-v2.0.json --out gold/squad.jsonl",
        "gold import scifact/ --split test --out gold/scifact.jsonl",
        "gold import faq.xlsx --map question=Ask,must_all=Facts --out faq.jsonl",
    ),
    ImportConfig,
    _run,
    borrows=(),
)
