"""--predictions: a target that answers from a file of outputs."""

from __future__ import annotations

import contextlib
import dataclasses
import gc
import hashlib
import math
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ..core import values
from ..core.case import Case
from ..core.errors import InputError
from ..core.record import REFUSAL, Failure, Knobs, Record, RequestFailed
from ..core.wording import clip, count
from ..formats.fields import optional
from ..formats.files import MB, open_bytes
from ..formats.lists import cell_list, cell_value
from ..formats.tables import read_table
from ..store.rows import FORMAT_KEY, from_row
from ..store.texts import NumberedTexts
from ..store.trace_reader import answer_record, check_question
from ..targets.base import Target
from ..targets.mapping import ReplyMapping
from ..targets.markers import take_markers
from ..targets.tool_calls import find_calls
from .context import Context

NO_PREDICTION = "no prediction"

_CONTRACT = ReplyMapping()
_IDS = ("qid", "id")
_ASKED = ("question", "q", "text")
_ANSWERS = ("answer", "prediction", "response")
_ANSWER_COLUMNS = (
    *(*_ANSWERS, "q", "question", "answer_json", "citations", "sources", "retrieved_ids"),
    *("contexts", "context", "provider", "refused", "error", "e2e_ms", "tool_calls"),
)


@contextlib.contextmanager
def uncollected() -> Iterator[None]:
    """For steps that build millions of rows with no cycles, where the collector would take a quarter of the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


class PredictionsFile(Target):
    """It answers with the `records` that were read into it. Its hash and its notes go to the run's result."""

    def __init__(self, path: Path, context: Context) -> None:
        self.path, self.name, self._notes = path, str(path), context.notes
        self.records: dict[str, Record] = {}
        context.conditions["predictions_sha256"] = file_sha256(path)

    def answer(self, case: Case, knobs: Knobs) -> Record:
        """An item that the file has no row for is a failed case, never a skipped one."""
        if record := self.records.get(case.qid):
            return record
        failure = Failure(NO_PREDICTION, f'{self.path} has no row for "{clip(case.qid, 60)}"')
        return Record(case.qid, case.question, failure=failure)

    def rows(
        self,
        known: Container[str],
        columns: Iterable[str],
        ids: tuple[str, ...] = _IDS,
        asked: Mapping[str, str] | None = None,
    ) -> dict[str, tuple[str, dict[str, Any]]]:
        """Each `known` item's row with its place, by the id in the first of the columns `ids` that it has.

        A row without one may repeat the text that was `asked` for an id, if no other id has that text.
        """
        found: dict[str, tuple[str, dict[str, Any]]] = {}
        texts = NumberedTexts()
        times = Counter((asked or {}).values())
        owners = {text.strip(): qid for qid, text in (asked or {}).items() if text and times[text] == 1}
        for place, row in read_table(self.path, (*ids, *columns), note=self._notes.append):
            given = [row.get(name) for name in ids] + [owners.get(str(row.get(name)).strip()) for name in _ASKED]
            try:
                qid = values.identifier(next((one for one in given if one not in (None, "")), None))
            except ValueError:
                raise InputError(f'{place} has no "{ids[0]}". Give each row the id of its gold item.') from None
            if qid in found:
                raise InputError(f'{place}: the id "{clip(qid, 60)}" is also that of {found[qid][0]}. Keep one row.')
            found[qid] = place, texts.restore(row, place)
        if not found:
            raise InputError(f"{self.path} holds no predictions. Check that it is the right file.")
        self.note_strangers([qid for qid in found if qid not in known])
        return {qid: placed for qid, placed in found.items() if qid in known}

    def note_strangers(self, ids: list[str]) -> None:
        if ids:
            left_out = f'{count(len(ids), "id")} that the gold set lacks, such as "{clip(ids[0], 60)}"'
            self._notes.append(f"{self.path}: left out {left_out}.")


class AnswersFile(PredictionsFile):
    """Rows in the shape of a pipeline's reply, or of `qid` and `answer`.

    Where the answer is not `required`, a row without one reads as a refusal.
    """

    @uncollected()
    def __init__(self, path: Path, context: Context, cases: Mapping[str, Case], required: bool = True) -> None:
        super().__init__(path, context)
        rows = self.rows(cases, _ANSWER_COLUMNS, asked={qid: case.question for qid, case in cases.items()})
        for qid, (place, row) in rows.items():
            record = _answer({**row, "qid": qid}, place, context.config.reply, required)
            check_question(record, cases[qid], place)
            self.records[qid] = dataclasses.replace(record, question=cases[qid].question)


class TextsFile(PredictionsFile):
    """Rows of `qid` and `answer`, which stand in for a model's text."""

    def __init__(self, path: Path, context: Context, cases: Mapping[str, Case]) -> None:
        super().__init__(path, context)
        for qid, (place, row) in self.rows(cases, ("answer",)).items():
            if "answer" not in row:
                raise InputError(f'{place} has no "answer". Write rows such as {{"qid": "1", "answer": "B"}}.')
            self.records[qid] = _text(cases[qid], row["answer"], place)


def _text(case: Case, answer: object, place: str) -> Record:
    is_number = type(answer) is int or (type(answer) is float and math.isfinite(answer))
    if is_number or isinstance(answer, str):
        return Record(case.qid, case.question, data={"text": str(answer), "numeric": is_number})
    failure = Failure(NO_PREDICTION, f'{place}: its "answer" is neither text nor a number')
    return Record(case.qid, case.question, failure=failure)


def file_sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with open_bytes(path) as file:
        while chunk := file.read(MB):
            digest.update(chunk)
    return digest.hexdigest()


def _recorded(row: dict[str, Any], place: str, mapping: ReplyMapping) -> Record:
    """A row of a run's own records was read through the mapping then, and its citation markers are gone."""
    record = from_row(row, place)
    if reply := record.reply:
        if mapping.inline_citations:
            try:
                claim, cited = take_markers(
                    reply.claim, reply.citations or reply.retrieved_ids or (), reply.retrieved_ids
                )
            except RequestFailed as error:
                return Record(record.qid, record.question, failure=error.failure)
            if claim != reply.claim:
                reply = dataclasses.replace(reply, claim=claim, citations=tuple(dict.fromkeys(cited)))
        if reply.claim or not reply.tool_calls:
            reply = dataclasses.replace(reply, refused=reply.refused or mapping.is_refusal(reply.claim))
    return Record(record.qid, record.question, reply, record.failure, e2e_ms=record.e2e_ms, history=record.history)


def _answer(row: dict[str, Any], place: str, mapping: ReplyMapping, required: bool) -> Record:
    """A mapping that is pinned for the live service holds only for rows that have its shape."""
    if type(row.get(FORMAT_KEY)) is int and "answer_json" in row:
        return _recorded(row, place, mapping)
    if mapping.protocol and mapping.protocol.fits(row):
        return answer_record(row, place, mapping)
    if mapping.claim != _CONTRACT.claim and mapping.claim.find(row) is not None:
        has_ids = mapping.retrieved_ids and mapping.retrieved_ids.find(row) is not None
        # A row of `qid` and `answer` has the claim's path of many services too, and is told by its lack of the rest.
        if (
            str(mapping.claim) not in _ANSWERS
            or has_ids
            or (mapping.citations and mapping.citations.find(row) is not None)
        ):
            return answer_record(row, place, mapping)

    def read(reader: Any, *names: str) -> Any:
        return optional(place, row, names, reader, None)

    simple = {"claim": read(lambda raw: raw, *_ANSWERS), "citations": read(cell_list, "citations", "sources")}
    calls = find_calls(row, mapping.tool_calls) or find_calls(row, _CONTRACT.tool_calls)
    if simple["claim"] is None and (not required or row.keys() & _ANSWERS):
        simple["claim"] = "" if required else REFUSAL
    shaped = {
        **row,
        "answer_json": read(cell_value, "answer_json") or simple,
        "retrieved_ids": read(cell_list, "retrieved_ids") or [],
        "contexts": read(cell_value, "contexts", "context"),
        "tool_calls": [call._asdict() for call in calls],
        "refused": read(values.yes_no, "refused"),
        "e2e_ms": read(lambda raw: values.number(raw) if isinstance(raw, str) else raw, "e2e_ms"),
    }
    shape = mapping.for_saved_rows()
    gives_ids = row.get("retrieved_ids") is not None
    return answer_record(shaped, place, shape if gives_ids else dataclasses.replace(shape, retrieved_ids=None))
