"""Whether an answer is a refusal: it declines, and nothing else in it answers. English only."""

from __future__ import annotations

import re
from enum import Enum, auto

from ..core.errors import InputError
from . import refusal_words as words
from .lexicon import CARDINALS, SCALES, UNITS
from .reasoning import without_reasoning

# Long refusals have some 2,500 characters. A far longer reply says more than that it cannot answer.
LONGEST_REFUSAL = 6_000

_MARKS = re.compile(r"^[ \t]*(?:\d+[.)]|[-+•>#]+) |[*`\"“”]|\[[^\[\]]{0,40}\d\]", re.MULTILINE)
# The full stop of "e.g." and "U.S." ends no sentence.
_SENTENCE_END = re.compile(r"(?<=[.!?;])(?<!\.\w\.)[')]?\s|\n")
_UNIT = "|".join(re.escape(unit) for unit in [*UNITS, *SCALES] if unit != "in")
_NUMBER = r"(\d[\d.,]{0,20}(?<=\d)|" + "|".join(word for word in CARDINALS if word != "one") + ")"
_AMOUNT = re.compile(rf"(?:[$€£¥₹=] ?|\b(?:is|was|be) ){_NUMBER}\b|\b{_NUMBER} ?(?:{_UNIT})s?(?!\w)")


class _Role(Enum):
    """What a clause does in its reply."""

    DECLINES = auto()
    ASIDE = auto()
    STATES = auto()
    GUESSES = auto()


def is_refusal(answer: str, question: str = "") -> bool:
    """Whether the answer declines to answer, in English and in its own words.

    A caveat beside an answer or a guess is no refusal, and neither is a negative answer. Where the rules cannot tell
    an aside from an answer they take it for an answer, so that a system that guesses is not credited with refusing.
    `question` tells what the answer only repeats from what it offers.
    """
    for name, text in (("answer", answer), ("question", question)):
        if not isinstance(text, str):
            raise InputError(f"{name}: {text!r:.60} is not text. Give a string.")
    if len(answer) <= LONGEST_REFUSAL and not _may_decline(answer):
        return False
    answer = without_reasoning(answer)
    if len(answer) > LONGEST_REFUSAL:
        return False
    return _only_declines(_plain(answer), question[:LONGEST_REFUSAL].lower())


def _may_decline(answer: str) -> bool:
    lowered = answer.lower()
    return any(hint in lowered for hint in words.DECLINE_HINTS)


def _only_declines(text: str, question: str) -> bool:
    roles = set()
    for sentence in _SENTENCE_END.split(text):
        for turns, stretch in enumerate(words.TURNS.split(" ".join(sentence.split()))):
            clauses = _clauses(stretch)
            for place, clause in enumerate(clauses, 1):
                role = _role(clause, question, is_last=place == len(clauses))
                if role is _Role.GUESSES:
                    return False
                # What follows "however" is offered as the answer, even in a lesson.
                if role is _Role.STATES and (turns or not _may_teach(stretch, question)):
                    return False
                roles.add(role)
    if _Role.DECLINES not in roles:
        return False
    if _Role.STATES in roles:
        return bool(words.STARTS_LESSON.search(text)) and not words.ASKS_FOR_METHOD.search(question)
    return True


def _may_teach(stretch: str, question: str) -> bool:
    """A guess repeats the question's words, so those are no sign of a lesson."""
    return any(word not in question for word in words.LESSON_WORDS.findall(stretch))


def _plain(text: str) -> str:
    """In lower case, without Markdown, quotes and citation marks, and with contractions written out."""
    text = _MARKS.sub("", text.lower()).replace("_", " ").replace("’", "'")
    for short, written_out in words.CONTRACTIONS.items():
        text = text.replace(short, written_out)
    return text


def _clauses(stretch: str) -> list[str]:
    clauses: list[str] = []
    for part in words.JOINTS.split(stretch):
        pieces = [piece.strip(" ,.;:!()") for piece in part.split(", ")]
        for place, piece in enumerate(piece for piece in pieces if any(map(str.isalnum, piece))):
            if place and _continues(clauses[-1], piece):
                clauses[-1] += ", " + piece
            else:
                clauses.append(piece)
    return clauses


def _continues(clause: str, piece: str) -> bool:
    """Whether what follows a comma belongs to the clause before it, as the items of a list do."""
    if words.LEAD_INS.match(clause) or words.CONCESSIONS.match(clause) or words.COURTESIES.fullmatch(clause):
        return bool(words.CONTINUES_LEAD_IN.match(piece))
    if piece.startswith("and "):
        return ", " in clause
    return not words.STARTS_CLAUSE.match(piece)


def _role(clause: str, question: str, *, is_last: bool) -> _Role:
    if words.GUESSES.search(clause) or _offers_amount(clause, question):
        return _Role.GUESSES
    if words.DECLINES.search(clause):
        return _Role.DECLINES
    if (
        clause.endswith("?")
        or words.COURTESIES.fullmatch(clause)
        or (words.LEAD_INS.match(clause) and not is_last)
        or words.DESCRIBES_SOURCES.search(clause)
        or words.POINTS_ELSEWHERE.search(clause)
        or words.ASKS_BACK.search(clause)
    ):
        return _Role.ASIDE
    return _Role.STATES


def _offers_amount(clause: str, question: str) -> bool:
    for match in _AMOUNT.finditer(clause):
        number = re.escape(match[1] or match[2])
        if not re.search(rf"(?<![\d.,]){number}(?![.,]?\d)", question):
            return True
    return False
