"""A run's answers one by one, as the rules and a judge grade them without people, for people to review."""

from __future__ import annotations

import dataclasses
import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from operator import itemgetter
from typing import NamedTuple

from ..checks.accuracy import accuracy
from ..checks.check import Mark
from ..checks.grader import Grader, Place, place_of
from ..checks.leaks import leaks
from ..checks.precision import precision
from ..core import values
from ..core.case import Case
from ..core.jsontext import canonical
from ..core.record import Record, Reply
from ..gold.verdicts import Verdicts, answer_key
from .context import Context


class Answer(NamedTuple):
    """One reply. `marks` has those of accuracy and precision, and of leaks if that check is on."""

    key: str
    place: Place
    case: Case
    reply: Reply
    marks: Mapping[str, Mark]


def read_answers(context: Context, run: Grader, records: Iterable[Record]) -> Iterator[Answer]:
    rules = dataclasses.replace(run.rules, verdicts=Verdicts(judged=run.rules.verdicts.judged))
    grader = Grader(run.cases, rules, [accuracy, precision, *([leaks] if leaks in run.checks else [])])
    for record in map(context.as_rules_read, records):
        if (reply := record.reply) and not record.warmup:
            if record.data.get("sources"):
                # `qa` had the retrieved texts from the question's context sources.
                reply = dataclasses.replace(reply, contexts=tuple(map(str, values.listed(record.data["texts"]))))
            case, marks = grader.as_asked(record.qid, record.history), grader.marks(record.qid, reply, record.history)
            yield Answer(answer_key(case, reply), place_of(record.knobs, record.rps), case, reply, marks)


def list_answers(context: Context, run: Grader, records: Iterable[Record]) -> list[Answer]:
    """Under load the same reply comes many times, and is held once."""
    held: dict[object, Answer] = {}
    return [
        held.setdefault((one.key, one.place, one.case.qid, *map(repr, one.marks.values())), one)
        for one in read_answers(context, run, records)
    ]


def in_random_order(answers: Iterable[Answer], seed: int) -> list[Answer]:
    """First one reply to each question in each cell, then a second, and so on. So any start of it is a random sample.

    The order of the questions rests on the seed alone. A later run thus draws the same ones, and needs new verdicts
    only where their answers have changed.
    """
    seen: Counter[tuple[Place, str, str]] = Counter()
    replies: dict[tuple[bytes, Place], list[tuple[bytes, Answer]]] = {}
    for answer in answers:
        same = (answer.place, answer.case.qid, answer.key)
        seen[same] += 1
        own = replies.setdefault((draw_key(seed, answer.case.qid), answer.place), [])
        own.append((draw_key(seed, answer.key, seen[same]), answer))
    ranked = [
        (turn, question, answer)
        for question, own in replies.items()
        for turn, (_, answer) in enumerate(sorted(own, key=itemgetter(0)))
    ]
    return [answer for _, _, answer in sorted(ranked, key=itemgetter(0, 1))]


def first_distinct(ordered: Iterable[Answer], size: int) -> Iterator[Answer]:
    """The replies up to `size` different answers."""
    keys = set()
    for answer in ordered:
        keys.add(answer.key)
        if len(keys) > size:
            return
        yield answer


def draw_key(*parts: object) -> bytes:
    """A stored sample is only a seed and a size, so this order must never change, as the order of asking may."""
    return hashlib.sha256(canonical(parts).encode()).digest()
