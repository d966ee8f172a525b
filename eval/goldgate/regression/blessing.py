"""Writes a run as a baseline to commit: its scores, its conditions and figures, and its replies."""

from __future__ import annotations

import contextlib
import json
import os
from pathlib import Path
from typing import NamedTuple

from ..core.comparable import comparable_conditions, require_whole, settings_in_role
from ..core.errors import InputError
from ..core.findings import SELECTED, arm_name
from ..core.requests import LATENCY
from ..gold.writer import save
from ..store.run_folder import RunFolder
from ..store.scores import read_scores, scores_csv
from .baseline import BASELINES, META, Json, cells_of, chosen_arm, own_result, run_side
from .fingerprints import to_json
from .replies import REPLIES, REPLIES_FORMAT, replies_text, without_secrets
from .sides import Side

# The guard's test of the tail needs no more of a cell's times.
_SLOWEST = 10


class Blessed(NamedTuple):
    """`files` start with the scores. `kept` are the questions whose replies were written."""

    side: Side
    files: list[Path]
    kept: set[str]


def bless(folder: RunFolder, path: Path | None, force: bool, latency: bool, replies: bool) -> Blessed:
    result = folder.result()
    side = run_side(folder, result)
    _require_fit(side)
    path = path or BASELINES / f"{side.benchmark}.csv"
    _require_room(path, force)
    # What `forbid` masks in a question is not known here.
    text, kept = replies_text(side, "forbid" not in side.conditions) if replies else ("", set())
    meta = {**_meta(own_result(result), side, latency), "replies": REPLIES_FORMAT if text else None}
    scores = [score._replace(answer=without_secrets(score.answer) if replies else "") for score in side.scores]
    files = {path: scores_csv(scores), path.with_suffix(META): json.dumps(meta, indent=2, sort_keys=True) + "\n"}
    if text:
        files[path.with_suffix(REPLIES)] = text
    else:
        _remove(path.with_suffix(REPLIES))
    for file in reversed(files):
        save(file, files[file])
    return Blessed(side, list(files), kept)


def _require_fit(side: Side) -> None:
    require_whole(side.name, side.conditions, "a baseline")
    if side.validity == "INVALID":
        raise InputError(f"The run {side.name} is invalid, so it cannot be a baseline. {' '.join(side.reasons[:1])}")
    if not side.scores:
        raise InputError(
            f"The run {side.name} has no per-item scores to bless. Compare with its folder, by --rule guard."
        )


def _require_room(path: Path, force: bool) -> None:
    if path.suffix.lower() != ".csv":
        raise InputError(f"--out {path}: a baseline is a CSV file. End its name with .csv.")
    if os.path.lexists(path.with_suffix(REPLIES)) and not os.path.isfile(path.with_suffix(META)):
        raise InputError(f"{path.with_suffix(REPLIES)} is there without a baseline. Move it, or give --out.")
    taken = [file for file in (path, path.with_suffix(META)) if os.path.isfile(file)]
    if taken and not _is_baseline(path):
        raise InputError(f"{taken[0]} is there, and is not a baseline. Name another file with --out.")
    if taken and not force:
        raise InputError(f"{taken[0]} is there already. Replace it with --force-regen, or name another with --out.")


def _is_baseline(path: Path) -> bool:
    """Either of its two files will do, since a merge may have damaged the other."""
    with contextlib.suppress(OSError):
        if b'"failed_qids"' in path.with_suffix(META).read_bytes():
            return True
    try:
        read_scores(path)
    except InputError:
        return False
    return True


def _remove(path: Path) -> None:
    try:
        if os.path.isfile(path):
            path.unlink()
    except OSError as error:
        raise InputError(f"{path} has old replies, and cannot be removed: {error.strerror}. Remove it.") from None


def _meta(result: Json, side: Side, latency: bool) -> dict[str, object]:
    """The parts of a result that a comparison reads, without the paths and timings that would only churn a diff."""
    wanted = {"precision", "samples", "failed", *side.gated, *LATENCY, *(score.metric for score in side.scores)}
    wanted -= {name for name, figure in side.figures.items() if figure.unit == "ms" and not latency}

    def kept(metrics: Json) -> Json:
        return {name: metric for name, metric in metrics.items() if name in wanted}

    def slowest(arm: str, rps: float | None) -> Json:
        times = next((cell.times for cell in side.cells if (cell.arm, cell.rps) == (arm, rps)), ())
        return {"slowest_ms": [round(ms, 1) for ms in times[-_SLOWEST:]]} if latency and times else {}

    def cell(whole: Json) -> Json:
        arm = SELECTED if arm_name(whole["knobs"]) == chosen_arm(result) else arm_name(whole["knobs"])
        rps = whole.get("rps")
        return {"knobs": whole["knobs"], "rps": rps, "metrics": kept(whole["metrics"]), **slowest(arm, rps)}

    conditions = result["conditions"]
    comparable = comparable_conditions(conditions)
    recorded = {*comparable, *settings_in_role(conditions, "always")}
    asked = {*side.failed, *(score.qid for score in side.scores)}
    return {
        **{key: result.get(key) for key in ("schema", "benchmark", "run_id", "validity", "reasons", "level")},
        "conditions": {
            **{key: value for key, value in conditions.items() if key in comparable or key in ("started", "declared")},
            **_gold_path(conditions),
            "settings": {key: value for key, value in conditions.get("settings", {}).items() if key in recorded},
        },
        "metrics": kept(result["metrics"]),
        "gates": [{"metric": name} for name in sorted(side.gated)],
        "cells": list(map(cell, cells_of(result))),
        **({} if cells_of(result) else slowest("", None)),
        "selected": {"knobs": result["selected"]["knobs"]} if chosen_arm(result) is not None else None,
        "failed_qids": sorted(side.failed),
        "questions": to_json({qid: one for qid, one in side.prints.items() if qid in asked}),
    }


def _gold_path(conditions: Json) -> dict[str, str]:
    """Only a path inside the project means the same on another machine."""
    gold = Path(os.path.abspath(conditions.get("gold") or os.sep))
    return {"gold": gold.relative_to(Path.cwd()).as_posix()} if Path.cwd() in gold.parents else {}
