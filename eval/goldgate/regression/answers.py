"""The questions to look at after a comparison: those that moved, broke or are flaky, and answers that only changed."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ..core.wording import clip
from ..store.scores import MAX_ANSWER
from .paired import MAIN_METRICS, Test
from .pairs import Pair, are_shares

# It is about a question's replies together, and one that goes from always wrong to flaky loses it too.
_AGREEMENT = "stable"
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")


def flips(tests: Sequence[Test]) -> list[Pair]:
    """The scores that moved, the largest moves first. Those that are no grade come last, and only if they regressed."""
    whole = [test for test in tests if test.stratum is None and (test.regressed or _is_grade(test))]
    moved = [(not _is_grade(test), pair) for test in whole for pair in test.pairs if pair.worse]
    return [pair for _, pair in sorted(moved, key=lambda one: (one[0], -abs(one[1].worse), one[1].after.qid))]


def broken(tests: Iterable[Test]) -> list[Pair]:
    """Those that were right in every reply, and now are wrong in every reply."""
    return [pair for pair in _verdicts(tests) if pair.worse == 1]


def flaky(tests: Iterable[Test]) -> list[Pair]:
    return [pair for pair in _verdicts(tests) if pair.is_flaky]


def changed_answers(tests: Sequence[Test]) -> list[tuple[int, Pair]]:
    """Answers that read otherwise though no grade moved, with the number of words added or removed, most first."""
    graded = [test for test in tests if test.stratum is None and _is_grade(test)]
    seen = {(pair.after.qid, pair.after.arm) for test in graded for pair in test.pairs if pair.worse}
    changed = []
    for test in sorted(graded, key=lambda test: test.metric not in MAIN_METRICS):
        for pair in test.pairs:
            if (pair.before.answer and pair.after.answer) and (key := (pair.after.qid, pair.after.arm)) not in seen:
                seen.add(key)
                old, new = (clip(score.answer, MAX_ANSWER).lstrip("'") for score in pair[:2])
                if old != new:
                    changed.append((_words_changed(old, new), pair))
    return sorted(changed, key=lambda one: (-one[0], one[1].after.qid))


def qids(pairs: Iterable[Pair]) -> list[str]:
    return sorted({pair.after.qid for pair in pairs})


def _is_grade(test: Test) -> bool:
    return not test.is_spending and test.metric != _AGREEMENT


def _verdicts(tests: Iterable[Test]) -> Iterator[Pair]:
    for test in tests:
        if test.stratum is None and _is_grade(test) and are_shares(test.pairs):
            yield from test.pairs


def _words_changed(old: str, new: str) -> int:
    words = Counter(_WORD.findall(old.casefold()))
    words.subtract(_WORD.findall(new.casefold()))
    return sum(map(abs, words.values()))
