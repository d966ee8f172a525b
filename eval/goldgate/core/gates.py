"""Gates: the limits that users write, and whether figures keep them."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ..stats.percentiles import samples_for_bound
from ..stats.proportions import trials_to_exclude
from . import values
from .errors import InputError, suggestion
from .figure import MONEY, TOKENS, Figure, Metric
from .wording import amount, count, significant

_NAME = re.compile(r"(?P<figure>.+?)(?:@(?P<rps>\d+\.?\d*|\.\d+) ?rps)?")
_IF_UNSURE_ARE_RIGHT = (
    "It would hold if the unsure answers were right. Settle them with `goldgate review`, or give their rows key facts "
    "in must_all in place of the reference."
)
_FORM = "Write name=limit with commas between, such as p95=1500,precision=0.9,over=off."


@dataclass(frozen=True)
class Gate:
    """A user's limit on a figure, for one rate or for all. A limit of None turns the gate off."""

    figure: str
    limit: float | None
    rps: float | None = None
    pinned: bool = False

    def __str__(self) -> str:
        rate = "" if self.rps is None else f"@{self.rps:.10g}rps"
        return f"{self.figure}{rate}={'off' if self.limit is None else format(self.limit, '.10g')}"


def read_gates(raw: object) -> tuple[Gate, ...]:
    gates: list[Gate] = []
    for item in values.listed(raw):
        if isinstance(item, Mapping):
            gates += [_gate(str(name).strip(), limit) for name, limit in item.items()]
        else:
            gates += _in_one_text(values.text(item))
    return tuple(gates)


def _in_one_text(text: str) -> list[Gate]:
    """The later of two limits would win, and hide the earlier one."""
    gates = [_gate(name.strip(), limit) for name, _, limit in (part.partition("=") for part in text.split(","))]
    first: dict[tuple[str, float | None], Gate] = {}
    for gate in gates:
        if (earlier := first.setdefault((gate.figure, gate.rps), gate)) != gate:
            raise ValueError(f"It has both {earlier} and {gate}. Keep one.")
    return gates


def _gate(name: str, raw: object) -> Gate:
    if not (parts := _NAME.fullmatch(name)) or raw == "" or re.search("[<>]", name):
        raise ValueError(f"{_FORM} Each figure knows its direction.")
    try:
        limit = None if raw is False or str(raw).strip().lower() == "off" else values.number(raw)
    except ValueError:
        raise ValueError(f'The limit of "{name}" must be a number, or off.') from None
    return Gate(parts["figure"], limit, float(parts["rps"]) if parts["rps"] else None)


@dataclass(frozen=True)
class GateResult:
    """One gate's outcome. `needs` is the number of samples that --strict lacks, and `where` names a cell."""

    figure: Figure
    limit: float
    metric: Metric
    status: Literal["pass", "fail", "skipped"]
    reason: str = ""
    needs: int | None = None
    where: str = ""
    rps: tuple[float, ...] = ()

    @property
    def op(self) -> str:
        return "<=" if self.figure.better == "lower" else ">="

    @property
    def breached(self) -> bool:
        """Whether the measured value itself is outside the limit."""
        return self.metric.value is not None and not self.metric.skipped and not self.admits(self.metric.value)

    @property
    def rests_on_unsure(self) -> bool:
        """Whether it is breached, and would hold if every unsure answer were right."""
        return self.breached and self.metric.at_best is not None and self.admits(self.metric.at_best)

    def admits(self, value: float) -> bool:
        return self.figure.badness(value) <= self.figure.badness(self.limit)


class Gates:
    """A benchmark's default limits with the user's changes, checked against the figures that it has.

    Gates on the `deferred` figures are accepted, and left for the step that measures those to check.
    """

    def __init__(
        self,
        figures: Sequence[Figure],
        defaults: Mapping[str, float],
        given: Iterable[Gate] = (),
        strict: bool = False,
        deferred: Sequence[Figure] = (),
    ) -> None:
        own = {name: figure for figure in figures for name in (figure.name, *figure.aliases)}
        self._figures = {**{figure.name: figure for figure in deferred}, **own}
        self.deferred = self._figures.keys() - own.keys()
        self.defaults, self.strict = dict(defaults), strict
        valid = [self._validated(gate) for gate in given]
        typed = {gate.figure for gate in valid if not gate.pinned and gate.rps is None}
        # What a typed gate overrules is dropped, so that these give the same limits when they are read back.
        self.given = [gate for gate in valid if not (gate.pinned and gate.figure in typed)]

    def add(self, figures: Sequence[Figure], defaults: Mapping[str, float]) -> None:
        """For a check that is turned on only once the run's data is read."""
        self._figures.update((figure.name, figure) for figure in figures)
        self.defaults.update(defaults)

    def require_rates(self, rates: Collection[float]) -> None:
        """Refuse a gate for a rate that is not run. A file may pin gates for the rates of several jobs."""
        for gate in self.given:
            if gate.rps is not None and gate.rps not in rates and not gate.pinned:
                known = ", ".join(f"{rate:.10g}" for rate in rates) or "no rate"
                raise InputError(
                    f"The gate {gate} would check nothing: this run is at {known}. Name a rate that it has."
                )

    def drop_untyped(self, names: Collection[str]) -> None:
        """Remove the default and pinned gates on these figures, and keep those given for this very call."""
        self.defaults = {name: limit for name, limit in self.defaults.items() if name not in names}
        self.given = [gate for gate in self.given if not (gate.pinned and gate.figure in names)]

    def limits(self, rps: float | None = None, defaults: Mapping[str, float] | None = None) -> dict[str, float]:
        """The limits at a rate. `defaults` changes the benchmark's own for this rate, and the user's still win."""
        limits: dict[str, float | None] = {**self.defaults, **(defaults or {})}
        for gate in sorted(self.given, key=lambda gate: (not gate.pinned, gate.rps is not None)):
            if gate.rps in (None, rps) and gate.figure not in self.deferred:
                limits[gate.figure] = gate.limit
        return {name: limit for name, limit in limits.items() if limit is not None}

    def check(self, metrics: Mapping[str, Metric], limits: Mapping[str, float] | None = None) -> list[GateResult]:
        return [
            _apply(self._figures[name], limit, metrics.get(name, Metric(None)), self.strict)
            for name, limit in (self.limits() if limits is None else limits).items()
        ]

    def _validated(self, gate: Gate) -> Gate:
        gateable = [name for name, figure in self._figures.items() if figure.better]
        if gate.figure not in gateable:
            raise InputError(f"The gate {gate}: there is no such figure to gate. {suggestion(gate.figure, gateable)}")
        figure = self._figures[gate.figure]
        if gate.limit is not None and figure.unit == "rate" and not 0 <= gate.limit <= 1:
            raise InputError(f"The gate {gate}: {figure.name} runs from 0 to 1. Write 0.9 for 90%.")
        return dataclasses.replace(gate, figure=figure.name)


def worst_results(gate_results: Iterable[GateResult]) -> list[GateResult]:
    """One result for each figure and limit: the worst cell's, with every rate that the limit held for."""
    groups: dict[tuple[str, float], list[GateResult]] = {}
    for gate in gate_results:
        groups.setdefault((gate.figure.name, gate.limit), []).append(gate)
    return [
        dataclasses.replace(
            max(group, key=lambda gate: (gate.status == "fail", gate.figure.badness(gate.metric.value))),
            rps=tuple(sorted({rate for gate in group for rate in gate.rps})),
        )
        for group in groups.values()
    ]


def _apply(figure: Figure, limit: float, metric: Metric, strict: bool) -> GateResult:
    passed = GateResult(figure, limit, metric, "pass")
    name, unit = figure.name, figure.unit
    if metric.skipped:
        return GateResult(figure, limit, metric, "skipped", f"{name} was not checked: {metric.why}.")
    if metric.value is None:
        why = f": {metric.why}" if metric.why else ""
        return GateResult(figure, limit, metric, "fail", f"{name} could not be measured{why}.")
    side = f"{'over' if figure.better == 'lower' else 'under'} its limit of {limit_text(limit, unit)}"
    if not passed.admits(metric.value):
        why = f": {metric.why}" if metric.why and metric.quantile else ""
        reason = f"{name} is {_apart(metric.value, limit, unit)}, {side}{why}."
        if passed.rests_on_unsure:
            reason += f" {_IF_UNSURE_ARE_RIGHT}"
        return GateResult(figure, limit, metric, "fail", reason)
    if not strict or metric.ci95 is None:
        return passed
    low, high = metric.ci95
    bound = high if figure.better == "lower" else low
    if bound is not None and passed.admits(bound):
        return passed
    needs = _samples_needed(passed, bound)
    rests = f"rests on {count(metric.clusters, 'cluster') if metric.clusters else count(metric.n or 0, 'sample')}"
    found = "too few for a 95% bound" if bound is None else f"and its 95% bound is {_apart(bound, limit, unit)}, {side}"
    remedy = f"--strict needs {needs:,}" if needs else "--strict needs more samples, or more room under the limit"
    return GateResult(figure, limit, metric, "fail", f"{name} {rests}, {found}; {remedy}.", needs)


def _samples_needed(gate: GateResult, bound: float | None) -> int | None:
    metric = gate.metric
    if metric.quantile is not None:
        tail = metric.quantile if gate.figure.better == "lower" else 100 - metric.quantile
        return samples_for_bound(tail) if bound is None else None
    if gate.figure.unit != "rate" or metric.value is None or gate.limit in (0, 1):
        return None
    needs = trials_to_exclude(metric.value, gate.limit)
    return needs if needs and needs > (metric.clusters or metric.n or 0) else None


def limit_text(limit: float, unit: str) -> str:
    if unit == MONEY:
        return significant(limit, 10)
    return f"{limit:,.10g}" if unit in ("rate", "count", TOKENS) else f"{limit:,.10g} {unit}".rstrip()


def _apart(value: float, limit: float, unit: str) -> str:
    """The value, with more digits where the usual few would make it look equal to the limit."""
    return amount(value, unit) if amount(value, unit) != amount(limit, unit) else limit_text(value, unit)
