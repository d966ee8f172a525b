"""Whether an answer states what its gold row expects, and why."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain

from ..core.errors import InputError
from ..core.fact import Fact, RegexFact, forms_of, parse_fact, parse_needed
from ..core.grade import Grade
from .citations import hidden_marks, without_citations
from .echo import QUOTATION_CHARS, context_spans, prompt_span
from .markup import blanked
from .matching import Passage, Span, occurrences, pattern_spans
from .negation.cues import Cues, parse_cues
from .parts import is_list, is_paragraph, is_sentence
from .reading import Reading
from .reasoning import reasoning_spans
from .reasons import few, quote
from .reference import Comparison
from .repair import repairs
from .sentences import SentenceMatch
from .terms import sole_amount

__all__ = ["GRADER_VERSION", "MAX_ANSWER_CHARS", "Cues", "grade_answer", "is_paragraph", "mentions", "parse_cues"]

# Raise it with any change that can alter a verdict.
GRADER_VERSION = "2"
# Reading an answer takes a few hundred bytes for each character.
MAX_ANSWER_CHARS = 500_000

_BLANK_LINE = "\n\n"
# A long text is searched a window at a time. The margins give each window the words that it was cut from.
_WINDOW_CHARS, _MARGIN_CHARS = 20_000, 500


def grade_answer(
    answer: str,
    *,
    question: str = "",
    must_all: object = (),
    answer_any: object = (),
    must_not: object = (),
    reference_answers: object = (),
    cues: object = None,
    contexts: object = (),
) -> Grade:
    """Grade an answer. Each expectation is one fact or a list of them, and every kind that is given must hold.

    `must_all`: each is stated, and an inner list holds the forms of one.
    `answer_any`: one is stated. `must_not`: none is stated.
    `reference_answers`: one is given, in any form that a person would accept. Only these can leave the grade unsure.
    `cues`: phrases to add to the negation cues, as a mapping from list name to phrases.
    `contexts`: the retrieved texts, so that an answer which only sends them back is seen for what it is.
    """
    every, some = _groups("must_all", must_all), _facts("answer_any", answer_any)
    banned, references = _facts("must_not", must_not), _facts("reference_answers", reference_answers)
    if not (every or some or banned or references):
        raise InputError("There is nothing to check. Give must_all, answer_any, must_not or reference_answers.")
    answer, question, known_cues = _text("answer", answer), _text("question", question), parse_cues(cues)
    retrieved = _contexts(contexts)
    if len(answer) > MAX_ANSWER_CHARS:
        return too_long(answer)
    references = [without_citations(fact) if isinstance(fact, str) else fact for fact in references]
    expected = [*chain.from_iterable(every), *some, *references]

    def read(text: str) -> Reading:
        marks = hidden_marks(text, _texts([*expected, *banned]), question)
        return Reading(Passage(text, marks), question, known_cues, expected)

    thoughts = reasoning_spans(answer)
    said = blanked(answer, thoughts, _BLANK_LINE)
    reading = read(said)
    for fact in banned:
        if (grade := reading.asserts(fact)) and grade.correct:
            return Grade(False, f"{grade.reason}, which it must not", grade.span)
    echoed, copies = _echo(said, question, retrieved, expected)
    if copies:
        reading = read(blanked(said, copies, _BLANK_LINE))
    grades = [_states(reading, forms) for forms in every]
    if some:
        grades.append(_states(reading, some))
    if references:
        grades.append(_gives(reading, references))
    grade = _together(grades)
    if copies and not grade.correct:
        return Grade(False, f"sends back {echoed}, and gives no right answer of its own", copies[0])
    if thoughts and grades and not said.strip():
        return Grade(False, "holds only reasoning, and no answer after it", thoughts[-1])
    return grade


def too_long(answer: str) -> Grade:
    return Grade(False, f"has {len(answer):,} characters, and the grader reads at most {MAX_ANSWER_CHARS:,}")


def mentions(text: str, fact: object) -> bool:
    """Whether a fact occurs in a text as whole words, in any spelling, negated or not."""
    text, wanted = _text("text", text), _fact("fact", fact)
    if isinstance(wanted, RegexFact):
        return bool(pattern_spans(wanted.pattern, text))
    margin = _MARGIN_CHARS + 2 * len(str(wanted))
    for start in range(0, len(text), _WINDOW_CHARS):
        lead = min(start, margin)
        window = _passage(text[start - lead : start + _WINDOW_CHARS + margin])
        if any(lead <= hit.span[0] < lead + _WINDOW_CHARS for hit in occurrences(window, wanted)):
            return True
    return False


# Callers try many keywords on one context, or one keyword on a few.
_passage = lru_cache(maxsize=16)(Passage)


def _echo(answer: str, question: str, contexts: Sequence[str], expected: Sequence[Fact]) -> tuple[str, list[Span]]:
    """What an answer sends back, and where. It may quote as much as it is expected to say."""
    if span := prompt_span(answer, question):
        return "its prompt", [span]
    if not contexts:
        return "", []
    allowed = max([QUOTATION_CHARS, *(2 * len(text) for text in _texts(expected))])
    return "the retrieved texts", context_spans(answer, contexts, allowed)


def _states(reading: Reading, facts: Sequence[Fact]) -> Grade:
    return reading.states(facts) or Grade(False, f"does not state {_any_of(facts)}")


def _gives(reading: Reading, references: Sequence[Fact]) -> Grade:
    """The best grade that any of the references gives."""
    if Comparison(reading.passage, reading.question).echoes():
        return Grade(False, "only repeats the question")
    sentences = [text for text in _texts(references) if is_sentence(text)]
    phrases = [fact for fact in references if fact not in sentences]
    grades = [_gives_phrase(reading, phrases)] if phrases else []
    if not any(grade.correct for grade in grades):
        # A list that was found and negated has its verdict.
        lists = [text for text in _texts(phrases) if is_list(text) and not grades[0].span]
        grades += [SentenceMatch(reading, text).grade() for text in (*sentences, *lists)]
    return max(grades, key=lambda grade: (grade.correct, grade.unsure))


def _gives_phrase(reading: Reading, references: Sequence[Fact]) -> Grade:
    text, texts = reading.passage.text, _texts(references)
    grade = _judge_phrases(reading, references)
    if not grade and (changes := repairs(text, reading.question, texts)):
        repaired = Passage(text, {**changes, **reading.passage.repairs})
        grade = _judge_phrases(Reading(repaired, reading.question, reading.cues, reading.expected), references)
    return grade or _nearly(reading, texts) or Grade(False, f"does not give {_any_of(references)} as its answer")


def _judge_phrases(reading: Reading, references: Sequence[Fact]) -> Grade | None:
    texts = _texts(references)
    exact = (hit for fact in references if not isinstance(fact, str) for hit in reading.hits(fact))
    rounded = (hit for text in texts for hit in reading.amount_hits(text, rounding=True))
    return reading.judge(chain(exact, Comparison(reading.passage, reading.question).hits(texts), rounded))


def _nearly(reading: Reading, references: Sequence[str]) -> Grade | None:
    """Unsure, if the answer has the amount of a reference to another precision or scale."""
    for text in references:
        if wanted := sole_amount(text):
            grade = reading.judge(reading.near_hits(wanted))
            if grade and grade.correct and grade.span:
                reason = (
                    f"the precision or the scale differs; found: {reading.quote(grade.span)}; not found: {quote(text)}"
                )
                return Grade(False, reason, grade.span, unsure=True)
    return None


def _together(grades: Sequence[Grade]) -> Grade:
    """A sure failure comes before an unsure grade, and that before a pass."""
    if not grades:
        return Grade(True, "states nothing that it must not")
    worst = min(grades, key=lambda grade: (grade.correct, grade.unsure))
    if not worst.correct or len(grades) == 1:
        return worst
    quotes = list(dict.fromkeys(grade.reason.removeprefix("states ") for grade in grades))
    return Grade(True, f"states {few(quotes)}", grades[0].span)


def _any_of(facts: Sequence[Fact]) -> str:
    quotes = few([quote(fact) if isinstance(fact, str) else str(fact) for fact in facts])
    return f"any of {quotes}" if len(facts) > 1 else quotes


def _texts(facts: Sequence[Fact]) -> list[str]:
    return [fact for fact in facts if isinstance(fact, str)]


def _contexts(raw: object) -> list[str]:
    if raw is None:
        return []
    if isinstance(raw, (list, tuple)):
        return [_text("contexts", text) for text in raw]
    return [_text("contexts", raw)]


def _text(name: str, raw: object) -> str:
    if not isinstance(raw, str):
        raise InputError(f"{name}: {raw!r:.60} is not text. Give a string.")
    return raw


def _groups(name: str, raw: object) -> list[Sequence[Fact]]:
    if not isinstance(raw, (list, tuple)):
        return [(fact,) for fact in _facts(name, raw)]
    try:
        return [forms_of(parse_needed(item)) for item in raw]
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None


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
