"""A result without questions and answers. It keeps what is known to be safe, so a new kind of text stays out."""

from __future__ import annotations

import re
from collections.abc import Mapping

from .phrases import Json

NOTE = "Questions and answers are left out of this report."

# Columns that hold names from the gold set or the configuration, or goldgate's own words.
_NAMES = {
    *("qid", "id", "name", "label", "category", "stratum", "type", "arm", "metric", "knobs", "config", "pareto"),
    *("selected", "verdict", "status", "validity", "benchmark", "scenario", "by", "endpoint", "layer", "unit"),
}
_KEPT = (
    *("benchmark", "run_id", "verdict", "validity", "level", "level_claim", "publishable", "publishable_needs"),
    *("metrics", "misses_total"),
)
_VERDICTS = ("pass", "fail", "skipped", "invalid", "error", "blocked", "unrun", "unscored")
# A sentence holds users' text in quotes, or after the cause of a failure.
_QUOTED = re.compile(r'".*"|(?<=cannot be measured )\(.*\)', re.S)


def redacted(result: Json) -> Json:
    tables = [{**table, "columns": _columns(table, result[table["key"]])} for table in result["tables"]]
    error = ["The message is left out, since it may quote a question."] if result["verdict"] == "error" else []
    return {
        **{key: result[key] for key in _KEPT if key in result},
        **{table["key"]: _rows(table, result[table["key"]]) for table in tables},
        "reasons": error or list(map(_unquoted, result["reasons"])),
        "notes": [*map(_unquoted, result["notes"]), NOTE],
        "gates": [{**gate, "reason": _unquoted(gate.get("reason", ""))} for gate in result["gates"]],
        "diagnoses": [
            {**one, "finding": one["code"].replace("-", " ").capitalize() + "."} for one in result["diagnoses"]
        ],
        "misses": [_miss(miss, number) for number, miss in enumerate(result["misses"], 1)],
        "tables": tables,
        "conditions": {
            **result["conditions"],
            "settings": _plain(result["conditions"].get("settings", {})),
            "benchmarks": {name: _plain(one) for name, one in result["conditions"].get("benchmarks", {}).items()},
        },
    }


def _miss(miss: Json, number: int) -> Json:
    """A miss that has only an id, such as an entity's name, is its own question."""
    qid = miss["qid"] if miss["question"] or miss["expected"] else str(number)
    kept = {key: miss[key] for key in ("kind", "category", "must_pass", "where")}
    return {**kept, "qid": qid, "question": "", "expected": "", "answer": "", "span": None, "reason": miss["kind"]}


def _plain(settings: Json) -> Json:
    """Text in a list or a mapping may be a check's question, or the words of a refusal."""
    nested = {name: list(one.values()) if isinstance(one, Mapping) else one for name, one in settings.items()}
    return {
        name: settings[name]
        for name, one in nested.items()
        if not isinstance(one, list) or all(isinstance(item, (int, float)) for item in one)
    }


def _columns(table: Json, rows: Json | list[Json]) -> list[Json]:
    listed = list(rows.values()) if isinstance(rows, Mapping) else rows

    def is_safe(key: str) -> bool:
        return all(row.get(key) in (None, "", True, False, *_VERDICTS) for row in listed)

    return [one for one in table["columns"] if one["unit"] or one["key"] in _NAMES or is_safe(one["key"])]


def _rows(table: Json, rows: Json | list[Json]) -> Json | list[Json]:
    """Only what the table's safe columns and its pictures show."""
    axes = [one for plot in table["plots"] for one in (plot["x"], *plot["y"], {"key": plot["by"]})]
    keys = {*_NAMES, "value", "n", "ci95", *(one["key"] for one in (*table["columns"], *axes))}

    def kept(row: Json) -> Json:
        return {key: value for key, value in row.items() if key in keys}

    return {name: kept(row) for name, row in rows.items()} if isinstance(rows, Mapping) else list(map(kept, rows))


def _unquoted(text: str) -> str:
    return _QUOTED.sub("[left out]", text)
