"""What a result is evidence of, and the conditions that it was measured under, in a few sentences."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..core.comparable import condition_text

_BRIEF = {"model": "model", "providers": "answered by", "grader": "grader", "seed": "seed", "commit": "commit"}


def evidence_text(result: Mapping[str, Any]) -> str:
    needs = ", ".join(result["publishable_needs"])
    status = f"The figures are diagnostic. Publishing needs: {needs}." if needs else "The figures are publishable."
    return f"{result['level']} level. {result['level_claim']} {status}"


def conditions_text(conditions: Mapping[str, Any]) -> str:
    """The settings are left to the result itself."""
    named = {**{key: key.removesuffix("_sha256") for key in conditions if key.endswith("_sha256")}, **_BRIEF}
    parts = []
    for key, name in {**named, "goldgate": "goldgate", "python": "Python"}.items():
        if conditions.get(key) not in (None, []):
            dirty = " with changes" if key == "commit" and conditions.get("dirty") else ""
            parts.append(f"{name} {condition_text(key, conditions[key])}{dirty}")
    declared = [f"{key} {condition_text('', value)}" for key, value in (conditions.get("declared") or {}).items()]
    sentences = [
        ", ".join(parts),
        f"Run on {conditions['hardware']}" if conditions.get("hardware") else "",
        f"Declared of the target: {'; '.join(declared)}" if declared else "",
    ]
    return " ".join(f"{sentence}." for sentence in sentences if sentence)
