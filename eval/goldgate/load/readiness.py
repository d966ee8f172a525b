"""Waits for a service that is still starting."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from ..core.case import Case
from ..core.record import Knobs, RequestFailed
from ..core.wording import duration
from ..targets.base import Service
from .conversation import openers
from .open_loop import REAL_CLOCK, Clock, ask

_PAUSE_SECONDS = 0.5


def wait_ready(
    service: Service, cases: Sequence[Case], knobs: Knobs, seconds: float, timeout: float, clock: Clock = REAL_CLOCK
) -> None:
    """Ask until one reply can be read. An open port or a health check would not show that the index is loaded."""
    deadline = clock.now() + seconds
    for case in itertools.cycle(openers(cases)):
        failure = ask(service, case, knobs, min(timeout, max(deadline - clock.now(), _PAUSE_SECONDS)), clock).failure
        if failure is None:
            return
        if clock.now() >= deadline:
            raise RequestFailed("not ready", f"no usable reply came within {duration(seconds)} ({failure})")
        clock.sleep(max(0, min(_PAUSE_SECONDS, deadline - clock.now())))
