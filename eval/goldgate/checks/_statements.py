"""Cuts an answer into the sentences that it states, each with its content words and its values."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from ..core.record import Reply
from ..core.wording import clip
from ..grading.answer import MAX_ANSWER_CHARS
from ..grading.citations import hidden_marks
from ..grading.markup import blanked
from ..grading.matching import Span
from ..grading.quantities import read
from ..grading.reasoning import reasoning_spans
from ..grading.tokens import STOP, Token
from ._values import Value, read_addresses, stated_values
from ._words import content_words

_PLACE = r"(?:passage|source|doc|document|context|chunk|excerpt|snippet|reference|question|step|option|method)s?"
_POINTER = re.compile(
    rf"""\[\^?\d{{1,3}} (?:[,–-]\ ?\d{{1,3}}){{0,9}} \]
      | \b{_PLACE}\ \#?\d\d? (?:,\ ?\d(?=[,)\]]|\ and|\ &)){{0,9}} (?:,?\ (?:and|or|&)\ \d|[–-]\d)? (?![.,]?\d|%)""",
    re.VERBOSE | re.IGNORECASE,
)
_ITEM = re.compile(r"(?:^[ \t>#*_•|-]{0,12}|(?<=[.:;!?] )|(?<= )\(|^\()(\d\d?)(?:[.):](?=[\s*])| \|)", re.MULTILINE)
_CLOSING = re.compile(r"""[)\]"'”’*_`]{0,4}[.!?]?[)"'”’]?""")
# An address is read as this word, so that its own words and digits are not judged again.
_STAND_IN = "it"
_QUOTE_CHARS = 200


class Statement(NamedTuple):
    """A sentence. `words` has a spelling of each root that carries meaning."""

    span: Span
    text: str
    words: dict[str, str]
    values: Sequence[Value]

    @property
    def quoted(self) -> str:
        return f'"{clip(self.text, _QUOTE_CHARS)}"'


def statements(reply: Reply) -> Sequence[Statement]:
    """A refusal has none. Reasoning, citation marks, the names of sources and list numbers are passed over."""
    if reply.refused or len(reply.claim) > MAX_ANSWER_CHARS:
        return ()
    return _statements(reply.claim, tuple(reply.retrieved_ids or reply.citations))


# Each check asks for the same answer in turn.
@lru_cache(maxsize=1)
def _statements(answer: str, source_names: tuple[str, ...]) -> Sequence[Statement]:
    text = blanked(answer, reasoning_spans(answer))
    text = blanked(text, _mentions(text, source_names))
    addresses = read_addresses(text)
    text = blanked(text, _marks(text))
    text = blanked(text, [address.span for address in addresses], _STAND_IN)
    tokens = read(text)
    sentences = list(_sentences(tokens))
    starts = [sentence[0].start for sentence in sentences]
    values: list[list[Value]] = [[] for _ in sentences]
    for value in sorted([*addresses, *stated_values(text, tokens)], key=lambda value: value.span):
        values[max(bisect_right(starts, value.span[0]) - 1, 0)].append(value)
    return [_statement(answer, sentence, own) for sentence, own in zip(sentences, values)]


def _statement(answer: str, tokens: Sequence[Token], values: Sequence[Value]) -> Statement:
    start, end = tokens[0].start, max([tokens[-1].end, *(value.span[1] for value in values)])
    if closing := _CLOSING.match(answer, end):
        end = closing.end()
    return Statement((start, end), answer[start:end], content_words(tokens), values)


def _sentences(tokens: Sequence[Token]) -> Iterator[Sequence[Token]]:
    """An item of a list is a sentence too, and a semicolon ends none."""
    first = 0
    for at, token in enumerate(tokens):
        if at and token.pause and ("\n" in token.gap or (token.pause == STOP and ";" not in token.gap)):
            yield tokens[first:at]
            first = at
    if tokens:
        yield tokens[first:]


def _mentions(text: str, source_names: Iterable[str]) -> Iterator[Span]:
    """A name of digits alone is left, since the answer may mean the number."""
    for name in source_names:
        if name in text and any(map(str.isalpha, name)):
            pattern = rf"(?<![\w-]){re.escape(name)}(?:#[\w=-]*|(?![\w/-]|\.\w))"
            yield from (match.span() for match in re.finditer(pattern, text))


def _marks(text: str) -> Iterator[Span]:
    """Citation marks, pointers such as "passage 2", and the numbers of a list, which count up from 1."""
    yield from ((at, at + 1) for at in hidden_marks(text, ()))
    yield from (match.span() for match in _POINTER.finditer(text))
    highest = 0
    for item in _ITEM.finditer(text):
        if int(item[1]) <= highest + 1:
            highest = max(highest, int(item[1]))
            yield item.span(1)
