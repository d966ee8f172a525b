"""One process's part of a run that several share, and the moment at which they all begin."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import datetime

from ..core import values

MAX_SHARDS = 10_000


@dataclass(frozen=True)
class Shard:
    """Part `number` of `parts`, from 1."""

    number: int
    parts: int

    def __str__(self) -> str:
        return f"{self.number}/{self.parts}"


WHOLE = Shard(1, 1)


def read_shard(raw: object) -> Shard:
    found = re.fullmatch(r"(\d{1,9}) ?/ ?(\d{1,9})", str(raw).strip())
    if not found or not 1 <= int(found[1]) <= int(found[2]) <= MAX_SHARDS:
        raise ValueError(f"Write i/n with i from 1 to n, such as 2/4. n can be up to {MAX_SHARDS:,}.")
    return Shard(int(found[1]), int(found[2]))


def read_moment(raw: object) -> float:
    """Unix seconds. A date must name its zone, since the machines of a run need not share one."""
    try:
        return values.between(1e9, 1e11)(raw)
    except ValueError:
        pass
    try:
        moment = datetime.fromisoformat(re.sub("[Zz]$", "+00:00", str(raw).strip()))
    except ValueError:
        moment = None
    if moment is None or moment.tzinfo is None:
        raise ValueError("Write Unix seconds, as $(($(date +%s) + 30)) gives, or a time such as 2030-01-31T12:00:00Z.")
    return moment.timestamp()
