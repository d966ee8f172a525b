"""Finds the values that an answer offers as alternatives, without settling on one."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from . import lexicon, wording
from .amounts import gives_amount
from .labels import value_shape
from .terms import ADDRESS, BARE_NUMBER, CODE, NAME, PLAIN, Term
from .tokens import BREAK, STOP, Token

_CONDITIONS = lexicon.PREPOSITIONS | lexicon.SUBORDINATORS
_LEAD_TOKENS = 5


def guess_lists(tokens: Sequence[Token], terms: Sequence[Term], expected: Callable[[Term], bool]) -> list[list[Term]]:
    """Each list of guesses. One that holds only `expected` terms is none, since the gold row asks for them all."""
    lists = []
    for run in _runs(tokens, [term for term in terms if not _between_guesses(tokens, term)]):
        if len({term.root for term in run}) > 1 and _guessed(tokens, run) and not all(map(expected, run)):
            lists.append(run)
    return lists


def _between_guesses(tokens: Sequence[Token], term: Term) -> bool:
    rate = term.first > 0 and tokens[term.first - 1].word == "per"
    return rate or tokens[term.first].word in wording.BETWEEN_GUESSES


def _runs(tokens: Sequence[Token], terms: Sequence[Term]) -> Iterator[list[Term]]:
    run: list[Term] = []
    for term in terms:
        if run and not _follows(tokens, run[-1], term):
            yield run
            run = []
        run.append(term)
    yield run


def _follows(tokens: Sequence[Token], left: Term, right: Term) -> bool:
    """Whether two terms are neighbours in one list, or words of one name."""
    if left.amount and right.amount:
        restated = right.amount.unit == "percent" and gives_amount(left.amount, right.amount, 1)
        restated = restated or gives_amount(right.amount, left.amount, 1)
        alike = (
            not restated and left.amount.unit in ("", right.amount.unit) and left.amount.per in ("", right.amount.per)
        )
    else:
        alike = value_shape(left) == value_shape(right)
    if not alike:
        return False
    start = left.end + 2 if left.amount and left.amount.per and tokens[left.end].word == "per" else left.end
    words = {token.word for token in tokens[start : right.first] if not token.word.isdigit()}
    pauses = [_pause(tokens, at) for at in range(start, right.first + 1)]
    if not words <= wording.BETWEEN_GUESSES:
        return False
    if "or" in words or (words & wording.GUESSING and any(pauses)):
        # "14 days, or 30 days for firms" gives each number its own case.
        following = tokens[right.end].word if right.end < len(tokens) else ""
        return following not in (_CONDITIONS if any(pauses) else ("if", "when"))
    return not words and STOP not in pauses and (any(pauses) or right.shape == NAME)


def _pause(tokens: Sequence[Token], at: int) -> int:
    """The full stop after a list's number ends no sentence."""
    numbered = at > 0 and tokens[at - 1].word.isdigit() and "\n" in tokens[at - 1].gap
    return min(tokens[at].pause, BREAK) if numbered else tokens[at].pause


def _guessed(tokens: Sequence[Token], run: Sequence[Term]) -> bool:
    first, last = run[0], run[-1]
    start = first.first
    while start and first.first - start < _LEAD_TOKENS and _pause(tokens, start) < STOP:
        start -= 1
    lead = [token.word for token in tokens[start : first.first] if not token.word.isdigit()]
    inside = {token.word for token in tokens[first.end : last.first]}
    doubted = not wording.GUESSING.isdisjoint([*lead, *inside]) and ("could" not in lead or lead[-1] == "be")
    if "or" not in inside:
        return doubted and last.shape not in (PLAIN, NAME)
    if doubted:
        return last.shape != PLAIN or lead[-1:] == ["be"]
    # Two ports, people, addresses or words may both be right, unless they are given as what the answer is.
    given_as_answer = lead in ([], ["either"]) or " ".join(lead).removesuffix(" either").endswith(
        ("it is", "answer is")
    )
    if last.shape in (BARE_NUMBER, CODE):
        return given_as_answer or len(run) > 2 or lead[-1] in lexicon.COPULAS
    if last.shape in (NAME, ADDRESS):
        return given_as_answer and (last.end == len(tokens) or tokens[last.end].pause == STOP)
    return last.shape != PLAIN
