"""Finds where a fact occurs in a text: strict about value, tolerant of spelling."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import accumulate, count
from typing import NamedTuple

from ..core.fact import Fact, NumberFact, RegexFact
from ..core.pattern import find_spans
from . import lexicon
from .amounts import Amount, is_label, read_amounts, same_amount
from .numbers import EXACT
from .quantities import in_identifier, read, unit_name
from .tokens import FLOWS, NUMBER, NUMERIC, STOP, SYMBOL, UNIT, WORD, Token, joined

Span = tuple[int, int]
_ITEM = re.compile(r"^[ \t]*(\d\d?)[.)] +\S", re.MULTILINE)
_NOTE = re.compile(r"(?<=[^\s:=]) ?\[(?:\^|(?:source|doc|document|ref):? ?)?\d\d?(?:, ?\d\d?){0,2}\]", re.IGNORECASE)
_SOURCES = frozenset(token.key for token in read(", ".join(lexicon.SOURCES)))
_UNSEEN = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
_HYPHENS = "\u2010\u2011\u2012\u2013\u2212\ufe63\uff0d"
_SPACES = "\u00a0\u2002\u2003\u2007\u2009\u200a\u202f\u3000"
_DISGUISED = re.compile(f"[{_UNSEEN}{_HYPHENS}{_SPACES}]")
_PLAIN = str.maketrans(_HYPHENS + _SPACES, "-" * len(_HYPHENS) + " " * len(_SPACES), _UNSEEN)
_CONTRACTED = re.compile(r"n[^a-z ]+t")


class Hit(NamedTuple):
    """An occurrence: its offsets in the text, and the places of the tokens that a negation would cancel."""

    span: Span
    places: Sequence[int]


class Passage:
    """A text, read once for all the facts that are looked for in it."""

    def __init__(self, text: str, repairs: Mapping[int, str] | None = None) -> None:
        self.text, self.repairs = text, repairs or {}
        self.tokens = read(text, repairs)
        # Keys are searched with no space between them, so that "shut-down", "shut down" and "shutdown" are one.
        pieces = _pieces(self.tokens)
        self.keys = "".join(pieces)
        self.place_at = dict(zip(accumulate(map(len, pieces), initial=0), count()))

    @cached_property
    def markers(self) -> frozenset[int]:
        """Offsets of digits that only number a list or cite a source."""
        items = [match.start(1) for match in _ITEM.finditer(self.text)]
        notes = [offset for match in _NOTE.finditer(self.text) for offset in range(*match.span())]
        return frozenset(notes + (items if len(items) > 1 else []))

    @cached_property
    def amounts(self) -> list[Amount]:
        return read_amounts(self.text, self.tokens, self.markers)

    @cached_property
    def cased(self) -> bool:
        """Whether the text uses capitals at all, so that their absence means something."""
        return not self.text.islower()

    def hit(self, first: int, end: int) -> Hit:
        """The occurrence that covers a run of tokens."""
        return Hit((self.tokens[first].start, self.tokens[end - 1].end), range(first, end))


def occurrences(passage: Passage, fact: Fact) -> Iterator[Hit]:
    """Every occurrence of a fact, negated or not, from left to right."""
    if isinstance(fact, NumberFact):
        return _numbers(passage, fact)
    if isinstance(fact, RegexFact):
        return _matches(
            passage, pattern_spans(fact.pattern, passage.text), _CONTRACTED.sub("not", fact.pattern.lower())
        )
    wanted, keys = phrase(fact)
    if not wanted:
        return _matches(passage, (match.span() for match in re.finditer(re.escape(fact.strip()), passage.text)), "")
    runs = _runs(passage, wanted, keys)
    if amount := _first_measure(fact):
        return iter(sorted({*runs, *_restated(passage, wanted, amount)}, key=lambda hit: hit.span))
    return runs


def pattern_spans(pattern: str, text: str) -> list[Span]:
    """Where a pattern matches the text as written, or as it looks: with plain hyphens and nothing unseen."""
    spans = set(find_spans(pattern, text))
    if not text.isascii() and _DISGUISED.search(text):
        origins = [at for at, character in enumerate(text) if character not in _UNSEEN]
        plain = text.translate(_PLAIN)
        spans.update((origins[start], origins[end - 1] + 1) for start, end in find_spans(pattern, plain))
    return sorted(spans)


@lru_cache(maxsize=2**12)
def phrase(fact: str) -> tuple[Sequence[Token], tuple[str, ...]]:
    """The tokens of a fact, less a leading article, and the keys to search for."""
    tokens = read(fact)
    if len(tokens) > 1 and tokens[0].word in lexicon.ARTICLES and tokens[0].text != "A" and tokens[1].gap == " ":
        tokens = tokens[1:]
    keys = "".join(_pieces(tokens))
    unit = unit_name(tokens[0]) if len(tokens) == 1 and tokens[0].word not in lexicon.FUNCTION_WORDS else ""
    return tokens, (keys, unit) if unit and unit != keys else (keys, *_other_ranges(tokens))


@lru_cache(maxsize=2**12)
def _first_measure(fact: str) -> Amount | None:
    """The first amount of a fact that has a unit."""
    return next((amount for amount in read_amounts(fact, phrase(fact)[0]) if amount.unit), None)


def _restated(passage: Passage, wanted: Sequence[Token], amount: Amount) -> Iterator[Hit]:
    """Occurrences of a fact with its amount in other words: in another unit, or with a word before the unit."""
    before, after = _pieces(wanted[: amount.first]), _pieces(wanted[amount.end :])
    tokens = passage.tokens
    for found in passage.amounts:
        first, end = found.first - len(before), found.end + len(after)
        if first < 0 or not same_amount(amount, found):
            continue
        if _pieces(tokens[first : found.first]) != before or _pieces(tokens[found.end : end]) != after:
            continue
        if stands_alone(passage, first, end) and all(token.pause < STOP for token in tokens[first + 1 : end]):
            yield passage.hit(first, end)


def _other_ranges(tokens: Sequence[Token]) -> list[str]:
    """The keys of a range with its unit once, and with its unit twice: 4-20 mA, 4 mA to 20 mA."""
    if not 3 <= len(tokens) <= 5 or tokens[0].kind != NUMBER or tokens[-1].kind != UNIT:
        return []
    low, *middle, high, unit = _pieces(tokens)
    if tokens[-2].kind != NUMBER or middle not in ([], [unit], [unit, "to"]):
        return []
    return [f"{low}{link}{high}{unit}" for link in ("", unit, f"{unit}to") if link != "".join(middle)]


def _pieces(tokens: Sequence[Token]) -> list[str]:
    return [f"[{token.key}]" if token.kind in NUMERIC else token.key for token in tokens]


def _runs(passage: Passage, wanted: Sequence[Token], spellings: Sequence[str]) -> Iterator[Hit]:
    for keys in spellings:
        offset = -1
        while (offset := passage.keys.find(keys, offset + 1)) >= 0:
            first, end = passage.place_at.get(offset), passage.place_at.get(offset + len(keys))
            if first is None or end is None or not stands_alone(passage, first, end):
                continue
            if _in_longer_name(passage.tokens, first, end, wanted) or homonym(passage, first, wanted):
                continue
            if _same_phrase(passage.tokens, first, end, wanted):
                yield passage.hit(first, end)


def stands_alone(passage: Passage, first: int, end: int) -> bool:
    """Whether a run of tokens is whole: not a piece of an identifier or a unit, nor a list's numbering."""
    tokens = passage.tokens
    head, tail = tokens[first], tokens[end - 1]
    if first:
        before = tokens[first - 1]
        if joined(before, head) and SYMBOL not in (before.kind, head.kind) and head.kind != UNIT:
            return False
        if head.kind in NUMERIC and in_identifier(before, head):
            return False
        if before.word in lexicon.PREFIXES and (head.gap == "-" or head.word == "clockwise"):
            return False
    if end < len(tokens):
        after = tokens[end]
        if after.kind == SYMBOL:
            if joined(tail, after) and after.word[0] in "+#^" and tail.kind not in NUMERIC:
                return False
        elif joined(tail, after) and tail.kind != SYMBOL and not (tail.kind == NUMBER and after.kind == UNIT):
            return False
        rate = tail.kind == UNIT and after.word == "per" and end + 1 < len(tokens) and tokens[end + 1].kind == UNIT
        if rate and tokens[end + 1].key not in lexicon.PERIODS and tail.key not in lexicon.PRICES:
            return False
        suffix = after.gap == "-" and (after.kind in NUMERIC or (len(after.text) == 1 and after.text.isupper()))
        if suffix and tail.kind in NUMERIC and end > 1 and in_identifier(tokens[end - 2], tail):
            return False
    return not (end - first == 1 and head.kind == NUMBER and len(head.word) < 3 and head.start in passage.markers)


def _in_longer_name(tokens: Sequence[Token], first: int, end: int, wanted: Sequence[Token]) -> bool:
    """Whether an address or a file's name goes on past the fact, or a flag such as --force lacks its dashes."""
    if wanted[0].gap in ("-", "--") and wanted[0].kind == WORD and not tokens[first].gap.endswith(wanted[0].gap):
        return True
    if first and tokens[first].gap in (".", "-") and any(token.gap == "@" for token in wanted):
        return True
    dotted = len(wanted) > 1 and wanted[-1].gap == "." and len(wanted[-1].word) > 1
    return dotted and end < len(tokens) and tokens[end].gap == "." and tokens[end].text.islower()


def _same_phrase(tokens: Sequence[Token], first: int, end: int, wanted: Sequence[Token]) -> bool:
    """Whether a run with the fact's keys also agrees in what keys leave out: punctuation, spaces and zeros."""
    found = tokens[first:end]
    if len(found) != len(wanted):
        longer = max(found, wanted, key=len)
        # "a typical" is not "atypical", nor "not able" "notable".
        splits = (longer[0].word in ("a", "no", "not", "in") and longer[1].gap == " ") and len(longer) == 2
        return not splits and all(token.pause < STOP for token in found[1:])
    for place, (mine, theirs) in enumerate(zip(wanted, found)):
        cut = place and (theirs.pause == STOP or (theirs.pause and found[place - 1].word in lexicon.NEGATORS))
        if cut and mine.pause == FLOWS and "." not in mine.gap:
            return False
        article = theirs.text == "a" and theirs.gap.endswith(" ") and mine.text == "A"
        if article and first + place + 1 < len(tokens) and _before_noun(tokens[first + place + 1]):
            return False
        if not same_value(wanted, place, tokens, first + place):
            return False
    return True


def _before_noun(following: Token) -> bool:
    return not following.pause and following.word not in lexicon.FUNCTION_WORDS


def same_value(wanted: Sequence[Token], place: int, tokens: Sequence[Token], at: int) -> bool:
    """Whether two tokens with one key mean the same. £5 is not 5 lb, and version 3.10 is not version 3.1."""
    mine, theirs = wanted[place], tokens[at]
    if mine.word == theirs.word:
        return True
    if mine.kind == UNIT:
        return {mine.word[:2], theirs.word[:2]} not in ({"£", "lb"}, {"gb", "lb"})
    return not ("." in mine.word and "." in theirs.word and (is_label(wanted, place) or is_label(tokens, at)))


def homonym(passage: Passage, at: int, wanted: Sequence[Token]) -> bool:
    """Whether a one-word fact met a small word of grammar: "US" and us, "1" and no one, "no" and no limit."""
    if len(wanted) > 1:
        return False
    tokens, fact = passage.tokens, wanted[0]
    token = tokens[at]
    following = tokens[at + 1].word if at + 1 < len(tokens) and tokens[at + 1].pause == FLOWS else ""
    if token.word == "one" != fact.word:
        return following in ("of", "another") or (at > 0 and tokens[at - 1].word in lexicon.DETERMINERS)
    if token.word == "no":
        return bool(following) and (tokens[at + 1].key in _SOURCES or at > 0)
    grammar = token.kind == WORD and token.word in lexicon.FUNCTION_WORDS and token.text.islower()
    return grammar and fact.text[0].isupper() and passage.cased


def _numbers(passage: Passage, fact: NumberFact) -> Iterator[Hit]:
    tokens = passage.tokens
    number, tolerance = Decimal(str(fact.number)), Decimal(str(fact.tolerance))
    unit = [token.key for token in read(f"1 {fact.unit}")[1:]]
    for place, token in enumerate(tokens):
        if token.kind == NUMBER and EXACT.abs(EXACT.subtract(Decimal(token.key), number)) <= tolerance:
            end = place + 1 + len(unit)
            if [part.key for part in tokens[place + 1 : end]] == unit and stands_alone(passage, place, end):
                yield passage.hit(place, end)


def _matches(passage: Passage, spans: Iterable[Span], written: str) -> Iterator[Hit]:
    tokens = passage.tokens
    starts, ends = [token.start for token in tokens], [token.end for token in tokens]
    for start, end in spans:
        first, last = bisect_right(ends, start), bisect_left(starts, end) - 1
        # A negation that only a wildcard covers is not part of the fact.
        places = [at for at in range(first, last + 1) if at in (first, last) or tokens[at].word in written]
        yield Hit((start, end), places)
