"""Live conversations under load: the pause between their turns, and what the rate then counts."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ....core import values
from ....core.case import Case
from ....core.figure import Figure
from ....core.gates import Gates
from ....core.options import option
from ....core.wording import duration
from ....load.schedule import Step
from ....runner.conversations import shown_figures, turns_of

_PAUSE_SECONDS = 1.0
_OF_STARTS = {
    "offered_rps": "begun a second; later turns do not count",
    "achieved_rps": "answered to the last turn, a second",
}


@dataclass(frozen=True)
class TurnsConfig:
    turn_pause: float | None = option(
        None,
        values.between(0, 3600),
        f"in a conversation, wait this long after a reply before the next turn (default {_PAUSE_SECONDS:g})",
        "SECONDS",
        must_match="latency",
    )

    @property
    def pause(self) -> float:
        return _PAUSE_SECONDS if self.turn_pause is None else self.turn_pause


def load_figures(figures: Sequence[Figure], gold: Collection[Case], gates: Gates) -> tuple[Figure, ...]:
    abouts = _OF_STARTS if later_turns(gold) else {}
    shown = shown_figures(figures, turns_of(gold), gates)
    return tuple(dataclasses.replace(one, about=abouts.get(one.name, one.about)) for one in shown)


def later_turns(cases: Collection[Case]) -> int:
    """Those of the longest conversation."""
    return max(max(case.turn for case in cases) - 1, 0)


def rate_counts(cases: Collection[Case]) -> str:
    if not later_turns(cases):
        return "requests"
    return "conversations" if all(case.conversation for case in cases) else "conversations and single questions"


def rate_notes(step: Step, pause: float) -> list[str]:
    if not later_turns(step.cases):
        return []
    after = f"{duration(pause)} after" if pause else "right after"
    return [
        f"The rate counts {rate_counts(step.cases)} as they start. Each later turn follows {after} the reply before "
        f"it, which makes {step.requests / step.starts:.3g} requests for each start."
    ]
