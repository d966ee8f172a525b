"""--budget: ends a run once its replies have cost that much."""

from __future__ import annotations

from collections.abc import Sequence

from ..checks.check import Rules
from ..checks.cost import HOW_TO_PRICE, CostSettings, cost
from ..core.errors import InputError, RunStopped
from ..core.figure import FINE_PLACES, MONEY
from ..core.gates import limit_text
from ..core.record import Record
from ..core.wording import amount

# A budget that cannot be counted limits nothing. A few answers without usage may be a guardrail's own.
_MOST_UNPRICED = 10


class Budget:
    def __init__(self, limit: float, rules: Rules) -> None:
        self._prices: CostSettings = rules.settings.get(cost.name) or CostSettings()
        if not self._prices.has_prices:
            raise InputError(f"--budget needs your prices. Put them in goldgate.yaml, as in {HOW_TO_PRICE}.")
        self._limit, self._spent = limit, 0.0
        self._priced = self._unpriced = 0

    @property
    def left(self) -> float:
        return self._limit - self._spent

    def __call__(self, records: Sequence[Record], rows: bytes) -> None:
        for reply in (record.reply for record in records if record.reply):
            if (price := self._prices.of_reply(reply)) is None:
                self._unpriced += 1
            elif reply.usage and reply.usage.total_tokens:
                self._priced += 1
                self._spent += price
            elif not (reply.refused or self._priced):
                # No tokens may mean a cached answer, but some gateways give 0 for every one.
                self._unpriced += 1
        if round(self._spent, FINE_PLACES) >= self._limit:
            raise RunStopped(
                f"The run was ended: it had spent {amount(self._spent, MONEY)}, and --budget is "
                f"{limit_text(self._limit, MONEY)}. Raise that, or ask fewer questions."
            )
        if self._unpriced >= max(_MOST_UNPRICED, self._priced):
            raise RunStopped(
                f"The run was ended, since --budget cannot be counted: for most answers, {cost.unmeasured}."
            )
