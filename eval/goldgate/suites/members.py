"""Checks every benchmark of a suite before the first request, and says what its runs depend on."""

from __future__ import annotations

import contextlib
import hashlib
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.comparable import comparable_conditions, settings_conditions
from ..core.errors import InputError, crash_message
from ..core.figure import Figure
from ..core.jsontext import canonical
from ..core.options import Layer, configure, options_of, settings_json
from ..runner.benchmark import Benchmark
from ..runner.conditions import identity
from ..runner.config import ReportFiles, RunsDir
from ..runner.engine_benchmark import EngineBenchmark
from ..runner.meant_target import require_meant
from ..runner.measure import all_figures, declare_figures
from ..runner.run import dry_run
from ..runner.settings import section_names
from ..targets.engines.base import Engine
from .figures import GPU_MEMORY

# What may be changed to let a suite finish, and cannot change a run that has a verdict.
_FREE = {"timeout", "wait_ready", *options_of(RunsDir), *options_of(ReportFiles)}


@dataclass(frozen=True)
class Member:
    """`conditions` are those that are known before its target has started."""

    kind: type[Benchmark[Any]]
    layers: Sequence[Layer]
    config: Any
    figures: Sequence[Figure]
    conditions: Mapping[str, object]
    has_engine: bool = False

    @property
    def name(self) -> str:
        return self.kind.name

    @property
    def terms(self) -> dict[str, object]:
        """The settings and data that bear on its figures."""
        data = {key: value for key, value in self.conditions.items() if key.endswith("sha256")}
        return comparable_conditions({**settings_conditions(self.config), **data})

    def fingerprint(self, served: Mapping[str, object]) -> str:
        """A finished run holds its verdict, so unlike a checkpoint it also depends on the gates and on the code.

        How the server was started changes no answer, but does change its speed.
        """
        parts = [
            identity(self.name, self.config, {**self.conditions, **served}),
            {name: value for name, value in settings_json(self.config).items() if name not in _FREE},
            [self.conditions.get(key) for key in ("goldgate", "grader")],
            getattr(self.config, "start_command", None),
            [_source_hash(owner.__module__) for owner in self.kind.__mro__],
        ]
        return hashlib.sha256(canonical(parts).encode(errors="replace")).hexdigest()[:16]


def declared_figures(benchmark: Benchmark[Any]) -> list[Figure]:
    """With the GPU memory, which the suite reads while a model server is being measured."""
    figures = {figure.name: figure for figure in all_figures(benchmark)}
    if isinstance(benchmark, EngineBenchmark):
        figures.setdefault(GPU_MEMORY.name, GPU_MEMORY)
    return list(figures.values())


def check_members(kinds: Sequence[type[Benchmark[Any]]], layers: Mapping[str, Sequence[Layer]]) -> list[Member]:
    """Raises one InputError with the faults of all of them, so that they can be fixed at once."""
    members: list[Member] = []
    faults: dict[str, list[str]] = {}
    for place, kind in enumerate(kinds):
        try:
            if _base(kind) == "score" and "sweep" in map(_base, kinds[:place]):
                # Its data is the trace that the sweep has yet to write.
                config = configure(kind.config_type, layers[kind.name])
                declare_figures(benchmark := kind(), config)
                members.append(Member(kind, layers[kind.name], config, declared_figures(benchmark), {}))
            else:
                members.append(_checked(kind, layers[kind.name]))
        except (Exception, SystemExit) as error:
            fault = str(error) if isinstance(error, InputError) else crash_message(error)
            faults.setdefault(fault, []).append(kind.name)
    if faults:
        parts = [
            fault if len(names) == len(kinds) else f"{', '.join(names)}: {fault}" for fault, names in faults.items()
        ]
        raise InputError(" ".join(parts))
    return members


def _checked(kind: type[Benchmark[Any]], layers: Sequence[Layer]) -> Member:
    with dry_run(kind(), layers) as benchmark:
        context = benchmark._context
        with contextlib.closing(benchmark._target(context.config)) as target:
            require_meant(context, target, layers)
            conditions = {**context.conditions, "target": target.name, "demo": target.is_demo}
    return Member(
        kind, layers, context.config, declared_figures(benchmark), conditions, has_engine=isinstance(target, Engine)
    )


def _base(kind: type[Benchmark[Any]]) -> str:
    return section_names(kind.name, kind.config_type)[:2][-1]


def _source_hash(module: str) -> str:
    try:
        return hashlib.sha256(Path(getattr(sys.modules.get(module), "__file__", None) or "").read_bytes()).hexdigest()
    except OSError:
        return ""
