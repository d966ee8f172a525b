"""The checks, figures and default gates of `sweep`, `score` and `capacity`."""

from __future__ import annotations

from ....checks.check import Check, Rules
from ....checks.chr import citation_hits
from ....checks.correctness import assess, gold_among
from ....checks.over import over
from ....checks.precision import precision
from ....checks.recall import recall
from ....checks.under import under
from ....core.case import Case
from ....core.figure import FAILED, MUST_PASS, SAMPLES, UNSURE, Figure
from ....core.record import Reply
from ....core.requests import LATENCY
from ....runner.conversations import THROUGHOUT

# The checks whose figures every cell has.
ANSWER_CHECKS = (precision, citation_hits, under, over, recall)
# Whether a question was handled as its gold row expects. It gives the misses and the scores, and is no figure.
CORRECT = Check(Figure("correct"), assess)


def _source_was_retrieved(case: Case, reply: Reply, rules: Rules) -> float | None:
    if not (reply.refused and case.answerable and case.gold_citations) or reply.retrieved_ids is None:
        return None
    return float(bool(gold_among(case, reply, reply.retrieved_ids)))


# Of the refusals of answerable questions, those that had a gold source at hand. The diagnosis reads it.
REFUSED_WITH_SOURCE = Check(Figure("refused with source"), _source_was_retrieved)
CELL_CHECKS = (CORRECT, *ANSWER_CHECKS, REFUSED_WITH_SOURCE)

# Totals over the cells that count. Every other figure is the worst cell's.
COUNTS = (
    SAMPLES,
    Figure("answered", "higher", "count", "requests answered"),
    Figure("refused", "lower", "count", "requests refused"),
    UNSURE,
    FAILED,
    Figure("answerable", "higher", "count", "answerable questions asked"),
    Figure("unanswerable", "higher", "count", "unanswerable questions asked"),
    MUST_PASS,
)

SCORE_FIGURES = (
    *LATENCY.values(),
    Figure("tail_amplification", "lower", "x", "p99 / p50"),
    *(check.figure for check in ANSWER_CHECKS),
    THROUGHOUT,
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
