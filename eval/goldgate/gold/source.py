"""A file of questions while it is read, and what an importer of its format provides."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..core.errors import InputError
from ..core.wording import clip
from ..formats.headers import LooseColumns
from ..formats.tables import read_table
from . import rows
from .column_map import ColumnMap
from .corpus import Document
from .names import NAMES
from .rows import READ, PlacedRow, TooManyQuestions

_ROWS_NAMED = 20


@dataclass
class Source:
    """Reading fills in the lists. A fault is a row that cannot be used; a note says what was guessed or left out.

    An error is a warning to a run, since a frozen set must still open, and an error to `gold check`.
    """

    path: Path
    pairs: ColumnMap = ()
    sheet: str | None = None
    separator: str | None = None
    split: str | None = None
    importing: bool = False
    live: bool = False
    keys: list[str] = field(default_factory=list)
    documents: list[Document] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    faults: list[InputError] = field(default_factory=list)

    @cached_property
    def columns(self) -> LooseColumns:
        mapped = [name for _, column in self.pairs for name in (column, re.split(r"[.\[]", column)[0]) if name]
        keys = ("q", "turns", *NAMES["question"], *NAMES["messages"], *self.keys, *mapped)
        command = self.import_command("--map", "question=COLUMN,reference_answers=COLUMN")
        remedy = f'Name two columns "question" and "expected answer", or say which they are:\n  {command}'
        return LooseColumns(READ, keys, (name for names in NAMES.values() for name in names), remedy)

    @cached_property
    def rows(self) -> list[PlacedRow]:
        """The table's rows, under the file's own names."""
        found: list[PlacedRow] = []
        table = read_table(
            self.path, self.columns, sheet=self.sheet, skip=self.faults.append, note=self.warnings.append
        )
        for place, row in table:
            if len(found) == rows.MAX_CASES:
                raise TooManyQuestions(place)
            found.append((place, row))
        return found

    @cached_property
    def names(self) -> dict[str, None]:
        return dict.fromkeys(name for _, row in self.rows for name in row)

    def note(self, text: str) -> None:
        self.notes.append(f"{self.path}: {text}")

    def warn(self, text: str) -> None:
        self.warnings.append(f"{self.path}: {text}")

    def some(self, found: Sequence[tuple[str, str]]) -> str:
        """Rows by their places, each with a few of its words: `row 4 ("Total"), row 9 ("Draft")`."""
        shown, before = [], ""
        for place, text in found[:_ROWS_NAMED]:
            words = clip(text, 50)
            shown.append(place.rpartition(", ")[2] + (f' ("{words}")' if words and words != before else ""))
            before = words
        return ", ".join(shown) + (f" and {len(found) - len(shown):,} more" if len(found) > len(shown) else "")

    def import_command(self, *flags: str) -> str:
        out = self.path.with_name(f"{self.path.stem}-gold.jsonl")
        sheet = ["--sheet", self.sheet] if self.sheet else []
        return shlex.join(["goldgate", "gold", "import", str(self.path), "--out", str(out), *sheet, *flags])


@dataclass(frozen=True)
class Importer:
    """A module of `importers/` has one as `IMPORTER`. `read` gives rows with the gold fields.

    `keys` are names that mark the format's header or its JSON objects, if it has none of the usual ones for a question.
    `takes` are the settings of `gold import` that apply.
    """

    name: str
    recognises: Callable[[Source], bool]
    read: Callable[[Source], list[PlacedRow]]
    keys: tuple[str, ...] = ()
    takes: tuple[str, ...] = ()
