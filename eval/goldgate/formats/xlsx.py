"""Reads the sheets of an .xlsx workbook as lines of cells, within limits on what it may expand to."""

from __future__ import annotations

import posixpath
import re
import zipfile
import zlib
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import IO, NamedTuple
from xml.parsers import expat

from ..core.errors import InputError
from ..core.jsontext import MAX_DEPTH
from .files import MB
from .grid import Line, Unreadable, error_cell
from .xlsx_numbers import BUILT_IN, number_cell

MAX_EXPANDED_MB = 256

# What zipfile, expat and the conversions here raise for a workbook that is cut short or malformed.
DAMAGE = (zipfile.BadZipFile, zlib.error, expat.ExpatError, EOFError, LookupError, ValueError, RuntimeError)

_TRUE = ("1", "true")
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_UNCALCULATED = Unreadable("is a formula that was never calculated. Open the workbook in a spreadsheet and save it.")


class _Element(NamedTuple):
    """An XML element, reported at its end. Names have no namespace."""

    name: str
    parents: tuple[str, ...]
    attributes: dict[str, str]
    text: str


class Workbook:
    def __init__(self, name: str, file: IO[bytes]) -> None:
        self.name = name
        self._zip = zipfile.ZipFile(file)
        self._parts = {part.filename.lower(): part for part in self._zip.infolist()}
        if sum(part.file_size for path, part in self._parts.items() if "/media/" not in path) > MAX_EXPANDED_MB * MB:
            raise self._too_large()
        main = [path for kind, path in self._relations("").values() if kind == "officeDocument"]
        if not main or not main[0].endswith(".xml") or main[0].startswith(("word/", "ppt/")):
            kind = "an OpenDocument file" if "content.xml" in self._parts else "a zip archive, but no .xlsx workbook"
            raise InputError(f"{name} is {kind}. Save the table as .xlsx or CSV.")
        relations = self._relations(main[0])
        self._by_kind = dict(relations.values())
        self.sheets: dict[str, str] = {}
        self.hidden: set[str] = set()
        self._from_1904 = self._stale = False
        for tag, _, attributes, _ in self._elements(main[0]):
            if tag == "sheet" and relations[attributes["id"]][0] == "worksheet":
                self.sheets[attributes["name"]] = relations[attributes["id"]][1]
                if attributes.get("state", "visible") != "visible":
                    self.hidden.add(attributes["name"])
            self._from_1904 |= tag == "workbookPr" and attributes.get("date1904") in _TRUE
            self._stale |= tag == "calcPr" and attributes.get("fullCalcOnLoad") in _TRUE
        self._room = MAX_EXPANDED_MB * MB

    def lines(self, sheet: str) -> list[Line]:
        lines: list[Line] = []
        merged: list[str] = []
        cells: dict[int, str] = {}
        number, column, stored, formula = 0, -1, "", False
        for tag, parents, attributes, text in self._elements(self.sheets[sheet]):
            if tag == "mergeCell":
                merged.append(attributes["ref"])
            elif "sheetData" not in parents:
                continue
            elif tag == "v" or (tag == "t" and "rPh" not in parents):
                stored += text
            elif tag == "f":
                formula = True
            elif tag == "c":
                column = _column(attributes["r"].rstrip("0123456789")) if "r" in attributes else column + 1
                if value := self._cell(attributes, stored, formula):
                    cells[column] = self._spend(value)
                stored, formula = "", False
            elif tag == "row":
                number = int(attributes.get("r", number + 1))
                if cells:
                    lines.append(Line(number, cells))
                cells, column = {}, -1
        self._fill_down(lines, merged)
        return lines

    def _cell(self, attributes: dict[str, str], stored: str, formula: bool) -> str:
        kind = attributes.get("t", "n")
        # A program that writes formulas leaves nothing, or 0 and a request to calculate, as their result.
        if formula and ((not stored and kind != "str") or (self._stale and stored in ("", "0"))):
            return _UNCALCULATED
        if not stored:
            return ""
        if kind == "n":
            return number_cell(stored, self._formats.get(int(attributes.get("s", 0)), ""), self._from_1904)
        if kind == "s":
            return self._strings[int(stored)]
        if kind == "b":
            return "true" if stored in _TRUE else "false"
        if kind == "d":
            return re.sub(r"(T00:00)?:00(\.0+)?Z?$", "", stored).replace("T", " ")
        return error_cell(stored) if kind == "e" else _unescape(stored)

    def _fill_down(self, lines: list[Line], merged: list[str]) -> None:
        """A cell that is merged over several rows is stored in the first alone, but speaks for them all."""
        numbers = [line.number for line in lines]
        for area in merged:
            (letters, top), *_, (_, bottom) = re.findall(r"([A-Z]+)\$?(\d+)", area) * 2
            start, column = bisect_right(numbers, int(top)), _column(letters)
            if start and numbers[start - 1] == int(top) and (value := lines[start - 1].cells.get(column)):
                for line in lines[start : bisect_right(numbers, int(bottom))]:
                    line.cells[column] = self._spend(value)

    def _spend(self, value: str) -> str:
        """Many cells can point at one long text, so a small archive can still hold a huge table."""
        self._room -= len(value) + 16
        if self._room < 0:
            raise self._too_large()
        return value

    def _too_large(self) -> InputError:
        return InputError(f"{self.name} expands to more than the limit of {MAX_EXPANDED_MB} MB. Split it.")

    @cached_property
    def _strings(self) -> dict[int, str]:
        strings: dict[int, str] = {}
        runs = ""
        for tag, parents, _, text in self._elements(self._by_kind["sharedStrings"]):
            if tag == "t" and "rPh" not in parents:
                runs += text
            elif tag == "si":
                strings[len(strings)], runs = _unescape(runs), ""
        return strings

    @cached_property
    def _formats(self) -> dict[int, str]:
        if "styles" not in self._by_kind:
            return {}
        codes, used = dict(BUILT_IN), []
        for tag, parents, attributes, _ in self._elements(self._by_kind["styles"]):
            if tag == "numFmt" and "numFmts" in parents:
                codes[int(attributes["numFmtId"])] = attributes["formatCode"][:255]
            elif tag == "xf" and "cellXfs" in parents:
                used.append(int(attributes.get("numFmtId", 0)))
        return {style: codes.get(number, "") for style, number in enumerate(used)}

    def _relations(self, part: str) -> dict[str, tuple[str, str]]:
        """The parts that `part` refers to, by id, each as its kind and path."""
        folder, file = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{file}.rels")
        if listing not in self._parts:
            return {}
        found = {}
        for tag, _, attributes, _ in self._elements(listing):
            if tag == "Relationship":
                path = posixpath.normpath(posixpath.join(folder, attributes["Target"])).lstrip("/").lower()
                found[attributes["Id"]] = posixpath.basename(attributes["Type"]), path
        return found

    def _elements(self, part: str) -> Iterator[_Element]:
        ended: list[_Element] = []
        stack: list[tuple[tuple[str, ...], dict[str, str]]] = [((), {})]
        text: list[str] = []

        def start(name: str, attributes: dict[str, str]) -> None:
            if len(stack) > MAX_DEPTH:
                raise InputError(f"{self.name} is nested more than {MAX_DEPTH} levels deep. Save it again as .xlsx.")
            local = name.rpartition(":")[2]
            if local == "sheet":
                attributes = {key.rpartition(":")[2]: value for key, value in attributes.items()}
            stack.append(((*stack[-1][0], local), attributes))
            text.clear()

        def end(_: str) -> None:
            path, attributes = stack.pop()
            ended.append(_Element(path[-1], stack[-1][0], attributes, "".join(text)))
            text.clear()

        def doctype(*_: object) -> None:
            raise InputError(f"{self.name} declares XML entities, which no spreadsheet does. Save it again as .xlsx.")

        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = text.append, doctype
        if self._parts[part].file_size > MAX_EXPANDED_MB * MB:
            raise self._too_large()
        with self._zip.open(self._parts[part]) as file:
            while chunk := file.read(MB):
                parser.Parse(chunk, False)
                yield from ended
                ended.clear()
        parser.Parse(b"", True)
        yield from ended


@lru_cache(maxsize=2**10)
def _column(letters: str) -> int:
    if not re.fullmatch("[A-Z]{1,3}", letters):
        raise ValueError(letters)
    number = 0
    for letter in letters:
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1


def _unescape(text: str) -> str:
    if "_x" in text:
        text = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()
