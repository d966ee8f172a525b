"""Request templates: JSON values and URLs with `{{placeholders}}` for the gold row and the knobs."""

from __future__ import annotations

import re
from collections.abc import Callable

from ..core.case import Case
from ..core.errors import InputError, suggestion
from ..core.jsontext import compact
from ..core.record import Knobs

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


def _value(name: str, case: Case, knobs: Knobs) -> object:
    if name in ("question", "q"):
        return case.question
    if name == "knobs":
        return knobs
    offered = {
        **case.extra,
        **{f"knobs.{key}": value for key, value in knobs.items()},
        "qid": case.qid,
        "category": case.category,
    }
    if name not in offered and name in _GRADED:
        raise InputError(f"The request uses {{{{{name}}}}}, which would tell the system its answer. Remove it.")
    if name not in offered:
        source = f"the knobs {compact(knobs)}" if name.startswith("knobs.") else f"gold question {case.qid}"
        advice = suggestion(name, [*offered, "question", "knobs"])
        raise InputError(f"The request uses {{{{{name}}}}}, which cannot be filled from {source}. {advice}")
    return offered[name]
