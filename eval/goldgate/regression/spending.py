"""The paired rule for tokens and cost. They move with any rewording, so a rise must be large as well as clear."""

from __future__ import annotations

import dataclasses

from ..core.findings import Score
from .paired import Test, paired_tests
from .sides import Side
from .tolerance import SPENDING_PART, Tolerance, exceeds


def spending_metrics(baseline: Side) -> set[str]:
    """Another tool's scores are all held to the one paired rule."""
    figures = baseline.figures.values() if "goldgate" in baseline.conditions else ()
    names = {figure.name for figure in figures if figure.is_spending}
    return names and names & {score.metric for score in baseline.scores}


def spending_tests(baseline: Side, current: Side, limits: Tolerance, seed: int) -> list[Test]:
    """One for each arm as a whole, since a bill is not split by category."""
    if limits.usage is None or not (names := spending_metrics(baseline)):
        return []

    def scores(side: Side) -> list[Score]:
        return [score._replace(stratum="", replies=1) for score in side.scores if score.metric in names]

    return [
        dataclasses.replace(
            test, regressed=test.regressed and exceeds(test.after, test.before * (1 + limits.usage)), is_spending=True
        )
        for test in paired_tests(scores(baseline), scores(current), names, limits, seed, SPENDING_PART)
    ]
