"""Per-item scores as CSV: written in an order that reviews well in a diff, and read from any tool."""

from __future__ import annotations

import contextlib
import csv
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..core import values
from ..core.errors import InputError
from ..core.findings import Score, mean_score
from ..core.wording import clip
from ..formats.csv_writer import csv_line
from ..formats.files import MAX_TABLE_MB, MB
from ..formats.tables import read_table

SCORES = "scores.csv"
MAX_ANSWER = 500
MAX_VALUE = 1e15

_COLUMNS = Score._fields[:6]
# These follow only where a score has one, so that any other file has the six columns that programs know.
_ALL_COLUMNS = (*_COLUMNS, "cluster", "replies")
_NEEDED = ("qid", "metric", "value")
_TRUTH = {"true": 1.0, "false": 0.0}
# 1,250 may be over a thousand, so it takes a value such as 0,82 to show how a table writes its numbers.
_DECIMAL_COMMA = re.compile(r"-?(?![1-9]\d{0,2},\d{3}$)\d+,\d+(?:[Ee][-+]?\d+)?")


def scores_csv(scores: Iterable[Score]) -> str:
    """One line for each score. An item that was scored several times gets the mean."""
    alike: dict[tuple[str, ...], list[Score]] = {}
    for score in scores:
        if not math.isfinite(score.value):
            raise ValueError(f"the score {score.metric} of {score.qid} is not a finite number")
        alike.setdefault(tuple(str(part).strip() for part in score[:4]), []).append(score)
    is_wide = any(score.cluster or score.replies > 1 for scores in alike.values() for score in scores)
    columns = _ALL_COLUMNS if is_wide else _COLUMNS
    lines = [csv_line(columns)]
    for key in sorted(alike, key=lambda key: (_natural(key[0]), key)):
        score = mean_score(alike[key])
        # A cell that is only #N/A or the like would be read back as a spreadsheet's error.
        answer = re.sub(r"^#", "'#", clip(score.answer, MAX_ANSWER))
        value = int(score.value) if score.value.is_integer() else score.value
        lines.append(csv_line([*key, value, answer, score.cluster, score.replies][: len(columns)]))
    return "".join(lines)


def read_scores(path: Path) -> list[Score]:
    """Only `qid`, `metric` and `value` are needed."""
    with contextlib.suppress(OSError, ValueError, csv.Error):
        return _plain_scores(path)
    found: dict[tuple[object, ...], Score] = {}
    rows = list(read_table(path, _ALL_COLUMNS))
    has_decimal_commas = any(_DECIMAL_COMMA.fullmatch(_text(row.get("value"))) for _, row in rows)
    for place, row in rows:
        score = _score(place, row, has_decimal_commas)
        if found.setdefault(score[:4], score) is not score:
            raise InputError(
                f'{place} is a second "{clip(score.metric, 40)}" for "{clip(score.qid, 60)}" in the same arm and '
                "stratum. Keep one row, or give each its own arm."
            )
    return list(found.values())


def _plain_scores(path: Path) -> list[Score]:
    """Five times faster than the reader of any table, to which it leaves every file that has the least oddity."""
    with open(path, encoding="utf-8", newline="") as file:
        header = tuple(file.readline(100).strip().split(","))
        if header not in (_ALL_COLUMNS, _COLUMNS, _COLUMNS[:-1]) or path.stat().st_size > MAX_TABLE_MB * MB:
            raise ValueError("another header")
        rows = [[cell.strip() for cell in row] for row in csv.reader(file, strict=True, skipinitialspace=True)]
    if any(len(row) != len(header) or not (row[0] and row[3]) or row[0][0] == "#" for row in rows):
        raise ValueError("a row that is not whole")
    unmarked = (list(map(_text, row)) if "'" in "".join(row) else row for row in rows)
    scores = list(map(_plain_score, unmarked))
    if len({score[:4] for score in scores}) < len(scores) or not all(abs(one.value) <= MAX_VALUE for one in scores):
        raise ValueError("a doubled row, or no finite number")
    return scores


def _plain_score(row: Sequence[str]) -> Score:
    answer, cluster, replies = (*row[5:], "", "", "")[:3]
    return Score(row[0], row[1], row[2], row[3], float(row[4]), answer, " ".join(cluster.split()), _replies(replies))


def _replies(cell: str) -> int:
    """Another tool's column of this name may hold something else, such as the replies themselves."""
    whole = cell and re.fullmatch(r"([1-9][0-9]{0,5})(?:[.,]0+)?", cell)
    return int(whole[1]) if whole else 1


def _score(place: str, row: Mapping[str, Any], has_decimal_commas: bool) -> Score:
    qid, arm, stratum, metric, raw, answer, cluster, replies = (_text(row.get(name)) for name in _ALL_COLUMNS)
    if not (qid and metric and raw):
        lacking = next(name for name, text in zip(_NEEDED, (qid, metric, raw)) if not text)
        raise InputError(f'{place} has no "{lacking}". Each row needs qid, arm, stratum, metric and value.')
    number = raw.replace(",", ".") if has_decimal_commas else raw
    try:
        value = _TRUTH[raw.lower()] if raw.lower() in _TRUTH else values.between(-MAX_VALUE, MAX_VALUE)(number)
    except ValueError:
        remedy = f"Write a number within {MAX_VALUE:g} of 0, such as 1 or 0.5."
        raise InputError(f'{place}: "value" is "{clip(raw, 40)}". {remedy}') from None
    return Score(qid, arm, stratum, metric, value, answer, " ".join(cluster.split()), _replies(replies))


def _text(raw: object) -> str:
    """Without the apostrophe that `csv_line` puts before what a spreadsheet would run."""
    cell = "" if raw is None else str(raw)
    return cell[1:] if cell[:1] == "'" and csv_line([cell[1:]]).startswith(("'", "\"'")) else cell


def _natural(qid: str) -> str:
    """q2 comes before q10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), qid)
