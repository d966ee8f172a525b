"""What an answer may draw on: the retrieved texts and the conversation, each read once however often it comes."""

from __future__ import annotations

from bisect import bisect_left
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cached_property

from ..core.case import Case
from ..core.record import Reply
from ..grading.amounts import Amount, gives_amount, read_amounts
from ..grading.quantities import read
from ._history import earlier_messages
from ._statements import Statement
from ._values import Value, held_keys
from ._words import root_of

_MAX_REMEMBERED_CHARACTERS = 4_000_000
# Even an empty text takes about as much memory as so many characters of a long one.
_OVERHEAD = 100


class SourceText:
    """One text."""

    def __init__(self, text: str) -> None:
        tokens = read(text)
        self.text = text
        self.roots = frozenset(root_of(token.key) for token in tokens)
        self.keys = frozenset(held_keys(text, tokens))

    def gives(self, wanted: Amount) -> bool:
        """Only the nearest amount on each side can be the same one, or round to it."""
        at = bisect_left(self._sizes, _size(wanted))
        nearest = self._amounts[max(at - 1, 0) : at + 1]
        return any(found.dimension == wanted.dimension and gives_amount(wanted, found, 1) for found in nearest)

    @cached_property
    def _amounts(self) -> list[Amount]:
        """They are slow to read, and needed only for an answer that changed a number."""
        return sorted(map(_plain, read_amounts(self.text, read(self.text))), key=_size)

    @cached_property
    def _sizes(self) -> list[tuple[str, Fraction]]:
        return [_size(amount) for amount in self._amounts]


class Sources:
    """Those of one reply."""

    def __init__(self, case: Case, reply: Reply) -> None:
        self._retrieved = [_READ_TEXTS.source(text) for text in reply.contexts]
        self._conversation = [_READ_TEXTS.source(text) for text in conversation(case)]
        self._all = self._retrieved + self._conversation

    def lacked_values(self, statement: Statement) -> list[Value]:
        return [value for value in statement.values if not self._holds(value)]

    def weigh_words(self, statement: Statement) -> tuple[int, list[str]]:
        """How many content words the retrieved texts hold, and those that the conversation lacks as well."""
        unretrieved = _lacked(statement.words, self._retrieved)
        lacked = _lacked(unretrieved, self._conversation)
        words = [word for root, word in statement.words.items() if root in lacked]
        return len(statement.words) - len(unretrieved), words

    def _holds(self, value: Value) -> bool:
        if any(value.key in source.keys for source in self._all):
            return True
        wanted = value.amount and _plain(value.amount)
        return wanted is not None and any(source.gives(wanted) for source in self._all)


class _ReadTexts:
    """The texts that were used last, up to a total length."""

    def __init__(self) -> None:
        self._sources: OrderedDict[str, SourceText] = OrderedDict()
        self._characters = 0

    def source(self, text: str) -> SourceText:
        if text in self._sources:
            self._sources.move_to_end(text)
            return self._sources[text]
        while self._sources and self._characters + len(text) > _MAX_REMEMBERED_CHARACTERS:
            self._characters -= len(self._sources.popitem(last=False)[0]) + _OVERHEAD
        self._sources[text] = source = SourceText(text)
        self._characters += len(text) + _OVERHEAD
        return source


_READ_TEXTS = _ReadTexts()


def conversation(case: Case) -> Iterator[str]:
    yield case.question
    yield from (text for _, text in earlier_messages(case))


def _lacked(roots: Iterable[str], sources: Iterable[SourceText]) -> set[str]:
    lacked = set(roots)
    for source in sources:
        # Unlike -=, this takes the time of the sentence and not of the source.
        lacked = lacked - source.roots
    return lacked


def _plain(amount: Amount) -> Amount:
    """Only its size counts, and not what it is said of."""
    return amount._replace(value=abs(amount.value), qualifier="", per="", ranged=False)


def _size(amount: Amount) -> tuple[str, Fraction]:
    return amount.dimension, amount.value * amount.size
