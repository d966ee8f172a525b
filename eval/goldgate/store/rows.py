"""A record as one JSON row: the form of both a run's records and the shared trace."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping
from typing import Any

from ..core.errors import InputError
from ..core.jsontext import require_text
from ..core.record import REFUSAL, Failure, Record, Reply, ToolCall, Usage
from ..core.version import check_format
from .texts import TextNumbers

FORMAT_KEY = "goldgate"
FORMAT = 1
# The version of a row that 0.1.0 would read wrongly, since it gives its retrieved texts by number.
NUMBERED_FORMAT = 2

_ROW_START = '{"qid":'
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode


def to_row(record: Record, run_id: str, planned: int | None = None) -> dict[str, object]:
    """`planned` is the size of the whole run, by which a trace that travels alone shows that it is complete."""
    reply = record.reply
    row: dict[str, object] = {
        "qid": record.qid,
        "q": record.question,
        "retrieved_ids": reply.retrieved_ids if reply else (),
        "answer_json": {"claim": reply.claim, "citations": reply.citations} if reply else None,
        "run_id": run_id,
        "ts": record.ts,
        "knobs": record.knobs,
        "rps": record.rps,
        "e2e_ms": record.e2e_ms,
        "stage_ms": reply.stage_ms if reply else {},
        "error": str(record.failure) if record.failure else None,
        "lag_ms": record.lag_ms,
        FORMAT_KEY: FORMAT,
    }
    if planned is not None:
        row["planned"] = planned
    if record.warmup:
        row["warmup"] = True
    if record.data:
        row["data"] = record.data
    if record.asking:
        row["asking"], row["turns_left"] = record.asking, record.turns_left
    if record.history:
        row["history"] = record.history
    if reply:
        if reply.refused != (reply.claim == REFUSAL):
            row["refused"] = reply.refused
        if reply.provider:
            row["provider"] = reply.provider
        if reply.contexts:
            row["contexts"] = reply.contexts
        if reply.usage:
            row["usage"] = reply.usage._asdict()
        if reply.held_secret:
            row["held_secret"] = True
        if reply.cut_off:
            row["cut_off"] = True
        if reply.never_cites:
            row["never_cites"] = True
        if reply.tool_calls:
            row["tool_calls"] = [call._asdict() for call in reply.tool_calls]
    return row


def to_lines(
    records: Iterable[Record], run_id: str, planned: int | None = None, texts: TextNumbers | None = None
) -> bytes:
    """One call encodes all rows, which is faster, unless a value inside one looks like the start of another.

    With `texts`, a retrieved text is written only the first time.
    """
    rows = [to_row(record, run_id, planned) for record in records]
    if texts is not None:
        for row in rows:
            if texts.shorten(row):
                row[FORMAT_KEY] = NUMBERED_FORMAT
    text = _encode(rows)[1:-1]
    if text.count(_ROW_START) == len(rows) > 0:
        return (text.replace("," + _ROW_START, "\n" + _ROW_START) + "\n").encode()
    return "".join([_encode(row) + "\n" for row in rows]).encode()


def from_row(row: Mapping[str, Any], place: str) -> Record:
    """A row whose texts are numbered must first have been through `NumberedTexts.restore`."""
    check_format(row.get(FORMAT_KEY), NUMBERED_FORMAT, place)
    try:
        cause, _, detail = (row["error"] or "").partition(": ")
        qid, question = require_text(row["qid"]), require_text(row["q"])
        reply = _reply(row) if row["answer_json"] is not None and not cause else None
        failure = Failure(cause, detail) if cause else None
        ts, rps = _number(row["ts"]), _number(row["rps"])
        e2e_ms, lag_ms = _number(row["e2e_ms"]), _number(row["lag_ms"])
        knobs, warmup, data = {**row["knobs"]}, row.get("warmup", False), row.get("data") or {}
        history = tuple({**message} for message in row["history"]) if "history" in row else ()
        turn = (require_text(row["asking"]), int(row["turns_left"])) if "asking" in row else ("", 0)
        # By position, here and in `_reply`: keywords are measurably slower over a million rows.
        return Record(qid, question, reply, failure, ts, e2e_ms, lag_ms, knobs, rps, warmup, data, history, *turn)
    except (KeyError, TypeError, AttributeError, ValueError, OverflowError):
        raise InputError(f"{place} was changed after goldgate wrote it. Restore the file, or run again.") from None


def _reply(row: Mapping[str, Any]) -> Reply:
    answer, retrieved = row["answer_json"], row["retrieved_ids"]
    claim, citations = require_text(answer["claim"]), tuple(map(str, answer["citations"]))
    retrieved_ids = None if retrieved is None else tuple(map(str, retrieved))
    refused = row.get("refused", claim == REFUSAL)
    stage_ms = {stage: float(ms) for stage, ms in row["stage_ms"].items() if math.isfinite(ms)}
    provider, contexts = row.get("provider"), tuple(row.get("contexts", ()))
    usage = _usage(**row["usage"]) if "usage" in row else None
    flags = "held_secret" in row, "cut_off" in row, "never_cites" in row
    calls = tuple(map(_tool_call, row["tool_calls"])) if "tool_calls" in row else ()
    return Reply(claim, citations, retrieved_ids, refused, stage_ms, provider, contexts, usage, *flags, calls)


def _tool_call(call: Mapping[str, object]) -> ToolCall:
    return ToolCall(require_text(call["name"]), require_text(call["arguments"]))


def _usage(total_tokens: int, input_tokens: int | None, cached_tokens: int) -> Usage:
    return Usage(int(total_tokens), None if input_tokens is None else int(input_tokens), int(cached_tokens))


def _number(value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise ValueError("not finite")
    return value
