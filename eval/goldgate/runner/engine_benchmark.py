"""The class that benchmarks of a model server extend."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, TypeVar

from ..core import values
from ..core.findings import Concern
from ..core.options import option
from ..core.record import Record
from ..targets.base import Target
from ..targets.engines.base import Engine
from ..targets.engines.config import EngineConfig
from ..targets.engines.protocol import same_model
from ..targets.engines.registry import find_engine
from ..targets.engines.server import Servers
from .benchmark import Benchmark
from .config import GoldConfig, ResumeConfig, RunConfig

MAX_AT_ONCE = 10_000


@dataclass(frozen=True)
class EngineRunConfig(EngineConfig, RunConfig):
    """What every benchmark of a model server takes."""


@dataclass(frozen=True)
class ModelConfig(GoldConfig, EngineRunConfig, ResumeConfig):
    """The settings of an `EngineBenchmark` that names none of its own. Extend it as a frozen dataclass to add some."""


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


C = TypeVar("C", bound=EngineRunConfig)


class EngineBenchmark(Benchmark[C]):
    """Its target is the model server of --engine. `self._ask(target, case).data["text"]` is the model's answer."""

    category = "model"
    config_type: ClassVar[type[RunConfig]] = ModelConfig

    # A suite sets this on each of its benchmarks, and closes it at its own end. A lone run has one to itself.
    _servers: Servers | None = None
    _own_servers: Servers | None = None

    def _prepare(self, config: C) -> None:
        with contextlib.closing(find_engine(config.engine)(config, Servers())):
            pass

    def _target(self, config: C) -> Target:
        self._own_servers = Servers()
        return find_engine(config.engine)(config, self._servers or self._own_servers)

    def _start(self, target: Engine, config: C) -> None:
        self._reach(target, config)
        if answered := target.greet().get("model"):
            self._answered_by(target.hidden(answered))
        else:
            self._context.conditions["model"] = target.model
            self._context.notes.append(
                "The server does not say which model answers, so the name asked for is recorded."
            )

    def _reach(self, engine: Engine, config: C) -> None:
        """Get the server ready without a prompt, which would warm the model."""
        if config.start_command and not engine.server.launched:
            self._context.progress.say(f"Waiting for {engine.name}, and starting it if it is not running.")
        engine.start(config.wait_ready or 0)
        self._context.conditions.update(
            engine=engine.kind, model=None, model_details=engine.details, transport=engine.http.transport
        )

    def _recorded(self, records: Sequence[Record], rows: bytes) -> None:
        for model in {record.data.get("model") for record in records}:
            if model and isinstance(model, str):
                self._answered_by(model)

    def _answered_by(self, model: str) -> None:
        context, asked = self._context, self._context.config.model
        concern = None
        if (first := context.conditions.get("model")) is None:
            context.conditions["model"] = model
            if asked and not same_model(asked, model):
                concern = Concern(
                    f'--model is "{asked}", but "{model}" answered. Load that model, or correct the name.'
                )
        elif not same_model(str(first), model):
            concern = Concern(
                f'Both "{first}" and "{model}" answered in one run. Serve one model, and run again.', True
            )
        if concern and concern not in context.concerns:
            context.concerns.append(concern)

    def _close(self) -> None:
        if self._own_servers:
            self._own_servers.close()
