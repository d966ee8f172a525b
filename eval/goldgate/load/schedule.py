"""What is sent, and when. Nothing here reads a clock."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..core.case import Case
from ..core.record import Knobs
from .order import conversations
from .shard import WHOLE, Shard


class Send(NamedTuple):
    """A request that is due `at` seconds after the start. If it opens a conversation, `turns` has all of that."""

    at: float
    case: Case
    knobs: Knobs
    rps: float | None = None
    turns: Sequence[Case] = ()


@dataclass(frozen=True)
class Step:
    """A stretch at one rate. In each round, every configuration is asked the same question, or starts the same
    conversation. The rate counts those starts, and not a conversation's later turns.

    With a `poisson` seed the gaps between requests are random, and otherwise equal.
    """

    rps: float
    rounds: int
    cases: Sequence[Case]
    configurations: Sequence[Knobs]
    poisson: int | None = None
    shard: Shard = WHOLE

    @property
    def starts(self) -> int:
        """The sends of this shard that the rate counts."""
        return len(self._rounds) * len(self.configurations)

    @property
    def requests(self) -> int:
        """Those of this shard, with every turn."""
        sizes = [len(item) for item in self._cycle]
        cycles, rest = divmod(len(self._rounds), len(self._items))
        return (cycles * sum(sizes) + sum(sizes[:rest])) * len(self.configurations)

    @property
    def seconds(self) -> float:
        """The span of the starts."""
        return self.rounds * len(self.configurations) / self.rps

    @property
    def asked(self) -> set[str]:
        """The ids of the questions that this shard asks."""
        return {case.qid for item in self._cycle for case in item}

    @cached_property
    def _items(self) -> list[list[Case]]:
        return conversations(self.cases)

    @property
    def _cycle(self) -> list[list[Case]]:
        """What this shard asks in its first rounds. Any further ones ask the same again."""
        return [self._items[number % len(self._items)] for number in self._rounds[: len(self._items)]]

    @property
    def _rounds(self) -> range:
        return range(self.shard.number - 1, self.rounds, self.shard.parts)

    def __iter__(self) -> Iterator[Send]:
        width, rounds, items = len(self.configurations), self._rounds, self._items
        for index, at in enumerate(self._times(self.rounds * width)):
            number, place = divmod(index, width)
            if number in rounds:
                item = items[number % len(items)]
                # The configurations take turns to go first, since the first to ask may warm a cache for the others.
                knobs = self.configurations[(number + place) % width]
                yield Send(at, item[0], knobs, self.rps, item if item[0].conversation else ())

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


def rounds_for(rps: float, seconds: float | None, items: int, configurations: int) -> int:
    """Whole rounds that fill `seconds`, or without it one round for each question or conversation."""
    return items if seconds is None else max(1, math.ceil(round(rps * seconds / configurations, 9)))
