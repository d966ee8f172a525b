"""The class that benchmarks of a model server extend."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from ..core.findings import Concern
from ..core.record import Record
from ..targets.base import Target
from ..targets.engines.base import Engine
from ..targets.engines.config import EngineConfig
from ..targets.engines.protocol import is_azure, same_model
from ..targets.engines.refusals import CHANGES
from ..targets.engines.registry import find_engine
from ..targets.engines.server import Servers
from .benchmark import Benchmark
from .config import CasesConfig, GoldConfig, RunConfig, predictions_path
from .context import Context
from .loop_state import LoopContext
from .predictions import TextsFile


@dataclass(frozen=True)
class EngineRunConfig(EngineConfig, RunConfig):
    """What every benchmark of a model server takes."""


@dataclass(frozen=True)
class ModelConfig(GoldConfig, EngineRunConfig, CasesConfig):
    """The settings of an `EngineBenchmark` that names none of its own. Extend it as a frozen dataclass to add some."""


C = TypeVar("C", bound=EngineRunConfig)


class EngineBenchmark(Benchmark[C]):
    """Its target is the model server of --engine. `self._ask(target, case).data["text"]` is the model's answer."""

    category = "model"
    config_type: ClassVar[type[RunConfig]] = ModelConfig

    # A suite sets this on each of its benchmarks, and closes it at its own end. A lone run has one to itself.
    _servers: Servers | None = None

    def _prepare(self, config: C) -> None:
        if not predictions_path(config):
            find_engine(config.engine)(config, Servers()).close()

    def _target(self, config: C) -> Target:
        context = self._context
        if path := predictions_path(config):
            return TextsFile(path, context, self.gold.by_qid)
        servers = self._servers or context.cleanup.enter_context(contextlib.closing(Servers()))
        return find_engine(config.engine)(config, servers)

    def _start(self, target: Any, config: C) -> None:
        if not isinstance(target, Engine):
            return
        reach_engine(self._context, target)
        if answered := target.greet().get("model"):
            _answered_by(self._context, target.hidden(answered))
        else:
            self._context.conditions["model"] = target.model
            self._context.notes.append(
                "The server does not say which model answers, so the name asked for is recorded."
            )


def reach_engine(context: LoopContext, engine: Engine) -> None:
    """Get the server ready without a prompt, which would warm the model. Every reply's model is then noted."""
    if context.config.start_command and not engine.server.launched:
        context.progress.say(f"Waiting for {engine.name}, and starting it if it is not running.")
    engine.on_retry = context.note_retry
    engine.start(context.config.wait_ready or 0)
    context.conditions.update(
        engine=engine.kind, model=None, model_details=engine.details, transport=engine.http.transport
    )
    if is_azure(engine.address.url, engine.address.headers):
        context.conditions["deployment"] = engine.model
    context.consumers.append(lambda records, _: _note_server(context, engine, records))


def _note_server(context: Context, engine: Engine, records: Sequence[Record]) -> None:
    if (refused := sorted(engine.server.refused_fields)) != context.conditions.get("refused_fields", []):
        context.conditions["refused_fields"] = refused
        context.notes += [f"The server refused {field}, so {CHANGES[field]}." for field in refused]
    for model in {record.data.get("model") for record in records}:
        if model and isinstance(model, str):
            _answered_by(context, model)


def _answered_by(context: Context, model: str) -> None:
    asked, concern = context.config.model, None
    if (first := context.conditions.get("model")) is None:
        context.conditions["model"] = model
        if asked and "deployment" not in context.conditions and not same_model(asked, model):
            concern = Concern(f'--model is "{asked}", but "{model}" answered. Load that model, or correct the name.')
    elif not same_model(str(first), model):
        concern = Concern(f'Both "{first}" and "{model}" answered in one run. Serve one model, and run again.', True)
    if concern and concern not in context.concerns:
        context.concerns.append(concern)
