"""Reads TREC's plain files: judgements, runs and topics."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ...core.errors import InputError
from ...core.values import identifier, text
from ...core.wording import clip
from ...formats.fields import required
from ...formats.files import MAX_TABLE_MB, as_text, is_decoded, open_bytes, read_text
from ...formats.headers import bare
from ...formats.jsonl import numbered_lines
from ...formats.tables import read_table

MAX_ARMS = 1000

_MAX_LINE_MB = 1
_LINES_TO_TELL = 20
_QRELS_LINE = re.compile(r"[^\s{\[]\S*\s+(?:Q?[\d.]+\s+)?\S+\s+[-+]?\d+(?:\.0+)?", re.I)
_RUN_LINE = re.compile(r"[^\s{\[]\S*\s+Q?\d+\s+\S+\s+\d+\s+\S+(?:\s+\S+)?", re.I)
_TABLE_WORDS = {"question", "qid", "queryid", "goldcitations", "retrievedids"}
_GRADE = re.compile(r"([-+]?\d{1,6})(?:\.0+)?")
_TOPIC = re.compile(r"<num>\s*(?:Number:)?\s*([^\s<]+)|<title>\s*(?:Topic:)?([^<]*)", re.I)


def is_qrels(path: Path) -> bool:
    return _mostly(path, _QRELS_LINE)


def is_run(path: Path) -> bool:
    return _mostly(path, _RUN_LINE)


def header_words(path: Path) -> set[str]:
    """The cells of a file's first lines, as `bare` names. TREC's own files have no header."""
    return {bare(cell) for line in _first_lines(path) for cell in re.split(r"[\t,;]", line) if len(cell) < 100}


def read_qrels(path: Path) -> dict[str, dict[str, int]]:
    """Grades by query and document, from lines of `query 0 document grade`, with or without the 0."""
    judged: dict[str, dict[str, int]] = {}
    width = 0
    for number, fields in _lines(path):
        width = width or (3 if len(fields) == 3 else 4)
        if len(fields) != width or not (grade := _GRADE.fullmatch(fields[-1])):
            form = "query 0 document grade" if width == 4 else "query document grade"
            raise InputError(f'{_quoted(path, number, fields)}. Write "{form}", with a whole number as the grade.')
        if judged.setdefault(fields[0], {}).setdefault(fields[-2], int(grade[1])) != int(grade[1]):
            raise InputError(f"{_quoted(path, number, fields)}, but an earlier line gives another grade. Keep one.")
    return judged


def read_run(path: Path) -> dict[str, dict[str, dict[str, float]]]:
    """Scores by run tag, query and document, from lines of `query Q0 document rank score tag`. NaN is let through."""
    runs: dict[str, dict[str, dict[str, float]]] = {}
    width = 0
    for number, fields in _lines(path):
        width = width or (5 if len(fields) == 5 else 6)
        try:
            score = float(fields[4] if len(fields) == width else "")
        except ValueError:
            form = 'Write "query Q0 document rank score tag", with a decimal point in the score.'
            raise InputError(f"{_quoted(path, number, fields)}. {form}") from None
        scores = runs.setdefault(fields[5] if width == 6 else "", {}).setdefault(fields[0], {})
        if fields[2] in scores:
            raise InputError(f"{_quoted(path, number, fields)}, but the query has that document already. Keep one.")
        scores[fields[2]] = score
    queries = {qid: scores for run in runs.values() for qid, scores in run.items()}
    if len(runs) > 1 and len(queries) == sum(map(len, runs.values())):
        return {"": queries}  # Tags that share no query are parts of one run, such as its shards.
    if len(runs) > MAX_ARMS:
        raise InputError(f"{path} has more than the limit of {MAX_ARMS:,} run tags. Give each run one tag.")
    return runs


def read_topics(path: Path) -> dict[str, str]:
    """Each query's text by its id: the titles of `<top>` blocks, lines of an id, a tab and the text, or a table."""
    topics: dict[str, str] = {}
    for place, qid, written in _topics(path):
        query = " ".join(written.split())
        if not (qid and query):
            raise InputError(f"{place} needs an id and a text. Give it both.")
        if topics.setdefault(qid, query) != query:
            raise InputError(f'{place}: the id "{clip(qid, 60)}" has another text already. Keep one.')
    return topics


def _topics(path: Path) -> Iterator[tuple[str, str, str]]:
    first = next(iter(_first_lines(path)), "")
    if first.lower().startswith("<top>"):
        number = ""
        for found in _TOPIC.finditer(read_text(path, MAX_TABLE_MB)):
            if found[1]:
                # Early topics are numbered 051, and their judgements 51.
                number = found[1].lstrip("0") or "0"
            else:
                yield f"{path}, topic {number}", number, found[2]
    elif first.count("\t") == 1 and re.search(r"\d", first.partition("\t")[0]) and not first.startswith(("{", '"')):
        for line_number, line in _text_lines(path):
            qid, _, query = line.partition("\t")
            yield f"{path}, line {line_number}", qid.strip(), query
    else:
        ids, texts = ("qid", "id", "query_id"), ("text", "query", "question", "q", "title")
        for place, row in read_table(path, (*ids, *texts)):
            yield place, required(place, row, ids, identifier), required(place, row, texts, text)


def _mostly(path: Path, shape: re.Pattern[str]) -> bool:
    """One odd line must not send the file to the reader of tables, nor one chance line keep a table from it."""
    lines = [line for line in _first_lines(path) if not line.startswith("#")]
    # A table's rows can have the same shape, and only its header tells.
    if header_words(path) & _TABLE_WORDS or any(re.match(r"[^\s,;]*[,;]", line) for line in lines):
        return False
    return 2 * sum(bool(shape.fullmatch(line)) for line in lines) >= max(len(lines), 1)


def _first_lines(path: Path) -> list[str]:
    with open_bytes(path) as raw, as_text(raw) as file:
        start = file.read(1 << 14).splitlines()
    return list(islice(filter(None, (line.strip("\ufeff \t") for line in start)), _LINES_TO_TELL))


def _text_lines(path: Path) -> Iterator[tuple[int, str]]:
    with open_bytes(path) as raw, as_text(raw) as file:
        for number, line in numbered_lines(str(path), file, _MAX_LINE_MB):
            if not is_decoded(line):
                raise InputError(f"{path}, line {number}: this is not UTF-8 text. Save the file as UTF-8.")
            yield number, line


def _lines(path: Path) -> Iterator[tuple[int, list[str]]]:
    return ((number, line.split()) for number, line in _text_lines(path) if not line.startswith("#"))


def _quoted(path: Path, number: int, fields: list[str]) -> str:
    return f'{path}, line {number} is "{clip(" ".join(fields), 80)}"'
