"""What the benchmarks of endpoints share: which requests they make, and which they leave out to spare a model."""

from __future__ import annotations

import dataclasses
import itertools
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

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
from ...runner.context import Context
from ...targets.base import Service
from ...targets.config import named_target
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


def overall_concerns(context: Context, traffic: Traffic) -> list[Concern]:
    """A target that never answered at all was not measured."""
    standard = context.standard
    if traffic.failed == traffic.samples:
        standard = dataclasses.replace(standard, max_error_rate=1)
    return standard.concerns(traffic)


class Site:
    """The `routes` to ask, and the `service` that they are on. `start` may change both.

    With no endpoints `listed`, the one route is the pipeline with the benchmark's gold questions.
    """

    def __init__(self, benchmark: Benchmark[Any], listed: Sequence[Endpoint]) -> None:
        self._benchmark, self._context, self._listed = benchmark, benchmark._context, listed
        self._config: RoutesConfig = self._context.config
        self._includes_models = isinstance(self._config, ModelsConfig) and self._config.include_models
        self.service, self.routes = self._listed_endpoints() if listed else self._pipeline()

    def start(self) -> None:
        context, url = self._context, self._config.http
        if url and not self._listed:
            if self._is_page():
                context.notes.append("The URL takes no questions, so it was called with GET.")
                self.service, self.routes = self._endpoints([Endpoint(url, "page", "GET")], url)
                context.cleanup.callback(self.service.close)
            else:
                context.notes.append("No --endpoints are listed, so the URL was asked questions as a pipeline.")
        first = self.routes[0]
        start_target(context, self.service, lambda: first.cases, first.knobs)

    def _listed_endpoints(self) -> tuple[Service, list[Route]]:
        listed, config = self._listed, self._config
        chosen = [endpoint for endpoint in listed if not endpoint.model or self._includes_models]
        if not chosen:
            raise InputError(f"Every endpoint is marked as model-backed. {self._to_include()}")
        if left_out := [endpoint.name for endpoint in listed if endpoint not in chosen]:
            advice = " --include-models adds them." if isinstance(config, ModelsConfig) else ""
            self._context.notes.append(f"Left out as model-backed: {clip(', '.join(left_out), 300)}.{advice}")
        whole = next((endpoint.url for endpoint in listed if not endpoint.url.startswith("/")), None)
        if config.http is None and any(endpoint.url.startswith("/") for endpoint in chosen):
            whole = None
        return self._endpoints(chosen, config.http or whole)

    def _endpoints(self, chosen: Sequence[Endpoint], home: str | None) -> tuple[Service, list[Route]]:
        service, routes = EndpointService(chosen, self._config, home), []
        for endpoint in chosen:
            cases = self._benchmark.cases if service.asks_questions(endpoint.name) else [Case(endpoint.name, "")]
            routes.append(Route(endpoint, cases, {KNOB: endpoint.name}))
        for route in routes:
            service.check(route.cases, [route.knobs])
        return service, routes

    def _pipeline(self) -> tuple[Service, list[Route]]:
        """A pipeline that is only pinned in the file is taken to be model-backed: nobody named it for this run."""
        benchmark, config = self._benchmark, self._config
        named = named_target(config)
        if named in self._context.pinned and not self._includes_models:
            raise InputError(
                f'The configuration file lists no "endpoints", and its "{named}" is a pipeline that may spend model '
                f"quota. {self._to_include()} If it spends none, name it on the command line with --{named}."
            )
        service = choose_service(config, benchmark.gold, self._context.notes)
        service.check(benchmark.cases, BUILTIN[:1])
        return service, [Route(Endpoint(name=PIPELINE, layer=PIPELINE), benchmark.cases, BUILTIN[0])]

    def _is_page(self) -> bool:
        """Whether nothing says that the URL is a pipeline, and its server turns a question down."""
        given, pinned, config = self._context.given, self._context.pinned, self._config
        if "http" in pinned or "gold" in given - pinned or {"request", "reply", "method"} & given:
            return False
        deadline = time.monotonic() + (config.wait_ready or 0)
        while failure := ask(self.service, self._benchmark.cases[-1], BUILTIN[0], config.timeout).failure:
            if failure.cause in _NO_POST:
                return True
            if time.monotonic() >= deadline:
                advice = "If the service was still starting, add --wait-ready 60."
                self._context.concerns.append(
                    Concern(f"A first question, before the run, failed ({failure}). {advice}")
                )
                return False
            time.sleep(0.5)
        return False

    def _to_include(self) -> str:
        if isinstance(self._config, ModelsConfig):
            return "Add --include-models, or list endpoints that need no model."
        name = self._benchmark.name
        return f"{name} never calls a model, so list endpoints that need none, as in --endpoints /health."
