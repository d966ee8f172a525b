"""What the loop over cases keeps for the length of a run, which may enter it many times."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from ..core.case import Case
from ..core.figure import Metric
from ..core.record import Failure, Knobs, Record
from ..core.wording import count, duration
from ..load.lane import Lane
from .context import Context

Request = tuple[Case, Knobs]
# It is given each record as it ends, and returns the best that figures can still come to, for those that it can tell.
Outlook = Callable[[Record], Mapping[str, Metric]]

# A shorter wait would not be taken for a hang.
_SHOWN_WAIT_SECONDS = 5


@dataclass
class LoopContext(Context):
    # Every item of the run, if the benchmark knows them beforehand.
    items: Sequence[Request] = ()
    # For --fail-fast, where the figures are not means over the items.
    outlook: Outlook | None = None
    # Whether the loop is asking for a benchmark of quality, which waits for a busy service and gives up on a dead one.
    is_patient: bool = False
    # For each record that the loop has handed on, its item's place in the order in which the items were begun.
    places: list[int] = field(default_factory=list)
    lanes: dict[int, Lane] = field(default_factory=dict)
    retries: Counter[str] = field(default_factory=Counter)
    _shown_wait: float = 0

    def expect(self, items: Sequence[Request]) -> None:
        self.items = items
        self.progress.expect(len(items))

    def note_retry(self, name: str, failure: Failure, wait: float) -> None:
        if not self.retries:
            self.progress.say(f"{name} is busy ({failure.cause}). Retrying in {duration(wait)}, and slowing down.")
        elif wait >= max(_SHOWN_WAIT_SECONDS, 2 * self._shown_wait):
            self.progress.say(f"{name} is busy ({failure.cause}). Retrying in {duration(wait)}.")
        self._shown_wait = max(self._shown_wait, wait)
        self.retries[failure.cause] += 1
        self.conditions["retried_requests"] = sum(self.retries.values())

    def retry_notes(self) -> list[str]:
        if not self.retries:
            return []
        causes = ", ".join(f"{cause}: {n:,}" for cause, n in self.retries.most_common())
        retried = count(sum(self.retries.values()), "request")
        return [f"Retried {retried} that a busy service turned away ({causes}). The waiting is in no reply's time."]
