"""The settings that benchmarks share. A benchmark's own settings extend these."""

from __future__ import annotations

import dataclasses
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core import values
from ..core.gates import Gate, read_gates
from ..core.options import ALL_USES, option, options_of
from ..core.record import Knobs
from ..regression.tolerance import read_tolerance
from ..targets.config import TargetConfig
from ..targets.knobs import BUILTIN, parse_knobs, read_knobs

# As --baseline: the benchmark's blessed file, if there is one.
AUTO = "auto"


def _pinned(_: Path, gates: tuple[Gate, ...]) -> tuple[Gate, ...]:
    return tuple(dataclasses.replace(gate, pinned=True) for gate in gates)


def _baseline(raw: object) -> str | None:
    return (
        None if raw is False or raw == "off" else os.fspath(raw) if isinstance(raw, os.PathLike) else values.text(raw)
    )


def _beside(folder: Path, name: str | None) -> str | None:
    """A name that is no file beside the configuration may be a run's id."""
    return str(folder / name) if name and (name == AUTO or os.path.exists(folder / name)) else name


def _declared(raw: object) -> dict[str, str]:
    pairs: list[tuple[object, object]] = []
    for item in values.listed(raw):
        pairs += item.items() if isinstance(item, Mapping) else [values.text(item).partition("=")[::2]]
    declared = {
        values.text(name): str(value).lower() if isinstance(value, bool) else values.text(value)
        for name, value in pairs
    }
    if not all([*declared, *declared.values()]):
        raise ValueError("Write a name and a value, as in 'database=PostgreSQL 16'.")
    if any(
        re.search(r"://[^/\s]*@|(password|secret|api_?key)=", f"{name}={text}", re.I) for name, text in declared.items()
    ):
        raise ValueError("What is declared stands in every report, so leave the credentials out.")
    return declared


def _both(pinned: Mapping[str, object], given: Mapping[str, object]) -> dict[str, object]:
    return {**pinned, **given}


@dataclass(frozen=True)
class RunsDir:
    runs_dir: Path = option(
        Path("runs"), values.path, "where runs are written (default runs)", "DIR", ignored_by=ALL_USES
    )


@dataclass(frozen=True)
class ReportFiles:
    html: Path | None = option(None, values.path, "write the report as one HTML page", "FILE", ignored_by=ALL_USES)
    markdown: Path | None = option(
        None, values.path, "write the report as Markdown, for a pull request", "FILE", ignored_by=ALL_USES
    )
    junit: Path | None = option(None, values.path, "write the report as JUnit XML", "FILE", ignored_by=ALL_USES)
    redact: bool = option(False, values.yes_no, "leave questions and answers out of reports", ignored_by=ALL_USES)


@dataclass(frozen=True)
class RuleConfig:
    rule: str = option(
        "both",
        values.one_of("both", "paired", "guard"),
        "how to compare: both (default), the paired test alone, or the guard's bare limits",
        "RULE",
        ignored_by=("resume", "compare"),
    )
    tolerance: Mapping[str, Any] | None = option(
        None,
        read_tolerance,
        "change the rules' limits, which are alpha=0.05,dz=0.2,p95=0.15,p95_ms=5,rate=0.02,usage=0.25,length=2; p95, "
        "rate, usage and length may be off",
        "A=1,B=2",
        merge=_both,
        ignored_by=("resume", "compare"),
    )


@dataclass(frozen=True)
class BaselineConfig(RuleConfig):
    baseline: str | None = option(
        None,
        _baseline,
        "also fail if worse than this run or blessed file; auto takes the blessed one, if any; off ignores the one in "
        "goldgate.yaml",
        "RUN|FILE",
        rebase=_beside,
        ignored_by=("resume", "compare"),
    )


@dataclass(frozen=True)
class RunConfig(RunsDir, BaselineConfig, ReportFiles):
    """What every measuring command takes."""

    gates: tuple[Gate, ...] = option(
        (),
        read_gates,
        "change or add limits, as in p95=1500,precision=0.9; name=off removes one",
        "A=1,B=2",
        repeated=True,
        rebase=_pinned,
        merge=lambda pinned, given: pinned + given,
        ignored_by=("resume", "compare"),
    )
    strict: bool = option(
        False,
        values.yes_no,
        "pass only a VALID run whose 95% bounds are inside the gates",
        ignored_by=("resume", "compare"),
    )
    max_error_rate: float = option(
        0.01, values.share, "more failures make the run invalid (default 0.01)", "SHARE", ignored_by=("resume",)
    )
    # Secret only so that a refused value is not repeated. The conditions hold what was accepted.
    declare: Mapping[str, str] | None = option(
        None,
        _declared,
        "record a fact about the target, such as its hardware, database or corpus size; may be repeated",
        "NAME=VALUE",
        repeated=True,
        secret=True,
        merge=_both,
        ignored_by=("resume", "compare"),
    )


@dataclass(frozen=True)
class GoldConfig:
    gold: Path | None = option(
        None, values.path, "the gold set (default: the demo's)", "FILE", ignored_by=("resume", "compare")
    )
    seed: int = option(0, values.whole(0), "fixes the order and any sampling (default 0)", "N")
    limit: int | None = option(None, values.whole(1), "use a seeded, balanced sample of this many items", "N")


@dataclass(frozen=True)
class RefusalsConfig:
    detect_refusals: bool = option(
        True,
        values.yes_no,
        "know a refusal in the model's own words (default); --no-detect-refusals leaves only the reply mapping's",
        ignored_by=("resume",),
        must_match="always",
    )


@dataclass(frozen=True)
class AnswerRulesConfig(RefusalsConfig):
    max_citations: int = option(
        10, values.whole(1), "an answer that cites more has no hit (default 10)", "N", must_match="always"
    )
    cues: Path | None = option(None, values.path, "negation cues to add, for another language", "FILE")


@dataclass(frozen=True)
class GradingConfig(AnswerRulesConfig):
    k: int = option(5, values.whole(1), "the k of recall@k (default 5)", "N", must_match="always")


@dataclass(frozen=True)
class ResumeConfig:
    """A benchmark whose settings include these saves each item as it ends."""

    resume: bool = option(
        False, values.yes_no, "continue the last unfinished run with the same settings", ignored_by=ALL_USES
    )
    checkpoint: Path | None = option(
        None, values.path, "save items to this file, and continue from it", "FILE", ignored_by=ALL_USES
    )

    def _resumes(self) -> bool:
        """Whether to look for an unfinished run. Never unasked, since a new build may stand at the same URL."""
        return self.resume


@dataclass(frozen=True)
class PipelineConfig(GoldConfig, TargetConfig, RunConfig):
    """For benchmarks that put gold questions to a pipeline."""

    wait_ready: float | None = option(
        None,
        values.seconds,
        "first wait up to this long for a usable reply",
        "SECONDS",
        ignored_by=("resume", "compare"),
    )
    pin_provider: str | None = option(None, values.text, "answers from another provider make the run SUSPECT", "NAME")


def _knobs(raw: object) -> Path | tuple[Knobs, ...]:
    return (
        BUILTIN if raw == "builtin" else parse_knobs(raw) if isinstance(raw, (dict, list, tuple)) else values.path(raw)
    )


@dataclass(frozen=True)
class KnobsConfig:
    knobs: Path | tuple[Knobs, ...] | None = option(
        None, _knobs, 'configurations to try: a file with a list or a grid, or "builtin"', "FILE"
    )

    def configurations(self, default: tuple[Knobs, ...] = BUILTIN[:1]) -> tuple[Knobs, ...]:
        return read_knobs(self.knobs) if isinstance(self.knobs, Path) else self.knobs or default


@dataclass(frozen=True)
class ArrivalsConfig:
    arrivals: str = option(
        "constant",
        values.one_of("constant", "poisson"),
        "equal gaps, or seeded random ones",
        "constant|poisson",
        must_match="latency",
    )
    warmup: int = option(0, values.whole(0), "requests to send first and report apart (default 0)", "N")


def _paths(raw: object) -> tuple[Path, ...]:
    return tuple(map(values.path, values.listed(raw)))


@dataclass(frozen=True)
class PluginsConfig:
    plugins: tuple[Path, ...] = option(
        (),
        _paths,
        "a file of your own checks, benchmarks or suites to load, or a folder of them; may be repeated",
        "PATH",
        repeated=True,
        # Code is loaded only where the caller names it, never because a stored run does.
        ignored_by=ALL_USES,
        rebase=lambda folder, paths: tuple(folder / path for path in paths),
        merge=lambda pinned, given: pinned + given,
    )


@dataclass(frozen=True)
class PredictionsConfig:
    predictions: Path | None = option(
        None,
        values.path,
        "grade the outputs in this file, and ask nothing",
        "FILE",
        excludes=("http", "pipeline"),
        ignored_by=("compare",),
    )


def predictions_path(config: Any) -> Path | None:
    """A plugin's own setting of that name is not --predictions."""
    declared = options_of(type(config)).get("predictions")
    return config.predictions if declared is options_of(PredictionsConfig)["predictions"] else None


@dataclass(frozen=True)
class PaceConfig:
    pace: float = option(
        0.0, values.between(0, 86400), "wait this long between items (default 0)", "SECONDS", ignored_by=("resume",)
    )


MAX_AT_ONCE = 10_000


@dataclass(frozen=True)
class ConcurrencyConfig:
    concurrency: int = option(
        1,
        values.whole(1, MAX_AT_ONCE),
        "requests to keep in flight (default 1)",
        "N",
        ignored_by=("resume",),
        must_match="latency",
    )


@dataclass(frozen=True)
class QualityConfig(ConcurrencyConfig):
    """For the built-in benchmarks of quality. A plugin steps through its cases itself, and may have these names."""

    fail_fast: bool = option(
        False, values.yes_no, "stop as soon as a gate can no longer hold, with partial figures", ignored_by=ALL_USES
    )


@dataclass(frozen=True)
class CasesConfig(PredictionsConfig, ResumeConfig):
    """For benchmarks that put each gold question once. The runner holds them to the gold set's `must_pass`."""


@dataclass(frozen=True)
class Config(PipelineConfig, CasesConfig, RefusalsConfig):
    """The settings of a benchmark that names none of its own. Extend it as a frozen dataclass to add some."""
