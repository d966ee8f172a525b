"""Reads a file of questions: as it is if it is a gold set, and else by the importer that recognises it."""

from __future__ import annotations

import importlib
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache, partial
from pathlib import Path

from ..core.case import Case
from ..core.errors import InputError
from ..core.registry import modules_in
from ..formats.files import MAX_TABLE_MB, MB, open_bytes
from ..formats.lists import CellText, NumberText, pieces
from ..formats.tables import read_table
from .cells import is_prose
from .conversations import linked, turn_rows
from .dataset import with_the_rest
from .further import slips_by_kind
from .live import live_rows
from .rows import MAX_CASES, READ, PlacedRow, TooManyQuestions, placed_cases
from .source import Importer, Source
from .table import gold_rows

TABLE = Importer("table", lambda source: True, gold_rows, takes=("map", "list_separator", "sheet"))

_ALTERNATIVES = ("reference_answers", "answer_any", "gold_claim_substr")
_GRADED = (*_ALTERNATIVES, "must_all", "must_not", "expect_any", "gold_citations")
_SPLIT = (
    "a cell of sentences is split at its line breaks, so an answer passes with any one line: {rows}. "
    "Put each answer on one line, or keep the cells whole with: {command}"
)
_ROUNDED = "a number is read as it is stored, and not as its cell shows it: {rows}. Type it as text if that is wrong."


@lru_cache(maxsize=1)
def importers() -> dict[str, Importer]:
    modules = map(importlib.import_module, sorted(modules_in(f"{__package__}.importers")))
    found = [module.IMPORTER for module in modules if hasattr(module, "IMPORTER")]
    return {importer.name: importer for importer in (*found, TABLE)}


def detect(source: Source) -> Importer:
    if source.importing and source.path.is_dir():
        return importers()["beir"]
    source.keys += [key for importer in importers().values() for key in importer.keys]
    if source.separator or not source.rows:
        return TABLE
    fitting = (importer for importer in importers().values() if "map" in importer.takes or not source.pairs)
    return next(importer for importer in fitting if importer.recognises(source))


def read_source(source: Source, importer: Importer | None = None) -> list[tuple[str, Case]]:
    """Each sound row's case with its place. What is wrong with the others goes to `source.faults`."""
    placed = linked(source, _read_rows(source, importer))
    if source.live:
        placed = linked(source, list(placed_cases(live_rows(source, placed), source.faults.append)))
    for slip, found in slips_by_kind(placed).items():
        source.warn(f'"{slip.field}" is not used in {source.some(found)}. {slip.remedy}')
    return placed


def _read_rows(source: Source, importer: Importer | None) -> list[tuple[str, Case]]:
    if importer is None or (importer is TABLE and not (source.pairs or source.separator)):
        try:
            return _as_written(source)
        except InputError as error:
            if isinstance(error, TooManyQuestions) or not (source.path.is_file() or source.path.is_fifo()):
                raise
    importer = importer or detect(source)
    source.keys += importer.keys
    placed = list(placed_cases(importer.read(source), source.faults.append))
    source.faults.sort(key=_row_number)
    return placed


def _row_number(fault: InputError) -> int:
    """Each step of reading finds faults of its own, and people correct a file from the top."""
    number = re.search(r", (?:row|line|item) (\d+)", str(fault))
    return int(number[1]) if number else 0


def _as_written(source: Source) -> list[tuple[str, Case]]:
    """A file that is a sound gold set is never guessed at, since manifests and baselines hold its hash."""
    _require_few_lines(source.path)
    warnings: list[str] = []
    rows = turn_rows(read_table(source.path, READ, sheet=source.sheet, note=warnings.append))
    if source.importing:
        rows = ((place, with_the_rest({}, row, ())) for place, row in rows)
    doubts: dict[str, list[tuple[str, str]]] = {_SPLIT: [], _ROUNDED: []}
    placed = list(placed_cases(_watched(rows, doubts)))
    source.warnings[:] = warnings
    for doubt, found in doubts.items():
        if found:
            command = source.import_command("--map", "reference_answers=COLUMN")
            source.warn(doubt.format(rows=source.some(found), command=command))
    return placed


def _require_few_lines(path: Path) -> None:
    """Counting takes a second, where reading a million questions only to refuse the next would take a minute."""
    is_table = path.suffix.lower() in (".csv", ".tsv")
    if not (is_table or path.suffix.lower() in (".jsonl", ".ndjson")):
        return
    rows, in_quotes = -1 if is_table else 0, False
    with open_bytes(path) as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_TABLE_MB * MB), b""), 1):
            rows += not in_quotes and bool(line.strip(b'",;|\0 \t\r\n'))
            in_quotes ^= is_table and line.count(b'"') % 2 == 1
            if rows > MAX_CASES:
                raise TooManyQuestions(f"{path}, line {number}")


def _watched(rows: Iterable[PlacedRow], doubts: Mapping[str, list[tuple[str, str]]]) -> Iterator[PlacedRow]:
    """Passes the rows on, and collects the cells that are probably not read as their writer meant."""
    for place, row in rows:
        for name in _GRADED:
            cell = row.get(name)
            if isinstance(cell, NumberText):
                doubts[_ROUNDED].append((place, f"{cell} for {cell.shown}"))
            elif name in _ALTERNATIVES and isinstance(cell, CellText) and is_prose(cell):
                doubts[_SPLIT].append((place, pieces(cell)[-1]))
        yield place, row
