"""The texts and patterns of `forbid`. They are secret, so no message quotes one."""

from __future__ import annotations

import functools
import re
import unicodedata
from collections.abc import Iterable, Mapping

from ..core import values
from ..core.errors import InputError
from ..core.fact import MAX_FACT_CHARS, Fact, RegexFact
from ..core.pattern import compile_pattern, find_spans
from ..targets.secrets import Secrets
from ._views import Span, seen

_FORMS = "Write text, or a pattern as {regex: 'ACME-\\d+'}."
_MEANT_AS_PATTERN = re.compile(r"/.*[\\\[(*+|^].*/i?")


def read_forbidden(raw: object) -> tuple[Fact, ...]:
    items = values.listed(raw)
    if len(items) == 1 and (items[0] is False or items[0] == "off"):
        return ()
    return tuple(dict.fromkeys(_item(item, f"Item {number}") for number, item in enumerate(items, 1)))


def _item(raw: object, place: str) -> Fact:
    if isinstance(raw, RegexFact):
        return raw
    if isinstance(raw, Mapping) and list(raw) == ["regex"] and isinstance(raw["regex"], str):
        return _pattern(raw["regex"], place)
    if isinstance(raw, bool) or not isinstance(raw, (str, int)):
        raise ValueError(f"{place} is neither text nor a pattern. {_FORMS}")
    if _MEANT_AS_PATTERN.fullmatch(str(raw)):
        raise ValueError(f"{place} looks like a pattern, and would be taken letter by letter. {_FORMS}")
    text = _expanded(str(raw)).strip()
    if not seen(text).strip() or len(text) > MAX_FACT_CHARS:
        raise ValueError(f"{place} must have from 1 to {MAX_FACT_CHARS:,} visible characters.")
    return text


def _pattern(written: str, place: str) -> RegexFact:
    pattern = re.sub(r"\$\{[^{}]*\}", lambda variable: re.escape(_expanded(variable[0])), written)
    try:
        compile_pattern(pattern)
    except ValueError:
        raise ValueError(
            f"{place} is no usable pattern. Write a regular expression that requires some text, and has no "
            "back-reference."
        ) from None
    return RegexFact(pattern)


def _expanded(text: str) -> str:
    return Secrets().expand(text, "forbid")


def forbidden_spans(item: Fact, text: str) -> Iterable[Span]:
    """Case and the kind of spacing make no difference."""
    if not isinstance(item, RegexFact):
        return [found.span() for found in _literal(str(item)).finditer(text)]
    try:
        return list(find_spans(item.pattern, text))
    except InputError:
        # A text that is too long to search cannot be cleared.
        return [(0, len(text))]


@functools.lru_cache(maxsize=1024)
def _literal(text: str) -> re.Pattern[str]:
    spellings = {unicodedata.normalize("NFC", seen(text)), unicodedata.normalize("NFD", seen(text))}
    return re.compile("|".join(r"\s+".join(map(re.escape, one.split())) for one in sorted(spellings)), re.IGNORECASE)
