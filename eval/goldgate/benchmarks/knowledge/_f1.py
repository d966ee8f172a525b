"""The figures of a system that finds things: precision, recall and F1."""

from __future__ import annotations

from ...core.figure import Figure, Metric
from ...core.findings import Column
from ...stats.counts import Counts
from ...stats.proportions import wilson

COUNT_COLUMNS = (
    Column("tp", "right", "count"),
    Column("fp", "false", "count"),
    Column("fn", "missed", "count"),
    Column("precision", "precision", "rate"),
    Column("recall", "recall", "rate"),
    Column("f1", "F1", "rate"),
)


def detection_figures(things: str) -> tuple[Figure, ...]:
    return (
        Figure("precision", about=f"reported {things} that are real"),
        Figure("recall", about=f"real {things} that were reported"),
        Figure("f1", about="precision and recall in one"),
        Figure("tp", "higher", "count", f"{things} reported rightly"),
        Figure("fp", "lower", "count", f"{things} reported falsely"),
        Figure("fn", "lower", "count", f"{things} missed"),
    )


def detection_metrics(counts: Counts, things: str) -> dict[str, Metric]:
    """With Wilson intervals. F1 rises with the share tp / (tp + fp + fn), so that share's bounds give its own."""
    tp, fp, fn = counts
    low, high = (2 * bound / (1 + bound) for bound in wilson(tp, sum(counts)))
    return {
        "precision": Metric.rate(tp, tp + fp, f"the system reported no {things}"),
        "recall": Metric.rate(tp, tp + fn, f"there were no {things} to find"),
        "f1": Metric(counts.f1, sum(counts), (low, high))
        if any(counts)
        else Metric(None, 0, why=f"there were no {things}"),
        **{name: Metric(n) for name, n in counts._asdict().items()},
    }
