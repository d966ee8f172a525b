"""The figures and default gates of `sweep` and `score`."""

from __future__ import annotations

from ..core.figure import FAILED, SAMPLES, Figure
from ..core.requests import LATENCY

PRECISION = Figure("precision", about="right, with a source")
CHR = Figure("chr", about="cite a gold source")
UNDER = Figure("under", "lower", about="should have refused", aliases=("under_refusal",))
OVER = Figure("over", "lower", about="should have answered")
RECALL = Figure("recall@k", about="gold sources in the first k")
MUST_PASS = Figure("must_pass_missed", "lower", "count", "key questions missed")

# Totals over the cells that count. Every other figure is the worst cell's.
COUNTS = (
    SAMPLES,
    Figure("answered", "higher", "count", "requests answered"),
    Figure("refused", "lower", "count", "requests refused"),
    FAILED,
    Figure("answerable", "higher", "count", "answerable questions asked"),
    Figure("unanswerable", "higher", "count", "unanswerable questions asked"),
    MUST_PASS,
)

SCORE_FIGURES = (
    *LATENCY.values(),
    Figure("tail_amplification", "lower", "x", "p99 / p50"),
    *(PRECISION, CHR, UNDER, OVER, RECALL),
    Figure("k", None, "count", "the k of recall@k"),
    *COUNTS,
    Figure("coverage", about="share of the gold set asked"),
)

LOAD_FIGURES = (
    Figure("offered_rps", "higher", "rps", "requests that left a second"),
    Figure("achieved_rps", "higher", "rps", "usable replies a second"),
    *(Figure(f"lag_p{q}", "lower", "ms", f"{q}% of sends were less late") for q in (50, 95, 99)),
    Figure("peak_in_flight", "lower", "count", "most requests at once"),
)

SWEEP_FIGURES = (*SCORE_FIGURES, *LOAD_FIGURES)

ACCURACY_GATES = {"precision": 0.80, "chr": 0.75, "under": 0.05, "over": 0.10}


def default_p95(rps: float) -> float:
    return 2500 if rps >= 5 else 2000
