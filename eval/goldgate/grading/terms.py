"""Reduces a text to its terms: the amounts, identifiers, names and other words that carry its meaning."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from . import lexicon, wording
from .amounts import Amount, is_year, read_amounts
from .forms import meaningful
from .matching import Passage, Span, phrase
from .names import SAME_NAMES
from .quantities import in_identifier, read
from .tokens import BREAK, COMMA, NUMBER, NUMERIC, STOP, SYMBOL, WORD, Token, stem

# The shapes of terms. That of an amount is its dimension, and that of an identifier such as XV-203 is "XV-".
PLAIN, NAME, BARE_NUMBER, YEAR, DAY, CODE = "", "name", "number", "a year", "a day", "code"
ADDRESS = "@-"
_EMAIL = re.compile(r"(?<![\w.+-])\w[\w.+-]{0,64}@[\w-]+(?:\.[\w-]+)+")


class Term(NamedTuple):
    """`root` is equal for the forms of one word. Terms of one `shape` could stand in each other's place."""

    root: str
    shape: str
    first: int
    end: int
    span: Span
    clause: int
    sentence: int
    capital: bool
    amount: Amount | None

    @property
    def is_identifier(self) -> bool:
        return self.shape.endswith("-")

    @property
    def is_numbered(self) -> bool:
        """Whether it is a number or an identifier."""
        return self.shape not in (PLAIN, NAME)

    @property
    def is_number(self) -> bool:
        return self.is_numbered and not self.is_identifier


def read_terms(passage: Passage) -> list[Term]:
    tokens = passage.tokens
    amounts = {amount.first: amount for amount in passage.amounts}
    addresses = {match.start(): match for match in _EMAIL.finditer(passage.text)} if "@" in passage.text else {}
    bounds = _bounds(tokens, amounts)
    terms: list[Term] = []
    clause = sentence = done = 0
    for at, token in enumerate(tokens):
        if at < done:
            continue
        # What follows a value in brackets belongs to it: 18 bar (V-1).
        aside = "(" in token.gap and bool(terms) and terms[-1].end == at and terms[-1].is_number
        # So does the year of a date.
        aside = aside or (
            token.pause == COMMA and at > 0 and tokens[at - 1].key in lexicon.MONTHS and is_year(tokens, at)
        )
        if token.pause == STOP:
            sentence += 1
        if token.pause == STOP or (token.pause >= COMMA and not aside) or token.word in wording.CLAUSE_WORDS:
            clause += 1
        amount = amounts.get(at)
        if token.start in addresses:
            address = addresses[token.start]
            root, shape, done = address[0].lower(), ADDRESS, _token_at(tokens, at + 1, address.end())
            amount = None
        elif amount:
            root = f"{amount.value * amount.size} {amount.dimension}"
            shape, done = amount.dimension or BARE_NUMBER, amount.end
        elif token.kind in NUMERIC:
            if token.start in passage.markers or token.word == "one":
                continue
            root, shape, done = token.key, _numeral_shape(tokens, at), at + 1
        elif at + 1 < len(tokens) and tokens[at + 1].kind in NUMERIC and in_identifier(token, tokens[at + 1]):
            root, shape, done = _identifier(tokens, at)
        elif at in bounds:
            root, shape, done = word_root(wording.BOUNDS[bounds[at]]), PLAIN, at + len(bounds[at])
        elif (meaningful(token) and token.kind != SYMBOL and _is_content(token)) or _switches_on(tokens, at):
            key = token.word[:-1] if token.text.endswith("s") and token.text[:-1].isupper() else token.key  # PDFs
            root, shape, done = word_root(key), NAME if _is_name(tokens, at) else PLAIN, at + 1
        else:
            continue
        span = (token.start, max(part.end for part in tokens[at:done]))
        terms.append(Term(root, shape, at, done, span, clause, sentence, token.text[0].isupper(), amount))
    return terms


@lru_cache(maxsize=2**10)
def terms_of(text: str) -> list[Term]:
    """The terms of a question or a fact, which many answers share."""
    return read_terms(Passage(text))


@lru_cache(maxsize=2**14)
def word_root(key: str) -> str:
    root = stem(SAME_NAMES.get(key) or re.sub("ied$", "y", key))
    return _synonyms().get(root, root)


@lru_cache(maxsize=1)
def _synonyms() -> dict[str, str]:
    return {stem(read(word)[0].key): stem(read(first)[0].key) for word, first in wording.SYNONYMS.items()}


def _bounds(tokens: Sequence[Token], numbers: Iterable[int]) -> dict[int, tuple[str, ...]]:
    """The phrases such as "up to" that stand before numbers, by their first token."""
    bounds = {}
    for at in numbers:
        lead = tuple(token.word for token in tokens[max(at - 3, 0) : at])
        if words := next((lead[cut:] for cut in range(len(lead)) if lead[cut:] in wording.BOUNDS), None):
            bounds[at - len(words)] = words
    return bounds


def _token_at(tokens: Sequence[Token], first: int, offset: int) -> int:
    """The first place from which tokens start at an offset or later."""
    return next((at for at in range(first, len(tokens)) if tokens[at].start >= offset), len(tokens))


def _is_content(token: Token) -> bool:
    return (
        token.word not in wording.NO_TERMS and not (len(token.text) == 1 and token.text.islower()) and token.word != "i"
    )


def _switches_on(tokens: Sequence[Token], at: int) -> bool:
    """Whether "on" is the opposite of "off" here, and not a preposition."""
    return tokens[at].word == "on" and any(token.key in wording.SWITCHING for token in tokens[max(at - 3, 0) : at])


def _numeral_shape(tokens: Sequence[Token], at: int) -> str:
    if is_year(tokens, at):
        return YEAR
    return DAY if at + 1 < len(tokens) and tokens[at + 1].key in lexicon.MONTHS else CODE


def _identifier(tokens: Sequence[Token], at: int) -> tuple[str, str, int]:
    prefix, number, end = tokens[at].word, tokens[at + 1].key, at + 2
    if prefix == "fy":
        return (f"20{number}" if len(number) == 2 else number), YEAR, end
    if end < len(tokens) and not tokens[end].gap and tokens[end].kind not in (SYMBOL, *NUMERIC):
        number, end = number + tokens[end].word, end + 1
    return f"{prefix}-{number}", f"{prefix}-", end


def _is_name(tokens: Sequence[Token], at: int) -> bool:
    """A capital makes a name, but not at the start of a sentence, a line or a cell unless another follows."""
    token = tokens[at]
    if token.key in lexicon.MONTH_NAMES or token.key in wording.WEEKDAYS:
        return True
    if token.kind != WORD or not token.text[0].isupper():
        return False
    if (at and token.pause < BREAK) or (token.text.isupper() and len(token.text) > 1):
        return True
    return at + 1 < len(tokens) and not tokens[at + 1].pause and tokens[at + 1].text.istitle()


@lru_cache(maxsize=2**10)
def sole_amount(text: str) -> Amount | None:
    """The amount that a text consists of, as "$1,240.00" and "9 days a year" do."""
    tokens = phrase(text)[0]
    if not 0 < len(tokens) <= 5 or tokens[0].kind != NUMBER:
        return None
    amounts = read_amounts(text, tokens)
    if len(amounts) != 1 or amounts[0].first > 0:
        return None
    rest = len(tokens) - amounts[0].end
    return amounts[0] if rest == 0 or (amounts[0].per and rest <= 2) else None
