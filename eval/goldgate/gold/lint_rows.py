"""What can be wrong with one gold question, by itself or against the documents that it cites."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

from ..core.case import Case
from ..core.fact import Fact, NumberFact, RegexFact, forms_of
from ..core.record import REFUSAL
from ..core.wording import clip
from ..formats.headers import quoted
from ..grading.answer import grade_answer, is_paragraph, mentions
from ..grading.refusal import is_refusal
from .corpus import Document
from .further import is_among

STOCK_REFUSALS = (
    REFUSAL,
    "I do not know.",
    "I'm sorry, but I cannot answer that question.",
    "There is no information about that in the provided documents.",
    "The answer is unknown: none of the sources mention it.",
    "I am unable to find that; the data is not available.",
)
LONGEST_WORDS = 25

_ITEM_WORDS = 3
_NO_VALUE = re.compile(r"nan|null|nat|<na>|#?n/a|tbd|todo|\?+|-+", re.IGNORECASE)
_DESCRIBES = re.compile(
    r"(?:(?:the )?(?:answer|response|bot) )?should (?:mention|include|cover|explain|say|state|list|cite|describe)\b",
    re.IGNORECASE,
)
_ASKS_FOR_DATE = re.compile(r"\b(?:when|date)\b", re.IGNORECASE)
# The days from 1968 to 2064, as a spreadsheet counts them.
_SERIAL_DATES = range(25_000, 60_000)


def contradictions(case: Case) -> Iterator[str]:
    """Why the row cannot be meant as it stands."""
    for call in case.expect_calls or ():
        if is_among(call.name, case.forbid_calls):
            yield f"it expects a call of {call.name}, which forbid_calls rules out. Correct one of the two."
    if not case.answerable:
        if given := [name for name in ("must_all", "answer_any", "reference_answers") if _has_facts(case, name)]:
            yield f"it is unanswerable, yet has {' and '.join(given)}. Make it answerable, or remove the facts."
        return
    for choices in _requirements(case):
        obstacles = [_obstacle(fact, case.must_not) for fact in choices]
        if all(obstacles):
            yield f"its own answer would fail, since {obstacles[0]}. Correct the row."


def weaknesses(case: Case) -> Iterator[str]:
    """Why the row may pass a wrong answer, or fail a right one."""
    if (case.calls_in_order or case.more_calls) and case.expect_calls is None:
        yield "calls_in_order and more_calls do nothing without expect_calls. Add that, or remove them."
    if not case.answerable:
        if case.gold_citations:
            yield "it is unanswerable, yet has gold_citations, which are not checked. Remove one or the other."
        return
    for choices in _requirements(case):
        obstacles = [_obstacle(fact, case.must_not) for fact in choices]
        if not all(obstacles):
            yield from (f"{reason}, so it never counts. Remove it." for reason in obstacles if reason)
        if refusal := next((fact for fact in choices if _is_refusal(fact, case)), None):
            yield f"{_shown(refusal)} is a refusal. If any refusal is right here, make the row unanswerable."
            continue
        if choices is case.reference_answers:
            if all(is_paragraph(reference) for reference in case.reference_answers):
                yield (
                    f"{_shown(choices[0])} is a paragraph, so an answer in other words will be unsure. "
                    "Put its key facts under must_all."
                )
        elif all(isinstance(fact, str) and len(fact.split()) > LONGEST_WORDS for fact in choices):
            yield (
                f"{_shown(choices[0])} is over {LONGEST_WORDS} words long, so a right answer in other words will fail. "
                "Put its key facts under must_all."
            )
        for fact in choices:
            yield from _slips(fact, is_reference=choices is case.reference_answers)
            yield from _free_passes(fact, case.question)


def _slips(fact: Fact, *, is_reference: bool) -> Iterator[str]:
    if not isinstance(fact, str):
        return
    if _NO_VALUE.fullmatch(fact):
        yield f"{_shown(fact)} stands for a missing value. Write the answer, or make the row unanswerable."
    elif _DESCRIBES.match(fact):
        yield f"{_shown(fact)} describes the answer, and is graded as if it were one. Write the answer or its facts."
    elif fact.startswith("[['"):
        yield f"{_shown(fact)} is one fact, brackets and all. Write groups of facts as JSON, with double quotes."
    elif not is_reference and _is_list(fact):
        yield f"{_shown(fact)} is one fact, commas and all. If it is several, put | between them, or write a list."


def _is_list(fact: str) -> bool:
    """Several short items. A date, or a town with its country, has a comma too."""
    items = re.split(r", |; ?", fact)
    if len(items) < 2 or any(len(item.split()) > _ITEM_WORDS for item in items):
        return False
    if len(items) > 2 or ";" in fact:
        return True
    return all(re.search(r"\d", item) for item in items) and not re.fullmatch(r"\d{4}", items[1])


def _has_facts(case: Case, field: str) -> bool:
    """The refusal that an unanswerable row expects is no fact."""
    return not all(_is_refusal(fact, case) for fact in getattr(case, field))


def _is_refusal(fact: Fact, case: Case) -> bool:
    return isinstance(fact, str) and is_refusal(fact, case.question)


def _free_passes(fact: Fact, question: str) -> Iterator[str]:
    if mentions(question, fact):
        yield f"{_shown(fact)} is in the question itself, so an echo states it. Ask for what only the answer holds."
    elif refusal := next((text for text in STOCK_REFUSALS if mentions(text, fact)), None):
        yield f'{_shown(fact)} is in the stock refusal "{refusal.rstrip(".")}". Ask for what only the answer holds.'
    elif re.fullmatch("[0-9]{5}", str(fact)) and int(str(fact)) in _SERIAL_DATES and _ASKS_FOR_DATE.search(question):
        yield f"{_shown(fact)} looks like a date that a spreadsheet turned into a number. Write it as 2024-03-05."


def unsupported(case: Case, corpus: Mapping[str, Document]) -> Iterator[str]:
    """Where the cited documents do not bear the row out. Together they must hold what an answer needs."""
    if missing := [name for name in case.gold_citations if name not in corpus]:
        yield f"it cites {quoted(missing)}, which the corpus lacks. Correct the id, or add the document."
    texts = [f"{corpus[name].title}\n\n{corpus[name].text}" for name in case.gold_citations if name in corpus]
    if not texts or not case.answerable:
        return
    cited = quoted(name for name in case.gold_citations if name in corpus)
    keywords = [case.expect_any] if case.expect_any and case.expect_any != case.alternatives else []
    for choices in _requirements(case) + keywords:
        if any(mentions(text, fact) for text in texts for fact in choices):
            continue
        if choices is case.reference_answers and any(_gives(text, case) for text in texts):
            continue
        if inside := next(_inside_words(choices, texts), None):
            yield f'{_shown(inside[0])} is in {cited} only as part of "{inside[1]}". Write the fact in whole words.'
        else:
            others = " nor is any other that may stand for it," if len(choices) > 1 else ""
            yield f"{_shown(choices[0])} is not in {cited},{others} so the row may be wrong. Check fact and citation."


def _gives(text: str, case: Case) -> bool:
    return grade_answer(text, question=case.question, reference_answers=case.reference_answers).verdict != "fail"


def _inside_words(facts: Sequence[Fact], texts: Sequence[str]) -> Iterator[tuple[Fact, str]]:
    for fact in facts:
        if not isinstance(fact, str):
            continue
        for text in texts:
            if found := re.search(re.escape(fact), text, re.IGNORECASE):
                before = re.split(r"\s", text[max(found.start() - 20, 0) : found.start()])[-1]
                after = re.split(r"\s", text[found.end() : found.end() + 20])[0]
                yield fact, clip(before + found[0] + after.rstrip(".,;:"), 100)


def _requirements(case: Case) -> list[Sequence[Fact]]:
    """An answer must state one fact from each of these."""
    groups: list[Sequence[Fact]] = [*map(forms_of, case.must_all), case.alternatives, case.reference_answers]
    return [choices for choices in groups if choices]


def clash(case: Case, banned: Sequence[Fact]) -> str | None:
    """Why no answer to the case avoids the `banned` facts; None if one does."""
    blocked = ([_obstacle(fact, banned) for fact in choices] for choices in _requirements(case) if banned)
    return next((reasons[0] for reasons in blocked if all(reasons)), None)


def _obstacle(fact: Fact, banned: Sequence[Fact]) -> str | None:
    """Why an answer cannot state the fact and pass; None if it can."""
    if fact in banned:
        return f"{_shown(fact)} is both asked for and under must_not"
    if isinstance(fact, RegexFact):
        return None
    for other in banned:
        if not any(grade_answer(text, must_not=[other]).correct for text in _statements(fact)):
            return f"stating {_shown(fact)} also states {_shown(other)}, which is under must_not"
    return None


def _statements(fact: str | NumberFact) -> list[str]:
    if isinstance(fact, str):
        return [fact]
    number, tolerance = Decimal(str(fact.number)), Decimal(str(fact.tolerance))
    return [f"{number + side * tolerance:f} {fact.unit}" for side in (0, -1, 1)]


def _shown(fact: Fact) -> str:
    return f'"{clip(fact, 60)}"' if isinstance(fact, str) else clip(str(fact), 60)
