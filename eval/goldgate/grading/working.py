"""Tells the result of a worked answer from the numbers on the way to it."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence

from . import wording
from .matching import Passage, Span
from .terms import BARE_NUMBER, Term

_OPERATOR = re.compile(r"[\w%)}*] ?(?:[+×÷]|\\times|\\cdot|\\div| [-−*/x] |(?<=\d)[*/](?=\d))[ ($\\]{0,4}\d|\\d?frac\{")
_EQUALS = re.compile(r"(?:=|≈|\\approx)[\s*$(\\~-]{0,8}(?:boxed\{)?[\d.]")
_BREAK = re.compile(r"[=≈:;]|\n(?! *[=≈])|\. |, ")
_SUM_CHARS = 200


class Working:
    """The calculations of one answer, and the conclusion that it draws after them."""

    def __init__(self, passage: Passage, terms: Sequence[Term], asked: Collection[str]) -> None:
        self.terms, self.asked = terms, asked
        self.sums = _sums(passage.text)
        self.operands = {offset: span for span in self.sums for offset in range(*span)}
        self.conclusion = self._conclusion(passage) if self.sums else []
        self.opening_answers = bool(self.conclusion) and self._opening_answers()

    def step_to(self, term: Term, expected: Callable[[Term], bool]) -> Span | None:
        """The result or the calculation that an amount is only a step in. A gold row may expect steps and result."""
        if not term.amount or any(expected(result) and result.root != term.root for result in self.conclusion):
            return None
        if term.span[0] in self.operands:
            return self.operands[term.span[0]]
        if not self.conclusion or term.sentence >= self.conclusion[0].sentence:
            return None
        if term.sentence == 0 and self.opening_answers and term.span[0] < self.sums[0][0]:
            return None
        for result in self.conclusion:
            if result.shape == term.shape or BARE_NUMBER in (result.shape, term.shape):
                return result.span
        return None

    def _conclusion(self, passage: Passage) -> list[Term]:
        """The amounts of the first sentence after the calculations that opens as a conclusion does."""
        results: list[Term] = []
        concluding: set[int] = set()
        openings: dict[int, int] = {}
        for term in self.terms:
            if term.sentence not in openings:
                openings[term.sentence] = term.first
                lead = passage.tokens[max(term.first - 3, 0) : term.first + 2]
                if term.span[0] > self.sums[-1][1] and any(token.word in wording.CONCLUDING for token in lead):
                    concluding.add(term.sentence)
            if term.amount and term.sentence in concluding and term.root not in self.asked:
                if results and results[0].sentence != term.sentence:
                    break
                results.append(term)
        return results[:10]

    def _opening_answers(self) -> bool:
        """Whether the first sentence gives one amount, and has as much of the question as the conclusion has."""
        amounts = [term for term in self.terms if term.sentence == 0 and term.amount]
        return len(amounts) == 1 and self._overlap(0) >= self._overlap(self.conclusion[0].sentence)

    def _overlap(self, sentence: int) -> int:
        return len({term.root for term in self.terms if term.sentence == sentence and term.root in self.asked})


def is_worked(text: str) -> bool:
    return "=" in text or "≈" in text or "\\approx" in text


def _sums(text: str) -> list[Span]:
    """The left side of each equation that works out a number from others."""
    sums = []
    done = 0
    for equals in _EQUALS.finditer(text):
        end = len(text[max(equals.start() - 20, 0) : equals.start()].rstrip()) + max(equals.start() - 20, 0)
        start = max(end - _SUM_CHARS, done)
        start = max((mark.end() for mark in _BREAK.finditer(text, start, end)), default=start)
        if _OPERATOR.search(text, start, end):
            sums.append((start, end))
        done = equals.start()
    return sums
