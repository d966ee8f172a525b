"""What is sent, and when. Nothing here reads a clock."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..core.case import Case
from ..core.record import Knobs
from .shard import WHOLE, Shard


class Send(NamedTuple):
    """A request that is due `at` seconds after the start."""

    at: float
    case: Case
    knobs: Knobs
    rps: float | None = None


@dataclass(frozen=True)
class Step:
    """A stretch at one rate. In each round, every configuration is asked the same question.

    With a `poisson` seed the gaps between requests are random, and otherwise equal.
    """

    rps: float
    rounds: int
    cases: Sequence[Case]
    configurations: Sequence[Knobs]
    poisson: int | None = None
    shard: Shard = WHOLE

    @property
    def requests(self) -> int:
        """Those of this shard."""
        return len(self._turns) * len(self.configurations)

    @property
    def seconds(self) -> float:
        return self.rounds * len(self.configurations) / self.rps

    @property
    def asked(self) -> set[str]:
        """The ids of the questions that this shard asks."""
        return {self.cases[turn % len(self.cases)].qid for turn in self._turns[: len(self.cases)]}

    @property
    def _turns(self) -> range:
        return range(self.shard.number - 1, self.rounds, self.shard.parts)

    def __iter__(self) -> Iterator[Send]:
        width, turns = len(self.configurations), self._turns
        for index, at in enumerate(self._times(self.rounds * width)):
            turn, place = divmod(index, width)
            if turn in turns:
                # The configurations take turns to go first, since the first to ask may warm a cache for the others.
                yield Send(
                    at, self.cases[turn % len(self.cases)], self.configurations[(turn + place) % width], self.rps
                )

    def _times(self, requests: int) -> Iterator[float]:
        """Poisson arrivals that are held to their count and span, so that a short run still offers its rate."""
        if self.poisson is None:
            yield from (index / self.rps for index in range(requests))
            return
        chance, left = random.Random(f"{self.poisson} {self.rps}"), 1.0
        for remaining in range(requests, 0, -1):
            # The next of `remaining` uniform points, drawn without holding the others.
            left *= (1 - chance.random()) ** (1 / remaining)
            yield (1 - left) * self.seconds


def rounds_for(rps: float, seconds: float | None, questions: int, configurations: int) -> int:
    """Whole rounds that fill `seconds`, or without it one round a question."""
    return questions if seconds is None else max(1, math.ceil(round(rps * seconds / configurations, 9)))
