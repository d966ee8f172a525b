"""Reads a manifest of assets, documents and clauses, and the findings that a system reports on it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Container, Iterable
from pathlib import Path
from typing import Any

from ....core import values
from ....core.errors import InputError, nearest_name
from ....core.wording import clip
from ....demo.shapes import GAP, STATUSES, Asset, Clause, Evidence, Manifest, label_key
from ....formats.fields import optional, required
from ....formats.lists import cell_list
from ....formats.tables import read_table
from .._bundle import Layout, Rows, filled, listed_rows, listed_tables, read_bundle

_ASSET_IDS, _CLASSES = ("id", "asset_id", "asset", "tag"), ("class", "asset_class")
_DOCUMENT_IDS, _TYPES = ("id", "document_id", "doc_id", "document"), ("type", "document_type")
_LINKS = ("assets", "asset_ids", "asset", "asset_id")
_CLAUSE_IDS, _REQUIRES = ("id", "clause_id", "clause"), ("requires_document_type",)
_LAYOUT: Layout = {
    ("assets",): (*_ASSET_IDS, *_CLASSES),
    ("documents",): (*_DOCUMENT_IDS, *_TYPES, *_LINKS),
    ("clauses",): (*_CLAUSE_IDS, "applies_to", *_REQUIRES),
}
_CLAUSE, _ASSET = ("clause", "clause_id"), ("asset", "asset_id")
_FINDING = (*_CLAUSE, *_ASSET, "status")
_STATUS_OF = {label_key(status): status for status in STATUSES}
_MAX_SUGGESTED = 2000


def read_manifest(path: Path, note: Callable[[str], None]) -> Manifest:
    tables = read_bundle(path, _LAYOUT, note)
    for (name,) in _LAYOUT:
        if name not in tables:
            raise InputError(
                f'{path} has no table of {name}. Give a JSON file with the lists "assets", "documents" and "clauses", '
                "a workbook with those sheets, or a folder with assets.csv, documents.csv and clauses.csv."
            )
    assets = {
        name: Asset(name, required(place, row, _CLASSES, _id))
        for name, (place, row) in _by_id(tables["assets"], _ASSET_IDS).items()
    }
    classes = {asset.kind for asset in assets.values()}
    clauses = [_clause(name, *placed, classes) for name, placed in _by_id(tables["clauses"], _CLAUSE_IDS).items()]
    return Manifest(tuple(assets.values()), _documents(tables["documents"], assets), tuple(clauses))


def _by_id(rows: Rows, names: tuple[str, ...]) -> dict[str, tuple[str, dict[str, Any]]]:
    found: dict[str, tuple[str, dict[str, Any]]] = {}
    for place, row in rows:
        if (name := required(place, row, names, _id)) in found:
            raise InputError(
                f'{place}: the id "{clip(name, 60)}" is also that of {found[name][0]}. Give each its own, '
                "and write one such as 4.10 as text."
            )
        found[name] = place, row
    return found


def _clause(name: str, place: str, row: dict[str, Any], classes: Container[str]) -> Clause:
    applies_to: list[str] = optional(place, row, ("applies_to",), lambda raw: _names(raw, classes), [])
    if not applies_to:
        raise InputError(f'{place}: "applies_to" is missing or empty. Name classes of assets, or write all.')
    return Clause(name, tuple(applies_to), required(place, row, _REQUIRES, values.identifier))


def _documents(rows: Rows, assets: dict[str, Asset]) -> tuple[Evidence, ...]:
    """A document may have a row for each of its assets."""
    types: dict[str, str] = {}
    links: dict[str, dict[str, None]] = {}
    for place, row in rows:
        name, kind = (required(place, row, names, _id) for names in (_DOCUMENT_IDS, _TYPES))
        if label_key(types.setdefault(name, kind)) != label_key(kind):
            raise InputError(f'{place}: "{clip(name, 60)}" has the type "{types[name]}" in an earlier row. Keep one.')
        if not row.keys() & _LINKS:
            raise InputError(f'{place}: "assets" is missing. List the assets that it is linked to, or write [].')
        linked: list[str] = optional(place, row, _LINKS, lambda raw: _names(raw, assets), [])
        for asset in linked:
            if asset not in assets:
                near = nearest_name(asset, assets) if len(assets) <= _MAX_SUGGESTED else None
                advice = f'Did you mean "{near}"?' if near else "Add it to the assets, or correct the id."
                raise InputError(f'{place}: there is no asset "{clip(asset, 60)}". {advice}')
        links.setdefault(name, {}).update(dict.fromkeys(linked))
    return tuple(Evidence(name, kind, tuple(links[name])) for name, kind in types.items())


def _id(raw: object) -> str:
    """In one Unicode form, since systems differ in how they store an accent."""
    return unicodedata.normalize("NFKC", values.document_id(raw))


def _names(raw: object, known: Container[str]) -> list[str]:
    """People also put commas between names. One that is known with its comma stays whole."""
    items = map(_id, cell_list(raw))
    parts = (part for item in items for part in ([item] if item in known else re.split("[,;]", item)))
    return [name for part in parts if (name := part.strip())]


def read_findings(path: Path, note: Callable[[str], None]) -> list[tuple[str, str, str]]:
    """Clause, asset and status."""
    return _findings(read_table(filled(path), _FINDING, note=note))


def findings_of(place: str, output: object) -> list[tuple[str, str, str]]:
    if isinstance(output, list):
        return _findings(listed_rows(place, output, _FINDING))
    if not (tables := listed_tables(place, output, {("findings",): _FINDING})):
        raise InputError(
            f'{place} has no "findings". Give a list of {{"clause", "asset", "status"}}, or set --reply-path.'
        )
    return _findings(tables["findings"])


def _findings(rows: Iterable[tuple[str, dict[str, Any]]]) -> list[tuple[str, str, str]]:
    found: dict[tuple[str, str], str] = {}
    for place, row in rows:
        clause, asset = (required(place, row, names, _id) for names in (_CLAUSE, _ASSET))
        status = required(place, row, ("status",), _status)
        if (found.setdefault((clause, asset), status) == GAP) != (status == GAP):
            pair = f"clause {clip(clause, 40)} for {clip(asset, 40)}"
            raise InputError(f"{place}: {pair} is reported both as a gap and as having evidence. Keep one finding.")
    return [(*pair, status) for pair, status in found.items()]


def _status(raw: object) -> str:
    if (status := _STATUS_OF.get(label_key(str(raw)))) is None:
        raise ValueError(f'It is "{clip(str(raw), 40)}". Choose from: {", ".join(STATUSES)}.')
    return status
