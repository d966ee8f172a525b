"""Turns rows with the gold fields into cases and back, with errors that name the row."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from ..core import values
from ..core.case import Case
from ..core.errors import InputError
from ..core.fact import Fact, FactGroup, fact_json, parse_fact, parse_needed
from ..core.jsontext import canonical, is_finite
from ..core.wording import clip
from ..formats.headers import bare, quoted
from ..formats.lists import CellText, cell_list, cell_value, pieces
from .further import slips, unused, with_known_fields

T = TypeVar("T")

MAX_CASES = 1_000_000

_FACT_FIELDS = ("must_all", "answer_any", "expect_any", "must_not")
FIELDS = (
    *("qid", "id", "question", "q", "answerable", *_FACT_FIELDS),
    *("gold_claim_substr", "reference_answers", "gold_citations", "category", "must_pass"),
)
# A further field that is known to be a list, so that a cell's `a|b` is still two once it is saved as JSON.
_SOURCES = "context_sources"
COLUMNS = (*FIELDS, _SOURCES)
# Unless `turns` is known, a file of one conversation is taken for a table under that key.
READ = (*COLUMNS, "turns")
# What an import puts before the name of a column that would otherwise be taken for a field.
SET_ASIDE = "source_"
PlacedRow = tuple[str, Mapping[str, Any]]


class TooManyQuestions(InputError):
    def __init__(self, place: str) -> None:
        super().__init__(f"{place} is past the limit of {MAX_CASES:,} questions. Split the file.")


def no_questions(path: Path) -> InputError:
    example = '{"question": "Which port?", "answer_any": ["8443"]}'
    return InputError(f"{path} holds no questions. Write one on each line, such as {example}")


def placed_cases(
    rows: Iterable[PlacedRow], skip: Callable[[InputError], None] | None = None
) -> Iterator[tuple[str, Case]]:
    """Each sound row's case with its place. `skip` gets every fault of the others; without it the first is raised."""
    places: dict[str, str] = {}
    for number, (place, row) in enumerate(rows, 1):
        if number > MAX_CASES:
            raise TooManyQuestions(place)
        case, faults = _parse(row, place, number)
        if case.qid in places:
            qid, first = clip(case.qid, 60), places[case.qid]
            faults.append(f'{place}: the id "{qid}" is also that of {first}. Give each question its own.')
        places.setdefault(case.qid, place)
        for fault in faults:
            if not skip:
                raise InputError(fault)
            skip(InputError(fault))
        if not faults:
            yield place, case


def _parse(row: Mapping[str, Any], place: str, number: int) -> tuple[Case, list[str]]:
    """The case as far as it can be read, and what is wrong with the row."""
    extra = {name: cell_value(raw) for name, raw in row.items() if name not in FIELDS}
    faults: list[str] = []
    if not is_finite([row, extra]):
        return Case(str(number), ""), [f"{place} holds NaN or an infinite number. Write null for an empty value."]

    def read(name: str, reader: Callable[[Any], T], raw: object) -> list[T]:
        try:
            return [reader(raw)]
        except ValueError as error:
            faults.append(f'{place}: "{name}" is {clip(json.dumps(raw, ensure_ascii=False), 60)}. {error}')
            return []

    def one(names: tuple[str, ...], reader: Callable[[Any], T], default: T) -> T:
        given = (name for name in names if row.get(name) not in (None, ""))
        return next((value for name in given for value in read(name, reader, row[name])), default)

    def many(name: str, reader: Callable[[Any], T]) -> tuple[T, ...]:
        lists = read(name, cell_list, row[name]) if name in row else ()
        return tuple(dict.fromkeys(value for items in lists for item in items for value in read(name, reader, item)))

    if isinstance(row.get(_SOURCES), CellText):
        extra[_SOURCES] = next(iter(read(_SOURCES, cell_list, row[_SOURCES])), "") or ""
    case = Case(
        qid=one(("qid", "id"), values.identifier, str(number)),
        question=one(("question", "q"), _text, ""),
        answerable=one(("answerable",), values.yes_no, True),
        must_all=many("must_all", _needed),
        answer_any=tuple(dict.fromkeys(many("answer_any", _fact) + many("gold_claim_substr", _fact))),
        expect_any=many("expect_any", _fact),
        must_not=many("must_not", _fact),
        reference_answers=many("reference_answers", _reference),
        gold_citations=many("gold_citations", values.document_id),
        category=one(("category",), _text, ""),
        must_pass=one(("must_pass",), values.yes_no, False),
        # An empty cell is how a table leaves a field out.
        extra={name: value for name, value in extra.items() if value != "" or not isinstance(row[name], CellText)},
    )
    case = with_known_fields(case)
    return case, faults or list(_gaps(case, place))


def _gaps(case: Case, place: str) -> Iterator[str]:
    unread = quoted(unused(case.extra))
    further = f" Grading does not use {unread}; see `goldgate gold import --help`." if unread else ""
    if not case.question:
        yield f'{place} has no question. Add one under "question".{further}'
    elif case.only_calls and case.more_calls and not (case.expect_calls or case.forbid_calls):
        yield f'{place} expects no call and allows more, so any reply would pass. Remove "more_calls".'
    elif case.answerable and not (case.has_facts or case.gold_citations or case.checks_calls):
        slip = next((slip for slip in slips(case) if slip.field in ("expect_calls", "forbid_calls")), None)
        yield (
            f'{place}: "{slip.field}" cannot be read. {slip.remedy}'
            if slip
            else (
                f"{place} has nothing to check, so any answer would pass. Add must_all, answer_any, reference_answers "
                f'or gold_citations, or write "answerable": false if the right reply is a refusal.{further}'
            )
        )


def _text(raw: object) -> str:
    return unicodedata.normalize("NFC", values.text(raw))


def _fact(raw: object) -> Fact:
    return parse_fact(raw.strip() if isinstance(raw, str) else raw)


def _needed(raw: object) -> Fact | FactGroup:
    return parse_needed(list(map(_fact, raw))) if isinstance(raw, list) else _fact(raw)


def _reference(raw: object) -> str:
    if not (answer := values.text(raw)):
        raise ValueError("Write the answer, or remove it from the list.")
    return answer


def case_json(case: Case) -> dict[str, object]:
    """The case as a gold row, without its empty fields."""
    facts: dict[str, tuple[Fact | FactGroup, ...]] = {name: getattr(case, name) for name in _FACT_FIELDS}
    optional = {
        **{name: [fact_json(fact) for fact in listed] for name, listed in facts.items()},
        "reference_answers": list(case.reference_answers),
        "gold_citations": list(case.gold_citations),
        "category": case.category,
        "must_pass": case.must_pass,
    }
    given = {name: value for name, value in optional.items() if value}
    return {"qid": case.qid, "question": case.question, "answerable": case.answerable, **given, **case.extra}


def content(case: Case) -> dict[str, object]:
    """The case without what a file's format decides. Manifests hold hashes of this, so it may never change."""
    row = {name: _spelling(value) for name, value in case_json(case).items() if name not in case.extra}
    further = sorted((bare(name), canonical(items)) for name, value in case.extra.items() if (items := _untyped(value)))
    return {**row, "further": further} if further else row


def field_contents(case: Case) -> dict[str, str]:
    """`content` by field, to tell which fields of two cases differ."""
    row = {name: canonical(value) for name, value in content(case).items() if name not in ("qid", "further")}
    return row | {bare(name): canonical(items) for name, value in case.extra.items() if (items := _untyped(value))}


def _spelling(value: object) -> object:
    if isinstance(value, list):
        return [_spelling(item) for item in value]
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value).replace("\xa0", " ").replace("\r\n", "\n").replace("\r", "\n")
    return value


def _untyped(value: object) -> list[object]:
    """A further field as a cell would hold it: a cell cannot tell 7 from "7", nor `a|b` from a list."""
    if isinstance(value, str):
        value = cell_value(CellText(value.strip()))
    items: list[object] = []
    for item in values.listed(value):
        if isinstance(item, (dict, list)):
            items.append(item)
        elif item is not None:
            for piece in pieces(str(_spelling(str(item)))):
                whole = re.fullmatch(r"(?i)(true|false)|(-?\d+)\.0+", piece)
                items.append((whole[1] or whole[2]).lower() if whole else piece)
    return items
