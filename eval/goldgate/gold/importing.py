"""Reads a file of questions: as it is if it is a gold set, and else by the importer that recognises it."""

from __future__ import annotations

import importlib
import re
from functools import lru_cache

from ..core.case import Case
from ..core.errors import InputError
from ..core.registry import modules_in
from ..formats.tables import read_table
from .dataset import with_the_rest
from .rows import COLUMNS, TooManyQuestions, placed_cases
from .source import Importer, Source
from .table import gold_rows

TABLE = Importer("table", lambda source: True, gold_rows, takes=("map", "list_separator", "sheet"))


@lru_cache(maxsize=1)
def importers() -> dict[str, Importer]:
    modules = map(importlib.import_module, sorted(modules_in(f"{__package__}.importers")))
    found = [module.IMPORTER for module in modules if hasattr(module, "IMPORTER")]
    return {importer.name: importer for importer in (*found, TABLE)}


def detect(source: Source) -> Importer:
    if source.importing and source.path.is_dir():
        return importers()["beir"]
    source.keys += [key for importer in importers().values() for key in importer.keys]
    if source.pairs or source.separator or not source.rows:
        return TABLE
    return next(importer for importer in importers().values() if importer.recognises(source))


def read_source(source: Source, importer: Importer | None = None) -> list[tuple[str, Case]]:
    """Each sound row's case with its place. What is wrong with the others goes to `source.faults`."""
    if importer is None or (importer is TABLE and not (source.pairs or source.separator)):
        try:
            return _as_written(source)
        except InputError as error:
            # A pipe cannot be read a second time.
            if isinstance(error, TooManyQuestions) or not source.path.is_file():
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
    warnings: list[str] = []
    rows = read_table(source.path, COLUMNS, sheet=source.sheet, note=warnings.append)
    if source.importing:
        rows = ((place, with_the_rest({}, row, ())) for place, row in rows)
    placed = list(placed_cases(rows))
    source.warnings[:] = warnings
    return placed
