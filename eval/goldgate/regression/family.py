"""Shares alpha out among the paired tests, so that the test that matters most is not drained by the others."""

from __future__ import annotations

import enum
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

from ..stats.sign_flips import holm


class Kind(enum.Enum):
    """The value is the weight that the tests of a kind share. A kind that has none leaves its weight to the rest."""

    MAIN = 0.6
    OTHER_METRIC = 0.25
    STRATUM = 0.15


class Member(NamedTuple):
    """A test. `p` gives its p-value, to the precision that its own part of alpha needs.

    Tests with the same `evidence` are one test. `least_p` is the p if all that moved had moved the bad way.
    """

    kind: Kind
    evidence: Hashable
    least_p: float
    p: Callable[[float], float]


class Adjusted(NamedTuple):
    """`adjusted_p` is to be compared with all of alpha, and `p` with `alpha`, the test's own part."""

    p: float
    adjusted_p: float
    alpha: float


def adjust(members: Sequence[Member], alpha: float, part: float) -> list[Adjusted]:
    """Holm's method with weights, within a `part` of `alpha`.

    A test that could not be significant takes no weight, as Tarone proposed. That rests on how far scores moved,
    and not on which way, so it adds no false alarms.
    """
    counted: dict[Hashable, Member] = {}
    for member in sorted(members, key=lambda member: -member.kind.value):
        if member.least_p < alpha * part:
            counted.setdefault(member.evidence, member)
    sizes = Counter(member.kind for member in counted.values())
    weights = [part * _weight(member.kind, sizes) for member in counted.values()]
    p_values = [member.p(alpha * weight) for member, weight in zip(counted.values(), weights)]
    found = {
        evidence: Adjusted(p, min(1.0, adjusted / part), alpha * weight)
        for evidence, p, adjusted, weight in zip(counted, p_values, holm(p_values, weights), weights)
    }

    def as_if_counted(member: Member) -> Adjusted:
        weight = part * _weight(member.kind, sizes + Counter([member.kind]))
        p = member.p(alpha * weight)
        return Adjusted(p, min(1.0, p / weight), alpha * weight)

    return [found.get(member.evidence) or as_if_counted(member) for member in members]


def _weight(kind: Kind, sizes: Mapping[Kind, int]) -> float:
    return kind.value / sum(one.value for one in sizes) / sizes[kind]
