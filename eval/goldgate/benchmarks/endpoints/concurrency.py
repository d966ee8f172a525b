"""Puts more and more closed-loop users on each endpoint, and finds where its latency turns up."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ...core import values
from ...core.figure import Figure, Metric
from ...core.findings import Column, Concern, Diagnosis, Findings, Plot, Table
from ...core.gates import worst_results
from ...core.options import option
from ...core.record import Record, tagged
from ...core.requests import ERROR_RATE, LATENCY, Traffic
from ...core.wording import amount, count, duration
from ...load.background import in_background
from ...load.closed_loop import closed_loop
from ...load.open_loop import ask
from ...runner.benchmark import Benchmark
from ...runner.registry import register_benchmark
from ...targets.base import Service
from ._levels import KNEE_FACTOR, Knee, Level, Summary, find_knee, slow_tail
from ._routes import MAX_USERS, ModelsConfig, Route, RoutesConfig, Site, overall_concerns, route_name

_WARMUP = 3
_SECONDS, _DEMO_SECONDS = 10.0, 1.0

_OF_LEVEL = (*LATENCY.values(), ERROR_RATE)
_COLUMNS = (
    *(Column("endpoint", "endpoint"), Column("users", "users", "count"), Column("throughput", "rps", "number")),
    *(Column(name, name, "ms") for name in ("p50", "p95", "p99")),
    *(Column("error_rate", "errors", "rate"), Column("note", "")),
)
_PLOTS = [
    Plot("lines", f"{title} against users", Column("users", "users", "count"), [y], "endpoint")
    for title, y in (("p95", Column("p95", "p95", "ms")), ("Throughput", Column("throughput", "throughput", "rps")))
]


def _users(raw: object) -> tuple[int, ...]:
    """The single user is always run, since the knee is defined by it."""
    listed = raw.split(",") if isinstance(raw, str) else values.listed(raw)
    return tuple(sorted({1, *map(values.whole(1, MAX_USERS), listed)}))


@dataclass(frozen=True)
class UsersConfig(ModelsConfig, RoutesConfig):
    vu: tuple[int, ...] = option((1, 2, 5, 10, 25, 50), _users, "numbers of users (default 1,2,5,10,25,50)", "N,N")
    duration: float | None = option(None, values.seconds, "seconds at each level (default 10; demo 1)", "SECONDS")


@register_benchmark("concurrency")
class Concurrency(Benchmark[UsersConfig]):
    """Raise the number of simultaneous users on each endpoint, and find the knee where p95 triples.

    Each user waits for a reply and then asks again. Endpoints that are marked as model-backed are left out, unless
    --include-models is given.
    """

    category = "load"
    config_type = UsersConfig
    figures = (
        Figure("knee", None, "count", "users from which p95 stays tripled"),
        # Not a count, whose value an invalid run would still show.
        Figure("max_users", "higher", "", "most users before the knee"),
        Figure("throughput", "higher", "rps", "peak of the slowest endpoint"),
        *_OF_LEVEL,
    )
    default_gates = {"error_rate": 0.01, "p95": 2500}  # noqa: RUF012
    _borrows = ("sweep.gold",)
    _overloads = True
    _examples = (
        "run concurrency --http http://localhost:8000 --endpoints /health,/docs",
        "run concurrency --vu 1,10,100 --include-models --gates max_users=10",
    )

    def _prepare(self, config: UsersConfig) -> None:
        self._context.gates.require_rates(())
        self._context.gates.defaults[ERROR_RATE.name] = config.max_error_rate

    def _target(self, config: UsersConfig) -> Service:
        self._site = Site(self, config.endpoints)
        return self._site.service

    def _start(self, target: Service, config: UsersConfig) -> None:
        self._site.start()

    def _execute(self, target: Service, config: UsersConfig) -> Iterator[list[Record]]:
        service = self._site.service
        seconds = config.duration or (_DEMO_SECONDS if service.is_demo else _SECONDS)
        self._context.record_settings(duration=seconds)
        total = seconds * len(config.vu) * len(self._site.routes)
        self._context.progress.say(
            f"Loading {count(len(self._site.routes), 'endpoint')} of {service.name} with "
            f"{', '.join(map(str, config.vu))} users: about {duration(total)}."
        )
        self._context.progress.expect(None, total)
        for route in self._site.routes:
            yield from _climb(service, route, seconds, config)

    def _measure(self, records: Iterator[Record], config: UsersConfig) -> Findings:
        levels: dict[str, dict[object, Level]] = {}
        for record in records:
            if not record.warmup:
                own, key = levels.setdefault(route_name(record), {}), record.data["level"]
                if key not in own:
                    own[key] = Level(int(values.number(record.data["users"])), config.timeout)
                own[key].add(record)
        traffic = Traffic.joined(level.traffic for own in levels.values() for level in own.values())
        summaries = {name: [level.summary() for level in own.values()] for name, own in levels.items()}
        knees = {name: find_knee(own) for name, own in summaries.items()}
        metrics = {**_headline(summaries, knees), "samples": Metric(traffic.samples), "failed": Metric(traffic.failed)}
        standard = self._context.standard
        gates, limits = standard.gates, standard.limits()
        each = {figure.name: limits.pop(figure.name) for figure in _OF_LEVEL if figure.name in limits}
        gate_results = worst_results(
            dataclasses.replace(gate, where=f"{name} with {count(level.users, 'user')}")
            for name, own in summaries.items()
            for level in own
            for gate in gates.check(level.metrics, each)
        )
        rows = [row for name, own in summaries.items() for row in _rows(name, own, knees[name])]
        return Findings(
            metrics,
            [*gate_results, *gates.check(metrics, limits)],
            concerns=[*overall_concerns(self._context, traffic), *_hidden(knees)],
            notes=[
                f"{name} has no knee up to {count(knee.max_users, 'user')}."
                for name, knee in knees.items()
                if not (knee.users or knee.hidden_from) and knee.max_users > 1
            ],
            diagnoses=[*traffic.diagnoses(), *_diagnoses(summaries, knees)],
            tables=[Table("levels", "Each endpoint at each number of users", _COLUMNS, rows, _PLOTS)],
            details={"knees": {name: knee.users for name, knee in knees.items()}},
        )


def _climb(service: Service, route: Route, seconds: float, config: UsersConfig) -> Iterator[list[Record]]:
    # A cold start would raise the single user's p95, and so hide the knee.
    for case in itertools.islice(itertools.cycle(route.cases[::-1]), _WARMUP):
        yield tagged([ask(service, case, route.knobs, config.timeout)], warmup=True)
    sends, plan, done = route.sends(), list(config.vu), list[Summary]()
    while plan:
        level = Level(plan.pop(0), config.timeout)
        for records in in_background(closed_loop(service, sends, level.users, seconds, config.timeout)):
            for record in records:
                level.add(record)
            yield tagged(records, users=level.users, level=len(done))
        done.append(level.summary())
        if not done[0].metrics["throughput"].value:
            return
        if len(done) == len(config.vu) and len(slow_tail(done)) == 1:
            # No later level can show that the highest one was not noise, so it is run again.
            plan.append(level.users)


def _headline(summaries: Mapping[str, Sequence[Summary]], knees: Mapping[str, Knee]) -> dict[str, Metric]:
    """Each figure is the worst endpoint's."""
    levels = [level for own in summaries.values() for level in own]
    peaks = [max(level.metrics["throughput"].value or 0 for level in own) for own in summaries.values()]
    return {
        "knee": Metric(min((knee.users for knee in knees.values() if knee.users), default=None)),
        "max_users": Metric(min((k.max_users if peak else 0 for k, peak in zip(knees.values(), peaks)), default=None)),
        "throughput": Metric(min(peaks, default=None)),
        **{figure.name: figure.worst(level.metrics[figure.name] for level in levels) for figure in _OF_LEVEL},
    }


def _rows(name: str, levels: Sequence[Summary], knee: Knee) -> Iterator[dict[str, object]]:
    for before, level in zip([None, *levels], levels):
        note = ""
        if before is not None and before.users == level.users:
            note = "again"
        elif level.users == knee.users:
            note = "knee"
        elif level.behind and knee.hidden_from and level.users >= knee.hidden_from:
            note = "harness"
        figures = {key: metric.value for key, metric in level.metrics.items()}
        yield {"endpoint": name, "users": level.users, **figures, "harness_behind": level.behind, "note": note}


def _hidden(knees: Mapping[str, Knee]) -> Iterator[Concern]:
    for name, knee in knees.items():
        if knee.hidden_from:
            yield Concern(
                f"{name}: from {knee.hidden_from} users the harness held the users up, not only the target, so it "
                "may take more users than shown. Use --transport selector, or a machine with a core to spare."
            )


def _diagnoses(summaries: Mapping[str, Sequence[Summary]], knees: Mapping[str, Knee]) -> Iterator[Diagnosis]:
    for name, knee in knees.items():
        if knee.users:
            alone, bent = summaries[name][0], next(level for level in summaries[name] if level.users == knee.users)
            yield Diagnosis(
                "knee",
                f"{name}: from {knee.users} users p95 stays over {KNEE_FACTOR} times the single user's "
                f"({amount(bent.p95, 'ms')} against {amount(alone.p95, 'ms')}).",
                "Requests wait for something scarce. If you expect that many users at once, add workers, pooled "
                "connections or model slots, or take out a lock.",
            )
