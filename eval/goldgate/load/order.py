"""The order in which a run asks its questions, so that any start of it is a fair sample of the whole set."""

from __future__ import annotations

import dataclasses
import hashlib
import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from ..core.case import Case

# Without such rows, a short run would fail on an unmeasured `tools`, `forbidden_calls` or `conversation_accuracy`.
_FURTHER_FIGURES: Sequence[Callable[[Case], object]] = (
    lambda case: case.expect_calls,
    lambda case: case.expect_calls is not None,
    lambda case: case.forbid_calls,
    lambda case: case.conversation,
)


def shuffle_key(seed: int, *names: str) -> bytes:
    """A sort key that shuffles. It is a hash, so the order is the same on every Python and survives a new item."""
    return hashlib.sha256(ascii((seed, *names)).encode()).digest()


def asking_order(cases: Sequence[Case], seed: int, limit: int | None = None) -> list[Case]:
    """The balanced order, cut to `limit` items. A conversation is one item, with its turns together and in order."""
    if not any(case.conversation for case in cases):
        return balanced_order(cases, seed)[:limit]
    items = {turns[0].qid: turns for turns in conversations(cases)}
    stand_ins = [_stand_in(turns) for turns in items.values()]
    return [turn for first in balanced_order(stand_ins, seed)[:limit] for turn in items[first.qid]]


def _stand_in(turns: Sequence[Case]) -> Case:
    """A conversation comes early if any of its turns must pass, must be refused, or checks tool calls."""
    return dataclasses.replace(
        turns[0],
        must_pass=any(turn.must_pass for turn in turns),
        answerable=all(turn.answerable for turn in turns),
        expect_calls=max((turn.expect_calls for turn in turns if turn.expect_calls is not None), key=len, default=None),
        forbid_calls=tuple(name for turn in turns for name in turn.forbid_calls),
    )


def conversations(cases: Iterable[Case]) -> list[list[Case]]:
    """The turns of each conversation, which a gold set has in order. Any other question stands alone."""
    found: dict[tuple[str, int], list[Case]] = {}
    for place, case in enumerate(cases):
        found.setdefault((case.conversation, 0 if case.conversation else place), []).append(case)
    return list(found.values())


def balanced_order(cases: Sequence[Case], seed: int) -> list[Case]:
    """One question of each answerability, the `must_pass` ones, one for each further figure, then the rest."""
    shuffled = sorted(cases, key=lambda case: shuffle_key(seed, case.qid))
    groups = [[case for case in shuffled if case.answerable is wanted] for wanted in (True, False)]
    # An opener with citations lets even the shortest run measure every default gate.
    openers = [max(group, key=lambda case: (bool(case.gold_citations), case.must_pass)) for group in groups if group]
    first = {case.qid: case for case in [*openers, *(case for case in shuffled if case.must_pass)]}
    for measures in _FURTHER_FIGURES:
        if case := next(filter(measures, [*first.values(), *shuffled]), None):
            first.setdefault(case.qid, case)
    in_front = [sorted(group, key=lambda case: case.qid not in first) for group in groups]
    rest = _interleave([_interleave(_by_category(group)) for group in in_front])
    return [*first.values(), *(case for case in rest if case.qid not in first)]


def _by_category(cases: Sequence[Case]) -> list[list[Case]]:
    strata = defaultdict(list)
    for case in cases:
        strata[case.category].append(case)
    return list(strata.values())


def _interleave(strata: Sequence[Sequence[Case]]) -> list[Case]:
    """Every stratum gives one case, and after that each gives in proportion to its size."""
    placed = ([(index / len(stratum), case) for index, case in enumerate(stratum)] for stratum in strata)
    return [case for _, case in heapq.merge(*placed, key=lambda pair: pair[0])]
