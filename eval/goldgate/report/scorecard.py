"""Any result as text for people, within 80 columns."""

from __future__ import annotations

import re

from ..core.wording import clip
from . import phrases
from .conditions import conditions_text, evidence_text
from .phrases import Json, TextTable
from .text import columns, paint, printable, wrap, wrap_message

MAX_MISSES = 6
MAX_ROWS = 30
MAX_MESSAGES = 2

_COLOURS = {"pass": "green", "fail": "red", "invalid": "yellow", "error": "red", "skipped": "yellow"}
_STATUS = re.compile(r"^ {0,2}(pass|fail|skipped|invalid|error)(?=  |:)", re.I)


def scorecard(result: Json, saved: str = "", colour: bool = False) -> str:
    """`saved` is where the whole result lies."""
    if result["verdict"] == "error":
        errors = (wrap_message(f"ERROR: {reason}", rest="  ") for reason in result["reasons"])
        return "\n".join(line for lines in errors for line in lines) + "\n"
    sections = [
        [line for text in (phrases.title(result), *phrases.partial_notice(result)) for line in wrap(text, rest="  ")],
        _painted(_gates(result), colour),
        _other_figures(result),
        *(_table(table, cells) for table, cells in phrases.shown_tables(result, MAX_ROWS)),
        _misses(result),
        _diagnoses(result),
        [line for note in result["notes"] for line in wrap_message(note, "Note: ")],
        wrap(evidence_text(result), "Evidence: ", "  ")
        + wrap(conditions_text(result["conditions"]), "Conditions: ", "  "),
        _painted(_verdict(result), colour) + (wrap(f"Full result: {saved}", rest="  ") if saved else []),
    ]
    return "\n" + "\n\n".join("\n".join(section) for section in sections if section) + "\n"


def _painted(lines: list[str], colour: bool) -> list[str]:
    def painted(status: re.Match[str]) -> str:
        return paint(status[0], _COLOURS[status[1].lower()])

    return [_STATUS.sub(painted, line) for line in lines] if colour else lines


def _verdict(result: Json) -> list[str]:
    head = wrap(f"{result['verdict'].upper()}: {phrases.summary(result)}", rest="  ")
    return head + [line for reason in result["reasons"] for line in wrap_message(reason, "  - ")]


def _gates(result: Json) -> list[str]:
    if not result["gates"] or not phrases.has_verdict(result):
        return []
    rows = [row._replace(status=row.status.replace("fail", "FAIL")) for row in phrases.gate_rows(result)]
    return columns([phrases.GATE_HEADINGS, *rows], [False, False, True, True, True])


def _other_figures(result: Json) -> list[str]:
    """A figure that a table shows is left out: it is named after a lone row's column, or as ROW_COLUMN."""
    single = [table for table in result["tables"] if len(result[table["key"]]) == 1 or table["key"] == "load"]
    tabled = {column["key"] for table in single for column in table["columns"]}
    tabled |= {
        f"{row.get('')}_{column['key']}"
        for table in result["tables"]
        for row in phrases.table_rows(result, table)[:MAX_ROWS]
        for column in table["columns"]
    }
    parts = [
        # A stand-in for the spaces inside each part keeps a name on one line with its value.
        f"{name} {phrases.value_text(metric['value'], metric['unit'])}".replace(" ", "\u2423")
        for name, metric in phrases.other_figures(result)
        if name not in tabled
    ]
    lead = "Also:" if phrases.has_verdict(result) else "Seen, but not to be trusted:"
    lines = wrap(f"{lead} {', '.join(parts)}", "  ") if parts else []
    return [f"  {phrases.requests_text(result)}", *(line.replace("\u2423", " ") for line in lines)]


def _table(table: Json, cells: TextTable) -> list[str]:
    more = wrap(phrases.left_out_text(table, cells), "  ") if cells.left_out else []
    return [*wrap(table["title"]), *columns([cells.headings, *cells.rows], cells.numeric), *more]


def _misses(result: Json) -> list[str]:
    total, misses, heading = result["misses_total"], result["misses"], phrases.misses_heading(result)
    if not total:
        return []
    if result["verdict"] == "pass":
        names = list(dict.fromkeys(miss["qid"] for miss in misses))
        listed = ", ".join(clip(name, 30) for name in names[:8]) + (" and more" if len(names) > 8 else "")
        which = f"question {listed}" if len(names) == 1 else f"questions {listed}"
        return wrap(f'{heading}, within the gates: {which}. The reasons are under "misses" in the result.', rest="  ")
    lines = [
        f'{heading} (first {MAX_MISSES} of {total:,}; see "misses" in the result)' if total > MAX_MISSES else heading
    ]
    for first, *others in phrases.by_answer(misses[:MAX_MISSES]):
        lines += _miss(first)
        lines += [line for miss in others for line in _labelled("also", miss["reason"])]
    return lines


def _miss(miss: Json) -> list[str]:
    mark = "".join(f" ({label})" for label in phrases.miss_labels(miss))
    question = clip(miss["question"], 200)
    turns = [(role, clip(text, 130)) for role, text in phrases.earlier(miss, MAX_MESSAGES)]
    if turns:
        turns.append(("question", question))
    about = "in a conversation" if turns else question or miss["kind"]
    lines = wrap(f"{miss['qid']}{mark}: {about}", "  ", "    ")
    return lines + [line for part in (*turns, *phrases.miss_parts(miss)) for line in _labelled(*part)]


def _labelled(label: str, text: str) -> list[str]:
    return wrap(clip(text, 400), f"    {printable(label):<9} ")


def _diagnoses(result: Json) -> list[str]:
    lines = ["Diagnosis"] if result["diagnoses"] else []
    for found in result["diagnoses"]:
        lines += [*wrap(found["finding"], "  - "), *wrap(found["remedy"], "    Fix: ", "    ")]
        lines.append(f"    See {found['see']}")
    return lines
