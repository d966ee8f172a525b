"""What benchmarks that work through items share: outputs that exist as a target, and a pause between live items."""

from __future__ import annotations

import contextlib
import dataclasses
import gc
import hashlib
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core import values
from ..core.case import Case
from ..core.errors import InputError
from ..core.options import option
from ..core.record import REFUSAL, Failure, Record
from ..core.wording import clip, count
from ..formats.fields import optional
from ..formats.files import MB, open_bytes
from ..formats.lists import cell_list, cell_value
from ..formats.tables import read_table
from ..load.open_loop import REAL_CLOCK, Clock
from ..store.trace_reader import answer_record, check_question
from ..targets.base import Target
from ..targets.mapping import ReplyMapping
from .benchmark import Context

NO_PREDICTION = "no prediction"

_CONTRACT = ReplyMapping()
_IDS = ("qid", "id")
_ASKED = ("question", "q", "text")
_ANSWERS = ("answer", "prediction", "response")
_ANSWER_COLUMNS = (
    *(*_ANSWERS, "q", "question", "answer_json", "citations", "sources", "retrieved_ids"),
    *("contexts", "context", "provider", "refused", "error", "e2e_ms"),
)
_PAUSE_STEP_SECONDS = 0.25


@dataclass(frozen=True)
class PredictionsConfig:
    predictions: Path | None = option(
        None,
        values.path,
        "grade the outputs in this file, and ask nothing",
        "FILE",
        excludes=("http", "pipeline"),
        ignored_by=("compare",),
    )


@dataclass(frozen=True)
class PaceConfig:
    pace: float = option(
        0.0, values.between(0, 86400), "wait this long between items (default 0)", "SECONDS", ignored_by=("resume",)
    )


class Pacer:
    """`yield from pacer.pause()` before each item that is really asked, so that resumed ones cost no wait."""

    def __init__(self, seconds: float, clock: Clock = REAL_CLOCK) -> None:
        self._seconds, self._clock = seconds, clock
        self._first = True

    def pause(self) -> Iterator[list[Record]]:
        """Empty batches, which keep the progress line alive. The first item does not wait."""
        end = self._clock.now() + (0 if self._first else self._seconds)
        self._first = False
        while (left := end - self._clock.now()) > 0:
            self._clock.sleep(min(left, _PAUSE_STEP_SECONDS))
            yield []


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
    """Return one from `_target`. It records the file's hash, and takes its notes to the run's result."""

    def __init__(self, path: Path, context: Context) -> None:
        self.path, self.name, self._notes = path, str(path), context.notes
        context.conditions["predictions_sha256"] = file_sha256(path)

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
            found[qid] = place, row
        if not found:
            raise InputError(f"{self.path} holds no predictions. Check that it is the right file.")
        self.note_strangers([qid for qid in found if qid not in known])
        return {qid: placed for qid, placed in found.items() if qid in known}

    def note_strangers(self, ids: list[str]) -> None:
        if ids:
            left_out = f'{count(len(ids), "id")} that the gold set lacks, such as "{clip(ids[0], 60)}"'
            self._notes.append(f"{self.path}: left out {left_out}.")

    def missing(self, qid: str, question: str = "") -> Record:
        """The record of a gold item that the file has no row for: a failed case, never a skipped one."""
        return Record(qid, question, failure=Failure(NO_PREDICTION, f'{self.path} has no row for "{clip(qid, 60)}"'))

    @uncollected()
    def answers(self, cases: Mapping[str, Case], mapping: ReplyMapping, required: bool = True) -> dict[str, Record]:
        """A record for every gold question, from rows in the shape of a pipeline's reply or of `qid` and `answer`.

        Where the answer is not `required`, a row without one reads as a refusal.
        """
        rows = self.rows(cases, _ANSWER_COLUMNS, asked={qid: case.question for qid, case in cases.items()})
        records = {}
        for qid, case in cases.items():
            if qid not in rows:
                records[qid] = self.missing(qid, case.question)
                continue
            place, row = rows[qid]
            record = _answer({**row, "qid": qid}, place, mapping, required)
            check_question(record, case, place)
            records[qid] = dataclasses.replace(record, question=case.question)
        return records


def file_sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with open_bytes(path) as file:
        while chunk := file.read(MB):
            digest.update(chunk)
    return digest.hexdigest()


def _answer(row: dict[str, Any], place: str, mapping: ReplyMapping, required: bool) -> Record:
    """A mapping that is pinned for the live service holds only for rows that have its shape."""
    if mapping.claim != _CONTRACT.claim and mapping.claim.find(row) is not None:
        has_ids = mapping.retrieved_ids and mapping.retrieved_ids.find(row) is not None
        # A row of `qid` and `answer` has the claim's path of many services too, and is told by its lack of the rest.
        if str(mapping.claim) not in _ANSWERS or has_ids or mapping.citations.find(row) is not None:
            return answer_record(row, place, mapping)

    def read(reader: Any, *names: str) -> Any:
        return optional(place, row, names, reader, None)

    simple = {"claim": read(lambda raw: raw, *_ANSWERS), "citations": read(cell_list, "citations", "sources")}
    if simple["claim"] is None and (not required or row.keys() & _ANSWERS):
        simple["claim"] = "" if required else REFUSAL
    shaped = {
        **row,
        "answer_json": read(cell_value, "answer_json") or simple,
        "retrieved_ids": read(cell_list, "retrieved_ids") or [],
        "contexts": read(cell_value, "contexts", "context"),
        "refused": read(values.yes_no, "refused"),
        "e2e_ms": read(lambda raw: values.number(raw) if isinstance(raw, str) else raw, "e2e_ms"),
    }
    shape = ReplyMapping(refusal_phrases=mapping.refusal_phrases, inline_citations=mapping.inline_citations)
    gives_ids = mapping.retrieved_ids and row.get("retrieved_ids") is not None
    return answer_record(shaped, place, shape if gives_ids else dataclasses.replace(shape, retrieved_ids=None))
