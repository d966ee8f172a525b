"""Precision, recall and F1 from the counts of a detector's outcomes."""

from __future__ import annotations

from typing import NamedTuple


class Counts(NamedTuple):
    """A figure is None where it would divide by zero."""

    tp: int = 0
    fp: int = 0
    fn: int = 0

    @property
    def precision(self) -> float | None:
        return self.tp / (self.tp + self.fp) if self.tp or self.fp else None

    @property
    def recall(self) -> float | None:
        return self.tp / (self.tp + self.fn) if self.tp or self.fn else None

    @property
    def f1(self) -> float | None:
        return 2 * self.tp / (2 * self.tp + self.fp + self.fn) if any(self) else None

    def to_json(self) -> dict[str, float | None]:
        rates = {"precision": self.precision, "recall": self.recall, "f1": self.f1}
        rounded = {name: None if rate is None else round(rate, 6) for name, rate in rates.items()}
        return {**self._asdict(), **rounded}
