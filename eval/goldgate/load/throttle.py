"""Spaces out the requests to a service that turns some away, and closes the spacing again as it accepts them."""

from __future__ import annotations

import math

_FIRST_GAP_SECONDS, _LEAST_GAP_SECONDS = 0.01, 0.001
# The two balance where one request in six is turned away. A service that turns away fewer hardly slows the run.
_WIDEN, _NARROW = 1.12, 0.98
# Retry-After counts whole seconds, so a 1 is also what a limit says that lifts again in a moment.
_BRIEF_SECONDS = 1.0


class Throttle:
    """`opens_at` is when the next request may leave. It keeps no clock, and is told the time."""

    def __init__(self) -> None:
        self.opens_at = -math.inf
        self.gap = 0.0

    def sent(self, now: float) -> None:
        self.opens_at = now + self.gap
        self.gap = self.gap * _NARROW if self.gap >= _LEAST_GAP_SECONDS else 0.0

    def turned_away(self, wait: float, was_spaced: bool) -> None:
        """Requests that left together, before there was a gap, say no more than one of them does."""
        if not self.gap:
            self.gap = _FIRST_GAP_SECONDS
        elif was_spaced:
            self.gap = min(self.gap * _WIDEN, max(wait, _BRIEF_SECONDS))

    def hold(self, now: float, seconds: float) -> None:
        """A Retry-After that is more than brief holds for every request, and not only for the one that got it."""
        if seconds > _BRIEF_SECONDS:
            self.opens_at = max(self.opens_at, now + seconds)
