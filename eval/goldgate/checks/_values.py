"""Finds the numbers, dates, addresses and identifiers of a text, with keys that all their spellings share."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..grading import lexicon
from ..grading.amounts import Amount, read_amounts
from ..grading.matching import Span
from ..grading.quantities import in_identifier
from ..grading.tokens import BREAK, FLOWS, NUMBER, NUMERIC, ORDINAL, UNIT, WORD, Token, joined

# Every part is bounded, and starts only where a word does, which keeps a search linear.
_ADDRESS = re.compile(
    r"""https?://[^\s<>"`\[\]|*]{1,2000}
      | (?<![\w.+-]) [\w.+-]{1,64} @ [a-z\d-]{1,63} (?:\.[a-z\d-]{1,63}){1,8}
      | (?<![\w.-]) (?: www(?:\.[a-z\d-]{1,63}){2,8} | (?:[a-z\d-]{1,63}\.){1,8}(?-i:com|org|net|gov|edu|io)\b )
        (?:\.[a-z]{2}\b)? (?:/[^\s<>"`\[\]|*]{0,2000})?""",
    re.VERBOSE | re.IGNORECASE,
)
_MAY_HOLD_ADDRESS = re.compile(r"://|\.\w\w")
_TRIMMINGS = re.compile(r"^(?:https?://)?(?:www\.)?|/?#.*")
_MAX_PARTS = 12
# A small number before one of these counts the answer's own points.
_COUNTED = lexicon.word_set(
    """ways steps methods options approaches types kinds categories reasons factors points things differences examples
    parts passages sources documents"""
)
_DIGITS = re.compile(r"\d+(?:[.,]\d+)*")


class Value(NamedTuple):
    """A text holds the value if it has the `key`, or the same `amount` in another unit or with more digits."""

    span: Span
    key: str
    amount: Amount | None = None


def read_addresses(text: str) -> list[Value]:
    """Links, hosts and e-mail addresses."""
    if not _MAY_HOLD_ADDRESS.search(text):
        return []
    found = ((match.start(), match[0].rstrip(".,;:!?)'’”/")) for match in _ADDRESS.finditer(text))
    return [Value((start, start + len(address)), _TRIMMINGS.sub("", address.lower())) for start, address in found]


def stated_values(text: str, tokens: Sequence[Token]) -> Iterator[Value]:
    """The identifiers, dates and numbers that an answer puts forward."""
    amounts = {amount.first: amount for amount in read_amounts(text, tokens)}
    done = 0
    for at, token in enumerate(tokens):
        if at < done:
            continue
        done = at + 1
        if token.kind == WORD:
            if (end := _identifier_end(tokens, at)) > done:
                done = end
                yield Value((token.start, tokens[end - 1].end), _squeezed(tokens[at:end]))
            elif _is_dated(tokens, at):
                yield Value((token.start, tokens[at + 1].end), _date_key(tokens, at))
        elif token.kind in NUMERIC and not _only_counts(tokens, at):
            if _is_dated(tokens, at):
                yield Value((token.start, token.end), _date_key(tokens, at))
                continue
            amount = amounts.get(at)
            done = amount.end if amount else done
            yield Value((token.start, max(token.end, tokens[done - 1].end)), _number_key(token), amount)


def held_keys(text: str, tokens: Sequence[Token]) -> Iterator[str]:
    """The keys of a source. It is read generously, since what it holds in any reading was not invented."""
    for address in read_addresses(text):
        parts = re.split(r"(?=[/?])", address.key, maxsplit=_MAX_PARTS)
        yield from ("".join(parts[:end]).rstrip("/") for end in range(1, len(parts) + 1))
        yield parts[0].rpartition("@")[2]
    # Such as each half of 14:30, and of 1/2.
    yield from _DIGITS.findall(text)
    done = 0
    for at, token in enumerate(tokens):
        if token.kind in NUMERIC:
            yield _number_key(token)
            if at:
                yield _squeezed(tokens[at - 1 : at + 1])
        elif token.kind == WORD and at >= done and (done := _identifier_end(tokens, at)) > at + 1:
            yield _squeezed(tokens[at:done])
        if token.text in lexicon.ROMAN and token.text != "I":
            yield str(lexicon.ROMAN[token.text])
        if _is_dated(tokens, at):
            yield _date_key(tokens, at)


def _number_key(token: Token) -> str:
    """The sign is left out, since a dash may be a bullet, and a fall of 3% is -3%."""
    return token.key.lstrip("-").removesuffix("th")


def _identifier_end(tokens: Sequence[Token], at: int) -> int:
    """The place after a name such as XV-203 or max_retries."""
    end = at + 1
    while end < len(tokens):
        before, token = tokens[end - 1], tokens[end]
        numbered = token.kind in NUMERIC and in_identifier(before, token)
        if not (numbered or (token.kind in (WORD, *NUMERIC) and joined(before, token))):
            break
        end += 1
    return end


def _squeezed(tokens: Sequence[Token]) -> str:
    return "".join(token.word for token in tokens)


def _is_dated(tokens: Sequence[Token], at: int) -> bool:
    """Whether a day and its month start here, or a month and its year. The grader has put the day first."""
    if at + 1 == len(tokens):
        return False
    first, second = tokens[at], tokens[at + 1]
    if second.key in lexicon.MONTH_NAMES:
        return first.kind == NUMBER and first.start == second.start
    return first.key in lexicon.MONTH_NAMES and second.kind == NUMBER and len(second.word) == 4 and second.pause < BREAK


def _date_key(tokens: Sequence[Token], at: int) -> str:
    return f"{tokens[at].key} {tokens[at + 1].key}"


def _only_counts(tokens: Sequence[Token], at: int) -> bool:
    """Whether a number is the answer's own way of speaking, as in "first", "the two of them" and "three main ways"."""
    token = tokens[at]
    following = [one for one in tokens[at + 1 : at + 4] if one.pause == FLOWS]
    if following and following[0].kind == UNIT:
        return False
    if token.text[0].isalpha() and (token.kind == ORDINAL or token.word in ("one", "two")):
        return True
    return len(token.key) == 1 and any(one.word in _COUNTED for one in following)
