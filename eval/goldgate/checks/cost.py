"""What a reply costs, from the service's own counts of tokens and the user's prices."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ..core import values
from ..core.case import Case
from ..core.errors import InputError
from ..core.figure import MONEY, Figure
from ..core.options import nested, option
from ..core.record import Reply, Usage
from .check import Rules
from .registry import builtin_check

HOW_TO_PRICE = "checks: {cost: {input_per_million: 3, output_per_million: 15}}"

_price = values.between(0, 1e9)


@dataclass(frozen=True)
class Prices:
    input_per_million: float | None = option(None, _price, "the price of a million tokens of the prompt")
    output_per_million: float | None = option(None, _price, "the price of a million tokens of the answer")
    cached_per_million: float | None = option(None, _price, "that of cached prompt tokens (default: as the others)")

    def __post_init__(self) -> None:
        if (self.input_per_million is None) != (self.output_per_million is None):
            raise InputError("checks.cost needs both input_per_million and output_per_million. Add the other.")

    def of(self, usage: Usage) -> float | None:
        """None without prices, or where they differ and the service gives only a total."""
        if self.input_per_million is None or self.output_per_million is None:
            return None
        if usage.input_tokens is None and self.input_per_million != self.output_per_million:
            return None
        cached_price = self.input_per_million if self.cached_per_million is None else self.cached_per_million
        given = usage.input_tokens or 0
        prompt = (given - usage.cached_tokens) * self.input_per_million + usage.cached_tokens * cached_price
        return (prompt + (usage.total_tokens - given) * self.output_per_million) / 1e6


def _by_provider(raw: object) -> dict[str, Prices]:
    if not isinstance(raw, Mapping):
        raise ValueError("Put each provider's name under it, and its prices under the name.")
    return {str(name): nested(Prices, str(name))(prices) for name, prices in raw.items()}


@dataclass(frozen=True)
class CostSettings(Prices):
    providers: Mapping[str, Prices] | None = option(None, _by_provider, "other prices, by the reply's provider")

    @property
    def has_prices(self) -> bool:
        return self.input_per_million is not None or bool(self.providers)

    def of_reply(self, reply: Reply) -> float | None:
        """A refusal without usage is taken to have asked no model."""
        if reply.usage is None:
            return 0 if reply.refused and self.has_prices else None
        return (self.providers or {}).get(reply.provider or "", self).of(reply.usage)


@builtin_check(
    Figure("cost", "lower", MONEY, "a reply, at your prices"),
    adds_up="mean",
    needs_usage=True,
    by_baseline=True,
    settings=CostSettings,
    needs_settings=f"It needs your prices, as in {HOW_TO_PRICE}.",
    unmeasured=f"a price, or the counts of input and output tokens, are missing; set {HOW_TO_PRICE} in goldgate.yaml, "
    "and check reply.usage",
    remedy="Retrieve fewer or shorter chunks, lower max_tokens, or use a cheaper model. Among several configurations, "
    "--select cheapest finds the cheapest that passes.",
)
def cost(case: Case, reply: Reply, rules: Rules) -> float | None:
    settings: CostSettings = rules.settings["cost"]
    return settings.of_reply(reply)
