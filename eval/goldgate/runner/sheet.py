"""What every review shares: its settings, and a sheet that goes out empty and comes back with verdicts."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..core import values
from ..core.errors import InputError
from ..core.options import option
from ..core.wording import clip
from ..formats.csv_writer import csv_line
from ..formats.tables import read_table
from .checks_config import ForbidConfig, VerdictsConfig
from .config import BaselineConfig, ReportFiles, RunsDir

# A spreadsheet's cell holds 32,767 UTF-16 units.
CELL_CHARS = 16_000

_VERDICTS = {
    **dict.fromkeys(("yes", "y", "pass", "passed", "right", "correct", "true", "1", "1.0"), True),
    **dict.fromkeys(("no", "n", "fail", "failed", "wrong", "incorrect", "false", "0", "0.0"), False),
}


@dataclass(frozen=True)
class ReviewConfig(RunsDir, BaselineConfig, ReportFiles, VerdictsConfig, ForbidConfig):
    out: Path | None = option(
        None, values.path, "write the sheet here, as .csv or .html (default: review.csv in the run's folder)", "FILE"
    )
    sample: int | None = option(None, values.whole(1), "list this many random answers, not the unsure ones", "N")
    seed: int = option(0, values.whole(0), "fixes the sample and the order (default 0)", "N")
    missing: bool = option(False, values.yes_no, "list only those of the sample that nobody has reviewed")
    verdicts: Path | None = option(
        None, values.path, "grade again with this filled sheet", "FILE", excludes=("out", "sample")
    )
    by: str | None = option(None, values.text, "who gave the verdicts, where a row names nobody", "NAME")
    scoring: str | None = option(None, values.one_of("human"), "human: in scenarios, count no rule's verdict", "WHO")
    gold: Path | None = option(None, values.path, "the run's gold set or scenario file, if it has moved", "FILE")


class Filled(NamedTuple):
    """A row that has a verdict."""

    place: str
    key: str
    right: bool
    by: str
    note: str
    cells: Mapping[str, str]


def sheet_text(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """The byte-order mark tells Excel that it is UTF-8."""
    return "\ufeff" + "".join(map(csv_line, [columns, *rows]))


def fit_cell(text: str) -> str:
    return text if len(text) <= CELL_CHARS else f"{text[:CELL_CHARS]}... (see records.jsonl)"


def save_sheet(path: Path, text: str, replace: bool = False) -> None:
    try:
        with open(path, "wb" if replace else "xb") as file:
            file.write(text.encode("utf-8", "replace"))
    except FileExistsError:
        raise InputError(f"{path} exists, and may hold verdicts. Remove it, or name another with --out.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Name another file with --out.") from None


def read_sheet(
    sheet: Path, columns: Sequence[str], words: str, by: str | None, note: Callable[[str], None]
) -> list[Filled]:
    """One faulty row refuses them all. `words` are the verdicts that the sheet asks for, such as "yes or no"."""
    rows = list(_filled(sheet, columns, words, by, note))
    if not rows:
        raise InputError(f'{sheet} has no verdicts. Write {words} in the column "verdict".')
    return rows


def _filled(
    sheet: Path, columns: Sequence[str], words: str, named: str | None, note: Callable[[str], None]
) -> Iterator[Filled]:
    for place, row in read_table(sheet, columns, note=note):
        cells = {name: "" if row.get(name) is None else str(row[name]).strip() for name in columns}
        if not (said := cells["verdict"]):
            continue
        if (right := _VERDICTS.get(said.lower())) is None:
            raise InputError(f'{place}: "verdict" is "{clip(said, 40)}". Write {words}, or leave it empty.')
        if not (by := cells["by"] or named):
            raise InputError(f'{place} does not say who scored it. Fill the column "by", or add --by NAME.')
        if by == "NAME":
            # Of two people who paste the call as it was shown, the second would replace the verdicts of the first.
            raise InputError("--by NAME: write the reviewer's own name in place of NAME.")
        yield Filled(place, cells["key"].lower(), right, clip(by, 100), clip(cells["note"], 1000), cells)
