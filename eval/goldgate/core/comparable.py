"""Which of a run's conditions bear on its figures, and so tell whether two runs are alike."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .jsontext import compact
from .wording import clip, pairs

# All that is not listed counts, so that a new kind of condition keeps runs apart until someone decides otherwise.
_INCIDENTAL = {
    *("started", "records", "cautions", "regraded_from", "shards", "earlier_batches", "plan", "memory_lacking"),
    *("gold", "trace", "sweep", "run", "predictions", "pipeline", "demo", "data_dir", "primer", "pid", "plugins"),
    *("runs_dir", "gates", "strict", "baseline", "current", "rule", "tolerance", "declare"),
    *("html", "markdown", "junit", "redact", "resume", "fresh", "checkpoint", "start_at", "wait_ready"),
}
# What a team changes from run to run on purpose.
UNDER_TEST = ("commit", "dirty", "predictions_sha256")


def bearing(conditions: Mapping[str, Any]) -> dict[str, Any]:
    """The conditions and settings in one flat mapping, without those that are incidental or not set."""
    groups = {key: conditions[key] for key in ("settings", "declared") if isinstance(conditions.get(key), Mapping)}
    flat = {
        **groups.get("settings", {}),
        **{key: value for key, value in conditions.items() if key not in groups and value is not None},
        **{f"declared {key}": value for key, value in groups.get("declared", {}).items()},
    }
    return {
        key: value
        for key, value in flat.items()
        if key not in _INCIDENTAL and value is not False and value not in (None, "", [], {})
    }


def differing(first: Mapping[str, Any], second: Mapping[str, Any]) -> list[str]:
    return [key for key in {**first, **second} if first.get(key) != second.get(key)]


def condition_text(key: str, value: object) -> str:
    """Short enough for a table: a hash is cut to its start."""
    if value is None:
        return "-"
    if isinstance(value, list) and all(isinstance(item, (str, int, float)) for item in value):
        return clip(", ".join(item if isinstance(item, str) else f"{item:g}" for item in value), 120)
    text = value if isinstance(value, str) else pairs(value) if isinstance(value, Mapping) else compact(value)
    return text[:12] if key == "commit" or key.endswith("sha256") else clip(text, 120)
