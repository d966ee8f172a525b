"""Reads a trace back: one sweep's rows from ours, or each question's last row from another tool's."""

from __future__ import annotations

import dataclasses
import re
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..core import values
from ..core.case import Case
from ..core.errors import InputError
from ..core.jsontext import compact
from ..core.record import Record, RequestFailed
from ..core.wording import clip
from ..formats.jsonl import parse_row, read_lines
from ..targets.mapping import ReplyMapping
from ..targets.reply import check_finite, read_reply
from .rows import FORMAT_KEY, from_row
from .texts import NumberedTexts
from .trace import NEWEST, TRACE, read_newest

# Quotes inside a JSON string are escaped, so neither pattern can match in a question or an answer.
_OURS = re.compile(rf'"{FORMAT_KEY}": ?\d')
_RUN_ID = re.compile(r'"run_id": ?"([^"]*)"')


def newest_sweep(trace: Path) -> str | None:
    """The newest sweep's id; empty if that sweep could not start, and None if the trace is another tool's."""
    marked = read_newest(trace.parent) if trace.name == TRACE else None
    if marked is not None and not trace.exists():
        return marked
    newest, last, foreign = "", "", False
    for place, line in read_lines(trace):
        if _OURS.search(line) and (found := _RUN_ID.search(line)):
            newest, last, foreign = max(newest, found[1]), found[1], False
        elif not foreign:
            foreign = not (newest or marked is not None) or _whole_row(place, line) is not None
    if marked is None:
        return None if foreign else newest or None
    if trace.stat().st_mtime_ns < trace.with_name(NEWEST).stat().st_mtime_ns:
        return marked
    # Rows that were added after the mark may be another tool's, or a later sweep's from another folder.
    return None if foreign else marked and max(marked, last)


def sweep_rows(trace: Path, run_id: str) -> Iterator[tuple[str, Record, int | None]]:
    """Each record of one sweep, with its place and the number of requests that the sweep planned."""
    if not trace.exists():
        return
    texts = NumberedTexts()
    for place, line in read_lines(trace):
        # A line that a kill cut short is passed over. If its sweep is the one being graded, the count shows the loss.
        if run_id in line and (row := _whole_row(place, line)) and row.get("run_id") == run_id and FORMAT_KEY in row:
            planned = row.get("planned")
            yield place, from_row(texts.restore(row, place), place), planned if isinstance(planned, int) else None


def foreign_rows(trace: Path, mapping: ReplyMapping) -> list[tuple[str, Record]]:
    """Each question's last row. Rows of an earlier sweep of ours never stand in for missing ones."""
    shape = mapping.for_saved_rows()
    last: dict[str, tuple[str, Record]] = {}
    after_ours = False
    for place, line in read_lines(trace):
        if _OURS.search(line) and _RUN_ID.search(line):
            last, after_ours = {}, True
        elif not (after_ours and not last and _whole_row(place, line) is None):
            record = answer_record(parse_row(place, line), place, shape)
            last[record.qid] = place, record
    return list(last.values())


def answer_record(row: Mapping[str, Any], place: str, mapping: ReplyMapping) -> Record:
    """A row of `qid`, `q` and a reply. One whose reply cannot be read is a failed request."""
    try:
        qid = values.identifier(row.get("qid", row.get("id")))
    except ValueError:
        raise InputError(f'{place} has no "qid". Each row needs qid, q, retrieved_ids and answer_json.') from None
    question = row.get("q", row.get("question"))
    record = Record(qid, "" if question is None else str(question))
    try:
        check_finite(row)
        reply = read_reply(row, mapping)
        reply = dataclasses.replace(reply, refused=True) if row.get("refused") is True else reply
        reply = dataclasses.replace(reply, held_secret=True) if row.get("held_secret") is True else reply
        return dataclasses.replace(record, reply=reply, e2e_ms=_elapsed(row.get("e2e_ms"), place))
    except RequestFailed as error:
        failure = dataclasses.replace(error.failure, detail=clip(f"{place}: {error.failure.detail}", 300))
        return dataclasses.replace(record, failure=failure)


def _elapsed(raw: object, place: str) -> float | None:
    """A time that was dropped would leave the percentiles to the other rows."""
    try:
        return None if raw in (None, "") else values.between(0, 1e15)(raw)
    except ValueError:
        shown = clip(compact(raw), 40)
        raise InputError(
            f'{place}: "e2e_ms" is {shown}. Write the milliseconds as a number, or leave it out.'
        ) from None


def check_question(record: Record, case: Case, place: str) -> None:
    if record.question != case.question and record.question and _plain(record.question) != _plain(case.question):
        raise InputError(
            f'{place}: question {clip(case.qid, 60)} is "{clip(record.question, 100)}" here, but '
            f'"{clip(case.question, 100)}" in the gold set. Name the gold set that was asked, or ask again.'
        )


def _plain(question: str) -> str:
    return " ".join(unicodedata.normalize("NFC", question).split())


def _whole_row(place: str, line: str) -> dict[str, Any] | None:
    try:
        return parse_row(place, line)
    except InputError:
        return None
