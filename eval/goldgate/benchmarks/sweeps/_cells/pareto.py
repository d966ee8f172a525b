"""Compares configurations: which no other beats, and which to ship."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ....checks.cost import cost
from ....checks.grader import Grader
from ....checks.tokens import tokens
from ....core.record import Knobs
from .cells import Judged


@dataclass(frozen=True)
class Configuration:
    """A configuration by its worst cell. It is `eligible` if it passed at every rate.

    `spent` is the mean of a reply on the run's figure of spending, if it has one.
    """

    number: int
    knobs: Knobs
    p95: float | None
    precision: float | None
    eligible: bool
    spent: float | None = None

    @property
    def costs(self) -> tuple[float, float]:
        """Slowness and imprecision. What was not measured is worst."""
        return math.inf if self.p95 is None else self.p95, math.inf if self.precision is None else -self.precision

    def to_json(self) -> dict[str, object]:
        return {"config": self.number, "knobs": self.knobs, "p95": self.p95, "precision": self.precision}


def configurations(cells: Sequence[Judged]) -> list[Configuration]:
    """Those whose cells are all valid; nothing is known of the others."""
    groups: dict[int, list[Judged]] = {}
    for judged in cells:
        groups.setdefault(judged.cell.number, []).append(judged)
    return [
        Configuration(
            number,
            group[0].cell.knobs,
            p95=max(_values(group, "p95"), default=None),
            precision=min(_values(group, "precision"), default=None),
            eligible=all(judged.verdict == "pass" for judged in group),
            spent=max(_values(group, spending(group[0].cell.grader)), default=None),
        )
        for number, group in groups.items()
        if all(judged.verdict != "invalid" for judged in group)
    ]


def spending(grader: Grader) -> str:
    """The figure by which one configuration is cheaper than another."""
    return cost.name if cost in grader.added else tokens.name


def _values(group: Sequence[Judged], name: str) -> list[float]:
    found = [value for judged in group if (value := judged.value(name)) is not None]
    return found if len(found) == len(group) else []


def pareto(options: Sequence[Configuration]) -> list[Configuration]:
    """Those that no other beats, fastest first. To beat is to be no worse on p95 and precision, and better on one."""
    front: list[Configuration] = []
    for option in sorted(options, key=lambda option: option.costs):
        if math.inf not in option.costs and (
            not front or option.costs == front[-1].costs or option.costs[1] < front[-1].costs[1]
        ):
            front.append(option)
    return front


def select(options: Sequence[Configuration], mode: str) -> Configuration | None:
    """`interactive` takes the fastest that passed, `batch` the most precise, and `cheapest` the one that spends least.

    The other figures break a tie.
    """
    eligible = [option for option in options if option.eligible]
    if mode == "cheapest":
        priced = [option for option in eligible if option.spent is not None]
        return min(priced, key=lambda option: (option.spent, option.costs[::-1]), default=None)
    if mode == "interactive":
        return min(eligible, key=lambda option: option.costs, default=None)
    return min(eligible, key=lambda option: option.costs[::-1], default=None)
