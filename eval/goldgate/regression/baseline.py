"""Loads one side of a comparison: a run, a blessed baseline, or another tool's scores."""

from __future__ import annotations

import dataclasses
import functools
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..checks.leaks import leaks
from ..core import values
from ..core.comparable import UNCOMPARED
from ..core.errors import InputError
from ..core.figure import Figure, FineMetric, Metric
from ..core.findings import SELECTED, Score, arm_name
from ..core.jsontext import is_finite, parse_json
from ..core.result import SCHEMA, Result, base_name
from ..core.version import check_format
from ..core.wording import clip
from ..formats.files import MAX_TABLE_MB, read_text
from ..store.run_folder import LATEST, RunFolder, read_result
from ..store.scores import SCORES, read_scores
from ..targets.secret_knobs import masked_saved
from .fingerprints import QUESTIONS, from_json, of_question, read_questions_file
from .guard import FAILED_SHARE, ArmFigures
from .replies import REPLIES, REPLIES_FORMAT, read_replies
from .shared_figures import with_failed_share, with_times
from .sides import Request, Side

BASELINES = Path("gold", "baselines")
META = ".meta.json"
# The benchmarks whose scores are the grader's, of all the replies of their cells.
GRADED = ("sweep", "score", "qa")

Json = Mapping[str, Any]


def load_side(name: str, runs_dir: Path, benchmark: str | None = None) -> Side:
    """A run's id or folder, a file of scores or one beside it, or the name of a baseline in gold/baselines.

    `latest` is the newest run of `benchmark`, if one is given.
    """
    ending = next((ending for ending in (META, REPLIES) if name.endswith(ending)), "")
    path = values.path(name.removesuffix(ending) + ".csv" if ending else name)
    file = next((one for one in (path, BASELINES / f"{name}.csv") if os.path.isfile(one)), None)
    if file and file.name == SCORES and _saved_result(RunFolder(file.parent).result_path) is not None:
        # Without their run, these scores would hide that it is invalid, or had other gold.
        name = str(file.parent.absolute())
    elif file and _saved_result(file) is None and not _is_archive(file):
        return _file_side(file)
    folder = find_run(name, runs_dir, f"a CSV file, or the name of a baseline in {BASELINES}", benchmark)
    return run_side(folder, folder.result())


def find_run(
    name: str, runs_dir: Path, others: str = "a file that holds its result", benchmark: str | None = None
) -> RunFolder:
    """A result that was saved from standard output stands for its folder, which has the rest."""
    if name == LATEST:
        return RunFolder.find(name, runs_dir, benchmark)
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
    arms = _arms(result)
    requests = functools.partial(_requests, folder, side, arms)
    questions, failed, routed = {}, set(), set()
    for record in folder.records():
        if not record.warmup:
            questions[record.qid] = record.question
            if record.failure:
                failed.add(record.qid.strip())
            if record.data.get("sources"):
                routed.add(record.qid)
    scores = _masked_arms(read_scores(folder.path / SCORES), arms) if (folder.path / SCORES).exists() else []
    is_graded = base_name(result) in GRADED
    prints = {qid: of_question(text) for qid, text in questions.items()} if is_graded else {}
    if (folder.path / QUESTIONS).exists():
        prints = read_questions_file(folder.path / QUESTIONS)
    # An answer that leaked must not be shown again, and one with context sources is graded with their texts.
    withheld = routed | {score.qid for score in scores if score.metric == leaks.name and score.value}
    return dataclasses.replace(
        side,
        scores=scores,
        cells=with_times(side.cells, requests()),
        failed=failed,
        questions=questions,
        prints=prints,
        requests=requests,
        gradable={score.qid for score in scores} - withheld if is_graded else (),
        is_run=True,
    )


def _requests(folder: RunFolder, side: Side, arms: Mapping[str, str]) -> Iterator[Request]:
    cells = {(cell.arm, cell.rps) for cell in side.cells}
    named: dict[str, str] = {}
    for record in folder.records():
        if record.warmup:
            continue
        if cells == {("", None)}:
            yield Request("", record if record.rps is None else dataclasses.replace(record, rps=None))
            continue
        name = named.get(repr(record.knobs)) or named.setdefault(repr(record.knobs), arm_name(record.knobs))
        if (arms.get(name, name), record.rps) in cells:
            yield Request(arms.get(name, name), record)


def _arms(result: Json) -> dict[str, str]:
    """The arm of each configuration, by the name that the run's files give it."""
    own = own_result(result)
    chosen, arms = chosen_arm(own), {}
    for saved, cell in zip(cells_of(result), cells_of(own)):
        arm = arm_name(cell["knobs"])
        arms[arm_name(saved["knobs"])] = SELECTED if arm == chosen else arm
    return arms


def _masked_arms(scores: list[Score], arms: Mapping[str, str]) -> list[Score]:
    if all(saved == arm for saved, arm in arms.items()):
        return scores
    return [score._replace(arm=arms.get(score.arm, score.arm)) for score in scores]


def own_result(result: Json) -> Json:
    """A result as it would be without its own comparison, and with the credentials masked that goldgate 0.1.0 saved
    in its knobs.
    """
    own = {**result, **result["conditions"].get(UNCOMPARED, {})}
    return {**own, **masked_saved({key: own[key] for key in ("conditions", "cells", "selected") if key in own})}


def _file_side(path: Path) -> Side:
    scores = read_scores(path)
    if not scores:
        raise InputError(f"{path} holds no scores. Give it rows of qid, arm, stratum, metric and value.")
    for place in (path.with_suffix(META), path.with_name(path.name + META)):
        if os.path.isfile(place):
            meta = _read_meta(place)
            side = _described(str(path), meta, place)
            side = dataclasses.replace(side, scores=_masked_arms(scores, _arms(meta)))
            return (
                _with_replies(side, meta, place, path.with_suffix(REPLIES)) if "goldgate" in side.conditions else side
            )
    return Side(str(path), scores)


def _with_replies(side: Side, meta: Json, place: Path, path: Path) -> Side:
    try:
        side = dataclasses.replace(side, prints=from_json(meta.get("questions", {})))
    except (TypeError, AttributeError):
        raise _damaged(place) from None
    if not meta.get("replies"):
        return side
    check_format(meta["replies"], REPLIES_FORMAT, place)
    if not os.path.isfile(path):
        raise InputError(f"{path} is missing, and is part of the baseline. Commit it, or bless with --no-replies.")
    replies = read_replies(path)
    questions = {request.record.qid: request.record.question for request in replies}
    return dataclasses.replace(side, questions=questions, requests=lambda: replies, gradable=questions.keys())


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
        result = own_result(result)
        described = result.get("metrics", {})
        metrics = _metrics(described)
        validity = values.one_of("VALID", "SUSPECT", "INVALID")(result.get("validity", "VALID"))
        figures = {key: Figure(key, one.get("better"), one.get("unit", "")) for key, one in described.items()}
        whole_run = [ArmFigures("", None, metrics, _slowest(result))] if "samples" in metrics else []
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
        raise _damaged(place) from None


def _damaged(place: Path) -> InputError:
    return InputError(f"{place} is not in the form that goldgate writes. Restore it, or make it again.")


def _text(raw: object) -> str:
    if not isinstance(raw, str):
        raise TypeError(raw)
    return raw


def cells_of(result: Json) -> list[Json]:
    return [cell for cell in result.get("cells") or () if "knobs" in cell and "metrics" in cell]


def chosen_arm(result: Json) -> str | None:
    return arm_name(result["selected"]["knobs"]) if cells_of(result) and result.get("selected") else None


def _counted_cells(result: Json) -> Iterator[ArmFigures]:
    chosen = chosen_arm(result)
    for cell in cells_of(result):
        arm, rps = arm_name(cell["knobs"]), cell.get("rps") and values.number(cell["rps"])
        if chosen in (None, arm):
            yield ArmFigures(arm if chosen is None else SELECTED, rps, _metrics(cell["metrics"]), _slowest(cell))


def _slowest(described: Json) -> list[float]:
    return sorted(map(values.number, described.get("slowest_ms", ())))


def _metrics(described: Json) -> dict[str, Metric]:
    metrics: dict[str, Metric] = {
        name: FineMetric(one.get("value"), one.get("n") and values.whole(0)(one["n"]), _bounds(one.get("ci95")))
        for name, one in described.items()
    }
    return with_failed_share(metrics)


def _bounds(ci95: Any) -> tuple[float | None, float | None] | None:
    low, high = ci95 or (None, None)
    return (low, high) if ci95 else None
