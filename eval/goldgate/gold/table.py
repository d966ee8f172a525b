"""Turns a table with other names and habits into gold rows, and notes each guess."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from ..core import values
from ..core.errors import InputError
from ..core.fact import MAX_FACT_CHARS
from ..core.wording import count
from ..formats.grid import Unreadable
from ..formats.headers import quoted
from ..formats.lists import CellText, cell_list, cell_structure, cell_value
from . import cells
from .asides import aside
from .calls import expected_calls
from .chats import messages
from .column_map import FURTHER, SINGLE
from .columns import EXPECTATIONS, Chosen, Column, choose_columns, map_text
from .conversations import turn_rows
from .dataset import with_the_rest
from .further import unused
from .rows import FIELDS, SET_ASIDE, PlacedRow
from .source import Source

_MEANINGS = {
    "question": "the question",
    "reference_answers": "the expected answer",
    "gold_citations": "the source to cite",
    "history": "the earlier messages",
    "expect_calls": "the expected tool calls",
    "forbid_calls": "the tools that must not be called",
    "conversation": "the conversation",
    "turn": "the number of the turn",
    "qid": "the id",
    "category": "the category",
}
_NOTES = {
    "refusal": "took {n} as unanswerable, so the right reply is a refusal: {rows}. "
    'If one has an answer, give it "answerable": yes.',
    "aside": "skipped {n} with no question to ask: {rows}.",
    "unreadable": "left out a cell that has no value, in a column that is not graded, in {n}: {rows}.",
    "history": "kept the history as it is, since it is no list of messages, in {n}: {rows}.",
    "no answer": "only the source is checked in {n} with no expected answer: {rows}.",
    "long": f"kept only the first {MAX_FACT_CHARS:,} characters of the expected answer in {{n}}: {{rows}}.",
}
_FACTS = ("must_all", "answer_any", "expect_any", "reference_answers")
_BETWEEN_TITLES = re.compile(r",? (?:and|or|&|\+|/) |, ?")
_WHOLE = re.compile(r"\d+\.0+")


def gold_rows(source: Source, rows: Sequence[PlacedRow] | None = None, *, replies: bool = False) -> list[PlacedRow]:
    """An importer may give `rows` that it has prepared, in place of the file's."""
    rows = source.rows if rows is None else rows
    if not any(column.startswith("turns") for _, column in source.pairs):
        rows = list(turn_rows(rows))
    if not rows:
        return []
    table = _Table(source, choose_columns(source, rows, replies=replies), rows)
    table.require_columns(rows)
    found: list[PlacedRow] = []
    for place, row in rows:
        if words := aside(row, table.question_names, table.graded_names):
            table.guesses["aside"].append((place, words))
            continue
        try:
            found.append((place, table.gold_row(place, row)))
        except InputError as error:
            source.faults.append(error)
    table.describe(rows)
    _whole_ids(source, found)
    if any(column.role == "gold_citations" for column in table.chosen.get("gold_citations", ())):
        _split_titles(source, found)
    if "gold_citations" not in table.chosen and not source.pairs:
        _cite_from_answers(source, found)
    return found


class _Table:
    def __init__(self, source: Source, chosen: Chosen, rows: Sequence[PlacedRow]) -> None:
        self.source, self.chosen = source, chosen
        self.columns = [column for columns in chosen.values() for column in columns]
        self.question_names = [column.name for column in chosen.get("question", ())]
        self.graded_names = [column.name for field in (*EXPECTATIONS, "must_not") for column in chosen.get(field, ())]
        self.mostly_filled = [
            column
            for field in (*_FACTS, "gold_citations")
            for column in chosen.get(field, ())
            if column.role not in (None, "own") and 3 * sum(1 for _ in column.filled(rows)) > len(rows)
        ]
        self.guesses: dict[str, list[tuple[str, str]]] = defaultdict(list)

    def require_columns(self, rows: Sequence[PlacedRow]) -> None:
        """Says once what every row would lack."""
        asks = self.chosen.get("question", ())
        is_chat = any(len(messages(value) or ()) > 1 for column in asks for value in column.filled(rows[:1]))
        expects = [column for field in EXPECTATIONS for column in self.chosen.get(field, ())]
        if asks and (is_chat or any(column.role == "own" or list(column.filled(rows)) for column in expects)):
            return
        lacking = "reference_answers" if asks else "question"
        wanted = {"question": [Column("COLUMN")], "reference_answers": [Column("COLUMN")], **self.chosen}
        unread = quoted(self._unread(rows))
        raise InputError(
            f"{rows[0][0]} has {'nothing to check, so any answer would pass' if asks else 'no question'}. "
            + (f"Grading does not use {unread}. " if unread else "")
            + ("If every question should be refused, import it with --map answerable=no. " if asks else "")
            + f'Name a column "{lacking}", or say which it is:\n'
            + f"  {self.source.import_command('--map', map_text(wanted))}"
        )

    def gold_row(self, place: str, given: Mapping[str, Any]) -> dict[str, Any]:
        row = self._readable(place, given)
        fields: dict[str, Any] = {}
        for field, columns in self.chosen.items():
            for column in columns:
                try:
                    self._add(fields, field, column, column.value(row))
                except ValueError as remedy:
                    raise InputError(f'{place}: "{column.label}" cannot be read. {remedy}') from None
        self._split_chat(place, fields)
        self._settle_answerable(place, fields, row)
        self._shorten(place, fields)
        if "answer_any" in fields:
            fields["gold_claim_substr"] = []
        rest = self._rest(row)
        return with_the_rest(fields, rest, ())

    def _readable(self, place: str, row: Mapping[str, Any]) -> dict[str, Any]:
        unreadable = [name for name, value in row.items() if isinstance(value, Unreadable)]
        for column in self.columns:
            if column.name in unreadable:
                raise InputError(f'{place}: "{column.label}" {row[column.name]}')
        if unreadable:
            self.guesses["unreadable"].append((place, self.source.columns.as_written.get(unreadable[0], unreadable[0])))
        return {name: value for name, value in row.items() if name not in unreadable}

    def _rest(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """The further fields. The other keys of an object that holds a field are among them, so they can be sent."""
        used = {column.steps for column in self.columns}
        opened = {steps[0] for steps in used if len(steps) == 2 and isinstance(steps[1], str)}
        rest = {}
        for name, value in row.items():
            if name in opened and isinstance(inside := cell_structure(value), dict):
                for key in (key for key in inside if (name, key) not in used):
                    rest[f"{name}_{key}" if key in row or key in rest or key in FIELDS else key] = inside[key]
            elif (name,) not in used and not cells.is_nan(value):
                rest[name] = value
        return rest

    def _add(self, fields: dict[str, Any], field: str, column: Column, raw: object) -> None:
        if field not in SINGLE:
            items = self._items(field, column, raw)
            if items or field != "context_sources":
                fields[field] = [*fields.get(field, ()), *items]
        elif field == "expect_calls" and (raw == [] or not cells.is_empty(raw)):
            fields[field] = raw if column.role == "own" else expected_calls(raw)
        elif cells.is_empty(raw):
            if field not in FURTHER:
                fields.setdefault(field, None)
        elif field in ("answerable", "must_pass"):
            fields[field] = _yes_no(raw, opposite=column.role == "unanswerable")
        else:
            fields[field] = raw

    def _items(self, field: str, column: Column, raw: object) -> list[object]:
        separator = self.source.separator
        if separator and isinstance(raw, str) and isinstance(cell_value(CellText(raw)), str):
            return [item for part in raw.split(separator) if (item := part.strip())]
        guessed = column.role not in (None, "own")
        has_lines = isinstance(raw, CellText) and "\n" in raw
        if field == "reference_answers" and (
            guessed or not isinstance(raw, CellText) or (has_lines and not column.role)
        ):
            return cells.answers(raw)
        if field in ("reference_answers", "answer_any") and has_lines and cells.is_prose(str(raw)):
            return cells.answers(raw)
        if field == "gold_citations" and column.role != "own":
            return cells.documents(raw)
        if cells.is_nan(raw):
            return []
        return cells.keywords(raw) if guessed else cell_list(cell_structure(raw))

    def _split_chat(self, place: str, fields: dict[str, Any]) -> None:
        """A chat in the question's place ends in the question, or in the expected answer after it."""
        if "history" in fields:
            if (history := messages(fields["history"])) is None:
                self.guesses["history"].append((place, str(fields["history"])))
            elif history:
                fields["history"] = history
            else:
                del fields["history"]
        asked = cell_structure(fields.get("question"))
        chat = None if isinstance(asked, str) else _up_to_question(place, messages(asked) or [], fields)
        if chat and chat[-1]["role"] == "assistant":
            last = chat.pop().get("content")
            fields["reference_answers"] = fields.get("reference_answers") or [last]
        # OpenAI's evals may put all of a question in one system message.
        if chat and (chat[-1]["role"] == "user" or len(chat) == 1):
            fields["question"] = chat.pop().get("content")
        if chat and "history" not in fields:
            fields["history"] = chat

    def _shorten(self, place: str, fields: dict[str, Any]) -> None:
        """The grader takes no longer reference, and one such row should not cost a team its whole file."""
        for index, text in enumerate(fields.get("reference_answers", ())):
            if isinstance(text, str) and len(text) > MAX_FACT_CHARS:
                fields["reference_answers"][index] = text[:MAX_FACT_CHARS].rsplit(" ", 1)[0]
                self.guesses["long"].append((place, text))

    def _settle_answerable(self, place: str, fields: dict[str, Any], row: Mapping[str, Any]) -> None:
        if fields.get("answerable") is None and (sign := self._sign_of_refusal(fields, row)):
            fields["answerable"] = False
            self.guesses["refusal"].append((place, sign))
        if fields.get("answerable") is False:
            for field in ("reference_answers", "gold_citations"):
                if fields.get(field) and all(column.role != "own" for column in self.chosen.get(field, ())):
                    fields[SET_ASIDE + field], fields[field] = fields[field], []
        elif "reference_answers" in self.chosen and fields.get("gold_citations") and not any(map(fields.get, _FACTS)):
            self.guesses["no answer"].append((place, str(fields.get("question"))))

    def _sign_of_refusal(self, fields: Mapping[str, Any], row: Mapping[str, Any]) -> str | None:
        if any(fields.get(field) for field in ("must_all", "answer_any", "expect_any")):
            return None
        if expected := fields.get("reference_answers"):
            question = str(fields.get("question"))
            return str(expected[0]) if all(cells.expects_refusal(text, question) for text in expected) else None
        if fields.get("gold_citations") or isinstance(cell_value(fields.get("expect_calls")), list):
            return None
        if cells.is_refusal_label(fields.get("category")):
            return str(fields["category"])
        sources = (column.value(row) for column in self.chosen.get("gold_citations", ()))
        if none := next((text for text in sources if cells.says_none(text)), None):
            return f"no answer, and the source {none}"
        # An empty cell may have been forgotten. But null was written, in a set that otherwise fills this in.
        if any(column.name in row and column.value(row) in (None, []) for column in self.mostly_filled):
            return "null"
        return None

    def describe(self, rows: Sequence[PlacedRow]) -> None:
        read = [
            f'"{column.label}" as {"the opposite of " if column.role == "unanswerable" else ""}'
            + _MEANINGS.get(field, field)
            for field, columns in self.chosen.items()
            for column in columns
            if column.steps
        ]
        if any(column.role not in (None, "own") for column in self.columns):
            unread = quoted(self._unread(rows))
            self.source.note(f"read {', '.join(read)}." + (f" Not used in grading: {unread}." if unread else ""))
        for kind, found in self.guesses.items():
            self.source.note(_NOTES[kind].format(n=count(len(found), "row"), rows=self.source.some(found)))

    def _unread(self, rows: Sequence[PlacedRow]) -> list[str]:
        names = unused(name for _, row in rows for name in self._rest(row))
        return [self.source.columns.as_written.get(name, name) for name in names]


def _up_to_question(place: str, chat: list[dict[str, Any]], fields: dict[str, Any]) -> list[dict[str, Any]]:
    """If the last question is met with calls, these are expected. What follows rests on tools, and none is run."""
    after = 1 + max((n for n, message in enumerate(chat) if message["role"] == "user"), default=len(chat))
    if after >= len(chat) or not chat[after].get("tool_calls"):
        return chat
    try:
        fields.setdefault("expect_calls", expected_calls(chat[after]["tool_calls"]))
    except ValueError as remedy:
        raise InputError(f'{place}: "tool_calls" cannot be read. {remedy}') from None
    return chat[:after]


def _yes_no(raw: object, *, opposite: bool) -> object:
    """pandas writes yes as 1.0 once its column has a gap."""
    text = str(raw).partition(".")[0] if _WHOLE.fullmatch(str(raw)) else raw
    try:
        return values.yes_no(text) != opposite
    except ValueError:
        return raw


def _whole_ids(source: Source, rows: Sequence[tuple[str, Any]]) -> None:
    """pandas writes 101 as 101.0 once its column has a gap."""
    for field in ("qid", "gold_citations"):
        holders = [row for _, row in rows if row.get(field)]
        ids = [item for row in holders for item in values.listed(row[field])]
        if ids and all(isinstance(item, str) and _WHOLE.fullmatch(item) for item in ids):
            for row in holders:
                whole = [str(item).partition(".")[0] for item in values.listed(row[field])]
                row[field] = whole[0] if field == "qid" else whole
            source.note(f'read ids such as "{ids[0]}" as whole numbers, since every one under {field} ends in .0.')


def _split_titles(source: Source, rows: Sequence[tuple[str, Any]]) -> None:
    """A title may hold a comma or "and". They part titles only where other rows name each part alone."""
    alone = {str(name).casefold() for _, row in rows for name in row.get("gold_citations") or ()}
    joined = []
    for place, row in rows:
        names = []
        for name in row.get("gold_citations") or ():
            parts = _BETWEEN_TITLES.split(name) if isinstance(name, str) else []
            if len(parts) > 1 and all(part.casefold() in alone for part in parts):
                joined.append((place, name))
                names += parts
            else:
                names.append(name)
        if names:
            row["gold_citations"] = names
    if joined:
        source.note(f"read a source as several documents, since other rows name each alone: {source.some(joined)}.")


def _cite_from_answers(source: Source, rows: Sequence[tuple[str, Any]]) -> None:
    answered = [row for _, row in rows if row.get("reference_answers")]
    cited = [[name for text in row["reference_answers"] for name in cells.cited_files(text)] for row in answered]
    if 2 * sum(map(bool, cited)) > len(cited):
        for row, names in zip(answered, cited):
            row["gold_citations"] = names
        example = next(filter(None, cited))[0]
        source.note(f"read the files that the expected answers cite, such as [{example}], as the sources to cite.")
