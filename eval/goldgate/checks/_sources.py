"""What an answer may draw on: the retrieved texts and the conversation, each read once however often it comes."""

from __future__ import annotations

from bisect import bisect_left
from collections import OrderedDict
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from ..core.case import Case
from ..core.record import Reply
from ..grading.amounts import Amount, gives_amount, read_amounts
from ..grading.quantities import read
from ._statements import Statement
from ._values import Value, held_keys
from ._words import root_of

_MAX_REMEMBERED_CHARACTERS = 4_000_000
# Even an empty text takes about as much memory as so many characters of a long one.
_OVERHEAD = 100


class Source(NamedTuple):
    """One text. `amounts` are in order of dimension and size, which `sizes` holds."""

    roots: frozenset[str]
    keys: frozenset[str]
    sizes: Sequence[tuple[str, Fraction]]
    amounts: Sequence[Amount]

    def gives(self, amount: Amount) -> bool:
        """Only the nearest amount on each side can be the same one, or round to it."""
        wanted = _plain(amount)
        at = bisect_left(self.sizes, _size(wanted))
        nearest = self.amounts[max(at - 1, 0) : at + 1]
        return any(found.dimension == wanted.dimension and gives_amount(wanted, found, 1) for found in nearest)


class Sources:
    """Those of one reply."""

    def __init__(self, case: Case, reply: Reply) -> None:
        self._retrieved = [_READ_TEXTS.source(text) for text in reply.contexts]
        self._all = [*self._retrieved, *map(_READ_TEXTS.source, _conversation(case))]

    def lacked_values(self, statement: Statement) -> list[Value]:
        return [value for value in statement.values if not self._holds(value)]

    def weigh_words(self, statement: Statement) -> tuple[int, list[str]]:
        """How many content words the retrieved texts hold, and those that the conversation lacks as well."""
        unretrieved = set(statement.words).difference(*(source.roots for source in self._retrieved))
        lacked = unretrieved.difference(*(source.roots for source in self._all))
        words = [word for root, word in statement.words.items() if root in lacked]
        return len(statement.words) - len(unretrieved), words

    def _holds(self, value: Value) -> bool:
        if any(value.key in source.keys for source in self._all):
            return True
        return value.amount is not None and any(source.gives(value.amount) for source in self._all)


class _ReadTexts:
    """The texts that were used last, up to a total length."""

    def __init__(self) -> None:
        self._sources: OrderedDict[str, Source] = OrderedDict()
        self._characters = 0

    def source(self, text: str) -> Source:
        if text in self._sources:
            self._sources.move_to_end(text)
            return self._sources[text]
        while self._sources and self._characters + len(text) > _MAX_REMEMBERED_CHARACTERS:
            self._characters -= len(self._sources.popitem(last=False)[0]) + _OVERHEAD
        self._sources[text] = source = _read(text)
        self._characters += len(text) + _OVERHEAD
        return source


_READ_TEXTS = _ReadTexts()


def _conversation(case: Case) -> Iterator[str]:
    yield case.question
    history = case.extra.get("history")
    for message in history if isinstance(history, (list, tuple)) else ():
        if isinstance(message, Mapping) and isinstance(message.get("content"), str):
            yield message["content"]


def _read(text: str) -> Source:
    tokens = read(text)
    amounts = sorted(map(_plain, read_amounts(text, tokens)), key=_size)
    roots = frozenset(root_of(token.key) for token in tokens)
    return Source(roots, frozenset(held_keys(text, tokens)), [*map(_size, amounts)], amounts)


def _plain(amount: Amount) -> Amount:
    """Only its size counts, and not what it is said of."""
    return amount._replace(value=abs(amount.value), qualifier="", per="", ranged=False)


def _size(amount: Amount) -> tuple[str, Fraction]:
    return amount.dimension, amount.value * amount.size
