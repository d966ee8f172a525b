"""Whether a model server did the work that the prompts were made to ask of it. If not, its times flatter it."""

from __future__ import annotations

import dataclasses
import statistics
from collections.abc import Iterator, Sequence

from ...core.findings import Concern, Diagnosis, Findings
from ...core.record import Record
from ...core.wording import count, pairs
from ...runner.context import Context
from ...runner.engine_requests import CHECK_THE_MODEL, judge_requests
from ...targets.engines.noise import FEWEST_TOKENS
from ._tokens import Load, answered_records, number, reply_length

# A prompt of random words comes this close to its length under any usual tokenizer.
_LENGTH_SLACK = 0.25
# Shares of --max-tokens.
_NEARLY_ALL, _TOO_SHORT = 0.9, 0.5
# A healthy model may open every story with the same words, but not with this many tokens.
_LONG_REPLY = 64


def judge_load(context: Context, loads: Sequence[Load], short_is_fatal: bool = True) -> Findings:
    """As `judge_requests`, and whether the replies and the prompts had their lengths."""
    asked = context.config.max_tokens
    found = judge_requests(context, {pairs(load.knobs): load.records for load in loads})
    answered = answered_records(loads)
    concerns, diagnoses, lengths = list(found.concerns), list(found.diagnoses), _lengths(answered)
    for load in loads:
        own = _lengths(load.records)
        if own and statistics.fmean(own) < _NEARLY_ALL * asked:
            place = f"At {pairs(load.knobs)}: " if len(loads) > 1 else ""
            text = f"{place}Replies had {statistics.fmean(own):.0f} of the {asked:,} tokens asked for, on average"
            fatal = is_too_short(load.records, asked) and (short_is_fatal or statistics.median_low(own) <= 1)
            concerns.append(Concern(f"{text}, which makes their times look short. {_remedy(lengths)}", fatal))
    if short := sum(length < _NEARLY_ALL * asked for length in lengths):
        finding = f"{short:,} of {count(len(answered), 'request')} ended well before --max-tokens {asked}."
        diagnoses.append(Diagnosis("short-replies", finding, _remedy(lengths)))
    concerns += [*_prompt_concerns(answered), *_canned(answered)]
    return dataclasses.replace(found, concerns=concerns, diagnoses=diagnoses)


def is_too_short(records: Sequence[Record], asked: int) -> bool:
    lengths = _lengths(records)
    return bool(lengths) and statistics.median_low(lengths) < _TOO_SHORT * asked


def _lengths(records: Sequence[Record]) -> list[float]:
    return [length for record in records if not record.failure and (length := reply_length(record))]


def _remedy(lengths: Sequence[float]) -> str:
    """It names a length that three replies in four reached, unless that is so short that it would hide a dead model."""
    reached = int(sorted(lengths)[len(lengths) // 4])
    if reached < FEWEST_TOKENS:
        return CHECK_THE_MODEL
    return f"If the server's context was full, enlarge it. If the model just ends sooner, use --max-tokens {reached}."


def _canned(answered: Sequence[Record]) -> Iterator[Concern]:
    sums = [number(record, "text_crc") for record in answered if (reply_length(record) or 0) >= _LONG_REPLY]
    if len(sums) > 2 and len(set(sums)) == 1 and None not in sums:
        yield Concern("Every prompt got the very same reply. Check that --url names the model, and no stub or cache.")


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
