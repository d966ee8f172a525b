"""Drafts a gold set from a log of questions with a system's replies."""

from __future__ import annotations

from ...core.errors import InputError
from ...core.jsontext import canonical
from ...core.wording import count
from ...formats.headers import quoted
from .. import cells
from ..columns import CALLS, choose_columns, map_text
from ..names import role_of
from ..rows import PlacedRow
from ..source import Importer, Source
from ..table import gold_rows

_OWN = ("must_all", "answer_any", "gold_claim_substr", "expect_any", "reference_answers", "gold_citations")


def _recognises(source: Source) -> bool:
    """It has replies, and nothing that they could be graded by."""
    if source.pairs or source.names.keys() & {*_OWN, *CALLS} or not {"reply", "log"} & set(map(role_of, source.names)):
        return False
    chosen = choose_columns(source, source.rows)
    if any(next(column.filled(source.rows), None) for field in _OWN[:-1] for column in chosen.get(field, ())):
        return False
    return "reference_answers" in choose_columns(source, source.rows, replies=True)


def _rows(source: Source) -> list[PlacedRow]:
    chosen = choose_columns(source, source.rows, replies=True)
    replies = chosen.get("reference_answers", [])
    if not source.importing:
        raise InputError(
            f"{source.path} looks like a log: {quoted(column.label for column in replies)} is what a system replied, "
            f"which may be wrong. To draft a gold set from it:\n  {source.import_command('--format', 'log')}\n"
            f"If a person wrote those answers:\n  {source.import_command('--map', map_text(chosen))}"
        )
    answered = [(at, row) for at, row in source.rows if not all(cells.is_empty(one.value(row)) for one in replies)]
    first: dict[str, PlacedRow] = {}
    found = gold_rows(source, answered if replies else None, replies=True)
    for place, row in found:
        asked = canonical([" ".join(str(row.get("question")).casefold().split()), row.get("history")])
        first.setdefault(asked, (place, {**row, "machine_made": True}))
    for n, why in ((len(source.rows) - len(answered), "no reply"), (len(found) - len(first), "an earlier question")):
        if n:
            source.note(f"left out {count(n, 'row')} with {why}.")
    source.note('the replies may be wrong, so each row has "machine_made". Correct the draft before you gate on it.')
    return list(first.values())


IMPORTER = Importer("log", _recognises, _rows, takes=("map", "sheet"))
