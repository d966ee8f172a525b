"""What a benchmark that cannot hold a conversation does with its later turns, which mean nothing alone."""

from __future__ import annotations

from collections.abc import Sequence

from ..core.case import Case
from ..core.wording import count
from ..load.conversation import openers
from .config import predictions_path
from .context import Context

WHO_ASKS = "only `sweep`, `run capacity` and a `run qa` that grades answers hold a conversation"


def without_follow_ups(cases: Sequence[Case], context: Context) -> Sequence[Case]:
    """A file of predictions may answer any turn."""
    later = {case.qid for case in cases if case.turn > 1}
    if not later or predictions_path(context.config):
        return cases
    context.out_of_scope |= later
    context.notes.append(f"Left out {count(len(later), 'later turn')}, since {WHO_ASKS}.")
    return openers(cases)
