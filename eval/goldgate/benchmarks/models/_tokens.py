"""The replies of a model server, apart from what they said: their tokens and times."""

from __future__ import annotations

import statistics
from collections.abc import Iterable, Sequence
from typing import NamedTuple, cast

from ...core.jsontext import canonical
from ...core.record import Knobs, Record

NO_USAGE = "the server does not report token counts"
NO_PACE = "no reply came in enough parts to show its pace"

_BYTES_PER_TOKEN = 4
# A gap this long always ends a block of events. In a fast stream, shorter ones do too.
_PAUSE_MS = 1.0
# The tokens of the first block seem to take no time, which with fewer blocks is an error of over a tenth.
_ENOUGH_BLOCKS = 10
_SMALL_BLOCK = 4


class Load(NamedTuple):
    """One load that was put on the server, such as a batch size at a prompt length, and its requests."""

    knobs: Knobs
    records: list[Record]


def by_load(records: Iterable[Record], planned: Sequence[Knobs] = ()) -> list[Load]:
    """A planned load that was never reached is there too, with no records."""
    loads = {canonical(knobs): Load(knobs, []) for knobs in planned}
    for record in records:
        loads.setdefault(canonical(record.knobs), Load(record.knobs, [])).records.append(record)
    return list(loads.values())


def answered_records(loads: Iterable[Load]) -> list[Record]:
    return [record for load in loads for record in load.records if not record.failure]


def number(record: Record, name: str) -> float | None:
    value = record.data.get(name)
    return value if isinstance(value, (int, float)) else None


def numbers(records: Iterable[Record], name: str) -> list[float] | None:
    """The value of every record that did not fail. None if one lacks it, since a partial sum would mislead."""
    found = [number(record, name) for record in records if not record.failure]
    return [value for value in found if value is not None] if found and None not in found else None


def mean_of(records: Iterable[Record], name: str) -> float | None:
    return round(statistics.fmean(found), 1) if (found := numbers(records, name)) else None


def reply_length(record: Record) -> float | None:
    """In tokens: by the server's count, or else roughly, by the size of the text and the number of its events."""
    if (counted := number(record, "output_tokens")) or (size := number(record, "text_bytes")) is None:
        return counted
    return max(size / _BYTES_PER_TOKEN, len(gaps_of(record)) + 1)


def gaps_of(record: Record) -> list[float]:
    return cast("list[float]", record.data.get("gaps_ms", []))


def shows_pace(record: Record) -> bool:
    """Not if the text came in one block or a few large ones, or a server that holds it back would seem the fastest."""
    if not any(gaps := gaps_of(record)):
        return False
    pause = min(statistics.fmean(gaps) / 4, _PAUSE_MS)
    blocks = 1 + sum(gap >= pause for gap in gaps)
    shown = (reply_length(record) or len(gaps) + 1) - (number(record, "reasoning_tokens") or 0)
    return blocks >= _ENOUGH_BLOCKS or shown <= _SMALL_BLOCK * blocks


def decoding(record: Record) -> tuple[float, float] | None:
    """The tokens that followed the first, by the server's count, and the milliseconds that they took."""
    first, last, tokens = (number(record, name) for name in ("first_token_ms", "last_token_ms", "output_tokens"))
    later = (tokens or 0) - (number(record, "reasoning_tokens") or 0) - 1
    return (
        (later, last - first) if first is not None and last is not None and later > 0 and shows_pace(record) else None
    )
