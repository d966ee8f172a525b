"""Sets each question's scores side by side, and tells a break from a flake."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..core.findings import Score, mean_score


class Pair(NamedTuple):
    """`worse` is how far the score moved in the bad direction."""

    before: Score
    after: Score
    worse: float

    @property
    def cluster(self) -> str:
        """A question without a cluster is one by itself."""
        return self.after.cluster or self.before.cluster or self.after.qid

    @property
    def is_repeated(self) -> bool:
        return self.before.replies > 1 and self.after.replies > 1

    @property
    def is_flaky(self) -> bool:
        """Whether the replies of one side were some right and some wrong."""
        return any(0 < score.value < 1 and _is_whole(score.value * score.replies) for score in self[:2])

    def chance_of_break(self, lower_is_better: bool) -> float:
        """That the baseline gets every right reply and no wrong one, if the replies are dealt out at random."""
        old, new = self.before, self.after
        ones = old.value * old.replies + new.value * new.replies
        if not math.isclose(ones, new.replies if lower_is_better else old.replies):
            return 0.0
        return 1 / math.comb(old.replies + new.replies, old.replies)


class Group(NamedTuple):
    """The pairs of one arm, stratum and metric. A `stratum` of None is all the arm's questions together."""

    arm: str
    stratum: str | None
    metric: str
    pairs: Sequence[Pair]


def groups(baseline: Iterable[Score], current: Iterable[Score], lower: Collection[str]) -> Iterator[Group]:
    """Of the scores that both sides have. `lower` names the metrics that should be low."""
    earlier = {score[:4]: score for score in baseline}
    found: dict[tuple[str, str], dict[str, list[Pair]]] = {}
    for after in current:
        if (before := earlier.get(after[:4])) is not None:
            strata = found.setdefault((after.arm, after.metric), {})
            strata.setdefault(after.stratum, []).append(_pair(before, after, after.metric in lower))
    for (arm, metric), strata in sorted(found.items()):
        yield Group(arm, None, metric, _each_question_once(strata, metric in lower))
        if len(strata) > 1:
            yield from (Group(arm, stratum, metric, strata[stratum]) for stratum in sorted(strata))


def by_cluster(pairs: Iterable[Pair]) -> dict[str, list[Pair]]:
    clusters: dict[str, list[Pair]] = {}
    for pair in pairs:
        clusters.setdefault(pair.cluster, []).append(pair)
    return clusters


def mean_pair(pairs: Sequence[Pair], lower_is_better: bool) -> Pair:
    if len(pairs) == 1:
        return pairs[0]
    return _pair(mean_score([one.before for one in pairs]), mean_score([one.after for one in pairs]), lower_is_better)


def are_shares(pairs: Iterable[Pair]) -> bool:
    return all(0 <= pair.before.value <= 1 and 0 <= pair.after.value <= 1 for pair in pairs)


def _pair(before: Score, after: Score, lower_is_better: bool) -> Pair:
    if math.isclose(before.value, after.value, rel_tol=1e-11, abs_tol=1e-15):
        return Pair(before, after, 0.0)
    return Pair(before, after, after.value - before.value if lower_is_better else before.value - after.value)


def _each_question_once(strata: Mapping[str, Sequence[Pair]], lower_is_better: bool) -> list[Pair]:
    """A question may stand in several strata, and is still one piece of evidence."""
    questions: dict[str, list[Pair]] = {}
    for pairs in strata.values():
        for pair in pairs:
            questions.setdefault(pair.after.qid, []).append(pair)
    return [mean_pair(pairs, lower_is_better) for pairs in questions.values()]


def _is_whole(number: float) -> bool:
    """A table may round a third to 0.33."""
    return abs(number - round(number)) < 0.05 and round(number) > 0
