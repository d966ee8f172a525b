"""How many requests may be in flight, and what becomes of one more."""

from __future__ import annotations

import contextlib
import math
from time import perf_counter
from typing import NamedTuple

from ..core.record import NOT_SENT, Failure
from .base import Arrival

# Sockets must leave some descriptors for the run's own files.
_SPARE_FILES = 64
# Where the hard limit is infinite, Linux still stops at the first of these and macOS at the second.
_FILE_CEILINGS = (1 << 20, 10240)


class Limit(NamedTuple):
    """`reason` names the limit and the way to raise it. The tighter of two limits is their `min`."""

    requests: float
    reason: str

    def refuse(self, ticket: int) -> Arrival:
        return not_sent(ticket, f"{self.requests:,} in flight is the most that {self.reason}")


NO_LIMIT = Limit(math.inf, "")


def not_sent(ticket: int, detail: str) -> Arrival:
    now = perf_counter()
    return Arrival(ticket, Failure(NOT_SENT, detail), now, now)


def chosen_limit(max_in_flight: int | None) -> Limit:
    return Limit(max_in_flight, "--max-in-flight allows; raise it, or lower the rate") if max_in_flight else NO_LIMIT


def claim_open_files() -> Limit:
    """Raise this process's soft limit on open files as far as it may go, and give the sockets' share of it."""
    try:
        import resource
    except ImportError:
        return NO_LIMIT
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY:
        return NO_LIMIT
    for ceiling in _FILE_CEILINGS:
        wanted = ceiling if hard == resource.RLIM_INFINITY else min(ceiling, hard)
        if wanted > soft:
            with contextlib.suppress(OSError, ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
                soft = wanted
    reason = f"the limit of {soft:,} open files allows; raise ulimit -n, or lower the rate"
    return Limit(max(soft - _SPARE_FILES, soft // 2), reason)
