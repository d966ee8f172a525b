"""A reply's error status as a failure, with the wait that its headers ask for."""

from __future__ import annotations

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass

from ...core.record import Failure, RequestFailed
from .call import Head

_NUMBER = re.compile(r"\d{1,15}(\.\d+)?")


@dataclass(frozen=True)
class ComeBackLater(Failure):
    """A failure whose reply said how many seconds to wait. The wait is for this run only, and is not stored."""

    seconds: float


def status_error(head: Head, detail: str) -> RequestFailed:
    cause, seconds = f"http {head.status}", retry_after(head.headers, time.time())
    return raised(Failure(cause, detail) if seconds is None else ComeBackLater(cause, detail, seconds))


def raised(failure: Failure) -> RequestFailed:
    """The error that carries this very failure."""
    error = RequestFailed(failure.cause, failure.detail)
    error.failure = failure
    return error


def retry_after(headers: Mapping[str, str], unix_now: float) -> float | None:
    """The seconds that `retry-after-ms` or `Retry-After` asks for. None if neither can be read."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        # A proxy may repeat the header, and the values are then joined with a comma.
        if number := _NUMBER.fullmatch(headers.get(name, "").partition(",")[0].strip()):
            return float(number[0]) / per_second
    if "retry-after" not in headers or (until := unix_time(headers["retry-after"])) is None:
        return None
    # By the server's own clock where it tells it, since the two machines may disagree.
    return max(until - (unix_time(headers.get("date", "")) or unix_now), 0.0)


def unix_time(date: str) -> float | None:
    from email.utils import mktime_tz, parsedate_tz  # Slow to import, and few runs need it.

    try:
        parts = parsedate_tz(date)
        return mktime_tz(parts) if parts else None
    except (ValueError, OverflowError, IndexError, UnboundLocalError):  # Python 3.9 raises the last two on odd dates.
        return None
