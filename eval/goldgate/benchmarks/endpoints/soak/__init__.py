"""Holds a steady load for a long time while it samples the target, then lets it idle and probes it."""

from __future__ import annotations

import dataclasses
import itertools
import time
from collections.abc import Iterator, Mapping, Sequence

from ....core import values
from ....core.errors import InputError
from ....core.figure import Figure, Metric
from ....core.findings import Column, Concern, Diagnosis, Findings, Plot, Table
from ....core.record import Record, RequestFailed, tagged
from ....core.requests import ERROR_RATE, LATENCY, Traffic
from ....core.wording import clip, count, duration
from ....load.background import in_background
from ....load.closed_loop import closed_loop
from ....load.open_loop import ask
from ....runner.benchmark import Benchmark
from ....runner.registry import register_benchmark
from ....targets.base import Service
from ....targets.config import named_target
from .._routes import Site, overall_concerns, route_name
from .config import SoakConfig
from .growth import GROWING, NO_DATA, RESOURCES, Growth, Resource, judge_growth
from .outages import LOST_TIME, Visits

_DEMO = {"minutes": 1.0, "idle_minutes": 0.1}
_NO_SAMPLER = "name what to sample with --pid, --prometheus or --sample-command"
_STALE = (
    "A pooled connection was dropped while it was idle. Have the pool test a connection before it is used, or retire "
    "connections sooner than the database or firewall does."
)


@register_benchmark("soak")
class Soak(Benchmark[SoakConfig]):
    """Hold a steady load for an hour, and find leaks of memory or connections, errors, and pools that go stale.

    Afterwards the target is left idle, and each endpoint is probed once. Endpoints that are marked as model-backed are
    never called.
    """

    category = "load"
    config_type = SoakConfig
    figures = (
        *(resource.figure for resource in RESOURCES),
        *(ERROR_RATE, LOST_TIME),
        Figure("probes_failed", "lower", "count", "failed when idle"),
        *LATENCY.values(),
    )
    default_gates = {  # noqa: RUF012
        **{resource.figure.name: resource.default_limit for resource in RESOURCES},
        "error_rate": 0.01,
        "lost_time": 0.01,
        "probes_failed": 0,
    }
    _borrows = ("sweep.gold",)
    _overloads = True
    _examples = (
        "run soak --http http://localhost:8000 --endpoints /health,/docs --pid 4242",
        "run soak --minutes 240 --prometheus http://localhost:8000/metrics",
    )

    def _prepare(self, config: SoakConfig) -> None:
        context = self._context
        context.gates.require_rates(())
        context.gates.defaults[ERROR_RATE.name] = config.max_error_rate
        if not (named_target(config) or config.endpoints):
            shorter = {name: value for name, value in _DEMO.items() if name not in context.given}
            context.config = config = dataclasses.replace(context.config, **shorter)
        if config.warmup_seconds >= config.seconds:
            raise InputError("--warmup-minutes leaves nothing of --minutes to measure. Lower it, or raise --minutes.")

    def _target(self, config: SoakConfig) -> Service:
        self._sampler = config.sampler()
        self._site = Site(self, config.endpoints)
        return self._site.service

    def _start(self, target: Service, config: SoakConfig) -> None:
        """A sampler that does not work is found now, and not after an hour."""
        self._site.start()
        first = self._sample(0).data if self._sampler else {}
        if problem := first.get("problem"):
            raise InputError(f"The target cannot be sampled: {problem}. Correct that, and run again.")
        gated = self._context.standard.limits()
        for resource in RESOURCES:
            if first.get(resource.key) is None and resource.figure.name in gated:
                advice = _advice(resource, first)
                self._context.progress.say(f"Warning: {resource.name} will have NO DATA, which does not pass{advice}.")

    def _execute(self, target: Service, config: SoakConfig) -> Iterator[list[Record]]:
        service, routes = self._site.service, self._site.routes
        progress, idle = self._context.progress, config.idle_minutes * 60
        progress.say(
            f"Soaking {count(len(routes), 'endpoint')} of {service.name} with {count(config.vu, 'user')} for "
            f"{duration(config.seconds)}, then idling for {duration(idle)}."
        )
        progress.expect(None, config.seconds + idle)
        sends = itertools.chain.from_iterable(zip(*(route.sends() for route in routes)))
        began, unix, due = time.monotonic(), time.time(), 0.0
        load = closed_loop(service, sends, config.vu, config.seconds, timeout=config.timeout, pause=config.pace)
        for records in in_background(load):
            yield [one for record in records for one in tagged([record], at=round((record.ts or unix) - unix, 3))]
            if self._sampler and due <= (at := time.monotonic() - began) < config.seconds:
                due = at + config.sample_seconds
                yield [self._sample(at)]
        # Nothing is sampled now, since a metrics page may use the very pool that should lie idle.
        until = time.monotonic() + idle
        while (left := until - time.monotonic()) > 0:
            time.sleep(min(left, 0.5))
            yield []
        for route in routes:
            yield tagged([ask(service, route.cases[0], route.knobs, config.timeout)], probe=True)

    def _sample(self, at: float) -> Record:
        assert self._sampler
        try:
            found = dataclasses.asdict(self._sampler.sample())
        except RequestFailed as error:
            found = {"problem": error.failure.detail}
        return Record("sample", data={"sample": True, "at": round(at, 3), **found})

    def _measure(self, records: Iterator[Record], config: SoakConfig) -> Findings:
        visits = Visits(config.seconds, config.vu, config.timeout)
        samples: list[Mapping[str, object]] = []
        probes: dict[str, Record] = {}
        for record in records:
            if "sample" in record.data:
                samples.append({key: value for key, value in record.data.items() if key != "sample"})
            elif "probe" in record.data:
                probes[route_name(record)] = record
            else:
                visits.add(route_name(record), record, values.number(record.data["at"]))
        limits = self._context.standard.limits()
        growth = {one: _growth(one, samples, config, limits.get(one.figure.name)) for one in RESOURCES}
        traffic = Traffic.joined(visits.traffic.values())
        failed = {name: record.failure for name, record in probes.items() if record.failure}
        metrics = {
            **{resource.figure.name: found.metric for resource, found in growth.items()},
            **visits.headline(),
            "probes_failed": Metric(len(failed) if probes else None, why="" if probes else "the run ended before them"),
            "samples": Metric(traffic.samples + len(probes)),
            "failed": Metric(traffic.failed + len(failed)),
        }
        labels = {one.name: found.label for one, found in growth.items()}
        labels["errors"] = _errors_label(metrics, limits, traffic)
        stale = {name: why for name, why in failed.items() if visits.traffic[name].reply_ms}
        return Findings(
            metrics,
            concerns=[
                *overall_concerns(self._context, traffic),
                *(found.concern for found in growth.values() if found.concern),
                *_gaps(samples, probes.keys() - {name for name, own in visits.traffic.items() if own.samples}),
            ],
            failures=list(_lives(samples, config.pid)),
            diagnoses=[
                *(one.leak for one, found in growth.items() if found.label == GROWING),
                *(
                    Diagnosis("stale-pool", f"{name} answered under load, and failed after idling ({why}).", _STALE)
                    for name, why in itertools.islice(stale.items(), 3)
                ),
                *traffic.diagnoses(),
            ],
            tables=[_trends(growth, labels), *visits.tables(probes), _resources(samples)],
            details={"labels": labels},
        )


def _growth(
    resource: Resource, samples: Sequence[Mapping[str, object]], config: SoakConfig, limit: float | None
) -> Growth:
    read = [sample for sample in samples if sample.get(resource.key) is not None]
    points = [(values.number(sample["at"]), values.number(sample[resource.key])) for sample in read]
    warm = [point for point in points if point[0] >= config.warmup_seconds]
    advice = "" if read else _advice(resource, samples[0] if samples else {})
    return judge_growth(resource, warm, config.seconds - config.warmup_seconds, limit, advice)


def _advice(resource: Resource, sample: Mapping[str, object]) -> str:
    off = f"or add --gates {resource.figure.name}=off"
    if not sample:
        return f"; {_NO_SAMPLER}, {off}"
    return f"; check --{resource.name}-metric, what the command prints or who may read the process, {off}"


def _errors_label(metrics: Mapping[str, Metric], limits: Mapping[str, float], traffic: Traffic) -> str:
    if not traffic.samples:
        return NO_DATA
    gated = limits.keys() & {ERROR_RATE.name, LOST_TIME.name}
    over_limit = any((value := metrics[name].value) is not None and value > limits[name] for name in gated)
    return "ERRORS" if over_limit or traffic.failed == traffic.samples else "CLEAN"


def _gaps(samples: Sequence[Mapping[str, object]], unloaded: set[str]) -> Iterator[Concern]:
    if problems := [sample["problem"] for sample in samples if "problem" in sample]:
        yield Concern(f"{len(problems)} of {count(len(samples), 'sample')} could not be taken: {problems[-1]}.")
    if unloaded:
        yield Concern(f"The load never reached {clip(', '.join(sorted(unloaded)), 200)}. Raise --minutes.", fatal=True)


def _lives(samples: Sequence[Mapping[str, object]], pid: int | None) -> Iterator[str]:
    """A target that is killed for its memory and started again would otherwise show no slope."""
    if pid and (gone := next((sample for sample in samples if "problem" in sample), None)):
        yield f"Process {pid} ended {duration(values.number(gone['at']))} into the run. Find why in its logs."
    starts = [(sample["at"], start) for sample in samples if isinstance(start := sample.get("started"), (int, float))]
    for (_, before), (at, after) in zip(starts, starts[1:]):
        # Some exporters work the start time out again for each page, and it then wavers.
        if abs(after - before) > 2:
            yield f"The target was restarted {duration(values.number(at))} into the run. Find why in its logs."
            return


def _resources(samples: Sequence[Mapping[str, object]]) -> Table:
    at = Column("at", "time into the run", "s")
    plots = [
        Plot("lines", one.name.capitalize(), at, [Column(one.key, one.name, one.figure.unit[:-2] or "count")])
        for one in RESOURCES
        if any(sample.get(one.key) is not None for sample in samples)
    ]
    return Table("resources", "Samples", (), samples, plots)


def _trends(growth: Mapping[Resource, Growth], labels: Mapping[str, str]) -> Table:
    metrics = {resource.name: found.metric for resource, found in growth.items()}
    rows = [{"name": name, "label": label, "n": metrics.get(name, Metric(None)).n} for name, label in labels.items()]
    return Table(
        "trends", "Trends", (Column("name", "of"), Column("label", "label"), Column("n", "samples", "count")), rows
    )
