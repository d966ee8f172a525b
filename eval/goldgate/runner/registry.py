"""Finds the benchmarks that are written in Python."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from ..core.errors import InputError, suggestion
from ..core.options import field_name, options_of
from ..core.registry import Registry, modules_in
from .builtin_suites import SUITES

if TYPE_CHECKING:
    from .benchmark import Benchmark

B = TypeVar("B", bound="type[Benchmark[Any]]")


def _builtin() -> list[str]:
    return [module for family in modules_in("goldgate.benchmarks") for module in modules_in(family)]


BENCHMARKS: Registry[type[Benchmark[Any]]] = Registry("a benchmark", _builtin, field_name)


def register_benchmark(name: str) -> Callable[[B], B]:
    """A class decorator that makes a subclass of `Benchmark` available as `goldgate run NAME`."""
    from .benchmark_file import read_name

    try:
        key = field_name(read_name(name))
    except ValueError as error:
        raise InputError(f'Write @register_benchmark("NAME"). {error}') from None

    def register(benchmark: B) -> B:
        if flaw := _flaw(benchmark):
            raise InputError(f'The benchmark "{name}" {flaw}')
        if key in SUITES:
            raise InputError(f'There is already a suite "{name}". Choose another name.')
        BENCHMARKS.add(name, benchmark, benchmark)
        benchmark.name = name
        return benchmark

    return register


def benchmark_names() -> list[str]:
    """With `_` for `-`, which name the same benchmark."""
    return BENCHMARKS.names()


def find_benchmark(name: str) -> type[Benchmark[Any]]:
    if not (found := BENCHMARKS.get(name)):
        raise InputError(f'There is no benchmark "{name}". {suggestion(field_name(name), benchmark_names())}')
    return found


def _flaw(benchmark: Any) -> str:
    """What would otherwise show only as a crash, perhaps at the end of a long run."""
    from ..core.figure import FAILED, MUST_PASS, SAMPLES, Figure
    from .benchmark import Benchmark
    from .checks_config import ChecksConfig
    from .config import RunConfig

    if not (isinstance(benchmark, type) and issubclass(benchmark, Benchmark)):
        return "must be a subclass of goldgate.Benchmark."
    if lacking := sorted(benchmark.__abstractmethods__):
        return f"must define {' and '.join(lacking)}."
    settings, figures = benchmark.config_type, benchmark().figures
    if not (
        isinstance(settings, type) and issubclass(settings, RunConfig) and "__dataclass_fields__" in vars(settings)
    ):
        return "needs a config_type that extends goldgate.Config or ModelConfig, with @dataclass(frozen=True)."
    own = options_of(settings).keys() - (options_of(ChecksConfig) if issubclass(settings, ChecksConfig) else ())
    if taken := own & {"config", "json", "help", "plugins"}:
        return f"has the setting {min(taken)}, which is a flag of every run. Choose another name."
    if not isinstance(figures, (tuple, list)) or not all(isinstance(figure, Figure) for figure in figures):
        return 'must list its figures, as in figures = [Figure("short", "higher")].'
    unknown = benchmark.default_gates.keys() - {
        one.name for one in (*figures, SAMPLES, FAILED, MUST_PASS) if one.better
    }
    if unknown and benchmark._configured is Benchmark._configured:
        return f'has a default gate on "{min(unknown)}", which is not among its figures. Add it there.'
    return ""
