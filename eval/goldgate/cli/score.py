"""`goldgate score`: grades a trace that exists."""

from __future__ import annotations

from collections.abc import Sequence

from ..benchmarks.sweeps.score import Score
from .measure import measure_command


def main(argv: Sequence[str]) -> int:
    return measure_command(Score(), "score", argv)
