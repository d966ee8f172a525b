"""Loads one side of a comparison, and writes a run as a blessed baseline."""

from __future__ import annotations

import dataclasses
import json
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..core import values
from ..core.comparable import comparable_conditions, settings_in_role
from ..core.errors import InputError
from ..core.figure import FINE_PLACES, Figure, Metric
from ..core.findings import SELECTED, arm_name
from ..core.jsontext import is_finite, parse_json
from ..core.requests import LATENCY, Traffic
from ..core.result import SCHEMA, Result
from ..core.version import check_format
from ..core.wording import clip
from ..formats.files import MAX_TABLE_MB, read_text
from ..gold.writer import save
from ..store.run_folder import RunFolder, read_result
from ..store.scores import SCORES, read_scores, scores_csv
from .guard import FAILED_SHARE, ArmFigures
from .sides import Side

BASELINES = Path("gold", "baselines")
META = ".meta.json"

Json = Mapping[str, Any]


def load_side(name: str, runs_dir: Path) -> Side:
    """A run's id or folder, a file of scores or its metadata, or the name of a baseline in gold/baselines."""
    path = values.path(name[: -len(META)] + ".csv" if name.endswith(META) else name)
    file = next((one for one in (path, BASELINES / f"{name}.csv") if os.path.isfile(one)), None)
    if file and file.name == SCORES and _saved_result(RunFolder(file.parent).result_path) is not None:
        # Without their run, these scores would hide that it is invalid, or had other gold.
        name = str(file.parent.absolute())
    elif file and _saved_result(file) is None and not _is_archive(file):
        return _file_side(file)
    folder = find_run(name, runs_dir, f"a CSV file, or the name of a baseline in {BASELINES}")
    return run_side(folder, folder.result())


def find_run(name: str, runs_dir: Path, others: str = "a file that holds its result") -> RunFolder:
    """A result that was saved from standard output stands for its folder, which has the rest."""
    if _is_archive(Path(name)):
        raise InputError(f"{name} is an archive. Give it to `goldgate regrade`, and name the run that this makes.")
    saved = _saved_result(Path(name)) if Path(name).name != "result.json" else None
    try:
        if not name.strip():
            raise InputError
        return RunFolder.find(name if saved is None else str(saved["run_id"]), runs_dir)
    except (InputError, OSError):
        if saved is not None:
            raise InputError(f"{name} is only a result, and its run is not in {runs_dir}. Give the folder.") from None
        missing = f"There is no run {name} here or in {runs_dir}" if name.strip() else "No run is named"
        raise InputError(f"{missing}. Give a run's id or folder, or {others}. `goldgate history` lists runs.") from None


def _is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and os.path.isfile(path)


def _saved_result(path: Path) -> Result | None:
    try:
        return read_result(path) if path.suffix.lower() == ".json" else None
    except InputError:
        return None


def refuse_suite(result: Result) -> None:
    """Its figures are means, and it has neither scores nor a p95, so a comparison would check next to nothing."""
    if isinstance(result["conditions"], Mapping) and "benchmarks" in result["conditions"]:
        raise InputError(
            f'The run {result["run_id"]} is a suite. Name a run of one of its benchmarks, listed under "benchmarks" '
            "in its result; or give it to the suite as --baseline."
        )


def run_side(folder: RunFolder, result: Result) -> Side:
    refuse_suite(result)
    side = _described(str(result["run_id"]), result, folder.result_path)
    if side.validity == "INVALID":
        return side
    questions, failed = {}, set()
    traffic: dict[tuple[str, float | None], Traffic] = defaultdict(Traffic)
    whole = [(cell.arm, cell.rps) for cell in side.cells] == [("", None)]
    arms: dict[str, str] = {}
    chosen = _chosen_arm(result)
    for record in folder.records():
        if not record.warmup:
            arm = arms.get(repr(record.knobs)) or arms.setdefault(repr(record.knobs), arm_name(record.knobs))
            traffic[("", None) if whole else (SELECTED if arm == chosen else arm, record.rps)].add(record)
            questions[record.qid] = record.question
            if record.failure:
                failed.add(record.qid.strip())
    return dataclasses.replace(
        side,
        scores=read_scores(folder.path / SCORES) if (folder.path / SCORES).exists() else (),
        cells=[dataclasses.replace(cell, times=traffic[cell.arm, cell.rps].ranked()) for cell in side.cells],
        failed=failed,
        questions=questions,
    )


def bless(folder: RunFolder, path: Path | None, force: bool, latency: bool) -> tuple[Path, Side]:
    result = folder.result()
    side = run_side(folder, result)
    if side.validity == "INVALID":
        raise InputError(f"The run {side.name} is invalid, so it cannot be a baseline. {' '.join(side.reasons[:1])}")
    if not side.scores:
        raise InputError(
            f"The run {side.name} has no per-item scores to bless. Compare with its folder, by --rule guard."
        )
    path = path or BASELINES / f"{side.benchmark}.csv"
    if path.suffix.lower() != ".csv":
        raise InputError(f"--out {path}: a baseline is a CSV file. End its name with .csv.")
    if os.path.isfile(path) and not os.path.isfile(path.with_suffix(META)):
        try:
            read_scores(path)
        except InputError:
            raise InputError(f"{path} is there, and is not a baseline. Name another file with --out.") from None
    if not force and (taken := [file for file in (path, path.with_suffix(META)) if os.path.isfile(file)]):
        raise InputError(f"{taken[0]} is there already. Replace it with --force-regen, or name another with --out.")
    save(path.with_suffix(META), json.dumps(_meta(result, side, latency), indent=2, sort_keys=True) + "\n")
    save(path, scores_csv(side.scores))
    return path, side


def _meta(result: Json, side: Side, latency: bool) -> dict[str, object]:
    """The parts of a result that a comparison reads, without the paths and timings that would only churn a diff."""
    wanted = {"precision", "samples", "failed", *side.gated, *LATENCY, *(score.metric for score in side.scores)}
    wanted -= {name for name, figure in side.figures.items() if figure.unit == "ms" and not latency}

    def kept(metrics: Json) -> Json:
        return {name: metric for name, metric in metrics.items() if name in wanted}

    conditions = result["conditions"]
    comparable = comparable_conditions(conditions)
    recorded = {*comparable, *settings_in_role(conditions, "always")}
    return {
        **{key: result.get(key) for key in ("schema", "benchmark", "run_id", "validity", "reasons", "level")},
        "conditions": {
            **{key: value for key, value in conditions.items() if key in comparable or key in ("started", "declared")},
            "settings": {key: value for key, value in conditions.get("settings", {}).items() if key in recorded},
        },
        "metrics": kept(result["metrics"]),
        "gates": [{"metric": name} for name in sorted(side.gated)],
        "cells": [{"knobs": c["knobs"], "rps": c.get("rps"), "metrics": kept(c["metrics"])} for c in _cells(result)],
        "selected": {"knobs": result["selected"]["knobs"]} if _chosen_arm(result) is not None else None,
        "failed_qids": sorted(side.failed),
    }


def _file_side(path: Path) -> Side:
    scores = read_scores(path)
    if not scores:
        raise InputError(f"{path} holds no scores. Give it rows of qid, arm, stratum, metric and value.")
    for meta in (path.with_suffix(META), path.with_name(path.name + META)):
        if os.path.isfile(meta):
            return dataclasses.replace(_described(str(path), _read_meta(meta), meta), scores=scores)
    return Side(str(path), scores)


def _read_meta(path: Path) -> Json:
    """Another tool's may be just the conditions, such as {"gold_sha256": "...", "k": 5, "commit": "..."}."""
    try:
        meta = parse_json(read_text(path, MAX_TABLE_MB))
    except ValueError:
        meta = None
    if not isinstance(meta, dict) or not is_finite(meta):
        raise InputError(f"{path} is not a JSON object. Restore it, or bless a run again with --force-regen.")
    if isinstance(meta.get("schema"), int):
        check_format(meta["schema"], SCHEMA, path)
    own = ("schema", "benchmark", "run_id", "validity", "reasons", "metrics")
    # Another tool may list its metrics' names or means here, which the scores give anyway.
    listed = meta["metrics"] if isinstance(meta.get("metrics"), dict) else {}
    meta["metrics"] = {name: one for name, one in listed.items() if isinstance(one, dict)}
    if odd := [name for name, one in meta["metrics"].items() if one.get("better") not in ("higher", "lower", None)]:
        raise InputError(f'{path}: "better" of "{clip(odd[0], 40)}" is no direction. Write "higher" or "lower".')
    return {"conditions": {key: value for key, value in meta.items() if key not in own}, **meta}


def _described(name: str, result: Json, place: Path) -> Side:
    """What a result says of itself. A baseline's metadata has the same shape."""
    try:
        described = result.get("metrics", {})
        metrics = _metrics(described)
        validity = values.one_of("VALID", "SUSPECT", "INVALID")(result.get("validity", "VALID"))
        figures = {key: Figure(key, one.get("better"), one.get("unit", "")) for key, one in described.items()}
        whole_run = [ArmFigures("", None, metrics)] if "samples" in metrics else []
        return Side(
            name,
            benchmark=result.get("benchmark") and _text(result["benchmark"]),
            run_id=result.get("run_id"),
            validity="INVALID" if result.get("verdict") in ("invalid", "error") else validity,
            reasons=[_text(reason) for reason in result.get("reasons", ())],
            level=result.get("level"),
            conditions={**result["conditions"]},
            figures={**figures, FAILED_SHARE.name: FAILED_SHARE},
            metrics=metrics,
            gated={_text(gate["metric"]) for gate in result.get("gates", ())},
            cells=list(_counted_cells(result)) or whole_run,
            failed=set(map(str, result.get("failed_qids", ()))),
        )
    except (KeyError, TypeError, AttributeError, ValueError):
        raise InputError(f"{place} is not in the form that goldgate writes. Restore it, or make it again.") from None


def _text(raw: object) -> str:
    if not isinstance(raw, str):
        raise TypeError(raw)
    return raw


def _cells(result: Json) -> list[Json]:
    return [cell for cell in result.get("cells") or () if "knobs" in cell and "metrics" in cell]


def _chosen_arm(result: Json) -> str | None:
    return arm_name(result["selected"]["knobs"]) if _cells(result) and result.get("selected") else None


def _counted_cells(result: Json) -> Iterator[ArmFigures]:
    chosen = _chosen_arm(result)
    for cell in _cells(result):
        arm, rps = arm_name(cell["knobs"]), cell.get("rps") and values.number(cell["rps"])
        if chosen in (None, arm):
            yield ArmFigures(arm if chosen is None else SELECTED, rps, _metrics(cell["metrics"]))


def _metrics(described: Json) -> dict[str, Metric]:
    metrics = {
        name: Metric(
            one.get("value"), one.get("n") and values.whole(0)(one["n"]), _bounds(one.get("ci95")), places=FINE_PLACES
        )
        for name, one in described.items()
    }
    samples, failed = (metrics.get(name, Metric(None)).value for name in ("samples", "failed"))
    if samples and failed is not None:
        metrics[FAILED_SHARE.name] = Metric.rate(failed, int(samples))
    return metrics


def _bounds(ci95: Any) -> tuple[float | None, float | None] | None:
    low, high = ci95 or (None, None)
    return (low, high) if ci95 else None
