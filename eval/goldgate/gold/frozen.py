"""Freezes a gold set with a manifest, and refuses one that has changed since."""

from __future__ import annotations

import hashlib
import json
import os
import shlex
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..core import values
from ..core.errors import InputError
from ..core.jsontext import canonical, parse_json
from ..core.version import __version__, check_format
from ..formats.files import MAX_TABLE_MB, read_text
from .corpus import Document
from .diff import Digests, changes, digests
from .reader import GoldSet, read_gold
from .writer import json_line, save

SCHEMA = 1
SUFFIX = ".manifest.json"
# The hash takes an empty list for a missing field, and may never change. So a manifest names these rows.
_NO_CALL = "expect_no_call"


@dataclass(frozen=True)
class Manifest:
    path: Path
    sha256: str
    provenance: Mapping[str, object]
    rows: Digests

    @property
    def corpus_sha256(self) -> object:
        return self.provenance.get("corpus_sha256")

    @property
    def expecting_no_call(self) -> list[str]:
        return [str(qid) for qid in values.listed(self.provenance.get(_NO_CALL, []))]


def open_gold(path: Path) -> GoldSet:
    """The gold set for a run: as it was frozen, if it was."""
    gold = read_gold(path)
    if fault := breach(gold, find_manifest(path)):
        raise InputError(fault)
    return gold


def breach(gold: GoldSet, manifest: Manifest | None) -> str | None:
    """How the set departs from its manifest, with the remedy; None if it does not."""
    if manifest is None:
        return None
    name, made_for = shlex.quote(str(gold.path)), manifest.provenance.get("file", gold.path.name)
    if manifest.sha256 == gold.sha256:
        if not (lost := {*manifest.expecting_no_call} - {*expecting_no_call(gold)}):
            return None
        return (
            f"{gold.path} has changed since it was frozen in {manifest.path}: question {min(lost)} has lost its "
            f'"expect_calls": []. Restore it, or accept it with `goldgate gold freeze {name} --force`.'
        )
    other = "" if made_for == gold.path.name else f" It was made for {made_for}; if this is another set, rename it."
    return (
        f"{gold.path} has changed since it was frozen in {manifest.path}: "
        f"{changes(manifest.rows, digests(gold.cases))}.{other} See how with `goldgate gold diff {name}`. "
        f"Restore the set, or accept it with `goldgate gold freeze {name} --force`."
    )


def expecting_no_call(gold: GoldSet) -> list[str]:
    return sorted(case.qid for case in gold.cases if case.expect_calls == ())


def corpus_breach(corpus: Sequence[Document], manifest: Manifest) -> str | None:
    if not corpus or manifest.corpus_sha256 in (None, _corpus_sha256(corpus)):
        return None
    return (
        f"The corpus has changed since {manifest.path} recorded it. Check the set against it with "
        "`goldgate gold check --corpus`, then freeze it with --corpus and --force."
    )


def manifest_path(gold: Path) -> Path:
    """Without the set's suffix, so that the manifest still holds when the set is saved in another format."""
    return gold.with_suffix(SUFFIX)


def find_manifest(gold: Path) -> Manifest | None:
    """The manifest beside the file, or beside the file that it links to."""
    paths = (manifest_path(path) for path in (gold, Path(os.path.realpath(gold))))
    return next((read_manifest(path) for path in paths if os.path.lexists(path)), None)


def require_manifest(gold: Path) -> Manifest:
    if manifest := find_manifest(gold):
        return manifest
    raise InputError(f"{gold} is not frozen: there is no {manifest_path(gold)}. Make it with `goldgate gold freeze`.")


def read_manifest(path: Path) -> Manifest:
    damaged = InputError(f"{path} is damaged. Restore it, or freeze the set again with --force.")
    try:
        content = parse_json(read_text(path, MAX_TABLE_MB))
    except ValueError:
        raise damaged from None
    if not isinstance(content, dict):
        raise damaged
    check_format(content.get("schema"), SCHEMA, path)
    sha256, provenance, rows = content.get("sha256"), content.get("provenance"), content.get("rows")
    if not (isinstance(sha256, str) and isinstance(provenance, dict) and isinstance(rows, dict)):
        raise damaged
    if not all(isinstance(fields, dict) for fields in rows.values()):
        raise damaged
    return Manifest(path, sha256, provenance, rows)


def freeze(
    gold: GoldSet, note: str = "", corpus: Sequence[Document] = (), earlier: Manifest | None = None
) -> tuple[Path, bool]:
    """Write the manifest, unless the `earlier` one says the same. Its note and corpus stay unless others are given."""
    cases, before = gold.cases, earlier.provenance if earlier else {}
    stated = {
        "file": gold.path.name,
        "note": note or before.get("note"),
        "corpus_sha256": _corpus_sha256(corpus) if corpus else before.get("corpus_sha256"),
        _NO_CALL: expecting_no_call(gold) or None,
    }
    replaced = earlier.sha256 if earlier and earlier.sha256 != gold.sha256 else None
    if earlier and not replaced and all(before.get(name) == value for name, value in stated.items()):
        return earlier.path, False
    provenance = {
        **stated,
        "frozen_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "goldgate": __version__,
        "replaces": replaced or before.get("replaces"),
    }
    head = {
        "schema": SCHEMA,
        "sha256": gold.sha256,
        "counts": {
            "questions": len(cases),
            "answerable": sum(case.answerable for case in cases),
            "unanswerable": sum(not case.answerable for case in cases),
            "must_pass": sum(case.must_pass for case in cases),
            "categories": dict(sorted(Counter(case.category for case in cases if case.category).items())),
        },
        "provenance": {name: value for name, value in provenance.items() if value},
    }
    # One line for each question, so that a review of the manifest shows which ones changed.
    rows = ",\n".join(f"    {json_line(qid)}: {json_line(fields)}" for qid, fields in sorted(digests(cases).items()))
    path = earlier.path if earlier else manifest_path(gold.path)
    save(path, json.dumps(head, indent=2).removesuffix("\n}") + f',\n  "rows": {{\n{rows}\n  }}\n}}\n')
    return path, True


def _corpus_sha256(documents: Sequence[Document]) -> str:
    digest = hashlib.sha256()
    for document in sorted(documents, key=lambda document: document.id):
        digest.update(canonical([document.id, document.title, document.text.splitlines()]).encode())
    return digest.hexdigest()
