"""Recognises the columns that a caller knows, however they are spelt, and finds the row that names them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from ..core.errors import InputError
from ..core.wording import clip

# A title or a note may hold one column's name by chance. A row that holds this many is a header.
SURE = 2


@lru_cache(maxsize=2**12)
def bare(name: str) -> str:
    """What `must_all`, `Must all` and `mustAll` have in common."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def quoted(names: Iterable[str]) -> str:
    return clip(", ".join(f'"{name}"' for name in names), 240)


class Columns:
    loose = False

    def __init__(self, names: Iterable[str]) -> None:
        self.names = dict.fromkeys(names)
        self._by_bare = {bare(name): name for name in self.names}
        self.remedy = f"Name the columns in the first row, from: {', '.join(self.names)}."

    def known(self, name: str) -> str | None:
        if name in self.names:
            return name
        return self._by_bare.get(bare(name)) if len(name) < 100 else None

    def count(self, names: Iterable[str]) -> int:
        return len(set(map(self.known, names)) - {None})

    def of_header(self, cell: str) -> str:
        """A header cell as a field's name: `Asset ID` and `ASSET_ID` are `asset_id`, and `assetId` stays."""
        words = cell.split()
        return self.known(cell) or (cell if cell[0].islower() and len(words) == 1 else "_".join(words).lower())

    def respell(self, row: dict[str, Any]) -> dict[str, Any]:
        """A JSON object with its known keys in the caller's spelling, unless that spelling is there too."""
        for key in [key for key in row if key not in self.names]:
            if (name := self.known(key)) and name not in row:
                row[name] = row.pop(key)
        return row


@lru_cache(maxsize=2**12)
def plain_name(name: str) -> str:
    """`bare`, and without a remark in brackets, as in `Source (if any)`."""
    return bare(re.sub(r"\s*[(\[][^()\[\]]*[)\]]\W*$", "", name[:100]))


class LooseColumns(Columns):
    """For a table that was not written for the caller, who sorts out what does not fit.

    A header names one of `keys`, and maybe `others`; only `names` are respelt. YAML is read too. A line of one cell
    is a row however short it is, a cell may be `Unreadable`, and a workbook's columns need no names.
    A workbook's number is what its cell shows.
    """

    loose = True

    def __init__(self, names: Iterable[str], keys: Iterable[str], others: Iterable[str], remedy: str) -> None:
        super().__init__(names)
        self.remedy = remedy
        self._keys = set(map(plain_name, keys))
        self._all = {*self._keys, *map(plain_name, others), *self._by_bare}
        self.as_written: dict[str, str] = {}

    def count(self, names: Iterable[str]) -> int:
        found = {plain_name(name) for name in names if len(name) < 100} & self._all
        return len(found) if found & self._keys else 0

    def of_header(self, cell: str) -> str:
        name = super().of_header(cell)
        self.as_written[name] = cell
        return name


def choose_table(file: str, kind: str, counts: Mapping[str, int]) -> str | None:
    """Of a file's sheets or lists, each with its count of known columns, the only one that can be meant."""
    best = min(max(counts.values(), default=0), SURE)
    fitting = [name for name, count in counts.items() if best and count >= best]
    if len(fitting) > 1:
        raise InputError(f"{file} has a table in each of the {kind}s {quoted(fitting)}. Save the one to use by itself.")
    return fitting[0] if fitting else None


def named_table(file: str, kind: str, wanted: str, names: Iterable[str]) -> str:
    present = list(names)
    found = [name for name in present if name == wanted] or [name for name in present if bare(name) == bare(wanted)]
    if not found:
        raise InputError(f'{file} has no {kind} "{wanted}". Add it, or choose from: {quoted(present) or "none"}.')
    return found[0]
