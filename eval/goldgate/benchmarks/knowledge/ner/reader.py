"""Reads entity mentions: a gold set in CoNLL or a table, and what a system extracted from one text."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from ....core import values
from ....core.errors import InputError
from ....core.jsontext import kind_of, parse_json
from ....core.wording import clip, count
from ....demo.shapes import LabelledText, Mention, folded
from ....formats.fields import optional, required
from ....formats.headers import Columns
from ....formats.lists import CellText
from ....formats.tables import read_table
from .conll import is_conll, mentions_of, read_conll

IDS = ("id", "qid", "doc_id")
LISTS = ("entities", "mentions", "spans", "ents", "label")
# A flag that is set under one of these, or the word "fallback" in one of the others, marks a fallback.
_FALLBACK_FLAGS = ("fallback", "used_fallback", "fallback_used", "is_fallback")
_ORIGINS = ("source", "method", "provider", "extractor", "model", "status")
OUTPUT_COLUMNS = (*LISTS, *_FALLBACK_FLAGS, *_ORIGINS, "error")

_TYPES = ("type", "label", "entity_type", "entity_group")
_STARTS = ("start", "start_char", "start_offset", "begin")
_ENDS = ("end", "end_char", "end_offset")
_NAMES = ("text", "mention", "name", "word")
_ENTITY = Columns((*_TYPES, *_STARTS, *_ENDS, *_NAMES, *_FALLBACK_FLAGS))
_OUTPUT = Columns(OUTPUT_COLUMNS)
_FORM = 'Write "entities": [{"type": "ORG", "text": "Norvik"}], with "start" and "end" if known, or [] for none.'
_offset = values.whole(0)


def read_labelled(path: Path, note: Callable[[str], None]) -> list[LabelledText]:
    texts = list(_conll_texts(path) if is_conll(path) else _table_texts(path, note))
    if not any(text.mentions for text in texts):
        raise InputError(f"{path} holds no entities, so nothing could be scored. Check that it is the right file.")
    return texts


def _conll_texts(path: Path) -> Iterator[LabelledText]:
    sentences = list(read_conll(path))
    marked = len({sentence.document for sentence in sentences}) > 1
    for number, (_, document, tokens, labels) in enumerate(sentences, 1):
        yield LabelledText(
            str(number), " ".join(tokens), mentions_of(labels, tokens), str(document if marked else number)
        )


def _table_texts(path: Path, note: Callable[[str], None]) -> Iterator[LabelledText]:
    places: dict[str, str] = {}
    for number, (place, row) in enumerate(read_table(path, (*IDS, "text", *LISTS), note=note), 1):
        name = optional(place, row, IDS, values.identifier, str(number))
        if places.setdefault(name, place) != place:
            raise InputError(f'{place}: the id "{clip(name, 60)}" is also that of {places[name]}. Give each its own.')
        text = optional(place, row, ("text",), _whole_text, "")
        listed = next((row[key] for key in LISTS if key in row), None)
        empty_cell = isinstance(listed, CellText) and not listed
        yield LabelledText(name, text, () if empty_cell else _mentions(place, entity_list(place, row), text), name)


def _whole_text(raw: object) -> str:
    """Outer spaces stay, since offsets count them."""
    return str(raw) if isinstance(raw, str) else values.text(raw)


def aligned_conll(path: Path, gold: Sequence[LabelledText], note: Callable[[str], None]) -> list[tuple[Mention, ...]]:
    """The mentions that the file gives each gold sentence, by the position of its labels."""
    found: list[tuple[Mention, ...]] = []
    total, differing, first = 0, 0, ""
    remedy = "Keep the gold set's tokens and empty lines, in its order."
    for text, sentence in zip_longest(gold, read_conll(path)):
        if sentence is None or text is None:
            ends = f"ends after {count(len(found), 'sentence')}" if text else f"goes on at line {sentence.line}"
            raise InputError(f"{path} {ends}, and the gold set has {count(len(gold), 'sentence')}. {remedy}")
        tokens = text.text.split(" ")
        if len(tokens) != len(sentence.tokens):
            raise InputError(
                f"{path}, line {sentence.line}: this sentence has {count(len(sentence.tokens), 'token')}, and the "
                f'gold set\'s has {len(tokens):,} ("{clip(text.text, 40)}"). {remedy}'
            )
        total += len(tokens)
        if tokens != sentence.tokens:
            differing += sum(b != "_" != a and folded(a) != folded(b) for a, b in zip(tokens, sentence.tokens))
            first = first or (f"the sentence at line {sentence.line}" if differing else "")
        found.append(mentions_of(sentence.labels, tokens))
    if differing:
        unlike = f"{path}: {differing:,} of {count(total, 'token')} are not the gold set's, first in {first}."
        if 2 * differing > total:
            raise InputError(f"{unlike} Check that it is the output for this gold set.")
        note(f"{unlike} Labels are aligned by position.")
    return found


def read_extraction(place: str, output: object, gold: LabelledText) -> tuple[Mention, ...]:
    """One that is malformed raises InputError, and so is never taken for an empty one."""
    mentions = _mentions(place, entity_list(place, output), gold.text)
    both = (*mentions, *gold.mentions)
    if mentions and any(mention.is_bare for mention in both) and not all(mention.text for mention in both):
        raise InputError(f'{place}: offsets cannot be compared with bare mentions. Give the gold row its "text".')
    return mentions


def check_text(place: str, row: Mapping[str, Any], gold: LabelledText) -> None:
    """A prediction that repeats its text shows whether it was made for this gold set."""
    if gold.text and isinstance(text := row.get("text"), str) and text and folded(text) != folded(gold.text):
        raise InputError(f'{place}: its "text" is not that of the gold row with this id. Extract from the gold set.')


def is_fallback(output: object) -> bool:
    """Whether an extraction, or any entity in it, is marked as not the model's own."""
    if isinstance(output, str):
        return is_fallback(_parsed(output))
    if isinstance(output, list):
        return any(is_fallback(item) for item in output if isinstance(item, dict))
    if not isinstance(output, dict):
        return False
    row = _OUTPUT.respell(dict(output))
    return (
        any(_is_set(row[key]) for key in _FALLBACK_FLAGS if key in row)
        or any(isinstance(row.get(key), str) and "fallback" in row[key].lower() for key in _ORIGINS)
        or any(is_fallback(row[key]) for key in (*LISTS, "meta", "metadata") if key in row)
    )


def _is_set(flag: object) -> bool:
    """Some services put the fallback's name in the flag's place."""
    try:
        return values.yes_no(flag)
    except ValueError:
        return bool(flag) and str(flag).lower() not in ("none", "null")


def _parsed(text: str) -> object:
    """The list or object in a cell, or in a model's message."""
    try:
        value = parse_json(text.strip().removeprefix("```json").strip("`"))
    except ValueError:
        return None
    return value if isinstance(value, (list, dict)) else None


def entity_list(place: str, output: object) -> list[Any]:
    found = _parsed(output) if isinstance(output, str) else output
    if isinstance(found, dict):
        row = _OUTPUT.respell(dict(found))
        output = next((row[key] for key in LISTS if key in row), None)
        found = _parsed(output) if isinstance(output, str) else output
    if not isinstance(found, list):
        shown = f'"{clip(output, 40)}"' if isinstance(output, str) else "nothing" if output is None else kind_of(output)
        raise InputError(f"{place} has {shown} where a list of entities should be. {_FORM}")
    return found


def _mentions(place: str, entities: Sequence[object], text: str) -> tuple[Mention, ...]:
    return tuple(_mention(f"{place}, entity {n}", entity, text) for n, entity in enumerate(entities, 1))


def _mention(place: str, entity: object, text: str) -> Mention:
    row = _entity_row(place, entity)
    kind = required(place, row, _TYPES, _type)
    start, end = optional(place, row, _STARTS, _offset, -1), optional(place, row, _ENDS, _offset, -1)
    if start == end == -1:
        return Mention(kind, required(place, row, _NAMES, values.identifier))
    if not 0 <= start < end or (text and end > len(text)):
        limit = f" <= {len(text)}, the text's length in characters" if text else ""
        raise InputError(f'{place}: the offsets do not fit. Give both, with 0 <= "start" < "end"{limit}.')
    # Not "word", which a tokeniser may have respelt.
    name = optional(place, row, ("text",), values.text, "")
    if name and text and folded(name).replace(" ", "") != folded(text[start:end]).replace(" ", ""):
        raise InputError(
            f'{place}: characters {start} to {end} are "{clip(text[start:end], 40)}", not "{clip(name, 40)}". '
            'Count characters from 0, with "end" just past the last, or leave the offsets out.'
        )
    return Mention(kind, text[start:end] or name, start, end)


def _entity_row(place: str, entity: object) -> Mapping[str, Any]:
    if isinstance(entity, dict):
        return _ENTITY.respell(dict(entity))
    if isinstance(entity, list) and len(entity) in (2, 3):
        return dict(zip(("text", "type") if len(entity) == 2 else ("start", "end", "type"), entity))
    raise InputError(f"{place} is {kind_of(entity)}, not an entity. {_FORM}")


def _type(raw: object) -> str:
    if not isinstance(raw, str) or not raw.strip():
        raise ValueError("Write the type's name, such as ORG.")
    return raw.strip()


def read_aliases(raw: object) -> dict[str, str]:
    """Other names for types. The name `off` leaves a type out."""
    pairs: list[tuple[object, object]] = []
    for item in values.listed(raw):
        if isinstance(item, Mapping):
            pairs += [(name, "off" if to is False else to) for name, to in item.items()]
        else:
            pairs += [(name, to) for name, _, to in (pair.partition("=") for pair in values.text(item).split(","))]
    aliases = {values.text(name): values.text(to) for name, to in pairs}
    if not all(name and to and "=" not in to for name, to in aliases.items()) or len(aliases) < len(set(pairs)):
        raise ValueError("Give each type one other name, as in ORGANIZATION=ORG,DATE=off.")
    return aliases
