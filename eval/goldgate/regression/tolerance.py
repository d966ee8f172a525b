"""The limits of the rules that compare two runs, as users write them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ..core import values
from ..core.errors import suggestion
from ..core.figure import TOKENS, WORDS

_READERS = {
    "alpha": values.between(0.0001, 0.5),
    "dz": values.between(0, 100),
    "p95": values.between(0, 10),
    "p95_ms": values.between(0, 1e9),
    "rate": values.share,
    "usage": values.between(0, 1000),
    "length": values.between(0, 1000),
}
# A polite sentence more is never a regression, however short the replies were.
_LEAST_RISE = {TOKENS: 30, WORDS: 25}


# The parts of `alpha` that the other tests get, where they apply. The paired rule has the rest.
# Seven slow requests against none have a p of up to 1/128, which the tail's part just admits.
TAIL_PART, SPEED_PART, RATES_PART, SPENDING_PART = 0.16, 0.02, 0.02, 0.02


@dataclass(frozen=True)
class Tolerance:
    """`p95`, `length`, and `usage` for tokens and cost, are shares of the baseline's. None turns that part off."""

    alpha: float = 0.05
    dz: float = 0.2
    p95: float | None = 0.15
    p95_ms: float = 5.0
    rate: float | None = 0.02
    usage: float | None = 0.25
    length: float | None = 2.0

    def share_of(self, unit: str) -> float | None:
        """For what a reply uses up."""
        return self.length if unit == WORDS else self.usage

    def allowed_rise(self, unit: str, was: float) -> float:
        return max(was * (self.share_of(unit) or 0), _LEAST_RISE.get(unit, 0))


def read_tolerance(raw: object) -> dict[str, float | None]:
    """Only the limits that are named, so that a flag adds to what a file pins."""
    if isinstance(raw, Mapping):
        return {str(name).strip(): _limit(str(name).strip(), limit) for name, limit in raw.items()}
    limits: dict[str, float | None] = {}
    for name, _, text in (part.partition("=") for part in values.text(raw).split(",")):
        limit = _limit(name.strip(), text)
        if limits.setdefault(name.strip(), limit) != limit:
            raise ValueError(f"It has two limits for {name.strip()}. Keep one.")
    return limits


def _limit(name: str, raw: object) -> float | None:
    if name not in _READERS:
        raise ValueError(f"Write name=limit, such as p95=0.25,rate=0.01. {suggestion(name, _READERS)}")
    may_be_off = name in ("p95", "rate", "usage", "length")
    if may_be_off and (raw is None or raw is False or str(raw).strip().lower() == "off"):
        return None
    try:
        return _READERS[name](raw)
    except ValueError as error:
        example = " Write 0.15 for 15%, or off." if may_be_off else ""
        raise ValueError(f"For {name}: {error}{example}") from None


def exceeds(value: float, limit: float) -> bool:
    """Whether a value is over a limit by more than floats lose: 0.92 - 0.90 does not exceed 0.02."""
    return value > limit + 1e-9 * abs(limit) + 1e-15
