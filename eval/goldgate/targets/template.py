"""Request templates: JSON values and URLs with `{{placeholders}}` for the gold row, its conversation and the knobs."""

from __future__ import annotations

import contextlib
import re
import uuid
from collections.abc import Callable

from ..core.case import Case, Session
from ..core.errors import InputError, suggestion
from ..core.jsontext import compact, is_finite, parse_json
from ..core.record import Knobs
from ..formats.headers import bare
from .messages import FORMS, SYSTEM_FORMS, is_message
from .secret_knobs import revealed

PLACEHOLDER = re.compile(r"\{\{\s*([^{}]*?)\s*\}\}")
# The placeholders that give messages, each with its form.
MESSAGE_NAMES = {f"{name}{form}": form for name in ("messages", "history") for form in FORMS}
_CONVERSATION = (*MESSAGE_NAMES, *SYSTEM_FORMS, "session")
_GRADED = (
    *("answerable", "must_all", "answer_any", "gold_claim_substr", "expect_any"),
    *("reference_answers", "must_not", "gold_citations"),
)
_CALL_FIELDS = frozenset(map(bare, ("expect_calls", "forbid_calls", "calls_in_order", "more_calls")))
# The value of a session or a system message that there is not. Its key or item is left out of the request.
_ABSENT = object()


def new_session() -> Session:
    return Session(str(uuid.uuid4()))


def fill_json(template: object, case: Case, knobs: Knobs) -> object:
    """A string that is one placeholder becomes the value itself, with its type; elsewhere values become text."""
    if isinstance(template, dict):
        filled = {key: fill_json(item, case, knobs) for key, item in template.items()}
        return {key: item for key, item in filled.items() if item is not _ABSENT}
    if isinstance(template, list):
        return _fill_list(template, case, knobs)
    if not isinstance(template, str):
        return template
    if whole := PLACEHOLDER.fullmatch(template):
        return _value(whole[1], case, knobs)
    return fill_text(template, case, knobs)


def fill_text(template: str, case: Case, knobs: Knobs, escape: Callable[[str], str] = str) -> str:
    def text(placeholder: re.Match[str]) -> str:
        value = _value(placeholder[1], case, knobs)
        return "" if value is _ABSENT else escape(value if isinstance(value, str) else compact(value))

    return PLACEHOLDER.sub(text, template)


def names_in(template: str) -> set[str]:
    """The placeholders' names, without their defaults."""
    return {placeholder.partition("|")[0].strip() for placeholder in PLACEHOLDER.findall(template)}


def require_question(template: str, where: str, case: Case) -> None:
    context = {name for name in _CONVERSATION if not name.startswith("messages") and name not in case.extra}
    if all(name.startswith("knobs") or name in context for name in PLACEHOLDER.findall(template)):
        raise InputError(f'The request never holds the question. Put "{{{{question}}}}" in {where}.')


def row_fields(case: Case) -> dict[str, object]:
    """What a target may be told of a gold row, besides its question."""
    further = {name: value for name, value in case.extra.items() if not gives_calls_away(name, case)}
    return {**further, "qid": case.qid, "category": case.category}


def gives_calls_away(name: str, case: Case) -> bool:
    return case.checks_calls and bare(name) in _CALL_FIELDS


def is_further(name: str, case: Case) -> bool:
    """Whether a placeholder is the row's own further field, which comes before any meaning that goldgate gives it."""
    return name in case.extra and not (name == "history" and (case.history or case.extra[name] == []))


def _fill_list(template: list[object], case: Case, knobs: Knobs) -> list[object]:
    """Among other messages, a placeholder's are spliced in. In a list of arguments, as Gradio's, they are one item."""
    filled = ((_gives_messages(item, case), fill_json(item, case, knobs)) for item in template)
    items = [(gives, value) for gives, value in filled if value is not _ABSENT]
    if not all(gives or is_message(value) for gives, value in items):
        return [value for _, value in items]
    return [one for gives, value in items for one in (value if gives and isinstance(value, list) else [value])]


def _gives_messages(template: object, case: Case) -> bool:
    names = names_in(template) if isinstance(template, str) and PLACEHOLDER.fullmatch(template) else ()
    return any(name in MESSAGE_NAMES and not is_further(name, case) for name in names)


def _value(name: str, case: Case, knobs: Knobs) -> object:
    if "|" in name and name not in case.extra:
        return _or_default(name, case, knobs)
    if name in ("question", "q"):
        return case.question
    if name == "knobs":
        return revealed(knobs)
    if name in _CONVERSATION and not is_further(name, case):
        return _of_conversation(name, case)
    offered = _offered(case, knobs)
    # A row that has nothing else to check cannot be from a time when these were further fields like any other.
    if (name not in offered and name in _GRADED) or (case.only_calls and gives_calls_away(name, case)):
        raise InputError(f"The request uses {{{{{name}}}}}, which would tell the system its answer. Remove it.")
    if name not in offered:
        source = f"the knobs {compact(knobs)}" if name.startswith("knobs.") else f"gold question {case.qid}"
        advice = suggestion(name, {*offered, "question", "knobs", "messages", "history", "session"})
        default = f"For rows that lack it, give a default, as in {{{{{name}|VALUE}}}}."
        raise InputError(f"The request uses {{{{{name}}}}}, which cannot be filled from {source}. {advice} {default}")
    return revealed(offered[name])


def _of_conversation(name: str, case: Case) -> object:
    if name == "session":
        session = case.session or new_session()
        return session.given or session.made_up or _ABSENT
    if name in SYSTEM_FORMS:
        return SYSTEM_FORMS[name](case.history) or _ABSENT
    asked = [{"role": "user", "content": case.question}] if name.startswith("messages") else []
    return FORMS[MESSAGE_NAMES[name]]([*case.history, *asked])


def _offered(case: Case, knobs: Knobs) -> dict[str, object]:
    return {**case.extra, **row_fields(case), **{f"knobs.{key}": value for key, value in knobs.items()}}


def _or_default(placeholder: str, case: Case, knobs: Knobs) -> object:
    """A default stands in for a field that is missing or empty, or outside a conversation. It is JSON, or else text."""
    name, default = map(str.strip, placeholder.split("|", 1))
    if name in _CONVERSATION and not is_further(name, case) and (case.turn or name not in ("messages", "session")):
        if (value := _of_conversation(name, case)) not in (_ABSENT, [], "") or case.extra.get(name) == []:
            return value
    elif name in ("question", "q", "knobs", *_GRADED) or _offered(case, knobs).get(name) not in (None, ""):
        return _value(name, case, knobs)
    with contextlib.suppress(ValueError):
        if is_finite(value := parse_json(default)):
            return value
    return default
