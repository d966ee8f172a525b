"""Makes each of a list of named checks once, and reports them by layer."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...core import values
from ...core.evidence import Evidence
from ...core.figure import Figure, Metric
from ...core.findings import Column, Findings, Miss, Score, Table
from ...core.options import option
from ...core.record import Record, tagged
from ...core.wording import amount, count
from ...runner.benchmark import Benchmark
from ...runner.registry import register_benchmark
from ...targets.base import Service
from ...targets.endpoint import Endpoint, read_endpoints
from ._routes import ModelsConfig, RoutesConfig, Site, route_name

_CHECK_COLUMNS = (Column("layer", "layer"), Column("name", "check"), Column("ms", "time", "ms"), Column("status", ""))


@dataclass(frozen=True)
class SmokeConfig(ModelsConfig, RoutesConfig):
    checks: tuple[Endpoint, ...] = option(
        (), read_endpoints, "the checks, written as endpoints are (default: the endpoints)", flag=False, secret=True
    )


@register_benchmark("smoke")
class Smoke(Benchmark[SmokeConfig]):
    """Check once that each layer of a deployment answers as expected and in time.

    A check has an expected status, values at JSON paths and a latency limit. Checks that are marked as model-backed
    are left out, unless --include-models is given. A pipeline's answer is read but not graded; `sweep` does that.
    """

    category = "load"
    config_type = SmokeConfig
    figures = (
        Figure("checks_passed", "higher", "count", "checks that passed"),
        Figure("checks_failed", "lower", "count", "checks that failed"),
        Figure("checks_total", "higher", "count", "checks that were made"),
    )
    default_gates = {"checks_failed": 0}  # noqa: RUF012
    _borrows = ("sweep.gold",)
    _overloads = True
    _examples = ("run smoke --http http://localhost:8000 --endpoints /health", "run smoke --include-models")
    _evidence = Evidence("contract")

    def _prepare(self, config: SmokeConfig) -> None:
        self._context.gates.require_rates(())

    def _target(self, config: SmokeConfig) -> Service:
        typed = "endpoints" in self._context.given - self._context.pinned
        self._site = Site(self, config.endpoints if typed else config.checks or config.endpoints)
        return self._site.service

    def _start(self, target: Service, config: SmokeConfig) -> None:
        self._site.start()

    def _execute(self, target: Service, config: SmokeConfig) -> Iterator[list[Record]]:
        self._context.progress.expect(len(self._site.routes))
        for route in self._site.routes:
            record = self._ask(self._site.service, route.cases[0], route.knobs)
            yield tagged([record], layer=route.endpoint.layer, max_ms=route.endpoint.max_ms)

    def _measure(self, records: Iterator[Record], config: SmokeConfig) -> Findings:
        layers: dict[str, list[tuple[Record, str]]] = {}
        for record in records:
            layers.setdefault(str(record.data["layer"]), []).append((record, _fault(record)))
        made = [(layer, route_name(one), one, fault) for layer, own in layers.items() for one, fault in own]
        passed = sum(not fault for *_, fault in made)
        counts = {"checks_passed": passed, "checks_failed": len(made) - passed, "checks_total": len(made)}
        checks = [
            {"layer": layer, "name": name, "ms": one.e2e_ms, "status": "fail" if fault else "pass", "reason": fault}
            for layer, name, one, fault in made
        ]
        totals = [_total(layer, [fault for _, fault in own]) for layer, own in layers.items()]
        return Findings(
            {name: Metric(n) for name, n in counts.items()},
            notes=[f"{passed} of {count(len(made), 'check')} passed."],
            misses=[Miss(name, "failed check", fault, category=layer) for layer, name, _, fault in made if fault],
            tables=[
                Table("checks", "Checks", _CHECK_COLUMNS, checks),
                Table("layers", "Layers", (Column("layer", "layer"), Column("status", "passed")), totals),
            ],
            scores=[Score(name, "", layer, "passed", float(not fault)) for layer, name, _, fault in made],
        )


def _fault(record: Record) -> str:
    if record.failure:
        return str(record.failure)
    took, limit = record.e2e_ms or 0, values.number(record.data["max_ms"])
    return f"it took {amount(took, 'ms')}, over its max_ms of {limit:,g}" if took > limit else ""


def _total(layer: str, faults: Sequence[str]) -> dict[str, object]:
    passed = faults.count("")
    return {"layer": layer, "passed": passed, "total": len(faults), "status": f"{passed} of {len(faults)}"}
