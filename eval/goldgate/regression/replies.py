"""The replies that a baseline keeps: a line for each different one, with no more than grading needs."""

from __future__ import annotations

import dataclasses
import functools
import json
from collections import Counter, defaultdict
from pathlib import Path

from ..checks.check import Rules
from ..checks.leaks import leaks, masked
from ..core import values
from ..core.errors import InputError
from ..core.jsontext import parse_json, require_text
from ..core.record import Record, Reply
from ..formats.files import MAX_TABLE_MB, read_text
from ..formats.json_path import leaves
from ..grading.echo import QUOTATION_CHARS, context_spans
from ..store.rows import from_row, to_row
from .sides import Request, Side

REPLIES = ".replies.jsonl"
REPLIES_FORMAT = 1
# Past these, a question keeps its scores alone. A sample of its replies would not compare fairly with all of a run's.
MAX_DIFFERENT, MAX_CHARACTERS = 50, 20_000

_MAX_COUNT = 100_000_000
_EMPTY = to_row(Record(""), "")


def replies_text(side: Side, with_questions: bool) -> tuple[str, set[str]]:
    """The file, and the questions that are in it. It has all of a question's replies, or none."""
    clusters = {score.qid: score.cluster for score in side.scores}
    leaking = {score.cluster for score in side.scores if score.metric == leaks.name and score.value}
    counts: dict[tuple[str, str, float | None], Counter[str]] = defaultdict(Counter)
    kept = set(side.gradable)
    for arm, record, _ in side.requests():
        if record.qid not in kept or record.reply is None:
            continue
        lines = counts[record.qid, arm, record.rps]
        line = _line(arm, record, record.reply, with_questions)
        follows_a_leak = bool(record.history) and clusters.get(record.qid) in leaking
        if line not in lines and (follows_a_leak or len(lines) == MAX_DIFFERENT or not _can_be_kept(record, line)):
            kept.remove(record.qid)
        lines[line] += 1
    order = {qid: number for number, qid in enumerate(clusters)}
    keys = sorted((key for key in counts if key[0] in kept), key=lambda key: (order[key[0]], key[1], key[2] or 0))
    rows = (f'{line[:-1]}, "n": {n}}}' if n > 1 else line for key in keys for line, n in sorted(counts[key].items()))
    return "".join(f"{row}\n" for row in rows), kept


def read_replies(path: Path) -> list[Request]:
    found = []
    for number, line in enumerate(read_text(path, MAX_TABLE_MB).split("\n"), 1):
        if not line.strip():
            continue
        place = f"{path}, line {number}"
        try:
            row = {**_EMPTY, **parse_json(line)}
            arm, n = require_text(row.get("arm", "")), values.whole(1, _MAX_COUNT)(row.get("n", 1))
            record = from_row(row, place)
        except (InputError, TypeError, ValueError):
            record = None
        if record is None or record.reply is None:
            raise InputError(f"{place} is damaged. Restore the file, or bless a run again with --force-regen.")
        found.append(Request(arm, record, n))
    return found


@functools.lru_cache(maxsize=1024)
def without_secrets(text: str) -> str:
    """A baseline is committed, so it holds no credential even if the check `leaks` was off."""
    return masked(text, Rules())


def _line(arm: str, record: Record, reply: Reply, with_question: bool) -> str:
    """A row of a run's records, without what is empty or differs from one request to the next."""
    steady = dataclasses.replace(reply, stage_ms={}, contexts=(), usage=None)
    question = without_secrets(record.question) if with_question else ""
    row = to_row(Record(record.qid, question, steady, rps=record.rps, history=record.history), "")
    # The answer comes early, where a diff shows it.
    ordered = {"qid": None, "q": None, "answer_json": None, **row, "arm": arm}
    given = {key: value for key, value in ordered.items() if value != _EMPTY.get(key, "")}
    # Half of a surrogate pair cannot be written as it is, and is escaped as JSON would.
    return json.dumps(given, ensure_ascii=False).encode(errors="backslashreplace").decode()


def _can_be_kept(record: Record, line: str) -> bool:
    """A masked reply would be graded as another one, and so would a copy of the retrieved texts without them."""
    if record.reply is None or len(line) > MAX_CHARACTERS:
        return False
    if context_spans(record.reply.claim, record.reply.contexts, QUOTATION_CHARS):
        return False
    return all(without_secrets(text) == text for _, text in leaves(json.loads(line)) if isinstance(text, str))
