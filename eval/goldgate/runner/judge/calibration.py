"""How a judge compares with people on the same answers, and whether that is enough for a pass to rest on."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping

from ...core.figure import Metric
from ...core.wording import count
from ...gold.verdicts import Verdict, Verdicts
from ...stats.agreement import kappa, kappa_interval

FEWEST_ANSWERS = 30
# Of right ones and of wrong ones. Without both, a judge that always says the same would look perfect.
FEWEST_OF_EACH = 10
LEAST_KAPPA = 0.6
MOST_FALSE_PASSES = 0.2


class Calibration:
    def __init__(self, pairs: Iterable[tuple[bool, bool]]) -> None:
        """Each pair has people's verdict on an answer, and then the judge's."""
        seen = Counter(pairs)
        counts = [[seen[people, judge] for judge in (False, True)] for people in (False, True)]
        self.wrong, self.right = map(sum, counts)
        self.n = self.wrong + self.right
        why = "no answer has the verdicts of both people and the judge"
        self.agreement = Metric.rate(counts[0][0] + counts[1][1], self.n, why)
        self.false_passes = Metric.rate(counts[0][1], self.wrong, "people failed no answer" if self.n else why)
        self.kappa = Metric(None, self.n, why="all verdicts are the same" if self.n else why)
        if found := kappa(counts):
            self.kappa = Metric(found[0], self.n, kappa_interval(counts))

    @property
    def has_enough(self) -> bool:
        return self.n >= FEWEST_ANSWERS and min(self.wrong, self.right) >= FEWEST_OF_EACH

    @property
    def fault(self) -> str:
        """Why no pass may rest on the judge, or "" if one may."""
        if not self.has_enough:
            return (
                f"which was compared with people on {count(self.n, 'answer')} ({self.right:,} right, {self.wrong:,} "
                f"wrong) and needs {FEWEST_ANSWERS}, with {FEWEST_OF_EACH} of each kind"
            )
        if (value := self.kappa.value or 0) < LEAST_KAPPA:
            return f"which agrees poorly with people: kappa is {value:.2f}, and needs {LEAST_KAPPA}"
        if (value := self.false_passes.value or 0) > MOST_FALSE_PASSES:
            return f"which passes {value:.0%} of the answers that people fail, and may pass {MOST_FALSE_PASSES:.0%}"
        return ""

    def lacking(self) -> int:
        """About how many more answers give enough of each kind, at the shares seen so far."""
        for_each = ((FEWEST_OF_EACH - had) * (self.n + 2) / (had + 1) for had in (self.wrong, self.right))
        return math.ceil(max(0, FEWEST_ANSWERS - self.n, *for_each))

    def in_words(self) -> str:
        named = {"agreement": self.agreement, "kappa": self.kappa, "false passes": self.false_passes}
        return ", ".join(
            f"{name} {one.value:.2f} ({one.ci95[0]:.2f} to {one.ci95[1]:.2f})"
            for name, one in named.items()
            if one.ci95
        )


def calibrate(judged: Mapping[str, Verdict], store: Verdicts) -> Calibration:
    """On every answer, of whichever run, on which the judge was sure and people agree."""
    pairs = ((store.agreed(key), verdict.right) for key, verdict in judged.items())
    return Calibration((people, judge) for people, judge in pairs if people is not None and judge is not None)
