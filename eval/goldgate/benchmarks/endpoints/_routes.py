"""What the benchmarks of endpoints share: which requests they make, and which they leave out to spare a model."""

from __future__ import annotations

import itertools
import time
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from ...core import values
from ...core.case import Case
from ...core.errors import InputError
from ...core.findings import Concern
from ...core.options import option
from ...core.record import Knobs, Record
from ...core.requests import Traffic
from ...core.wording import clip
from ...load.open_loop import ask
from ...load.schedule import Send
from ...runner.benchmark import Benchmark
from ...runner.choose_target import choose_service, start_target
from ...runner.config import PipelineConfig
from ...targets.base import Service
from ...targets.endpoint import Endpoint, read_endpoints
from ...targets.http.endpoints import KNOB, EndpointService
from ...targets.knobs import BUILTIN

PIPELINE = "pipeline"
MAX_USERS = 10_000

_NO_POST = ("http 404", "http 405", "http 501")


@dataclass(frozen=True)
class RoutesConfig(PipelineConfig):
    endpoints: tuple[Endpoint, ...] = option(
        (),
        read_endpoints,
        "paths or URLs to GET, with commas between; goldgate.yaml takes whole requests (default: ask the pipeline)",
        "PATHS",
        secret=True,
    )


@dataclass(frozen=True)
class ModelsConfig:
    include_models: bool = option(False, values.yes_no, "also call what is marked as model-backed, which spends quota")


@dataclass(frozen=True)
class Route:
    """An endpoint, with the questions that fill its request in turn."""

    endpoint: Endpoint
    cases: Sequence[Case]
    knobs: Knobs

    def sends(self) -> Iterator[Send]:
        return (Send(0, case, self.knobs) for case in itertools.cycle(self.cases))


def route_name(record: Record) -> str:
    return str(record.knobs.get(KNOB, PIPELINE))


def overall_concerns(traffic: Traffic, config: PipelineConfig) -> list[Concern]:
    """Errors are a gated figure here, but a target that never answered at all was not measured."""
    return traffic.concerns(1 if traffic.failed == traffic.samples else None, config.pin_provider)


C = TypeVar("C", bound=RoutesConfig)


class RoutesBenchmark(Benchmark[C]):
    """`_routes` is what `_visit` asks. With no endpoints listed, it is the pipeline with the gold questions."""

    category = "load"
    _borrows = ("sweep.gold",)
    _overloads = True

    _routes: Sequence[Route]
    _page: Service | None = None

    def _prepare(self, config: C) -> None:
        self._context.gates.require_rates(())

    def _listed(self, config: C) -> Sequence[Endpoint]:
        return config.endpoints

    def _target(self, config: C) -> Service:
        listed = self._listed(config)
        if not listed:
            return self._pipeline(config)
        chosen = [endpoint for endpoint in listed if not endpoint.model or getattr(config, "include_models", False)]
        if not chosen:
            raise InputError(f"Every endpoint is marked as model-backed. {self._to_include(config)}")
        if left_out := [endpoint.name for endpoint in listed if endpoint not in chosen]:
            advice = " --include-models adds them." * isinstance(config, ModelsConfig)
            self._context.notes.append(f"Left out as model-backed: {clip(', '.join(left_out), 300)}.{advice}")
        whole = next((endpoint.url for endpoint in listed if not endpoint.url.startswith("/")), None)
        if config.http is None and any(endpoint.url.startswith("/") for endpoint in chosen):
            whole = None
        return self._endpoints(chosen, config, config.http or whole)

    def _start(self, target: Service, config: C) -> None:
        if config.http and not self._listed(config):
            if self._is_page(target, config):
                self._context.notes.append("The URL takes no questions, so it was called with GET.")
                self._page = self._endpoints([Endpoint(config.http, "page", "GET")], config, config.http)
                self._context.cleanup.callback(self._page.close)
            else:
                self._context.notes.append("No --endpoints are listed, so the URL was asked questions as a pipeline.")
        first = self._routes[0]
        start_target(self._context, self._page or target, lambda: first.cases, first.knobs)

    def _execute(self, target: Service, config: C) -> Iterator[list[Record]]:
        return self._visit(self._page or target, config)

    @abstractmethod
    def _visit(self, target: Service, config: C) -> Iterator[list[Record]]:
        """As `_execute`, with the service that `_routes` are on."""

    def _endpoints(self, chosen: Sequence[Endpoint], config: C, home: str | None) -> Service:
        service = EndpointService(chosen, config, home)
        self._routes = [
            Route(one, self.cases if service.asks_questions(one.name) else [Case(one.name, "")], {KNOB: one.name})
            for one in chosen
        ]
        for route in self._routes:
            service.check(route.cases, [route.knobs])
        return service

    def _pipeline(self, config: C) -> Service:
        """A pipeline that is only pinned in the file is taken to be model-backed: nobody named it for this run."""
        named = "http" if config.http else "pipeline" if config.pipeline else None
        if named in self._context.pinned and not getattr(config, "include_models", False):
            raise InputError(
                f'The configuration file lists no "endpoints", and its "{named}" is a pipeline that may spend model '
                f"quota. {self._to_include(config)} If it spends none, name it on the command line with --{named}."
            )
        service = choose_service(config, self.gold, self._context.notes)
        service.check(self.cases, BUILTIN[:1])
        self._routes = [Route(Endpoint(name=PIPELINE, layer=PIPELINE), self.cases, BUILTIN[0])]
        return service

    def _is_page(self, pipeline: Service, config: C) -> bool:
        """Whether nothing says that the URL is a pipeline, and its server turns a question down."""
        given, pinned = self._context.given, self._context.pinned
        if "http" in pinned or "gold" in given - pinned or {"request", "reply", "method"} & given:
            return False
        deadline = time.monotonic() + (config.wait_ready or 0)
        while failure := ask(pipeline, self.cases[-1], BUILTIN[0], config.timeout).failure:
            if failure.cause in _NO_POST or time.monotonic() >= deadline:
                return failure.cause in _NO_POST
            time.sleep(0.5)
        return False

    def _to_include(self, config: C) -> str:
        if isinstance(config, ModelsConfig):
            return "Add --include-models, or list endpoints that need no model."
        return f"{self.name} never calls a model, so list endpoints that need none, as in --endpoints /health."
