"""--repeat: the setting that asks each question several times."""

from __future__ import annotations

from dataclasses import dataclass

from ..core import values
from ..core.options import option

MAX_REPEAT = 1000


def _times(raw: object) -> int | None:
    """Once is as good as unset, so that such a run resumes and compares as a plain one."""
    times = values.whole(1, MAX_REPEAT)(raw)
    return times if times > 1 else None


@dataclass(frozen=True)
class RepeatConfig:
    repeat: int | None = option(
        None,
        _times,
        "ask each question this many times, to tell a break from a flake; it still counts once (default 1)",
        "N",
        excludes=("duration", "predictions"),
    )
