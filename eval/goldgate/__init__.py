"""The release gate for RAG and LLM systems that needs nothing but Python. All that is public is listed here."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from .core.version import __version__

# Each name is imported when it is first used, since the child process that runs a pipeline function needs none.
if TYPE_CHECKING:
    from .api import run, score, sweep
    from .checks.registry import register_check
    from .core.errors import InputError
    from .core.figure import Figure, Metric
    from .core.grade import Grade
    from .core.record import Failure, Record
    from .core.result import Result
    from .grading.answer import grade_answer
    from .grading.refusal import is_refusal
    from .runner.benchmark import Benchmark
    from .runner.config import Config
    from .runner.engine_benchmark import EngineBenchmark, ModelConfig
    from .runner.registry import register_benchmark
    from .stats.percentiles import percentile
    from .stats.proportions import wilson
    from .targets.engines.base import Engine
    from .targets.engines.registry import register_engine

__all__ = [
    "Benchmark",
    "Config",
    "Engine",
    "EngineBenchmark",
    "Failure",
    "Figure",
    "Grade",
    "InputError",
    "Metric",
    "ModelConfig",
    "Record",
    "Result",
    "__version__",
    "grade_answer",
    "is_refusal",
    "percentile",
    "register_benchmark",
    "register_check",
    "register_engine",
    "run",
    "score",
    "sweep",
    "wilson",
]

_HOMES = {
    "api": ("run", "score", "sweep"),
    "runner.benchmark": ("Benchmark",),
    "runner.config": ("Config",),
    "runner.engine_benchmark": ("EngineBenchmark", "ModelConfig"),
    "runner.registry": ("register_benchmark",),
    "checks.registry": ("register_check",),
    "core.grade": ("Grade",),
    "core.errors": ("InputError",),
    "grading.answer": ("grade_answer",),
    "grading.refusal": ("is_refusal",),
    "core.record": ("Failure", "Record"),
    "stats.percentiles": ("percentile",),
    "stats.proportions": ("wilson",),
    "targets.engines.base": ("Engine",),
    "targets.engines.registry": ("register_engine",),
    "core.figure": ("Figure", "Metric"),
    "core.result": ("Result",),
}


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
