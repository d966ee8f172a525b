"""The paired rule: compares two sets of scores question by question."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..core.findings import Score, mean_score
from ..stats.change import Spread, detectable_drop
from ..stats.sign_flips import draws_for, holm, sign_flip_p
from .tolerance import Tolerance, exceeds

# With fewer, an unchanged system gets them all wrong by chance too often.
_FEWEST_ALL_WORSE = 3
_LOWER_WORDS = re.compile(
    r"p\d\d|ms|sec(ond)?s|latency|duration|(run)?time|timeouts?|elapsed|ttft|cost|price|usd|loss|perplexity|errors?|fail(ed|ures?)|wer|cer"
    r"|mae|r?mse|hallucinat(ed|ions?)|toxicity|fp|fn"
)
_LOWER_NAMES = ("under", "over", "under_refusal", "over_refusal")


class Pair(NamedTuple):
    """`worse` is how far the score moved in the bad direction."""

    before: Score
    after: Score
    worse: float


@dataclass(frozen=True)
class Test:
    """One arm, stratum and metric. A `stratum` of None is all the arm's questions together.

    A score that `is_spending`, such as tokens, moves a little with any rewording.
    """

    arm: str
    stratum: str | None
    metric: str
    lower_is_better: bool
    pairs: Sequence[Pair]
    spread: Spread
    p: float
    adjusted_p: float
    significant: bool
    regressed: bool
    detectable: float | None
    is_spending: bool = False

    @property
    def before(self) -> float:
        return math.fsum(pair.before.value for pair in self.pairs) / len(self.pairs)

    @property
    def after(self) -> float:
        return math.fsum(pair.after.value for pair in self.pairs) / len(self.pairs)


def looks_lower_is_better(metric: str) -> bool:
    """For a metric that no result describes: times, costs and errors, by the words in its name."""
    words = re.findall(r"[a-z]+\d*", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", metric).lower())
    return "_".join(words) in _LOWER_NAMES or any(map(_LOWER_WORDS.fullmatch, words))


def paired_tests(
    baseline: Iterable[Score], current: Iterable[Score], lower: Collection[str], limits: Tolerance, seed: int = 0
) -> list[Test]:
    """Every test of the family, on the scores that both sides have. `lower` names the metrics that should be low."""
    groups = dict(_groups(baseline, current, lower))
    draws = draws_for(len(groups), limits.alpha)
    p_values = [sign_flip_p([pair.worse for pair in pairs], draws, seed) for pairs in groups.values()]
    tests = []
    for ((arm, stratum, metric), pairs), p, adjusted in zip(groups.items(), p_values, holm(p_values)):
        spread, significant = Spread.of([pair.worse for pair in pairs]), exceeds(limits.alpha, adjusted)
        all_worse = stratum is None and spread.dz == math.inf and spread.n >= _FEWEST_ALL_WORSE
        regressed = all_worse or (significant and not exceeds(limits.dz, spread.dz))
        detectable = detectable_drop(spread, _step(pairs, spread), limits.alpha / len(groups), limits.dz)
        tests.append(
            Test(
                arm=arm,
                stratum=stratum,
                metric=metric,
                lower_is_better=metric in lower,
                pairs=pairs,
                spread=spread,
                p=p,
                adjusted_p=adjusted,
                significant=significant,
                regressed=regressed,
                detectable=detectable,
            )
        )
    return tests


def _groups(
    baseline: Iterable[Score], current: Iterable[Score], lower: Collection[str]
) -> Iterator[tuple[tuple[str, str | None, str], list[Pair]]]:
    earlier = {score[:4]: score for score in baseline}
    found: dict[tuple[str, str], dict[str, list[Pair]]] = {}
    for after in current:
        if (before := earlier.get(after[:4])) is not None:
            strata = found.setdefault((after.arm, after.metric), {})
            strata.setdefault(after.stratum, []).append(_pair(before, after, after.metric in lower))
    for (arm, metric), strata in sorted(found.items()):
        yield (arm, None, metric), _each_question_once(strata, metric in lower)
        if len(strata) > 1:
            yield from (((arm, stratum, metric), strata[stratum]) for stratum in sorted(strata))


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
    return [
        pairs[0]
        if len(pairs) == 1
        else _pair(mean_score([p.before for p in pairs]), mean_score([p.after for p in pairs]), lower_is_better)
        for pairs in questions.values()
    ]


def _step(pairs: Sequence[Pair], spread: Spread) -> float:
    """How far one score moves at a time. Where none has moved, the whole range is the cautious guess."""
    seen = {score.value for pair in pairs for score in pair[:2]}
    if spread.sd and not seen <= {0, 1}:
        return 0.0
    return max(1.0, max(seen) - min(seen))
