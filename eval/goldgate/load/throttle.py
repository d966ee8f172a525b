"""Spaces out the requests to a service that turns some away, and closes the spacing again as it accepts them."""

from __future__ import annotations

import math

_FIRST_GAP_SECONDS, _LEAST_GAP_SECONDS = 0.01, 0.001
# The two balance where one request in fourteen is turned away.
_WIDEN, _NARROW = 1.12, 0.991
# Retry-After counts whole seconds, so a 1 is also what a limit says that lifts again in a moment.
_BRIEF_SECONDS = 1.0
_MOST_GAPS, _LONGEST_ROOM_SECONDS = 16, 10.0


class Throttle:
    """It keeps no clock, and is told the time."""

    def __init__(self) -> None:
        self.gap = 0.0
        self._first_sent = math.inf
        self._last_sent = self._held_until = -math.inf
        self._accepted = 0

    def opens_at(self, retries: int) -> float:
        """When a request may leave. The more often it was turned away, the more room the service gets before it."""
        gaps = min(1 << (retries - 1), _MOST_GAPS) if retries and self._accepted else 1
        return max(self._held_until, self._last_sent + min(gaps * self.gap, _LONGEST_ROOM_SECONDS))

    def sent(self, now: float) -> None:
        self._first_sent, self._last_sent = min(self._first_sent, now), now
        self._accepted += 1
        self.gap = self.gap * _NARROW if self.gap >= _LEAST_GAP_SECONDS else 0.0

    def turned_away(self, now: float, was_spaced: bool) -> None:
        """Requests that left together, before there was a gap, say no more than one of them does."""
        self._accepted -= 1
        if not self.gap:
            self.gap = _FIRST_GAP_SECONDS
        elif was_spaced:
            # A service may turn a share away at any rate. Going far below the rate that it has served would not help.
            served_gap = (now - self._first_sent) / self._accepted if self._accepted else _BRIEF_SECONDS
            self.gap = min(self.gap * _WIDEN, max(self.gap, served_gap))

    def hold(self, now: float, seconds: float) -> None:
        """A Retry-After that is more than brief holds for every request, and not only for the one that got it."""
        if seconds > _BRIEF_SECONDS:
            self._held_until = max(self._held_until, now + seconds)
