"""Finds gold questions that ask the same thing, in time linear in the size of the set."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence

from ..core.case import Case
from ..core.jsontext import canonical
from ..grading.tokens import NUMERIC, Token, scan

# Words that can come and go without changing what is asked. Question words and negators are not among them.
_FILLERS = frozenset({"a", "an", "the", "of", "for", "is", "are", "s", "do", "does", "please"})
_FEWEST_SHARED = 4


def wording(question: str) -> tuple[str, ...]:
    """The question without its case, accents and punctuation."""
    return tuple(token.key for token in scan(question)) or (question,)


def near_duplicates(cases: Sequence[Case]) -> Iterator[tuple[int, int]]:
    """The index of each question that repeats an earlier one, with the index of the nearest in wording."""
    seen: dict[Hashable, int] = {}
    for index, case in enumerate(cases):
        context = _context(case)
        firsts = [seen.setdefault((context, mark), index) for mark in _marks(case)]
        if earlier := [first for first in firsts if first != index]:
            yield index, earlier[0]


def _context(case: Case) -> Hashable:
    """The same words ask something else after other messages."""
    return (case.conversation, case.turn) if case.conversation else canonical(case.history)


def _marks(case: Case) -> Iterator[Hashable]:
    """Two questions share a mark if they differ only in fillers, or expect the same and differ in order or one word."""
    every = scan(case.question)
    yield "as written", tuple(token.key for token in every) or case.question
    tokens = [token for token in every if token.word not in _FILLERS or _is_label(token)]
    yield tuple(token.key for token in tokens) or case.question
    facts = frozenset((*case.must_all, *case.alternatives, *case.reference_answers))
    expected = hash((case.answerable, facts or frozenset(case.gold_citations), canonical(case.expect_calls)))
    words = {token.key for token in tokens}
    # A sum, so that leaving one word out is a subtraction.
    whole = sum(map(hash, words))
    yield expected, whole
    if case.needs_answer and len(words) > _FEWEST_SHARED:
        # Another number or name makes another question, even if the answer happens to be the same.
        names = {token.key for token in tokens[1:] if token.kind in NUMERIC or not token.text.islower()}
        yield from ((expected, whole - hash(word)) for word in words - names)


def _is_label(token: Token) -> bool:
    """The A of "pump A" is no article."""
    return token.text == "A" and token.start > 0
