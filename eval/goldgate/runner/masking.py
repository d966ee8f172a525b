"""Masks what `leaks` looks for in the rest of a run's findings: questions, expected facts, errors and messages.

The grader has masked the answers already, and given them reasons that are safe to show.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Mapping

from ..checks.check import Rules
from ..checks.leaks import masked
from ..core.findings import Findings, Miss, Table

# The columns that hold users' text. Ids and names stay, since rows are matched by them.
_TEXTS = {"question", "answer", "before", "now", "baseline_answer", "current_answer", "sources", "shown", "reasons"}


def without_leaks(found: Findings, rules: Rules) -> Findings:
    mask: Callable[[str], str] = functools.lru_cache(maxsize=1024)(lambda text: masked(text, rules))
    return dataclasses.replace(
        found,
        misses=[_miss(miss, mask) for miss in found.misses],
        tables=[_table(table, mask) for table in found.tables],
        failures=list(map(mask, found.failures)),
        concerns=[dataclasses.replace(concern, text=mask(concern.text)) for concern in found.concerns],
        diagnoses=[dataclasses.replace(one, finding=mask(one.finding)) for one in found.diagnoses],
    )


def _miss(miss: Miss, mask: Callable[[str], str]) -> Miss:
    return dataclasses.replace(
        miss,
        reason=mask(miss.reason),
        question=mask(miss.question),
        expected=mask(miss.expected),
        history=tuple((role, mask(text)) for role, text in miss.history),
    )


def _table(table: Table, mask: Callable[[str], str]) -> Table:
    def cell(value: object) -> object:
        return list(map(cell, value)) if isinstance(value, list) else mask(value) if isinstance(value, str) else value

    if isinstance(table.rows, Mapping):
        return table
    rows = [{key: cell(value) if key in _TEXTS else value for key, value in row.items()} for row in table.rows]
    return dataclasses.replace(table, rows=rows)
