"""What a reference adds to its question, and which of that answers it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from . import lexicon, wording
from .citations import without_citations
from .claims import Claims, claims_of
from .matching import phrase
from .negation.cues import Cues
from .terms import NAME, PLAIN, Term, terms_of, word_root

PARAGRAPH_WORDS = 40
_CIRCUMSTANCE = re.compile(r"^( (?:what|how|why|who) .*?) (?:if|when) .*")
_IN_NAMES = ("and", "of", "the")
_CALENDAR = {word_root(word) for word in (*lexicon.MONTH_NAMES, *wording.WEEKDAYS)}


class Parts(NamedTuple):
    """Terms of a reference that its question lacks, one for each root."""

    every: list[Term]
    # Those outside brackets and reasons, which an answer may leave out.
    main: list[Term]
    # Those that are enough by themselves: the numbers for "how many?", or the leading name for "who?".
    asked_for: list[Term]
    # Those that limit a yes or a no: "Yes, but only for store credit".
    conditions: list[Term]
    # Of the options in "Is A or B cheaper?", the one that the reference takes, and the roots of the others.
    chosen: Term | None
    passed_over: set[str]


def is_paragraph(reference: str) -> bool:
    """Whether a reference is too long for rules to tell a paraphrase of it from a wrong answer."""
    return len(without_citations(reference).split()) > PARAGRAPH_WORDS


@lru_cache(maxsize=2**12)
def is_sentence(reference: str) -> bool:
    """Whether a reference says something, and does not just name it. A yes or a no does."""
    if len(reference.split()) < 3 and not reference.lower().lstrip("*_ ").startswith(("yes", "no")):
        return False
    tokens = phrase(reference)[0]
    if tokens and tokens[0].word in ("yes", "no") and (len(tokens) == 1 or tokens[1].pause):
        return True
    small = [token.word for token in tokens if token.text.islower()]
    if len(tokens) < 3 or not small:
        return False
    return (
        (len(tokens) >= 8 and len(small) >= 5)
        or not lexicon.AUXILIARIES.isdisjoint(small)
        or reference.rstrip().endswith((".", "!"))
    )


@lru_cache(maxsize=2**12)
def is_list(reference: str) -> bool:
    """Whether a reference names several things, which an answer may spread over as many sentences, or none."""
    if reference.strip(" .").lower() == "none":
        return True
    return "," in reference and any(token.key == "and" for token in phrase(reference)[0])


@lru_cache(maxsize=2**8)
def parts_of(reference: str, question: str, cues: Cues) -> Parts:
    claims = claims_of(reference, cues)
    asked = {term.root for term in terms_of(question)}
    every = [terms[0] for root, terms in claims.by_root.items() if root not in asked]
    options = _options(question, cues)
    taken = [terms[0] for root, terms in claims.by_root.items() if root in options]
    chosen = taken[0] if taken and len(taken) < len(options) else None
    asides = _after(claims, wording.ASIDES)
    main = [part for part in every if part.first not in asides]
    main = [part for part in main if not _is_implied(claims, part)] or main
    limiting = _after(claims, wording.CONDITIONS | (wording.LIMITS if claims.passage.amounts else set()))
    return Parts(
        every=every,
        main=main if main or chosen else every,
        asked_for=_asked_for(claims, main, question),
        conditions=[part for part in main if part.first in limiting],
        chosen=chosen,
        passed_over=options - {term.root for term in taken},
    )


def _is_implied(claims: Claims, part: Term) -> bool:
    """Whether an answer may leave a word out. "No pets" says "not allowed" by its denial alone."""
    forbids = part.root == word_root("allow") and claims.is_negated(part)
    return forbids or claims.passage.tokens[part.first].word in wording.IMPLIED


def _after(claims: Claims, openers: frozenset[str]) -> set[int]:
    """The places from each opener to the end of its sentence, or of its brackets."""
    places, closing = set(), ""
    for at, token in enumerate(claims.passage.tokens):
        if closing and (closing in token.gap or ". " in token.gap):
            closing = ""
        if not closing and "(" in token.gap and "(" in openers:
            closing = ")"
        if not closing and token.word in openers and (token.pause or token.word not in ("which", "who")):
            closing = ";"
        if closing:
            places.add(at)
    return places


def _asked_for(claims: Claims, parts: Sequence[Term], question: str) -> list[Term]:
    words = f" {' '.join(token.word for token in phrase(question.partition('?')[0])[0])} "
    # "What happens when the time is up?" asks for no time.
    words = _CIRCUMSTANCE.sub(r"\1 ", words)
    asked_for = []
    if any(f" {asking} " in words for asking in wording.ASKING_NAME):
        asked_for += _leading_names(claims, parts)
    if any(f" {asking} " in words for asking in wording.ASKING_AMOUNT) and any(part.is_number for part in parts):
        asked_for += [part for part in parts if part.is_number or part.root in _CALENDAR]
    return asked_for


def _leading_names(claims: Claims, parts: Sequence[Term]) -> list[Term]:
    """The name or the list of names that a reference's own words begin with, past a title such as "inventor"."""
    titled = len(parts) > 1 and parts[0].shape == PLAIN and parts[0].end == parts[1].first
    titled = titled and parts[0].clause == parts[1].clause and not parts[0].capital
    names: list[Term] = []
    for part in parts[1:] if titled else parts:
        between = claims.passage.tokens[names[-1].end : part.first] if names else []
        if not (part.shape == NAME or part.is_identifier) or any(token.word not in _IN_NAMES for token in between):
            break
        names.append(part)
    return names


def _options(question: str, cues: Cues) -> set[str]:
    """The roots of A and B in "Is the A plan or the B plan cheaper?" and in "Among A and B, which is cheaper?"."""
    asking = claims_of(question.partition("?")[0].partition("(")[0], cues)
    if asking.passage.tokens and asking.passage.tokens[0].word in ("among", "between", "of"):
        which = next((at for at, token in enumerate(asking.passage.tokens) if token.word in ("which", "who")), 0)
        return {terms[0].root for terms in asking.clauses.values() if terms[0].first < which}
    terms = [term for term in asking.terms if len(asking.by_root[term.root]) == 1]
    for left, right in zip(terms, terms[1:]):
        if any(token.word == "or" for token in asking.passage.tokens[left.end : right.first]):
            return {left.root, right.root}
    return set()
