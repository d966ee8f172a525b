"""Reads conversations with questions: our plain form, or LoCoMo's. Each turn is a document."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...core import values
from ...core.errors import InputError
from ...formats.tables import read_table
from ..corpus import Document
from ..dataset import Dataset, all_cases

_COLUMNS = ("id", "turns", "questions", "sample_id", "conversation", "qa")

_FORM = '{"id": "c1", "turns": [{"speaker": "Ana", "text": "..."}], "questions": [{"question": "...", ...}]}'
# LoCoMo's category of questions that the conversation does not answer.
_ADVERSARIAL = 5


def read_conversations(path: Path) -> list[Dataset]:
    """Ids become `CONVERSATION/ID`, so that a turn of another conversation is never taken for this one's."""
    found: dict[str, Dataset] = {}
    for number, (place, row) in enumerate(read_table(path, _COLUMNS), 1):
        try:
            plain = _from_locomo(row) if "qa" in row else row
            name = values.identifier(plain.get("id", number))
            turns = [_turn(name, n, turn) for n, turn in enumerate(plain["turns"], 1)]
            rows = [(f"{place}, question {n}", _question(name, n, one)) for n, one in enumerate(plain["questions"], 1)]
        except (LookupError, TypeError, AttributeError, ValueError):
            raise InputError(f"{place} is no conversation with questions. Write it as {_FORM}.") from None
        if name in found or not 0 < len(turns) == len({turn.id for turn in turns}):
            raise InputError(f"{place} needs an id of its own, and turns that each have their own.")
        found[name] = Dataset(all_cases(Path(place), rows), tuple(turns))
    return list(found.values())


def _turn(name: str, number: int, turn: Mapping[str, Any]) -> Document:
    said = f"{values.text(turn['speaker'])}: {values.text(turn['text'])}"
    return Document(f"{name}/{values.identifier(turn.get('id', number))}", values.text(turn.get("date") or ""), said)


def _question(name: str, number: int, row: Mapping[str, Any]) -> dict[str, Any]:
    cited = [
        f"{name}/{values.identifier(turn)}" for turn in values.listed(row.get("gold_citations", [])) if turn is not None
    ]
    qid = values.identifier(row.get("qid", row.get("id", number)))
    return {**{key: row[key] for key in row if key != "id"}, "qid": f"{name}/{qid}", "gold_citations": cited}


def _from_locomo(row: Mapping[str, Any]) -> dict[str, Any]:
    talk = row["conversation"]
    turns = [
        {
            "id": turn["dia_id"],
            "speaker": turn["speaker"],
            "text": turn["text"] + (f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else ""),
            "date": talk.get(f"{session}_date_time", ""),
        }
        for session in sorted(filter(re.compile(r"session_\d+").fullmatch, talk), key=lambda key: (len(key), key))
        for turn in talk[session]
    ]
    return {"id": row["sample_id"], "turns": turns, "questions": list(map(_locomo_question, row["qa"]))}


def _locomo_question(row: Mapping[str, Any]) -> dict[str, Any]:
    asked = {"question": row["question"], "category": row["category"]}
    if row["category"] == _ADVERSARIAL:
        return {**asked, "answerable": False}
    # An entry of the evidence may hold several ids.
    cited = re.findall(r"D\d+:\d+", str(row.get("evidence")))
    return {**asked, "reference_answers": [row["answer"]], "gold_citations": cited}
