"""A figure is what a benchmark promises to measure, and a metric is one measurement of it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from ..stats.percentiles import percentile_bounds, ranked_percentile
from ..stats.proportions import wilson

UNMEASURED = "unmeasured"
# One reply may cost less than a millionth of the currency.
FINE_PLACES = 12
# The units of what a reply uses up. Money has no symbol, since the prices are the user's.
TOKENS, MONEY, WORDS = "tokens", "money", "words"


@dataclass(frozen=True)
class Figure:
    """`unit` is `rate` (0 to 1), `ms`, `count`, or any other label. With no `better`, it cannot be gated."""

    name: str
    better: Literal["higher", "lower"] | None = "higher"
    unit: str = "rate"
    about: str = ""
    aliases: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.better not in ("higher", "lower", None):
            raise ValueError(f'the figure {self.name} must say whether "higher" or "lower" is better')

    def skipped(self, why: str) -> Metric:
        """The best value with no samples, for when the gold set itself has no case for the figure."""
        return Metric(0.0 if self.better == "lower" else 1.0, 0, why=why, skipped=True)

    def badness(self, value: float | None) -> float:
        """A sort key that puts worse values later, and an unmeasured one last."""
        return math.inf if value is None else value if self.better == "lower" else -value

    def worst(self, metrics: Iterable[Metric]) -> Metric:
        return max(metrics, key=lambda metric: self.badness(metric.value), default=Metric(None))

    def headline(self, metric: Metric, valid: bool) -> float | str | None:
        """The top-level value, which fails closed under jq: null sorts below every number, and strings above.

        An invalid run still shows how many requests it made and lost, but never a clean zero.
        """
        counted = self.unit == "count" and (bool(metric.value) or self.better != "lower")
        if metric.value is not None and (valid or counted):
            return metric.value
        return UNMEASURED if self.better == "lower" else None


def is_spending(figure: Figure) -> bool:
    return figure.unit in (TOKENS, MONEY, WORDS) and figure.better == "lower"


@dataclass(frozen=True)
class Metric:
    """`value` is None when it could not be measured, and `why` then says so. A bound of None is not known.
    `at_best` is the value if every unsure answer were right, where there is one. `clusters` is how many independent
    questions the `n` are worth, where some stand or fall together; the interval rests on that.

    Numbers are rounded here, once, so that a gate judges the value that the result shows.
    """

    value: float | None
    n: int | None = None
    ci95: tuple[float | None, float | None] | None = None
    why: str = ""
    skipped: bool = False
    quantile: float | None = None
    at_best: float | None = None
    clusters: int | None = None

    _PLACES = 6

    def __post_init__(self) -> None:
        if self.value is not None and not math.isfinite(self.value):
            object.__setattr__(self, "why", "it is not a finite number")
        object.__setattr__(self, "value", _rounded(self.value, self._PLACES))
        object.__setattr__(self, "at_best", _rounded(self.at_best, self._PLACES))
        if self.ci95:
            object.__setattr__(self, "ci95", tuple(_rounded(bound, self._PLACES) for bound in self.ci95))

    @classmethod
    def rate(cls, successes: float, n: int, why: str = "there was nothing to count") -> Metric:
        """A share of `n` trials, with its Wilson interval. `why` explains an `n` of 0."""
        return cls(successes / n, n, wilson(min(successes, n), n)) if n else cls(None, 0, why=why)

    @classmethod
    def percentile(cls, ranked: Sequence[float], q: float, why: str = "no request was timed") -> Metric:
        """The `q`th percentile of sorted values, with its one-sided bounds."""
        if not ranked:
            return cls(None, 0, why=why)
        return cls(round(ranked_percentile(ranked, q), 3), len(ranked), percentile_bounds(ranked, q), quantile=q)


class FineMetric(Metric):
    """For amounts that may be tiny, such as the cost of a reply."""

    _PLACES = FINE_PLACES


def _rounded(value: float | None, places: int) -> float | None:
    return None if value is None or not math.isfinite(value) else round(value, places)


SAMPLES = Figure("samples", "higher", "count", "requests made")
UNSURE = Figure("unsure", "lower", "count", "answers the rules cannot grade")
FAILED = Figure("failed", "lower", "count", "requests that failed")
MUST_PASS = Figure("must_pass_missed", "lower", "count", "key questions missed")
