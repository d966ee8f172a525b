"""Whether a text says yes or no to a question, outright or by restating it."""

from __future__ import annotations

import re
from collections import defaultdict
from itertools import takewhile
from typing import NamedTuple

from . import lexicon, wording
from .claims import Claims, claims_of
from .conflicts import opposite_roots
from .matching import Span, phrase
from .negation.cues import Cues
from .terms import YEAR, Term

_OPENING_TOKENS = 25
# The share of the question's words that a sentence must hold to restate it.
_RESTATED_SHARE = 0.6
_ASIDE = re.compile(r"\([^()]*\)")
_SHORT_REPLY = re.compile(
    r"(?:you|it|they|we) (?:can|may|do|does|is|are|will)(?: not)?|(?:\w+ ){0,2}(?:afraid|unfortunately|sadly) not"
)
_BOTH = re.compile(r"\byes (?:and|or) no\b", re.IGNORECASE)


class Stance(NamedTuple):
    """A stance is `firm` if it is said outright, or by a sentence that restates the whole question or denies it."""

    yes: bool
    span: Span
    firm: bool = True

    @property
    def word(self) -> str:
        return "yes" if self.yes else "no"


def takes_yes_or_no(question: str) -> bool:
    words = [token.word for token in phrase(question.partition("?")[0])[0]]
    return bool(words) and words[0] in lexicon.AUXILIARIES and "or" not in words


def outright_stance(claims: Claims) -> Stance | None:
    """The "yes" or "no" that a text opens with, a short "You can", or a bare denial. "No refunds" is none."""
    tokens, text = claims.passage.tokens, claims.passage.text
    for at, token in enumerate(tokens[:_OPENING_TOKENS]):
        if token.word not in ("yes", "no"):
            continue
        if _BOTH.match(text, token.start):
            return None
        before = tokens[at - 1].word if at and not token.pause else ""
        after = tokens[at + 1].word if at + 1 < len(tokens) and not tokens[at + 1].pause else ""
        alone = token.word == "yes" or after in lexicon.PRONOUNS | {"", "the"}
        if alone and before in ("", "is", "so", "but") and not text.startswith("?", token.end):
            return Stance(token.word == "yes", (token.start, token.end))
    opening = " ".join(token.word for token in tokens[:1] + list(takewhile(lambda one: not one.pause, tokens[1:6])))
    if short := _SHORT_REPLY.fullmatch(opening):
        return Stance(not short[0].endswith("not"), (tokens[0].start, tokens[opening.count(" ")].end))
    return Stance(False, (0, len(text))) if claims.denies_all() else None


def implied_stance(claims: Claims, question: str, cues: Cues) -> Stance | None:
    """What the sentences that restate the question best say to it, if they agree."""
    asking = claims_of(_ASIDE.sub("", question.partition("?")[0]), cues)
    asked = {term.root for term in asking.terms if term.shape != YEAR and not asking.is_negated(term)}
    own_denials = {root for roots in asking.denied.values() for root in roots}
    sentences = defaultdict(list)
    for term in claims.terms:
        sentences[term.sentence].append(term)
    restated = [_restated(claims, terms, asked, own_denials) for terms in sentences.values() if asked]
    best = max((share for share, _ in restated), default=0)
    # What follows a caveat is often background, which shares words with the question and does not answer it.
    needed = 1 if claims.opens_with_caveat() else _RESTATED_SHARE
    stances = [stance for share, stance in restated if share == best >= needed]
    return stances[0] if len({stance.yes for stance in stances}) == 1 else None


def _restated(claims: Claims, terms: list[Term], asked: set[str], own_denials: set[str]) -> tuple[float, Stance]:
    """The share of the question that one sentence holds, and its stance. An opposite holds a word and denies it."""
    roots = {term.root for term in terms}
    turned = {root for root in asked - roots if opposite_roots(root) & roots}
    share = (len(asked & roots) + len(turned)) / len(asked)
    if any(token.word in wording.SUPPOSING for token in claims.passage.tokens[terms[0].first : terms[-1].end]):
        share = 0
    restating = [term for term in terms if term.root in asked]
    # The question's own "not" may come back in a yes.
    denials = {root for term in restating for root in claims.denied.get(term.clause, ())}
    repeats = bool(denials) and denials <= own_denials
    negated = not repeats and any(
        claims.is_negated(term) or term.clause in claims.denying_clauses for term in restating
    )
    yes = not (turned or negated)
    mixed = any(opposite_roots(root) & roots for root in asked & roots)
    return share, Stance(
        yes, (terms[0].span[0], terms[-1].span[1]), firm=not mixed and not own_denials and (share == 1 or not yes)
    )
