"""The paired rule: compares two sets of scores question by question. A cluster of questions counts as one."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from ..core.findings import Score
from ..stats.change import Spread, at_least_p, detectable_drop
from ..stats.sign_flips import draws_for, sign_flip_p
from .family import Kind, Member, adjust
from .pairs import Group, Pair, are_shares, by_cluster, groups, mean_pair
from .tolerance import Tolerance, exceeds

# The metric that says whether a question was handled rightly is the first of these that the sides have.
MAIN_METRICS = ("correct", "accuracy")
# With fewer, an unchanged system gets them all wrong by chance too often.
_FEWEST_ALL_WORSE = 3
# Any real change breaks a question here and fixes one there, and repeats only make that certain.
_FEWEST_BROKEN, _BROKEN_PER_FIXED = 3, 2
# Counting further would take long, and so many are a drop anyway.
_MOST_COUNTED = 200


@dataclass(frozen=True)
class Test:
    """One arm, stratum and metric. A `stratum` of None is all the arm's questions together.

    `clusters` has the mean pair of each cluster. `broken_p` is the adjusted p of the test of broken questions, where
    repeats allow one and enough broke. A score that `is_spending`, such as tokens, moves a little with any rewording.
    """

    arm: str
    stratum: str | None
    metric: str
    lower_is_better: bool
    pairs: Sequence[Pair]
    clusters: Sequence[Pair]
    spread: Spread
    p: float
    adjusted_p: float
    broken_p: float | None
    significant: bool
    regressed: bool
    detectable: float | None
    is_spending: bool = False

    @property
    def before(self) -> float:
        return math.fsum(pair.before.value for pair in self.clusters) / len(self.clusters)

    @property
    def after(self) -> float:
        return math.fsum(pair.after.value for pair in self.clusters) / len(self.clusters)


def paired_tests(
    baseline: Iterable[Score],
    current: Iterable[Score],
    lower: Collection[str],
    limits: Tolerance,
    seed: int = 0,
    part: float = 1.0,
) -> list[Test]:
    """Every test of the family, which spends a `part` of alpha. `lower` names the metrics that should be low."""
    found = list(groups(baseline, current, lower))
    main = main_metric({group.metric for group in found})
    clusters = [[mean_pair(own, one.metric in lower) for own in by_cluster(one.pairs).values()] for one in found]
    drops = [_drop(_kind(group, main), pairs, seed) for group, pairs in zip(found, clusters)]
    breaks = [_breaks(_kind(group, main), group, group.metric in lower) for group in found]
    adjusted = adjust([*drops, *breaks], limits.alpha, part)
    tests = []
    for group, pairs, drop, broke in zip(found, clusters, adjusted, adjusted[len(found) :]):
        spread, significant = Spread.of([pair.worse for pair in pairs]), exceeds(limits.alpha, drop.adjusted_p)
        all_worse = group.stratum is None and spread.dz == math.inf and spread.n >= _FEWEST_ALL_WORSE
        has_dropped = all_worse or (significant and not exceeds(limits.dz, spread.dz))
        tests.append(
            Test(
                arm=group.arm,
                stratum=group.stratum,
                metric=group.metric,
                lower_is_better=group.metric in lower,
                pairs=group.pairs,
                clusters=pairs,
                spread=spread,
                p=drop.p,
                adjusted_p=drop.adjusted_p,
                broken_p=broke.adjusted_p if broke.p < 1 else None,
                significant=significant,
                regressed=has_dropped or exceeds(limits.alpha, broke.adjusted_p),
                detectable=detectable_drop(spread, _step(group.pairs, spread), drop.alpha, limits.dz),
            )
        )
    return tests


def main_metric(metrics: Collection[str]) -> str | None:
    return next((name for name in MAIN_METRICS if name in metrics), None)


def _kind(group: Group, main: str | None) -> Kind:
    if group.stratum is not None:
        return Kind.STRATUM
    return Kind.MAIN if main in (None, group.metric) else Kind.OTHER_METRIC


def _drop(kind: Kind, clusters: Sequence[Pair], seed: int) -> Member:
    """Whether more got worse than chance explains."""
    moved = {pair.cluster: pair.worse for pair in clusters if pair.worse}
    return Member(
        kind,
        evidence=frozenset(moved.items()),
        least_p=0.5 ** len(moved),
        p=lambda alpha: sign_flip_p(list(moved.values()), draws_for(alpha), seed),
    )


def _breaks(kind: Kind, group: Group, lower_is_better: bool) -> Member:
    """Whether more questions went from always right to always wrong than flaky ones do by chance."""
    applies = group.stratum is None and are_shares(group.pairs)
    clusters = by_cluster(pair for pair in group.pairs if applies and pair.is_repeated)
    # However the questions of a cluster depend on each other, the chance that any breaks is at most the sum.
    sums = {name: sum(pair.chance_of_break(lower_is_better) for pair in own) for name, own in clusters.items()}
    chances = {name: min(1.0, total) for name, total in sums.items() if total}
    broken, fixed = (
        frozenset(name for name, own in clusters.items() if any(pair.worse == way for pair in own)) for way in (1, -1)
    )
    is_enough = len(broken) >= _FEWEST_BROKEN and len(broken) > _BROKEN_PER_FIXED * len(fixed)
    return Member(
        kind,
        evidence=(frozenset(chances.items()), broken, fixed),
        least_p=math.prod(chances.values()) if len(chances) >= _FEWEST_BROKEN else 1.0,
        p=lambda _: at_least_p(min(len(broken), _MOST_COUNTED), list(chances.values())) if is_enough else 1.0,
    )


def _step(pairs: Sequence[Pair], spread: Spread) -> float:
    """How far one score moves at a time. Where none has moved, the whole range is the cautious guess."""
    seen = {score.value for pair in pairs for score in pair[:2]}
    if spread.sd and not seen <= {0, 1}:
        return 0.0
    return max(1.0, max(seen) - min(seen))
