"""The paired rule for tokens, cost and length. They move with any rewording, so a rise must be large and clear."""

from __future__ import annotations

import dataclasses

from ..core.figure import is_spending
from ..core.findings import Score
from .paired import Test, paired_tests
from .sides import Side
from .tolerance import SPENDING_PART, Tolerance, exceeds


def spending_metrics(baseline: Side) -> set[str]:
    """Another tool's scores are all held to the one paired rule."""
    figures = baseline.figures.values() if "goldgate" in baseline.conditions else ()
    names = {figure.name for figure in figures if is_spending(figure)}
    return names and names & {score.metric for score in baseline.scores}


def limited_spending(baseline: Side, limits: Tolerance) -> list[str]:
    """Those whose limit is not turned off."""
    names = sorted(spending_metrics(baseline))
    return [name for name in names if limits.share_of(baseline.figures[name].unit) is not None]


def spending_tests(baseline: Side, current: Side, limits: Tolerance, seed: int) -> list[Test]:
    """One for each arm as a whole, since a bill is not split by category."""
    if not (names := limited_spending(baseline, limits)):
        return []

    def scores(side: Side) -> list[Score]:
        return [score._replace(stratum="", replies=1) for score in side.scores if score.metric in names]

    def is_large(test: Test) -> bool:
        return exceeds(test.after - test.before, limits.allowed_rise(baseline.figures[test.metric].unit, test.before))

    return [
        dataclasses.replace(test, regressed=test.regressed and is_large(test), is_spending=True)
        for test in paired_tests(scores(baseline), scores(current), names, limits, seed, SPENDING_PART)
    ]
