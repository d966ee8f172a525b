"""Any result as GitHub-flavoured Markdown that fits a pull request comment."""

from __future__ import annotations

import html
import os
import re
from collections.abc import Iterable, Iterator, Sequence

from ..core.wording import clip
from . import phrases
from .changes import BETTER, REWORDED, WORSE, Change, changes, without_twins
from .phrases import Json
from .text import printable

# GitHub refuses a comment of over 65,536 characters.
MAX_BYTES = 60_000
MAX_REASONS = 10
MAX_MISSES = 20
MAX_CHANGES = 10
MAX_ROWS = 30
MAX_MESSAGES = 4
_MAX_ANSWER = 400

_MARKS = {"pass": "✅", "fail": "❌", "invalid": "⚠️", "error": "⚠️", "skipped": "➖"}
# What GitHub would turn into a link, a mention or an emoji, even when it is escaped.
_LIVE = re.compile(r"\S*(?:://|www\.|@[\w-]|#\d|(?i:gh)-\d|:\w+:)\S*")
_COMMAND_OR_WORD = re.compile(r"`(?P<command>goldgate [^`]+)`(?=[.,;]?(?: |$))|\S+")


def markdown(result: Json) -> str:
    """The verdict and the conditions are always there. What lies between goes when there is no room for it."""
    verdict, summary = result["verdict"], phrases.summary(result)
    head = [
        f"## {_MARKS[verdict]} {verdict.upper()}: {_text(phrases.title(result))}",
        *(f"> **{_text(notice)}**" for notice in phrases.partial_notice(result)),
        _text(f"{summary[:1].upper()}{summary[1:]} {phrases.requests_text(result)}"),
        _bullets(map(_text, result["reasons"][:MAX_REASONS])),
    ]
    conditions = _bullets(f"{_text(name)}: {_code(value, 600)}" for name, value in phrases.condition_rows(result)[:40])
    tail = _folded("Conditions", conditions)
    room, body = MAX_BYTES - len("".join([*head, tail]).encode(errors="replace")), []
    for block in _blocks(result):
        size = len(block.encode(errors="replace")) + 2
        body.append(block if size <= room else "*A part is left out for room. The result has it all.*")
        room -= len(body[-1].encode(errors="replace")) + 2
    return "\n\n".join(filter(None, [*head, *body, tail])) + "\n"


def _blocks(result: Json) -> Iterator[str]:
    """What explains the verdict is open, and the rest is folded."""
    if phrases.has_verdict(result) and result["gates"]:
        rows = [[f"{_MARKS[row.status]} {row.status}", *map(_text, row[1:])] for row in phrases.gate_rows(result)]
        yield _table(phrases.GATE_HEADINGS, [False, False, True, True, True, False], rows)
    if found := result["diagnoses"]:
        items = (f"{_text(one['finding'])} **Fix:** {_text(one['remedy'])} See {_code(one['see'])}." for one in found)
        yield f"### Diagnosis\n\n{_bullets(items)}"
    if changed := changes(result):
        result = without_twins(result)
    for way in (WORSE, BETTER, REWORDED):
        if some := [one for one in changed if one.way == way]:
            heading = _counted(way.capitalize(), len(some), MAX_CHANGES)
            yield _folded(heading, "\n\n".join(map(_change, some[:MAX_CHANGES])))
    if misses := result["misses"][:MAX_MISSES]:
        heading = _counted(phrases.misses_heading(result), result["misses_total"], len(misses))
        yield _folded(heading, _bullets(map(_miss, phrases.by_answer(misses))))
    for table, cells in phrases.shown_tables(result, MAX_ROWS):
        shown = _table(list(map(_text, cells.headings)), cells.numeric, [list(map(_text, row)) for row in cells.rows])
        content = f"{shown}\n\n{_text(phrases.left_out_text(table, cells))}".rstrip()
        yield _folded(table["title"], content, shut=not any("fail" in map(str.lower, row) for row in cells.rows))
    others = [f"{name} {phrases.value_text(one['value'], one['unit'])}" for name, one in phrases.other_figures(result)]
    lead = "Also" if phrases.has_verdict(result) else "Seen, but not to be trusted"
    if others:
        yield _folded("Other figures", _text(f"{lead}: {', '.join(others)}."))
    if notes := result["notes"]:
        yield _folded(f"Notes: {len(notes):,}", _bullets(map(_text, notes)), shut=result["verdict"] != "pass")


def _counted(heading: str, total: int, shown: int) -> str:
    return f"{heading}: {total:,}" + (f", of which the first {shown}" if total > shown else "")


def _miss(of_answer: Sequence[Json]) -> str:
    miss, *others = of_answer
    mark = "".join(f" **{label}**" for label in phrases.miss_labels(miss))
    question = "" if miss.get("history") else _code(miss["question"])
    parts = [*phrases.parts_in_conversation(miss, MAX_MESSAGES), *(("also", one["reason"]) for one in others)]
    head = f"{_code(miss['qid'], 80)}{mark} {question}".rstrip()
    return "\n".join([head, *(f"  - {_text(label)}: {_code(text)}" for label, text in parts)])


def _change(change: Change) -> str:
    """GitHub colours a diff. Each of its lines starts with a sign, so no answer can end the block."""
    about = ", ".join(filter(None, (change.arm, change.moves_text)))
    head = f"{_code(change.qid, 80)} {_code(change.question)} {_text(f'({about})') if about else ''}".rstrip()
    answers = [" ".join(answer.split()) for answer in (change.before, change.now)]
    # Long answers are shown from shortly before they part.
    alike = len(os.path.commonprefix(answers))
    if answers[0] != answers[1] and alike > _MAX_ANSWER // 2:
        answers = [f"...{answer[alike - _MAX_ANSWER // 4 :]}" for answer in answers]
    before, now = (printable(clip(answer, _MAX_ANSWER)) for answer in answers)
    lines = f"= {now}" if before == now else f"- {before}\n+ {now}"
    return f"{head}\n```diff\n{lines}\n```" if before or now else head


def _table(headings: Sequence[str], numeric: Sequence[bool], rows: Sequence[Sequence[str]]) -> str:
    """A cell's bars are escaped inside code spans too, since tables are split first."""
    lines = [headings, ["--:" if right else "---" for right in numeric], *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def _folded(heading: str, content: str, shut: bool = True) -> str:
    """A summary is HTML, in which Markdown's escapes do nothing."""
    words = (html.escape(word) for word in printable(clip(heading, 200)).split())
    summary = " ".join(f"<code>{word}</code>" if _LIVE.match(html.unescape(word)) else word for word in words)
    return f"<details{'' if shut else ' open'}><summary>{summary}</summary>\n\n{content}\n\n</details>"


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _text(text: str) -> str:
    line, parts, end = printable(clip(text, 1000)), [], 0
    for word in _COMMAND_OR_WORD.finditer(line):
        if word["command"] or _LIVE.match(word[0]):
            parts += [_escaped(line[end : word.start()]), _code(word["command"] or word[0], 1000)]
            end = word.end()
    return re.sub(r"^(\d+)([.)])(?= |$)|^([-+=])", r"\1\\\2\3", "".join([*parts, _escaped(line[end:])]))


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>~&$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def _code(text: str, limit: int = 400) -> str:
    line = printable(clip(text, limit))
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    pad = " " if "`" in line else ""
    return f"{fence}{pad}{line}{pad}{fence}" if line else ""
