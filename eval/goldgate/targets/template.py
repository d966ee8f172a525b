"""Request templates: JSON values and URLs with `{{placeholders}}` for the gold row and the knobs."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable

from ..core.case import Case
from ..core.errors import InputError, suggestion
from ..core.jsontext import compact, is_finite, parse_json
from ..core.record import Knobs
from .secret_knobs import revealed

PLACEHOLDER = re.compile(r"\{\{\s*([^{}]*?)\s*\}\}")
_GRADED = (
    *("answerable", "must_all", "answer_any", "gold_claim_substr", "expect_any"),
    *("reference_answers", "must_not", "gold_citations"),
)


def fill_json(template: object, case: Case, knobs: Knobs) -> object:
    """A string that is one placeholder becomes the value itself, with its type; elsewhere values become text."""
    if isinstance(template, dict):
        return {key: fill_json(item, case, knobs) for key, item in template.items()}
    if isinstance(template, list):
        return [fill_json(item, case, knobs) for item in template]
    if not isinstance(template, str):
        return template
    if whole := PLACEHOLDER.fullmatch(template):
        return _value(whole[1], case, knobs)
    return fill_text(template, case, knobs)


def fill_text(template: str, case: Case, knobs: Knobs, escape: Callable[[str], str] = str) -> str:
    def text(placeholder: re.Match[str]) -> str:
        value = _value(placeholder[1], case, knobs)
        return escape(value if isinstance(value, str) else compact(value))

    return PLACEHOLDER.sub(text, template)


def require_question(template: str, where: str) -> None:
    if all(name.startswith("knobs") for name in PLACEHOLDER.findall(template)):
        raise InputError(f'The request never holds the question. Put "{{{{question}}}}" in {where}.')


def row_fields(case: Case) -> dict[str, object]:
    """What a target may be told of a gold row, besides its question."""
    return {**case.extra, "qid": case.qid, "category": case.category}


def _value(name: str, case: Case, knobs: Knobs) -> object:
    if "|" in name and name not in case.extra:
        return _or_default(name, case, knobs)
    if name in ("question", "q"):
        return case.question
    if name == "knobs":
        return revealed(knobs)
    offered = _offered(case, knobs)
    if name not in offered and name in _GRADED:
        raise InputError(f"The request uses {{{{{name}}}}}, which would tell the system its answer. Remove it.")
    if name not in offered:
        source = f"the knobs {compact(knobs)}" if name.startswith("knobs.") else f"gold question {case.qid}"
        advice = suggestion(name, [*offered, "question", "knobs"])
        default = f"For rows that lack it, give a default, as in {{{{{name}|VALUE}}}}."
        raise InputError(f"The request uses {{{{{name}}}}}, which cannot be filled from {source}. {advice} {default}")
    return revealed(offered[name])


def _offered(case: Case, knobs: Knobs) -> dict[str, object]:
    return {**row_fields(case), **{f"knobs.{key}": value for key, value in knobs.items()}}


def _or_default(placeholder: str, case: Case, knobs: Knobs) -> object:
    """A default stands in for a field that is missing or empty. It is JSON, or else text."""
    name, default = map(str.strip, placeholder.split("|", 1))
    if name in ("question", "q", "knobs", *_GRADED) or _offered(case, knobs).get(name) not in (None, ""):
        return _value(name, case, knobs)
    with contextlib.suppress(ValueError):
        if is_finite(value := parse_json(default)):
            return value
    return default
