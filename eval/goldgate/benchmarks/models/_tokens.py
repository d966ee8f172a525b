"""The replies of a model server, apart from what they said: their tokens and times, and whether to trust them."""

from __future__ import annotations

import dataclasses
import statistics
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ...core.findings import Concern, Diagnosis, Findings
from ...core.jsontext import canonical
from ...core.record import Knobs, Record
from ...core.wording import count, pairs
from ...runner.context import Context
from ...runner.engine_requests import judge_requests

NO_USAGE = "the server does not report token counts"

# A prompt of random words comes this close to its length under any usual tokenizer.
_LENGTH_SLACK = 0.25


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


def decoding(record: Record) -> tuple[float, float] | None:
    """The tokens that followed the first, by the server's count, and the milliseconds that they took."""
    first, last, tokens = (number(record, name) for name in ("first_token_ms", "last_token_ms", "output_tokens"))
    later = (tokens or 0) - (number(record, "reasoning_tokens") or 0) - 1
    return (later, last - first) if first is not None and last is not None and last > first and later > 0 else None


def judge_load(context: Context, loads: Sequence[Load]) -> Findings:
    """As `judge_requests`, and whether the server did the work that the prompts were made to ask of it."""
    max_tokens = context.config.max_tokens
    found = judge_requests(context, {pairs(load.knobs): load.records for load in loads})
    answered = answered_records(loads)
    diagnoses = list(found.diagnoses)
    if short := sum(0 < (number(record, "output_tokens") or 0) < max_tokens * 0.9 for record in answered):
        finding = f"{short:,} of {count(len(answered), 'request')} ended well before --max-tokens {max_tokens}."
        remedy = "Compare only runs with like lengths. If the context was full, enlarge it; or lower --max-tokens."
        diagnoses.append(Diagnosis("short-replies", finding, remedy))
    return dataclasses.replace(found, concerns=[*found.concerns, *_prompt_concerns(answered)], diagnoses=diagnoses)


def _prompt_concerns(answered: Sequence[Record]) -> Iterator[Concern]:
    short = cached = 0
    for record in answered:
        words, tokens = number(record, "prompt_words") or 0, number(record, "prompt_tokens")
        if tokens is None:
            continue
        if tokens < words * (1 - _LENGTH_SLACK):
            short += 1
        # The chat template stands before the words, and a cache may rightly hold it.
        if (number(record, "cached_tokens") or 0) > max(tokens - words / 2, tokens / 2):
            cached += 1
    if short:
        yield Concern(
            f"In {count(short, 'prompt')} the server counted fewer tokens than words. Check its context size."
        )
    if cached:
        yield Concern(f"The server took most of {count(cached, 'prompt')} from its cache. Turn the cache off.")
