"""`goldgate gold diff`: shows how a gold set differs from another, or from its manifest."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..core.case import Case
from ..core.wording import clip
from ..formats.headers import bare
from ..gold.diff import Changes, Digests, changes, digests
from ..gold.frozen import SUFFIX, expecting_no_call, read_manifest, require_manifest
from ..gold.further import KNOWN
from ..gold.reader import read_gold
from ..gold.rows import case_json
from .gold import GoldFile, Subcommand, say

_SHOWN = 100
_SPELT = {bare(name): name for name in KNOWN}


def _run(_: GoldFile, files: Sequence[Path]) -> int:
    new_path = files[-1]
    new, new_cases = _state(new_path)
    old_path = files[0] if len(files) > 1 else require_manifest(new_path).path
    old, old_cases = _state(old_path)
    found = changes(old, new)
    say([*_lines(found, old_cases, new_cases), f"From {old_path} to {new_path}: {found}."])
    return 0


def _state(path: Path) -> tuple[Digests, Mapping[str, Case]]:
    """A manifest knows which fields each question had, but not what they said."""
    if path.name.endswith(SUFFIX):
        manifest = read_manifest(path)
        return _with_no_call(manifest.rows, manifest.expecting_no_call), {}
    gold = read_gold(path)
    return _with_no_call(digests(gold.cases), expecting_no_call(gold)), gold.by_qid


def _with_no_call(rows: Digests, qids: Sequence[str]) -> Digests:
    """Digests take an empty list for a missing field, but `"expect_calls": []` is a rule."""
    return {**rows, **{qid: {**rows[qid], bare("expect_calls"): "[]"} for qid in qids if qid in rows}}


def _lines(found: Changes, old: Mapping[str, Case], new: Mapping[str, Case]) -> Iterator[str]:
    def heading(sign: str, qid: str) -> str:
        case = new.get(qid) or old.get(qid)
        return f"{sign} {clip(qid, 60)}  {clip(case.question, _SHOWN) if case else ''}".rstrip()

    yield from (heading("+", qid) for qid in found.added)
    yield from (heading("-", qid) for qid in found.removed)
    for qid, fields in found.changed.items():
        yield heading("~", qid)
        for field in fields:
            (old_name, before), (new_name, after) = _value(old.get(qid), field), _value(new.get(qid), field)
            # Long values that begin alike would look the same once they are cut.
            same = len(os.path.commonprefix([before, after]))
            if same > _SHOWN // 2 and max(len(before), len(after)) > _SHOWN:
                before, after = "..." + before[same - 20 :], "..." + after[same - 20 :]
            name = new_name or old_name or _SPELT.get(field, field)
            yield f"    {name}: {clip(before, _SHOWN)} -> {clip(after, _SHOWN)}"


def _value(case: Case | None, field: str) -> tuple[str, str]:
    """The field's name as the case spells it, and its value."""
    if case is None:
        return "", "(as frozen)"
    row = case_json(case)
    name = field if field in row else next((name for name in row if bare(name) == field), "")
    return name, json.dumps(row[name], ensure_ascii=False) if name else "(none)"


COMMAND = Subcommand(
    "[OLD] NEW",
    "Show the questions that were added (+), removed (-) and changed (~), matched by id. "
    "With one file, compare it with its manifest.\n\n"
    "It exits with 0 even if they differ; use `gold verify` as a gate.",
    ("gold diff gold/qa.jsonl", "gold diff gold/qa.jsonl edited.xlsx"),
    GoldFile,
    _run,
    most_files=2,
)
