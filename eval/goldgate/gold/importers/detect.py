"""Tells by its content which format a file of questions is in."""

from __future__ import annotations

from pathlib import Path

from ...core.errors import InputError
from ...formats.lists import cell_value
from ...formats.tables import read_table
from .. import reader
from . import ragas, squad

FORMATS = ("squad", "beir", "ragas", "table")


def detect_format(path: Path, sheet: str | None = None) -> str:
    if path.is_dir():
        return "beir"
    try:
        _, first = next(read_table(path, (*reader.COLUMNS, *squad.COLUMNS, *ragas.COLUMNS), sheet=sheet), ("", {}))
    except InputError:
        return "table"  # Reading it as one gives the same error, in the terms of a gold set.
    answers = cell_value(first.get("answers"))
    if "paragraphs" in first or ("context" in first and isinstance(answers, dict)):
        return "squad"
    own = first.keys() & {"must_all", "answer_any", "gold_claim_substr", "reference_answers"}
    return (
        "ragas" if not own and first.keys() & {"user_input", "reference", "ground_truth", "ground_truths"} else "table"
    )
