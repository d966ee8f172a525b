"""Writes a new gold set and its corpus as JSON Lines, and replaces no file unasked."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..core.errors import InputError
from ..formats.appender import replace_file
from .dataset import Dataset
from .rows import case_json


def corpus_path(gold: Path) -> Path:
    return gold.with_suffix(".corpus.jsonl")


def write_dataset(dataset: Dataset, path: Path, *, force: bool = False, sources: Iterable[Path] = ()) -> None:
    """The documents, if any, go to `corpus_path(path)`. Not even `force` replaces one of the `sources`."""
    if path.suffix.lower() != ".jsonl":
        raise InputError(f"{path}: a new gold set is written as JSON Lines. End its name in .jsonl.")
    files = {corpus_path(path): [document.to_json() for document in dataset.documents]} if dataset.documents else {}
    files[path] = [case_json(case) for case in dataset.cases]
    kept = [source for source in sources if os.path.exists(source)]
    for target in reversed(files):
        if os.path.exists(target) and any(os.path.samefile(target, source) for source in kept):
            raise InputError(f"{target} is the file that is being read. Give --out another name.")
        if os.path.lexists(target) and not force:
            raise InputError(f"{target} exists. Give --out another name, or replace it with --force.")
    for target, rows in files.items():
        save(target, "".join(json_line(row) + "\n" for row in rows))


def json_line(value: Mapping[str, object] | str) -> str:
    """Readable in any script. Half of a surrogate pair, which UTF-8 cannot hold, stays a JSON escape."""
    return json.dumps(value, ensure_ascii=False).encode("utf-8", "backslashreplace").decode()


def save(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, text)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Check its folder and permissions.") from None
