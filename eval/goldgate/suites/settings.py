"""Splits a suite's settings between the suite and its benchmarks."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..checks.registry import known_checks
from ..core import values
from ..core.errors import InputError, crash_message, suggestion
from ..core.figure import Figure
from ..core.options import ALL_USES, Layer, Option, configure, field_name, option, options_of
from ..regression.baseline import find_run
from ..regression.comparison import GATEABLE
from ..runner.benchmark import Benchmark
from ..runner.benchmark_file import MAX_RUNS
from ..runner.builtin_suites import SUITES
from ..runner.catalogue import Suite
from ..runner.checks_config import ChecksConfig
from ..runner.config import BaselineConfig, ConcurrencyConfig, QualityConfig, ReportFiles, RunConfig, RunsDir
from ..runner.config_file import ConfigFile
from ..runner.engine_benchmark import EngineRunConfig
from ..runner.measure import all_figures, declare_figures
from ..runner.registry import benchmark_names
from ..runner.settings import checked_config, meant_for, pinned_layers, read_lenient, section_names, unchecked_config
from .figures import qualified


@dataclass(frozen=True)
class _Repeats:
    runs: int | None = option(
        None, values.whole(1, MAX_RUNS), "times to run each benchmark (default: the suite's)", "N"
    )
    resume: bool = option(
        False, values.yes_no, "continue an unfinished suite, as one of a model server does anyway", ignored_by=ALL_USES
    )
    fresh: bool = option(
        False,
        values.yes_no,
        "start over, even if an unfinished suite matches",
        excludes="resume",
        ignored_by=("resume", "compare"),
    )


@dataclass(frozen=True)
class SuiteConfig(_Repeats, RunConfig):
    """Its `gates` are those on figures that only the suite has."""


_OF_THE_SUITE = {*options_of(_Repeats), *options_of(RunsDir)}
_OWN = {*_OF_THE_SUITE, *options_of(ReportFiles)}


def flags_of(suite: Suite) -> type:
    """Every setting that the suite takes, for its command line and its help."""
    options: dict[str, Option] = {}
    classes: list[type] = [_Repeats, *(member.config_type for member in suite.members)]
    for settings in classes:
        for name, declared in options_of(settings).items():
            if name in _left_to_others(suite, settings):
                continue
            # Each benchmark has defaults of its own.
            about = declared.help if name in _OWN else declared.help.partition(" (default")[0]
            options.setdefault(name, dataclasses.replace(declared, help=about))
    options.pop("checkpoint", None)
    fields = [(name, Any, dataclasses.field(default=None, metadata={"option": one})) for name, one in options.items()]
    return dataclasses.make_dataclass("SuiteFlags", fields)


def _left_to_others(suite: Suite, settings: type) -> set[str]:
    """A benchmark's settings that it does not take from the suite, where the name means another's own setting."""
    left = set() if _takes_checks(suite, settings) else {"checks"}
    if issubclass(settings, QualityConfig):
        others = (member.config_type for member in suite.members)
        taken = {name for other in others if not issubclass(other, ConcurrencyConfig) for name in options_of(other)}
        # The academic tests have always shared their concurrency with a plugin's.
        left |= taken & ({"fail_fast"} if issubclass(settings, EngineRunConfig) else {"concurrency", "fail_fast"})
    return left


def _takes_checks(suite: Suite, settings: type) -> bool:
    """Where a benchmark has its own setting named `checks`, as `smoke` has, the suite's `checks` means that one."""
    others = (member.config_type for member in suite.members if not issubclass(member.config_type, ChecksConfig))
    return not (issubclass(settings, ChecksConfig) and any("checks" in options_of(other) for other in others))


class SuiteLayers:
    """`own` are the layers of `SuiteConfig`, and `members` those of each benchmark, by its name.

    A fault is left in `own`, so that the suite reports it like any other wrong call.
    """

    def __init__(self, suite: Suite, given: Layer, config: str | None) -> None:
        self._suite, self._flags = suite, options_of(flags_of(suite))
        self.members: dict[str, list[Layer]] = {}
        file = unchecked_config(config)
        # A file may have the name of something else, whose section is not for it.
        is_named = suite.place in SUITES or field_name(suite.name) not in (*benchmark_names(), *SUITES)
        section = file.section(suite.name, None if is_named else ())
        shared = [self._in_file("global_config", suite.file.global_config or {}), section, given]
        self.own = [file.top(["runs_dir", "declare"]), *(_only(layer, {*_OWN, "declare"}) for layer in shared)]
        try:
            names = [name for member in suite.members for name in section_names(member.name, member.config_type)]
            checked_config(config, [suite.name, *names], self._flags)
            self._check(shared)
            self._split(file, shared)
        except InputError as error:
            self.own.insert(0, Layer({}, problem=str(error)))

    def _in_file(self, under: str, settings: Mapping[str, object]) -> Layer:
        return Layer(settings, lambda key: f"{self._suite.place}: {under}.{key}", self._suite.folder)

    def _check(self, shared: Sequence[Layer]) -> None:
        place, overrides = self._suite.place, self._suite.file.test_overrides or {}
        names = [field_name(member.name) for member in self._suite.members]
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f'{place} lists {twice[0]} twice. Repeat it with "runs", or vary it in a benchmark file.')
        for name, settings in overrides.items():
            if name not in names:
                raise InputError(f"{place}: test_overrides.{name} is not in the suite. {suggestion(name, names)}")
            if kept := settings.keys() & {*_OF_THE_SUITE, "checkpoint"}:
                raise InputError(f"{place}: test_overrides.{name}.{min(kept)} is the suite's to decide. Remove it.")
        options = [options_of(member.config_type) for member in self._suite.members]
        kinds = {"http" in own for own in options if "header" in own}
        for layer in shared:
            if layer.problem:
                raise InputError(layer.problem)
            if "header" in layer.values and "http" not in layer.values and len(kinds) > 1:
                raise InputError(
                    f"{layer.place('header')} would go to both the pipeline and the model server. "
                    'Give it beside "http", or under "test_overrides".'
                )
            for key in (key for key in layer.values if field_name(key) not in self._flags):
                advice = suggestion(field_name(key), self._flags)
                raise InputError(f"{layer.place(key)} is a setting of no benchmark in the suite. {advice}")

    def _split(self, file: ConfigFile, shared: Sequence[Layer]) -> None:
        gates = [configure(RunConfig, [_only(layer, ["gates"])]).gates for layer in shared]
        gateable = {}
        for member in self._suite.members:
            figures = _figures(member, self._stacked(member, file, shared, [[] for _ in shared]))
            gateable[member] = {name: one.name for one in figures for name in _names(member, one) if one.better}
        taken = {name for names in gateable.values() for name in names}
        # A gate on a check that is no benchmark's figure yet turns it on wherever it can run.
        checks = {name: name for name in known_checks() if name not in taken}
        for member, names in gateable.items():
            if issubclass(member.config_type, ChecksConfig):
                names.update(checks)
            mine = [[dataclasses.replace(g, figure=names[g.figure]) for g in of if g.figure in names] for of in gates]
            self.members[member.name] = self._stacked(member, file, shared, mine)
            taken.update(names)
        left = [gate for of in gates for gate in of if gate.figure not in taken]
        self.own.append(Layer({"gates": list(map(str, left))}))

    def _stacked(
        self, member: type[Benchmark[Any]], file: ConfigFile, shared: Sequence[Layer], gates: Sequence[Sequence[object]]
    ) -> list[Layer]:
        own, parts = options_of(member.config_type).keys() - _OWN, []
        own -= _left_to_others(self._suite, member.config_type)
        for layer, its_gates in zip(shared, gates):
            part = _only(layer, meant_for(own, layer.values))
            its = {**self._baseline(member.name, part), "gates": list(map(str, its_gates))}
            parts.append(dataclasses.replace(part, values={**part.values, **its}))
        key = field_name(member.name)
        override = self._in_file(f"test_overrides.{key}", (self._suite.file.test_overrides or {}).get(key, {}))
        return [*pinned_layers(file, member.name, member.config_type, member._borrows), parts[0], override, *parts[1:]]

    def _baseline(self, name: str, layer: Layer) -> dict[str, str]:
        """Where the baseline is a run of a suite, a benchmark's own is its last run there."""
        try:
            named = configure(BaselineConfig, [_only(layer, ["baseline"])]).baseline
            suite = find_run(named, read_lenient(RunsDir, self.own).runs_dir) if named else None
        except (InputError, OSError):
            return {}  # The benchmark's own check says what is wrong with it.
        if suite is None or "benchmarks" not in (result := suite.result())["conditions"]:
            return {}
        if not (ids := list(filter(None, result.get("benchmarks", {}).get(name, {}).get("run_ids", ())))):
            raise InputError(f"--baseline: {suite.path} has no run of {name}. Name a run of the same suite.")
        return {"baseline": str(suite.path.resolve().parent / ids[-1])}


def _only(layer: Layer, names: Collection[str]) -> Layer:
    return Layer({key: raw for key, raw in layer.values.items() if field_name(key) in names}, layer.place, layer.folder)


def _figures(member: type[Benchmark[Any]], layers: Sequence[Layer]) -> list[Figure]:
    """They may depend on the settings."""
    benchmark = member()
    try:
        declare_figures(benchmark, configure(member.config_type, layers))
    except Exception as error:
        raise InputError(f"{member.name}: {error if isinstance(error, InputError) else crash_message(error)}") from None
    return [*GATEABLE, *all_figures(benchmark)]


def _names(member: type[Benchmark[Any]], figure: Figure) -> Iterator[str]:
    yield from (figure.name, *figure.aliases, qualified(member.name, figure).name)
