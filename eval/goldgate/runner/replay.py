"""Grades the records of earlier runs again, as a new run, without asking the target."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..core.comparable import UNCOMPARED
from ..core.errors import InputError
from ..core.findings import Concern, Findings
from ..core.jsontext import canonical
from ..core.options import Layer, options_for
from ..core.record import Record
from ..core.result import Result
from ..core.wording import clip
from ..regression.comparison import REGRESSIONS
from ..targets.secret_knobs import revealed, secrets_in
from .baseline import BASELINE_FIGURES
from .config import KnobsConfig


@dataclass(frozen=True)
class Replay:
    """Records that stand in for asking the target, with the conditions that they were made under.

    `concerns` are those of the original runs that the records do not show, such as an interrupt.
    With an `original` result, a note says whether the figures are still the same.
    `traced` records are new to the runs folder, and so go to its trace as those of a live run would.
    """

    batches: Iterable[Record | list[Record]]
    conditions: Mapping[str, object]
    concerns: Sequence[Concern] = ()
    original: Result | None = None
    traced: bool = False


def recorded_layer(settings: Mapping[str, object], of: type, place: str) -> Layer:
    """A result's `conditions.settings` as a layer, without those that only say how to reach the target."""
    known = options_for("regrade", of)
    values = {name: value for name, value in settings.items() if name in known and value not in (None, [], "")}
    return Layer(values, lambda key: f"{place}: the setting {key}")


def replayed_conditions(own: Mapping[str, Any], original: Mapping[str, Any]) -> dict[str, Any]:
    """What belongs to grading is the new run's own, and all else is as it was when the records were made."""
    hashes = [key for key in own if key.endswith("sha256") and own[key]]
    for key in hashes:
        if original.get(key) not in (None, own[key]):
            name = key.removesuffix("_sha256")
            remedy = "Name the one that it had with --gold." if name == "gold" else "Restore it."
            raise InputError(f"{own.get(name) or f'The {name} file'} is not the data that the run used. {remedy}")
    of_grading = ("grader", "goldgate", "settings", "setting_roles", "gold", *hashes)
    kept = {key: own[key] for key in of_grading if own.get(key) is not None}
    made = {key: value for key, value in original.items() if key != UNCOMPARED}
    return {**made, **kept, "declared": {**original.get("declared", {}), **own["declared"]}}


def changed_figures(original: Mapping[str, Any], now: Mapping[str, float | None]) -> str:
    """The figures of a result that have other values `now`, in words; empty if none has."""
    was = {name: metric["value"] for name, metric in original["metrics"].items()}
    if REGRESSIONS.name in was:
        # What a baseline added does not come from the run's records.
        for figure in BASELINE_FIGURES:
            was.pop(figure.name, None)
    return clip(", ".join(f"{name} {was[name]} to {now.get(name)}" for name in was if now.get(name) != was[name]), 300)


def regraded_note(original: Result, findings: Findings) -> str:
    changed = changed_figures(original, {name: metric.value for name, metric in findings.metrics.items()})
    outcome = f"These figures changed: {changed}." if changed else "Every figure is the same."
    return f"Graded again from the records of {original['run_id']}. {outcome}"


def with_masked_knobs(batches: Iterable[Record | list[Record]], config: object) -> Iterable[Record | list[Record]]:
    """goldgate 0.1.0 recorded a knob's credential as it was, and its records must find their configuration."""
    configurations = config.configurations() if isinstance(config, KnobsConfig) else ()
    masks = {canonical(revealed(knobs)): knobs for knobs in configurations if any(secrets_in(knobs))}
    if not masks:
        return batches
    records = (record for batch in batches for record in (batch if isinstance(batch, list) else [batch]))
    return (dataclasses.replace(one, knobs=masks.get(canonical(one.knobs), one.knobs)) for one in records)
