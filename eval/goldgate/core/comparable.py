"""Which of a run's conditions bear on its figures, and so tell whether two runs are alike."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

from .errors import InputError
from .jsontext import compact
from .options import options_of, settings_json
from .wording import clip, pairs

# Only a run that was compared with a baseline has this condition: the `validity` and `reasons` that were its own.
UNCOMPARED = "before_comparison"
# All that is not listed counts, so that a new kind of condition keeps runs apart until someone decides otherwise.
_INCIDENTAL = {
    *("started", "records", "cautions", "regraded_from", "shards", "earlier_batches", "plan", "memory_lacking"),
    "from_archive",
    *("gold", "trace", "sweep", "demo", "baseline", "current", "setting_roles", "retried_requests", "forbid"),
    UNCOMPARED,
}
# What a team changes from run to run on purpose.
UNDER_TEST = ("commit", "dirty", "predictions_sha256")
# Only a run that --fail-fast stopped has this condition: the number of items that it had done.
STOPPED_AFTER = "fail_fast_after"
# Only a run that asked a chosen part of its gold set has this condition: what chose it, such as "--only failed".
PARTIAL = "partial"

# For results of goldgate 0.1.0 and other tools' metadata, which record no roles. A new setting never goes here.
_UNRECORDED_ROLES = {
    **dict.fromkeys(("gold", "trace", "run", "predictions", "pipeline", "data_dir", "primer", "pid"), "ignored"),
    **dict.fromkeys(("plugins", "runs_dir", "gates", "strict", "baseline", "rule", "tolerance", "declare"), "ignored"),
    **dict.fromkeys(("html", "markdown", "junit", "redact"), "ignored"),
    **dict.fromkeys(("resume", "fresh", "checkpoint", "start_at", "wait_ready"), "ignored"),
    **dict.fromkeys(("k", "max_citations", "match", "retrieval_only"), "always"),
    **dict.fromkeys(("arrivals", "concurrency", "shard"), "latency"),
}


def settings_conditions(config: object) -> dict[str, object]:
    """A run's settings with their declared roles in a comparison, which is made without the settings' class."""
    roles = {
        name: "ignored" if "compare" in declared.ignored_by else declared.must_match
        for name, declared in options_of(type(config)).items()
        if not declared.secret
    }
    return {"settings": settings_json(config), "setting_roles": {name: role for name, role in roles.items() if role}}


def settings_in_role(conditions: Mapping[str, Any], role: Literal["ignored", "always", "latency"]) -> list[str]:
    recorded = conditions.get("setting_roles")
    roles = recorded if isinstance(recorded, Mapping) else _UNRECORDED_ROLES
    return [name for name in roles if roles[name] == role]


def comparable_conditions(conditions: Mapping[str, Any]) -> dict[str, Any]:
    """The conditions and settings in one flat mapping, without those that are incidental or not set."""
    groups = {key: conditions[key] for key in ("settings", "declared") if isinstance(conditions.get(key), Mapping)}
    flat = {
        **groups.get("settings", {}),
        **{key: value for key, value in conditions.items() if key not in groups and value is not None},
        **{f"declared {key}": value for key, value in groups.get("declared", {}).items()},
    }
    ignored = {*_INCIDENTAL, *settings_in_role(conditions, "ignored")}
    return {
        key: value
        for key, value in flat.items()
        if key not in ignored and value is not False and value not in (None, "", [], {})
    }


def require_whole(name: object, conditions: Mapping[str, object], use: str) -> None:
    require_finished(name, conditions, use)
    if PARTIAL in conditions:
        raise InputError(
            f"The run {name} is partial ({clip(str(conditions[PARTIAL]), 80)}), so it cannot be {use}. "
            "Run it again on all questions."
        )


def require_finished(name: object, conditions: Mapping[str, object], use: str) -> None:
    if STOPPED_AFTER in conditions:
        raise InputError(
            f"The run {name} was stopped by --fail-fast, so its figures are partial and it cannot be {use}. "
            "Run it again without that flag."
        )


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
