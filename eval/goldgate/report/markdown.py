"""Any result as GitHub-flavoured Markdown that fits a pull request comment."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from ..core.wording import clip
from . import phrases
from .phrases import Json
from .text import printable

# GitHub refuses a comment of over 65,536 characters.
MAX_BYTES = 60_000
MAX_MISSES = 20
MAX_ROWS = 30

_MARKS = {"pass": "✅", "fail": "❌", "invalid": "⚠️", "error": "⚠️", "skipped": "➖"}
# What GitHub would turn into a link, a mention or an emoji, even when it is escaped.
_LIVE = re.compile(r"\S*(?:://|www\.|(?<!\w)@\w|@[\w-]+\.\w|#\d|:\w+:)\S*")


def markdown(result: Json) -> str:
    """The verdict and the conditions are always there. What lies between goes when there is no room for it."""
    verdict = result["verdict"]
    head = [
        f"## {_MARKS[verdict]} {verdict.upper()}: {_text(phrases.title(result))}",
        _text(phrases.summary(result)[:1].upper() + phrases.summary(result)[1:]),
        _bullets(map(_text, result["reasons"][:10])),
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
    if phrases.has_verdict(result) and result["gates"]:
        rows = [[f"{_MARKS[row.status]} {row.status}", *map(_text, row[1:])] for row in phrases.gate_rows(result)]
        yield _table(phrases.GATE_HEADINGS, [False, False, True, True, True, False], rows)
    others = [f"{name} {phrases.value_text(one['value'], one['unit'])}" for name, one in phrases.other_figures(result)]
    lead = "Also" if phrases.has_verdict(result) else "Seen, but not to be trusted"
    summary = phrases.requests_text(result)
    if others:
        summary += f" {lead}: {', '.join(others)}."
    yield _text(summary)
    if found := result["diagnoses"]:
        items = (f"{_text(one['finding'])} **Fix:** {_text(one['remedy'])} See {_code(one['see'])}." for one in found)
        yield f"### Diagnosis\n\n{_bullets(items)}"
    if misses := result["misses"][:MAX_MISSES]:
        total = result["misses_total"]
        heading = f"{phrases.misses_heading(result)}: {total:,}"
        if total > len(misses):
            heading += f", of which the first {len(misses)}"
        yield _folded(heading, _bullets(map(_miss, misses)), shut=result["verdict"] != "fail")
    for table, cells in phrases.shown_tables(result, MAX_ROWS):
        shown = _table(list(map(_text, cells.headings)), cells.numeric, [list(map(_text, row)) for row in cells.rows])
        yield f"### {_text(table['title'])}\n\n{shown}\n\n{_text(phrases.left_out_text(table, cells))}".rstrip()
    yield _bullets(map(_text, result["notes"]))


def _miss(miss: Json) -> str:
    mark = "".join(f" **{label}**" for label in phrases.miss_labels(miss))
    head = f"{_code(miss['qid'], 80)}{mark} {_code(miss['question'])}".rstrip()
    return "\n".join([head, *(f"  - {label}: {_code(text)}" for label, text in phrases.miss_parts(miss))])


def _table(headings: Sequence[str], numeric: Sequence[bool], rows: Sequence[Sequence[str]]) -> str:
    """A cell's bars are escaped inside code spans too, since tables are split first."""
    lines = [headings, ["--:" if right else "---" for right in numeric], *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def _folded(heading: str, content: str, shut: bool = True) -> str:
    return f"<details{'' if shut else ' open'}><summary>{heading}</summary>\n\n{content}\n\n</details>"


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _text(text: str) -> str:
    line, parts, end = printable(clip(text, 1000)), [], 0
    for word in re.finditer(r"\S+", line):
        if _LIVE.match(word[0]):
            parts += [_escaped(line[end : word.start()]), _code(word[0], 1000)]
            end = word.end()
    return re.sub(r"^(\d+)([.)])(?= |$)|^([-+=])", r"\1\\\2\3", "".join([*parts, _escaped(line[end:])]))


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>~&$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def _code(text: str, limit: int = 400) -> str:
    line = printable(clip(text, limit))
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    pad = " " if "`" in line else ""
    return f"{fence}{pad}{line}{pad}{fence}" if line else ""
