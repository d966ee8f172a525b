"""`goldgate sweep`: loads and grades a pipeline."""

from __future__ import annotations

from collections.abc import Sequence

from ..benchmarks.sweeps.sweep import Sweep
from .measure import measure_command


def main(argv: Sequence[str]) -> int:
    return measure_command(Sweep(), "sweep", argv)
