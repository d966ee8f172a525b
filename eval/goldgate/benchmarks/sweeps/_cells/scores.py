"""The per-question scores of `sweep` and `score`: whether each question was handled correctly."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ....checks.correctness import Outcome
from ....checks.tally import Asked
from ....core.findings import SELECTED, Score, arm_name
from .cells import Judged


def sweep_scores(cells: Sequence[Judged], selected: bool) -> Iterator[Score]:
    """An arm is a configuration at all its rates, so that answers can be compared across loads.

    The one that --select chose is what would ship, and is compared as such even if the next run chooses another.
    """
    found: dict[tuple[str, str], list[Asked]] = {}
    for judged in cells:
        arm = SELECTED if selected else arm_name(judged.cell.knobs)
        for qid, asked in judged.cell.tally.questions.items():
            if asked.marks:
                found.setdefault((arm, qid), []).append(asked)
    for (arm, qid), at_rates in found.items():
        shares = [asked.share(lambda mark: mark.outcome is Outcome.CORRECT) for asked in at_rates]
        answer = min((claim for asked in at_rates for claim, _ in asked.wrong), default=at_rates[0].answer)
        yield Score(qid, arm, at_rates[0].case.category, "correct", sum(shares) / len(shares), answer)
