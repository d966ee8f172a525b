"""What each value of a text is said of. That is its label: the words of its clause, or its row and column."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property

from .matching import Span
from .terms import NAME, PLAIN, Term

_TABLE = re.compile(r"(?:^[^|\n]*\|.*(?:\n|$)){2,}", re.MULTILINE)
_RESPECTIVELY = re.compile(r"\brespectively\b")
_ROW = re.compile(r"[^\n]+")
_CELL = re.compile(r"[^|]+")
# This keeps the work for one value bounded.
_LABEL_TERMS = 10


class Labels:
    """The labels of one text. A term that is `asked` about is never a value."""

    def __init__(self, text: str, terms: Sequence[Term], asked: Collection[str]) -> None:
        self.text, self.terms, self.asked = text, terms, asked

    def of(self, value: Term) -> list[Term]:
        index = bisect_left(self._starts, value.span[0])
        if index in self._table_labels:
            return self._table_labels[index]
        if index in self._paired_labels:
            return self._paired_labels[index]
        shape, label = value_shape(value), []
        for term in reversed(self.terms[max(index - _LABEL_TERMS, 0) : index]):
            taken = term.clause != value.clause and (shape, term.clause) in self._clauses
            if taken or term.sentence != value.sentence:
                break
            label.append(term)
        label.reverse()
        label += [term for term in self.terms[index + 1 : index + _LABEL_TERMS] if term.clause == value.clause]
        return [term for term in label if not term.amount and (value_shape(term) != shape or term.root in self.asked)]

    def in_table(self, value: Term) -> bool:
        return bisect_left(self._starts, value.span[0]) in self._table_labels

    @cached_property
    def _clauses(self) -> set[tuple[str, int]]:
        """Each shape with each clause that has a value of it."""
        return {(value_shape(term), term.clause) for term in self.terms if term.root not in self.asked}

    @cached_property
    def _table_labels(self) -> dict[int, list[Term]]:
        """For each term in the body of a table, the first cell of its row and the head of its column."""
        labels: dict[int, list[Term]] = {}
        if "|" not in self.text:
            return labels
        for table in _TABLE.finditer(self.text):
            head, *rows = (self._cells(row.span()) for row in _ROW.finditer(self.text, *table.span()))
            for row in rows:
                for cell, column in zip(row[1:], head[1:]):
                    label = [self.terms[index] for index in (*row[0][:_LABEL_TERMS], *column[:_LABEL_TERMS])]
                    labels.update(dict.fromkeys(cell, label))
        return labels

    @cached_property
    def _paired_labels(self) -> dict[int, list[Term]]:
        """In "A and B take 5 and 7, respectively", each amount has the subject at its own place in the list."""
        labels: dict[int, list[Term]] = {}
        for word in _RESPECTIVELY.finditer(self.text):
            end = bisect_left(self._starts, word.start())
            nearby = range(max(end - 2 * _LABEL_TERMS, 0), end)
            by_shape = defaultdict(list)
            for index in nearby:
                if self.terms[index].sentence == self.terms[end - 1].sentence:
                    by_shape[value_shape(self.terms[index])].append(index)
            rest = [self.terms[index] for index in by_shape.pop(PLAIN, [])]
            lists = [indexes for indexes in by_shape.values() if len(indexes) > 1]
            if len(lists) == 2 and len(lists[0]) == len(lists[1]):
                for one, other in zip(*lists):
                    labels[one], labels[other] = [self.terms[other], *rest], [self.terms[one], *rest]
        return labels

    def _cells(self, row: Span) -> list[range]:
        """The indexes of the terms in each cell."""
        start, end = row
        indent = end - start - len(self.text[start:end].lstrip())
        cells = _CELL.finditer(self.text, start + indent, end)
        return [range(bisect_left(self._starts, cell.start()), bisect_left(self._starts, cell.end())) for cell in cells]

    @cached_property
    def _starts(self) -> list[int]:
        return [term.span[0] for term in self.terms]


def value_shape(term: Term) -> str:
    """A capital is enough for a name here, since a cell or a sentence often opens with one."""
    return term.shape or (NAME if term.capital else PLAIN)
