"""Chooses the next rate in the search for the highest one that holds. Nothing here reads a clock."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

# The search ends when the lowest rate that broke is within this factor of the highest that held.
RESOLUTION = 1.05

# `behind`: the harness could not offer the rate, so the step says nothing of the target.
Ending = Literal["held", "broke", "behind"]


class Attempt(NamedTuple):
    """A confirming attempt runs for longer."""

    rps: float
    confirming: bool = False


@dataclass(frozen=True)
class Search:
    """What is known after some attempts, in their order."""

    lowest: float
    highest: float
    history: Sequence[tuple[Attempt, Ending]] = ()

    def after(self, attempt: Attempt, ending: Ending) -> Search:
        return Search(self.lowest, self.highest, (*self.history, (attempt, ending)))

    @property
    def ceiling(self) -> float | None:
        """The lowest rate that did not hold. One where the harness fell behind is given a second try."""
        behind = [attempt for attempt, ending in self.history if ending == "behind"]
        broke = [attempt for attempt, ending in self.history if ending == "broke"]
        return min(
            (attempt.rps for attempt in [*broke, *(one for one in behind if behind.count(one) > 1)]), default=None
        )

    @property
    def best(self) -> float | None:
        """The highest rate that held, below every rate that did not."""
        ceiling = self.ceiling or math.inf
        return max((one.rps for one, ending in self.history if ending == "held" and one.rps < ceiling), default=None)

    @property
    def confirmation(self) -> Attempt | None:
        """The attempt that would confirm the best rate, unless that is done or there is none."""
        attempt = Attempt(self.best, True) if self.best else None
        return None if (attempt, "held") in self.history else attempt

    @property
    def narrow(self) -> bool:
        """Whether there is no rate left to try."""
        best, ceiling = self.best, self.ceiling
        if best is None:
            return ceiling is not None
        return best >= self.highest if ceiling is None else ceiling <= best * RESOLUTION

    @property
    def next(self) -> Attempt | None:
        """The rate doubles until it breaks, the gap is then halved, and the best is confirmed."""
        best, ceiling = self.best, self.ceiling
        if self.narrow:
            return self.confirmation
        if best is None:
            return Attempt(self.lowest)
        return Attempt(min(2 * best, self.highest) if ceiling is None else float(f"{math.sqrt(best * ceiling):.3g}"))
