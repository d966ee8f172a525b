"""Reads the memory of this machine's NVIDIA GPUs through `nvidia-smi`."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..core.record import RequestFailed
from ..core.wording import clip
from .process import run_command
from .samplers import NO_SAMPLE, SAMPLE_SECONDS

_QUERY = ("nvidia-smi", "--query-gpu=index,name,memory.used,memory.total", "--format=csv,noheader,nounits")
_ROW = re.compile(r"^ *(\d{1,4}), *(.+), *([^,\n]+), *([^,\n]+?) *$", re.M)


class Gpu(NamedTuple):
    """Sizes are in MB of 2**20 bytes. One that the driver does not give, as under unified memory, is None."""

    number: int
    name: str
    used_mb: float | None
    total_mb: float | None


def read_gpus() -> list[Gpu]:
    """Every GPU, with what all processes use of it. Raises RequestFailed."""
    try:
        ran = run_command(_QUERY, SAMPLE_SECONDS)
    except OSError as error:
        problem = "is not installed" if isinstance(error, FileNotFoundError) else "cannot be run, or does not end"
        raise RequestFailed(NO_SAMPLE, f"nvidia-smi {problem}") from None
    if ran.code or not (rows := _ROW.findall(ran.stdout)):
        raise RequestFailed(NO_SAMPLE, f"nvidia-smi lists no GPU: {clip(ran.stdout + ran.stderr, 120).rstrip('.')}")
    return [Gpu(int(number), name, _size(used), _size(total)) for number, name, used, total in rows]


def _size(text: str) -> float | None:
    return float(text) if re.fullmatch(r"\d{1,12}(\.\d+)?", text.strip()) else None
