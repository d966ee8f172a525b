"""Whether an answer is a refusal: it declines, and does not commit to an answer. English only."""

from __future__ import annotations

import re

from ..core.errors import InputError
from . import refusal_words as words
from .lexicon import CARDINALS, FUNCTION_WORDS, SCALES, UNITS
from .reasoning import without_reasoning

# Long refusals have some 2,500 characters. A far longer reply says more than that it cannot answer.
LONGEST_REFUSAL = 6_000
# In words. A guess is put briefly, and background at length.
_SHORT_SENTENCE = 12

_BULLET = re.compile(r"^[ \t]*(?:\d+[.)]|[-+*•]) ", re.MULTILINE)
_MARKS = re.compile(r"[*`\"“”#>{}]|\[[^\[\]]{0,40}\d\]")
# The full stop of "e.g." and "U.S." ends no sentence.
_SENTENCE_END = re.compile(r"(?<=[.!?;])(?<!\.\w\.)[')]?\s|\n")
_UNIT = "|".join(re.escape(unit) for unit in [*UNITS, *SCALES] if unit != "in")
_NUMBER = r"(\d[\d.,]{0,20}(?<=\d)|" + "|".join(word for word in CARDINALS if word != "one") + ")"
_BARE_NUMBER = re.compile(r"(?<![\w.-])\d{1,3}(?![\w-])")
_AMOUNT = re.compile(rf"(?:[$€£¥₹=] ?|\b(?:is|was|be) ){_NUMBER}\b|\b(?<!the ){_NUMBER} ?(?:{_UNIT})s?(?!\w)")


def is_refusal(answer: str, question: str = "") -> bool:
    """Whether the answer declines to answer, in English and in its own words.

    Background, advice and how one would work the answer out may follow. A caveat beside an answer or a guess is no
    refusal, and neither is a negative answer. `question` tells what the answer only repeats from what it offers.
    """
    for name, text in (("answer", answer), ("question", question)):
        if not isinstance(text, str):
            raise InputError(f"{name}: {text!r:.60} is not text. Give a string.")
    if len(answer) <= LONGEST_REFUSAL and not _may_decline(answer):
        return False
    answer = without_reasoning(answer)
    return len(answer) <= LONGEST_REFUSAL and _only_declines(_plain(answer), question[:LONGEST_REFUSAL].lower())


def declines(text: str) -> bool:
    """Whether a clause says that the speaker or the sources cannot tell, whatever else the reply says."""
    return bool(words.DECLINES.search(_plain(text[:LONGEST_REFUSAL])))


def _may_decline(answer: str) -> bool:
    lowered = answer.lower()
    return any(hint in lowered for hint in words.DECLINE_HINTS)


def _only_declines(text: str, question: str) -> bool:
    declined = in_lesson = False
    for sentence in (" ".join(sentence.split()) for sentence in _SENTENCE_END.split(text)):
        for stretch in words.TURNS.split(_without_contents(sentence, question)):
            if words.STARTS_LESSON.search(stretch) and not words.ASKS_FOR_METHOD.search(question):
                in_lesson = True
            if _offers_amount(stretch, question) and not (in_lesson and words.EXAMPLES.search(stretch)):
                return False
            clauses = _clauses(stretch.strip("•, "))
            for clause in clauses:
                if words.GUESSES.search(clause):
                    return False
                if words.DECLINES.search(clause):
                    declined = True
                elif _is_aside(clause, question, in_lesson) or (words.LEAD_INS.match(clause) and clause != clauses[-1]):
                    continue
                elif not (declined or in_lesson) or _commits(clause, sentence, question, in_lesson):
                    return False
    return declined


def _without_contents(sentence: str, question: str) -> str:
    """Drops "The handbook lists a $50 phone allowance" from before "but it does not mention parking".

    What is declined must be in the question, and nothing more. Otherwise it is a caveat on the answer before it.
    """
    contents = words.CONTENTS.match(sentence)
    if not contents or words.REPORTS.search(sentence):
        return sentence
    if not (decline := words.DECLINES.search(sentence, contents.end())):
        return sentence
    start = max(sentence.rfind(joint, 0, decline.start()) for joint in (", ", " but "))
    declined = _stems(sentence[start : decline.start()] + sentence[decline.end() :])
    if start < contents.end() or not declined <= _stems(question) or declined <= _stems(sentence[:start]):
        return sentence
    return sentence[start:]


def _is_aside(clause: str, question: str, in_lesson: bool) -> bool:
    """Whether a clause is about the conversation, the sources or where to ask, and not about the subject."""
    if clause.endswith("?") or words.COURTESIES.fullmatch(clause) or _adds(words.ADVICE, clause, question):
        return True
    if in_lesson and _adds(words.LESSON_WORDS, clause, question):
        return True
    if words.REPORTS.search(clause) or words.HEDGES.search(clause):
        return False
    return _adds(words.ABOUT_ANSWERING, clause, question)


def _commits(clause: str, sentence: str, question: str, in_lesson: bool) -> bool:
    """Whether a statement that follows a decline is offered as the answer, and not as background."""
    if in_lesson and (sentence.startswith("•") or sentence.endswith(":") or " / " in sentence):
        return False
    if len(sentence.split()) <= _SHORT_SENTENCE:
        return True
    if words.REMARKS.search(sentence):
        return len(_stems(question) & _stems(sentence)) >= 2 / 3 * len(_stems(question))
    # Where an amount is asked for, prose is no answer unless it turns to a number or a guess.
    if words.ASKS_FOR_AMOUNT.search(question):
        offers = words.HEDGES.search(clause) or _adds(_BARE_NUMBER, clause, question)
        return bool(offers and words.TURNS.search(sentence))
    return not in_lesson or bool(words.TURNS.search(sentence.rpartition(clause)[0]))


def _adds(signs: re.Pattern[str], text: str, question: str) -> bool:
    """A guess repeats the question's words, so those are no sign of background."""
    return any(sign.removesuffix("s") not in question for sign in signs.findall(text))


def _stems(text: str) -> set[str]:
    return {word.rstrip("s")[:5] for word in re.findall(r"\w+", text) if word not in FUNCTION_WORDS}


def _plain(text: str) -> str:
    """In lower case, without Markdown, quotes and citation marks, and with contractions written out."""
    text = _MARKS.sub("", _BULLET.sub("• ", text.lower())).replace("_", " ").replace("’", "'")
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


def _offers_amount(stretch: str, question: str) -> bool:
    for match in _AMOUNT.finditer(stretch):
        number = re.escape(match[1] or match[2])
        if not re.search(rf"(?<![\d.,]){number}(?![.,]?\d)", question):
            return True
    return False
