"""How many replies keep the user's rules of form: JSON, a schema, a pattern, a length and a language."""

from __future__ import annotations

import functools
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from ..core import values
from ..core.case import Case
from ..core.errors import InputError, nearest_name
from ..core.figure import Figure
from ..core.grade import Grade
from ..core.jsontext import compact, is_finite, parse_json
from ..core.options import field_name, nested, option, options_of
from ..core.pattern import compile_pattern, is_found
from ..core.record import Reply
from ..core.wording import clip, count
from ..formats.document import read_document
from ..formats.json_path import leaves
from ..grading.reasoning import without_reasoning
from ._language import LEAST_WORDS, language_of, read_language, words_of
from ._language_words import LANGUAGES
from ._schema import Schema
from .check import Rules
from .registry import builtin_check

_NAME = "well_formed"
_HOW = "checks: {well_formed: {json: true, max_words: 120, language: en}}"


def _schema(raw: object) -> Schema:
    if isinstance(raw, str):
        raise ValueError("Give the schema itself. Only goldgate.yaml can name a file.")
    return Schema(raw)


def _schema_file(folder: Path, raw: object) -> object:
    """The schema takes the place of its file's name, and so is recorded with the run."""
    return read_document(folder / raw) if isinstance(raw, str) and raw.strip() else raw


def _pattern(raw: object) -> str:
    if not isinstance(raw, str):
        raise ValueError("Write the pattern as text, in single quotes.")
    compile_pattern(raw, as_written=True)
    return raw


@dataclass(frozen=True)
class Form:
    json: bool | None = option(None, values.yes_no, "the whole answer is JSON")
    schema: Schema | None = option(None, _schema, "a JSON Schema that it keeps, or its file", rebase=_schema_file)
    pattern: str | None = option(None, _pattern, "a regular expression that is found in it")
    min_words: int | None = option(None, values.whole(0), "the fewest words")
    max_words: int | None = option(None, values.whole(1), "the most words")
    language: str | None = option(None, read_language, "its language, such as en or de")

    def __post_init__(self) -> None:
        if self.max_words is not None and (self.min_words or 0) > self.max_words:
            raise InputError("well_formed: min_words is over max_words, so no answer could pass. Change one.")

    @property
    def is_json(self) -> bool:
        return self.schema is not None if self.json is None else self.json


def _own_rules(case: Case) -> dict[str, object] | None:
    """A row's rules. A further field of that name in which nothing looks like a rule is the user's own."""
    raw = case.extra.get(_NAME)
    return _read_rules(compact(raw)) if isinstance(raw, Mapping) else None


@functools.lru_cache(maxsize=256)
def _read_rules(text: str) -> dict[str, object] | None:
    raw = json.loads(text)
    if not any(nearest_name(field_name(key), options_of(Form)) for key in raw):
        return None
    return {name: rule for name, rule in vars(nested(Form, _NAME)(raw)).items() if rule is not None}


@builtin_check(
    Figure(_NAME, about="keep the rules of form"),
    unmeasured=f"no rule applied to any reply (one on the language needs {LEAST_WORDS} words); set rules in "
    f"goldgate.yaml, as in {_HOW}",
    asked_by=lambda case: _own_rules(case) is not None,
    limit=1,
    settings=Form,
    needs_settings=f"It needs your rules, as in {_HOW}.",
    remedy="State the form in the prompt, or use the model's structured output. If answers are cut off, raise "
    "max_tokens.",
)
def well_formed(case: Case, reply: Reply, rules: Rules) -> Grade | None:
    """A row's own rules replace those of the same name."""
    form = Form(**{**vars(rules.settings[_NAME]), **(_own_rules(case) or {})})
    try:
        outcomes = list(_outcomes(reply, form))
    except (InputError, RecursionError):
        outcomes = ["is too long or too deeply nested to be checked"]
    return Grade(not any(outcomes), "; ".join(filter(None, outcomes))) if outcomes else None


def _outcomes(reply: Reply, form: Form) -> Iterator[str]:
    """For each rule that applies, how the reply breaks it, or "". A refusal may be a short, plain sentence."""
    prose = without_reasoning(reply.claim)
    if form.is_json and (not reply.refused or reply.claim.lstrip().startswith(("{", "[", "```"))):
        try:
            value = _parsed(reply.claim)
        except ValueError as error:
            yield f"is not valid JSON: {error}"
        else:
            fault = form.schema.fault(value) if form.schema else ""
            yield fault and f"breaks the schema: {fault}"
            prose = "\n".join(str(leaf) for _, leaf in leaves(value))
    if form.pattern and not reply.refused:
        yield "" if is_found(form.pattern, reply.claim) else f"does not match /{clip(form.pattern, 80)}/"
    words = len(words_of(prose)) if form.min_words or form.max_words else 0
    if form.min_words and not reply.refused:
        yield "" if words >= form.min_words else f"has {count(words, 'word')}, and min_words is {form.min_words:,}"
    if form.max_words:
        yield "" if words <= form.max_words else f"has {count(words, 'word')}, and max_words is {form.max_words:,}"
    if form.language and (found := language_of(prose, wanted := LANGUAGES[form.language])):
        yield "" if found == wanted.name else f"reads as {found}, not {wanted.name}"


def _parsed(text: str) -> object:
    if text.lstrip().startswith("```"):
        raise ValueError("it stands in a Markdown code fence")
    value = parse_json(text)
    if not is_finite(value):
        raise ValueError("it holds NaN or an infinite number")
    return value
