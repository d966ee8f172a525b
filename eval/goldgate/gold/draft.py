"""A probe is a question about one passage, with its answer: how a rule or a model makes one, and when it is dropped."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..core.record import REFUSAL
from ..grading.answer import mentions
from ..grading.lexicon import FUNCTION_WORDS
from ..grading.quoting import content_words
from .corpus import Document

# Any model's context holds this much of a passage.
_SHOWN_CHARACTERS = 4000
_LONGEST_ANSWER_WORDS = 12
_SENTENCE_WORDS = range(5, 60)

# It has no example, which small models would copy.
_WRITE = """\
Passage: {}

Write one factual question that the passage answers, and its answer in a few words copied from the passage. Name the \
subject in the question. Reply with two lines, which start with "Question:" and "Answer:"."""
_ANSWER = f'Passage: {{}}\n\nAnswer in a few words from the passage alone, or say "{REFUSAL}".\nQuestion: {{}}'

_SENTENCE_END = re.compile(r"(?<=[^\sA-Z][.!?])\s+(?![a-z])|\n")
_POINTS_AT_PASSAGE = re.compile(r"\b(?:the|this) (?:\w+ )?(?:passage|text|paragraph|excerpt|context)\b(?! of)", re.I)
# What a rule asks for, best first: a number, a name, a long word.
_SPANS = (r"\d+(?:[.,:/-]\d+)*", r"(?<=[a-z,] )[A-Z][a-z]+(?: [A-Z][a-z]+)*", r"[^\W\d_]{6,}")


class Probe(NamedTuple):
    question: str
    answer: str


def shown(passage: Document) -> str:
    return ". ".join(filter(None, (passage.title, passage.text)))[:_SHOWN_CHARACTERS]


def writing_prompt(passage: Document) -> str:
    return _WRITE.format(shown(passage))


def answering_prompt(passage: Document, probe: Probe) -> str:
    return _ANSWER.format(shown(passage), probe.question)


def read_probe(reply: str) -> Probe | None:
    text = re.sub(r"(?s)<think>.*?</think>|\*\*", "", reply)
    found = re.search(r"(?im)^(?:question:)?([^\n]{1,500}?)\s+answer:\s*(\S.*)", text)
    return found and Probe(found[1].strip(), found[2].strip(" \r.\"'"))


def rule_probes(passage: Document) -> Iterator[tuple[str, Probe]]:
    """Sentences, the fullest first, each with "what" in the place of its answer."""
    sentences = [part.strip() for part in _SENTENCE_END.split(passage.text[:_SHOWN_CHARACTERS])]
    fitting = [sentence for sentence in sentences if len(sentence.split()) in _SENTENCE_WORDS]
    for form, sentence in itertools.product(_SPANS, sorted(fitting, key=lambda one: -len(content_words(one)))):
        for span in re.finditer(rf"(?<![\w.,/-]){form}(?![\w/-]|[.,]\d)", sentence):
            if span[0].lower() not in FUNCTION_WORDS:
                asked = f"{sentence[: span.start()]}what{sentence[span.end() :]}".rstrip(".!?")
                yield sentence, Probe(": ".join(filter(None, (passage.title, f"{asked}?"))), span[0])


def fault(probe: Probe, passage: Document) -> str | None:
    """Why the passage cannot be said to answer the probe."""
    text, words = shown(passage), content_words(probe.question)
    if len(probe.answer.split()) > _LONGEST_ANSWER_WORDS:
        return "the answer is too long to grade"
    if probe.answer.lower() in FUNCTION_WORDS or not re.search(r"\w", probe.answer) or not mentions(text, probe.answer):
        return "the answer is not in the passage"
    if mentions(probe.question, probe.answer):
        return "the question gives its answer away"
    if not words or 3 * len(words & content_words(text)) < len(words):
        return "the question is about something else"
    return "the question needs the passage beside it" if _POINTS_AT_PASSAGE.search(probe.question) else None
