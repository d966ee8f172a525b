"""Whether a request that a busy service turned away is sent again, and after how long."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ..core.record import Failure
from .http.status import ComeBackLater

RATE_LIMITED = "http 429"
BUSY = (RATE_LIMITED, "http 503")
MAX_RETRIES = 10
MAX_WAIT_SECONDS = 300

# It is told the service's name, the failure, and the seconds until the next try.
OnRetry = Callable[[str, Failure, float], None]

# For a service that names no wait, and gives no sign that waiting would help.
_FEW_RETRIES = 3
_FIRST_BACKOFF_SECONDS, _LONGEST_BACKOFF_SECONDS = 0.1, 30


def asked_wait(failure: Failure) -> float | None:
    """The seconds of a busy service's Retry-After."""
    return failure.seconds if isinstance(failure, ComeBackLater) and failure.cause in BUSY else None


@dataclass
class Retries:
    """What one request has used of its allowance."""

    made: int = 0
    waited: float = 0

    def take(self, failure: Failure, is_promising: bool = False) -> float | None:
        """The seconds to wait before the next try, or None if there is to be none."""
        if failure.cause not in BUSY:
            return None
        wait, most = asked_wait(failure), MAX_RETRIES
        if wait is None:
            wait = min(_FIRST_BACKOFF_SECONDS * 2**self.made, _LONGEST_BACKOFF_SECONDS)
            most = MAX_RETRIES if is_promising else _FEW_RETRIES
        if self.made >= most or self.waited + wait > MAX_WAIT_SECONDS:
            return None
        self.made += 1
        self.waited += wait
        return wait
