"""The parts of a result in words and cells, the same in every kind of report."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from ..core.comparable import UNCOMPARED
from ..core.gates import limit_text
from ..core.wording import amount, clip, count, pairs
from .conditions import evidence_text

Json = Mapping[str, Any]

# Conditions that only goldgate reads. Two repeat the reasons, which may quote a question.
_BOOKKEEPING = ("setting_roles", "cautions", UNCOMPARED)


class GateRow(NamedTuple):
    status: str
    figure: str
    value: str
    limit: str
    interval: str
    meaning: str


GATE_HEADINGS = GateRow("", "figure", "value", "gate", "95% range", "meaning")


class TextTable(NamedTuple):
    """A table as text. `numeric` says which columns are numbers, and `left_out` how many rows are not here."""

    headings: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    left_out: int


def title(result: Json) -> str:
    return f"goldgate {result['benchmark']}: {result['conditions'].get('target') or ''}".rstrip(": ")


def partial_notice(result: Json) -> list[str]:
    """What stands at the top of a report, if its run asked only some of the questions."""
    chosen = result["conditions"].get("partial")
    return [f"PARTIAL RUN ({chosen}): it says nothing about the questions that it left out."] if chosen else []


def summary(result: Json) -> str:
    """What follows the word of the verdict."""
    checked = [gate for gate in result["gates"] if gate["status"] != "skipped"]
    failed, gates = sum(gate["status"] == "fail" for gate in checked), count(len(checked), "gate")
    said = {
        "pass": f"{len(checked)} of {gates} held." if checked else "nothing was gated.",
        "fail": f"{failed} of {gates} failed." if failed else "see below.",
        "invalid": "this run cannot say whether the system may ship.",
        "error": "the run could not be made.",
    }[result["verdict"]]
    return f"{said} The run is SUSPECT." if result["validity"] == "SUSPECT" else said


def has_verdict(result: Json) -> bool:
    return result["verdict"] in ("pass", "fail")


def gate_rows(result: Json) -> list[GateRow]:
    """A gate is named with its rates where its figure has several."""
    names = [gate["metric"] for gate in result["gates"]]
    rows = []
    for gate in result["gates"]:
        figure = result["metrics"].get(gate["metric"], {})
        unit, skipped = figure.get("unit", ""), gate["status"] == "skipped"
        rates = ",".join(f"{rate:g}" for rate in gate.get("rps", ())) if names.count(gate["metric"]) > 1 else ""
        rows.append(
            GateRow(
                status=gate["status"],
                figure=f"{gate['metric']}@{rates}rps" if rates else gate["metric"],
                value="-" if skipped else value_text(gate["value"], unit),
                limit=f"{gate['op']} {limit_text(gate['limit'], unit)}",
                interval=interval_text(gate["ci95"], unit),
                meaning=figure.get("about", ""),
            )
        )
    return rows


def requests_text(result: Json) -> str:
    samples, failed = (result["metrics"].get(name, {}).get("value") or 0 for name in ("samples", "failed"))
    return f"{count(samples, 'record')}, {failed:,} failed."


def other_figures(result: Json) -> list[tuple[str, Json]]:
    """The measured figures that no gate or row shows. In an invalid run that is all of them, as mere observations."""
    metrics = result["metrics"]
    shown = {"samples", "failed", *(gate["metric"] for gate in result["gates"] if has_verdict(result))}
    tables = [table for table in result["tables"] if table["columns"]]
    shown |= {str(row.get("metric")) for table in tables for row in table_rows(result, table)}
    samples, failed = (metrics.get(name, {}).get("value") or 0 for name in ("samples", "failed"))
    measured = [(name, one) for name, one in metrics.items() if one["value"] is not None and one["n"] != 0]
    return [(name, one) for name, one in measured if name not in shown and samples > failed]


def table_rows(result: Json, table: Json) -> list[Json]:
    """The names of rows that stand in a mapping come under the key ""."""
    rows = result.get(table["key"]) or []
    return [{**row, "": name} for name, row in rows.items()] if isinstance(rows, Mapping) else list(rows)


def shown_tables(result: Json, limit: int) -> Iterator[tuple[Json, TextTable]]:
    for table in result["tables"]:
        if table["columns"] and (rows := table_rows(result, table)):
            columns = table["columns"]
            if "" in rows[0]:
                columns = [{"key": "", "heading": "", "unit": ""}, *columns]
            texts = [[value_text(row.get(one["key"]), one["unit"]) for one in columns] for row in rows[:limit]]
            numeric = [bool(one["unit"]) for one in columns]
            yield table, TextTable([one["heading"] for one in columns], numeric, texts, len(rows) - len(texts))


def left_out_text(table: Json, cells: TextTable) -> str:
    return f'and {cells.left_out:,} more under "{table["key"]}" in the result' if cells.left_out else ""


def misses_heading(result: Json) -> str:
    return "Missed or unsure" if result["metrics"].get("unsure", {}).get("value") else "Missed"


def by_answer(misses: Sequence[Json]) -> Iterator[list[Json]]:
    """One answer may fail several checks. The miss that says what was expected comes first."""
    for _, own in groupby(misses, itemgetter("qid", "question", "answer", "where")):
        yield sorted(own, key=lambda miss: not miss["expected"])


def miss_labels(miss: Json) -> list[str]:
    labels = {"must pass": miss["must_pass"], "unsure": miss["kind"] == "unsure"}
    return [label for label, holds in labels.items() if holds]


def miss_parts(miss: Json) -> list[tuple[str, str]]:
    parts = {"expected": miss["expected"], "answer": miss["answer"], "reason": miss["reason"]}
    return [(label, text) for label, text in {**parts, "in": "; ".join(miss["where"])}.items() if text]


def earlier(miss: Json, limit: int) -> list[tuple[str, str]]:
    """The role and text of the last messages before a missed turn."""
    history = miss.get("history", [])
    left_out = [("...", count(len(history) - limit, "earlier message"))] if len(history) > limit else []
    return [*left_out, *((clip(message["role"], 20), message["content"]) for message in history[-limit:])]


def parts_in_conversation(miss: Json, limit: int) -> list[tuple[str, str]]:
    """As `miss_parts`. A turn's question is among them, after the messages that led to it."""
    turns = earlier(miss, limit)
    return [*turns, ("question", miss["question"]), *miss_parts(miss)] if turns else miss_parts(miss)


def condition_rows(result: Json) -> list[tuple[str, str]]:
    """Settings that were left unset are left out."""
    rows = [("evidence", evidence_text(result)), ("run_id", result["run_id"]), *result["conditions"].items()]
    return [
        (name, clip(_condition(value), 2000))
        for name, value in rows
        if value not in (None, "", [], {}) and value is not False and name not in _BOOKKEEPING
    ]


def _condition(value: object) -> str:
    if isinstance(value, Mapping):
        return pairs({name: one for name, one in value.items() if one not in (None, "", [], {})})
    return ", ".join(map(str, value)) if isinstance(value, list) else "yes" if value is True else str(value)


def value_text(value: object, unit: str) -> str:
    if isinstance(value, Mapping):
        return value_text(value.get("value"), unit) if unit else clip(pairs(value), 200)
    if isinstance(value, bool):
        return "yes" if value else ""
    if isinstance(value, (int, float)):
        return amount(value, unit) if unit and unit != "number" else f"{value:,.6g}"
    if isinstance(value, list):
        return interval_text(value, unit) if unit else clip(", ".join(map(str, value)), 200)
    return "-" if value is None or value == "unmeasured" else clip(str(value), 200)


def interval_text(bounds: list[float | None] | None, unit: str) -> str:
    if not bounds or bounds == [None, None]:
        return ""
    low, high = (
        "?" if bound is None else f"{bound:.2f}" if unit == "rate" else amount(bound, unit).split()[0]
        for bound in bounds
    )
    return f"{low} to {high}" if low.startswith("-") else f"{low}-{high}"
