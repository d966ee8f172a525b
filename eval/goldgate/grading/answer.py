"""Whether an answer states what its gold row expects, and why."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain

from ..core.errors import InputError
from ..core.fact import Fact, parse_fact
from ..core.grade import Grade
from .matching import Hit, Passage, occurrences
from .negation import Scopes
from .negation.cues import Cues, parse_cues
from .negation.find_cues import Cue
from .negation.hedges import Rivals, retracts
from .reference import Comparison
from .repair import repairs

__all__ = ["GRADER_VERSION", "Cues", "grade_answer", "mentions", "parse_cues"]

# Raise it with any change that can alter a verdict: runs of two versions are not comparable.
GRADER_VERSION = "1"
_QUOTE_CHARS = 80


def grade_answer(
    answer: str,
    *,
    question: str = "",
    must_all: object = (),
    answer_any: object = (),
    must_not: object = (),
    reference_answers: object = (),
    cues: object = None,
) -> Grade:
    """Grade an answer. Each expectation is one fact or a list of them, and every kind that is given must hold.

    `must_all`: each is stated. `answer_any`: one is stated. `must_not`: none is stated.
    `reference_answers`: one is stated, in any form that a person would accept.
    `cues`: phrases to add to the negation cues, as a mapping from list name to phrases.
    """
    every, some = _facts("must_all", must_all), _facts("answer_any", answer_any)
    banned, references = _facts("must_not", must_not), _facts("reference_answers", reference_answers)
    if not (every or some or banned or references):
        raise InputError("There is nothing to check. Give must_all, answer_any, must_not or reference_answers.")
    expected = [*every, *some, *references]
    reading = _Reading(Passage(_text("answer", answer)), _text("question", question), parse_cues(cues), expected)
    for fact in banned:
        if (grade := reading.states([fact], banned=True)).correct:
            return Grade(False, f"{grade.reason}, which it must not", grade.span)
    grades = [reading.states([fact]) for fact in every]
    if some:
        grades.append(reading.states(some))
    if references:
        grade = reading.gives(references)
        texts = [text for text in references if isinstance(text, str)]
        if not grade.span and (changes := repairs(answer, question, texts)):
            grade = _Reading(Passage(answer, changes), question, reading.cues, expected).gives(references)
        grades.append(grade)
    return _together(grades)


def mentions(text: str, fact: object) -> bool:
    """Whether a fact occurs in a text as whole words, in any spelling, negated or not."""
    return any(occurrences(_passage(_text("text", text)), _fact("fact", fact)))


# Callers try many keywords on one context, or one keyword on a few.
_passage = lru_cache(maxsize=16)(Passage)


class _Reading:
    """One answer to one question. Negation is worked out only once a fact has been found."""

    def __init__(self, passage: Passage, question: str, cues: Cues, expected: Sequence[Fact]) -> None:
        self.passage, self.question, self.cues = passage, question, cues
        self.rivals = Rivals(passage.tokens, question, expected)

    @cached_property
    def scopes(self) -> Scopes:
        return Scopes(self.passage, self.question, self.cues)

    def states(self, facts: Sequence[Fact], banned: bool = False) -> Grade:
        """A `banned` fact is asserted even as a guess."""
        grade = self._judge(self._occurrences(facts, banned), banned, firm=not banned)
        return grade or Grade(False, f"does not state {_any_of(facts)}")

    def gives(self, references: Sequence[Fact]) -> Grade:
        comparison = Comparison(self.passage, self.question)
        if comparison.echoes():
            return Grade(False, "only repeats the question")
        texts = [fact for fact in references if isinstance(fact, str)]
        others = [fact for fact in references if not isinstance(fact, str)]
        grade = self._judge(chain(self._occurrences(others), comparison.hits(texts)))
        return grade or Grade(False, f"does not give {_any_of(references)} as its answer")

    def _occurrences(self, facts: Sequence[Fact], banned: bool = False) -> Iterator[Hit]:
        """Of a fact that is retracted in the end, only the retraction. A banned one was asserted all the same."""
        for fact in facts:
            hits = list(occurrences(self.passage, fact))
            if len(hits) > 1 and not banned:
                cue = self.scopes.cancelling(hits[-1].places)
                if cue and retracts(self.passage.tokens, hits[-2], hits[-1], cue):
                    hits = [hits[-1]]
            yield from hits

    def _judge(self, hits: Iterable[Hit], banned: bool = False, firm: bool = False) -> Grade | None:
        """A pass for the first occurrence that stands, or else a miss for the first that is cancelled."""
        first: tuple[Hit, Cue] | None = None
        cancelled: set[int] = set()
        for hit in hits:
            cue = self.scopes.cancelling(hit.places) or self.rivals.superseding(hit.places, banned)
            if firm and not cue:
                cue = self.rivals.guessing(hit.places)
            if cue:
                first = first or (hit, cue)
                cancelled.update(hit.places)
            elif cancelled.isdisjoint(hit.places):
                return Grade(True, f"states {self._quote(*hit.span)}", hit.span)
        if not first:
            return None
        (start, end), (cue_start, cue_end) = first[0].span, first[1].span
        reason = f"{self._quote(start, end)} is cancelled by {self._quote(cue_start, cue_end)}"
        return Grade(False, reason, (min(start, cue_start), max(end, cue_end)))

    def _quote(self, start: int, end: int) -> str:
        return _quote(self.passage.text[start:end])


def _together(grades: Sequence[Grade]) -> Grade:
    if not grades:
        return Grade(True, "states nothing that it must not")
    for grade in grades:
        if not grade.correct or len(grades) == 1:
            return grade
    quotes = list(dict.fromkeys(grade.reason.removeprefix("states ") for grade in grades))
    return Grade(True, f"states {_few(quotes, len(quotes))}", grades[0].span)


def _any_of(facts: Sequence[Fact]) -> str:
    quotes = [_quote(fact) if isinstance(fact, str) else str(fact) for fact in facts[:3]]
    return ("any of " if len(facts) > 1 else "") + _few(quotes, len(facts))


def _few(quotes: Sequence[str], count: int) -> str:
    return ", ".join(quotes[:3]) + (f" and {count - 3} more" if count > 3 else "")


def _quote(text: str) -> str:
    line = " ".join(text.split())
    return f'"{line}"' if len(line) <= _QUOTE_CHARS else f'"{line[:_QUOTE_CHARS]}..."'


def _text(name: str, raw: object) -> str:
    if not isinstance(raw, str):
        raise InputError(f"{name}: {raw!r:.60} is not text. Give a string.")
    return raw


def _facts(name: str, raw: object) -> list[Fact]:
    if raw is None or raw == ():
        return []
    if not isinstance(raw, (list, tuple)) and (isinstance(raw, (str, bytes, Mapping)) or not isinstance(raw, Iterable)):
        return [_fact(name, raw)]
    facts = [_fact(name, item) for item in raw]
    return sorted(facts, key=str) if isinstance(raw, (set, frozenset)) else facts


def _fact(name: str, raw: object) -> Fact:
    try:
        return parse_fact(raw)
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None
