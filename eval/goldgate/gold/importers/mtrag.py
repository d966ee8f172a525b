"""Reads the tasks of MTRAG: each is a conversation up to a question, with its answer and the passages that give it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...core import values
from ...core.errors import InputError
from ...core.wording import count
from ..chats import messages
from ..corpus import Document
from ..rows import PlacedRow
from ..source import Importer, Source

# The right reply to these is small talk, or a question back, which no rule can grade.
_UNGRADED = {"CONVERSATIONAL", "UNDERSPECIFIED"}


def _recognises(source: Source) -> bool:
    return source.names.keys() >= {"task_id", "input", "targets"}


def _rows(source: Source) -> list[PlacedRow]:
    documents: dict[str, Document] = {}
    rows: list[PlacedRow] = []
    ungraded = []
    for place, given in source.rows:
        task = {name.lower(): value for name, value in given.items()}
        labels = {str(label).upper() for label in values.listed(task.get("answerability"))}
        if labels & _UNGRADED:
            ungraded.append((place, ""))
            continue
        try:
            passages = [_passage(context) for context in task.get("contexts") or ()]
            rows.append((place, _row(task, passages, answerable="UNANSWERABLE" not in labels)))
        except (LookupError, TypeError, AttributeError, ValueError):
            needs = 'a "task_id", an "input" that ends in a question, "targets", and an id and a text in each context'
            source.faults.append(InputError(f"{place} is no MTRAG task. It needs {needs}."))
        else:
            documents.update((passage.id, passage) for passage in passages)
    source.documents += documents.values()
    source.note('read as MTRAG\'s tasks, with "targets" as expected answers and "contexts" as the sources to cite.')
    if ungraded:
        source.note(f"left out {count(len(ungraded), 'task')} with no question to answer: {source.some(ungraded)}.")
    return rows


def _passage(context: Mapping[str, Any]) -> Document:
    return Document(values.document_id(context), values.text(context.get("title") or ""), values.text(context["text"]))


def _row(task: Mapping[str, Any], passages: list[Document], *, answerable: bool) -> dict[str, Any]:
    *history, last = messages(task["input"]) or []
    if last["role"] != "user":
        raise ValueError
    row = {"qid": task["task_id"], "question": last["content"], "answerable": answerable}
    if answerable:
        row["reference_answers"] = [target["text"] for target in task["targets"]]
        row["gold_citations"] = [passage.id for passage in passages]
    further = {"category": task.get("collection"), "cluster": task.get("conversation_id"), "history": history}
    return {**row, **{name: value for name, value in further.items() if value}}


IMPORTER = Importer("mtrag", _recognises, _rows, keys=("task_id",))
