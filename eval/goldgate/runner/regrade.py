"""Grades a finished run again, from its folder or its archive, and exports one that others can grade."""

from __future__ import annotations

import dataclasses
import itertools
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core import values
from ..core.comparable import require_finished
from ..core.errors import InputError
from ..core.fact import Fact
from ..core.findings import Concern
from ..core.options import Layer, configure, option, options_of
from ..core.record import Record
from ..core.result import Result, base_name
from ..regression.baseline import find_run, refuse_suite
from ..report.progress import Progress
from ..store.archive import unpack, write_archive
from ..store.run_folder import RunFolder
from ..targets.engines.config import as_for
from .benchmark import Benchmark
from .checks_config import ChecksConfig, ForbidConfig, VerdictsConfig
from .config import PluginsConfig, RunConfig
from .forbid import pinned_forbid
from .judge.config import JudgeConfig
from .judge.pinned import FROM_ARCHIVE, pinned_judge
from .plugins import import_plugins
from .registry import BENCHMARKS, find_benchmark
from .replay import Replay, changed_figures, recorded_layer
from .run import Ending, perform
from .verdicts import store_path

ARCHIVES = "archives"

_BATCH = 500


@dataclass(frozen=True)
class RegradeConfig(RunConfig, VerdictsConfig, JudgeConfig, ForbidConfig):
    gold: Path | None = option(None, values.path, "the run's gold set, if it lies elsewhere here", "FILE")
    budget: float | None = as_for(ChecksConfig, "budget", None, "the most that the judge may spend, at its prices")


def regrade(
    name: str, layers: Sequence[Layer], progress: Progress, file: str | None = None, asks_judge: bool = True
) -> Ending:
    """`layers` hold the settings of `RegradeConfig`, which win over those that the run had.

    `file` is the configuration file, if one is named. Unless it `asks_judge` of that file, the run keeps the stored
    verdicts of its own judge.
    """
    config = configure(RegradeConfig, layers)
    runs_dir = config.runs_dir
    packed = os.path.isfile(name) and Path(name).suffix.lower() != ".json"
    folder, data = unpack(Path(name), runs_dir / ARCHIVES) if packed else (find_run(name, runs_dir, "an archive"), None)
    result = folder.result()
    benchmark, recorded = as_it_ran(result, folder, config.plugins)
    _refuse_score_of_sweep(result)
    if packed or folder.path.resolve().parent.name == ARCHIVES:
        result = Result({**result, "conditions": {**result["conditions"], FROM_ARCHIVE: True}})
    if config.judge and result["conditions"].get(FROM_ARCHIVE):
        raise InputError("An archive's answers are never sent to a judge. Leave out --judge.")
    judges = pinned_judge(result, file) if asks_judge and issubclass(benchmark.config_type, JudgeConfig) else []
    layers = [*pinned_forbid(result, file), *judges, *layers]
    if not issubclass(benchmark.config_type, PluginsConfig):
        layers = [_without_plugins(layer) for layer in layers]
    if data is not None:
        # A stranger's settings may name no file of this machine.
        named = _data(benchmark, recorded).keys() | data.keys()
        settings = {key: value for key, value in recorded.values.items() if key not in named}
        recorded = dataclasses.replace(recorded, values={**settings, **data})
    conditions = result["conditions"]
    concerns = [Concern(str(text)) for text in values.listed(conditions.get("cautions", []))]
    replay = Replay(
        _batches(folder, conditions.get("records")), {**conditions, "regraded_from": result["run_id"]}, concerns, result
    )
    return perform(benchmark, [recorded, *layers], progress, replay)


def _without_plugins(layer: Layer) -> Layer:
    return dataclasses.replace(layer, values={key: raw for key, raw in layer.values.items() if key != "plugins"})


def export(
    folder: RunFolder, path: Path, plugins: Sequence[Path], forbid: Sequence[Fact] | None, file: str | None
) -> list[str]:
    """Writes the archive only once grading it has given the run's own figures. Returns the names in it."""
    result = folder.result()
    benchmark, recorded = as_it_ran(result, folder, plugins)
    _refuse_score_of_sweep(result)
    data = _data(benchmark, recorded)
    if "gold" in options_of(benchmark.config_type) and result["conditions"].get("gold"):
        gold = data.setdefault("gold", Path(result["conditions"]["gold"]))
        # A folder in which the gold was found may hold much else.
        data = {key: place for key, place in data.items() if place not in gold.parents}
        config = configure(benchmark.config_type, [recorded, Layer({"runs_dir": folder.path.parent})])
        store = store_path(config, Path(result["conditions"]["gold"]))
        data.pop("verdict_store", None)
        if store.is_file() and issubclass(benchmark.config_type, VerdictsConfig):
            data["verdict_store"] = store
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".export-", dir=path.parent) as scratch:
            draft = Path(scratch, "run.zip")
            if lost := [place for place in data.values() if not place.exists()]:
                raise InputError(f"{lost[0]}, which the run used, is not here. Export from the folder where it ran.")
            names = write_archive(draft, folder, data)
            given = {"runs_dir": scratch, "plugins": list(plugins), **({} if forbid is None else {"forbid": forbid})}
            again = regrade(str(draft), [Layer(given)], Progress(), file)
            _require_same_figures(result, again.result)
            os.replace(draft, path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.filename}: {error.strerror}. Name another --out.") from None
    return names


def _require_same_figures(result: Result, again: Result) -> None:
    if again["validity"] == "INVALID":
        raise InputError(f"Nobody could grade the archive, so none was written. {again['reasons'][0]}")
    if changed := changed_figures(result, {name: metric["value"] for name, metric in again["metrics"].items()}):
        raise InputError(
            f"The run's records no longer give its figures ({changed}), so no archive was written. "
            f"Run `goldgate regrade {result['run_id']}`, and export the new run."
        )


def _refuse_score_of_sweep(result: Result) -> None:
    if sweep := result["conditions"].get("sweep"):
        raise InputError(f"The run {result['run_id']} only graded the sweep {sweep}. Name that sweep instead.")


def as_it_ran(result: Result, folder: RunFolder, plugins: Sequence[Path]) -> tuple[Benchmark[Any], Layer]:
    """The benchmark and its settings, as if pinned in a file, which may hold gates for rates that were not run."""
    refuse_suite(result)
    name, conditions = result["run_id"], result["conditions"]
    settings = conditions.get("settings") if isinstance(conditions, Mapping) else None
    if result["validity"] not in ("VALID", "SUSPECT"):
        reason = " ".join(map(str, values.listed(result["reasons"])[:1]))
        raise InputError(f"The run {name} is invalid, and grading cannot fix that. {reason}")
    if not isinstance(settings, Mapping) or not folder.records_path.is_file():
        raise InputError(f"{folder.path} has no records to grade. Name a run of a benchmark.")
    require_finished(name, conditions, "graded again")
    # A benchmark file only gave settings to its base, and those are recorded.
    if not BENCHMARKS.get(base_name(result)):
        import_plugins(plugins)
    base = find_benchmark(base_name(result))
    benchmark: Benchmark[Any] = type(base.__name__, (base,), {"name": str(result["benchmark"])})()
    # `score` records where it found these, if the settings leave them open.
    found = {"trace": conditions.get("trace")} if conditions.get("trace") else {}
    layer = recorded_layer({**settings, **found, "baseline": None}, benchmark.config_type, str(folder.result_path))
    return benchmark, dataclasses.replace(layer, folder=Path())


def _data(benchmark: Benchmark[Any], recorded: Layer) -> dict[str, Path]:
    config = configure(benchmark.config_type, [recorded])
    return {key: value for key in recorded.values if isinstance(value := getattr(config, key), Path)}


def _batches(folder: RunFolder, expected: object) -> Iterator[list[Record]]:
    records, seen = folder.records(), 0
    while batch := list(itertools.islice(records, _BATCH)):
        seen += len(batch)
        yield batch
    if expected not in (None, seen):
        raise InputError(f"{folder.records_path} has {seen:,} records, but the run made {expected}. Restore the file.")
