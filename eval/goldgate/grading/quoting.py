"""The values that a claim quotes, and whether the output of a query holds them."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ..core.jsontext import compact, parse_json
from .lexicon import FUNCTION_WORDS
from .tokens import GLYPH, WORD, scan, stem

_DIGITS = r"\d{1,3}(?:,\d{3})+(?:\.\d+)?(?!\d)|\d+(?:\.\d+)*"
_PIECE = re.compile(rf"{_DIGITS}|[^\W\d_]+")
_NOT_COMPARED = re.compile(r"(?<=\d\d:\d\d:\d\d)\.\d+|\bv(?=\d)")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d|\d\d?:\d\d:\d\d")
_NUMBER = re.compile(rf"(?<![a-z\d.])((?:(?<![\w-])-)?(?:{_DIGITS})(?:e[-+]?\d\d?\b)?)")
_QUOTED = re.compile(r'"([^"\n]+)"|`([^`\n]+)`|“([^“”\n]+)”|(?<!\w)\'([^\'\n]+)\'(?!\w)')
_WITH_DIGIT = re.compile(r"(?<![!-~])([!-~]+)(?: (%|percent|ms|milliseconds?|s|seconds?)\b)?")
_AMOUNT = re.compile(r"(-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.(\d+))?)(%|[a-z]{1,3})?")
_GAP = re.compile(r"\n|\.\.\.|…")
# A tool often gives as a ratio, or in another unit of time, what a claim words for people.
_SCALES = {"%": 100, "percent": 100, "ms": 1000, "millisecond": 1000, "s": 0.001, "second": 0.001}


@dataclass(frozen=True)
class Value:
    """An amount, which may be rounded to its `digits`; or with no `number` a name, an address or a quotation."""

    text: str
    number: float | None = None
    digits: int = 0
    scale: float = 1


class Output:
    """What a query returned, as text or JSON. Case, spacing and punctuation are not compared."""

    def __init__(self, result: object) -> None:
        self.text = "\n".join(_lines(result))

    @cached_property
    def run(self) -> str:
        return _run(self.text)

    @cached_property
    def words(self) -> frozenset[str]:
        return content_words(self.text)

    @cached_property
    def _numbers(self) -> set[float]:
        found = _NUMBER.findall(_MOMENT.sub(" ", _NOT_COMPARED.sub("", self.text.lower())))
        return {float(number.replace(",", "")) for number in found if number.count(".") < 2}

    def contains(self, text: str) -> bool:
        return not (run := _run(text)).strip() or run in self.run

    def includes(self, excerpt: Output) -> bool:
        """An excerpt may leave lines out, and mark other gaps with three dots."""
        return excerpt.run in self.run or all(map(self.contains, set(_GAP.split(excerpt.text))))

    def holds(self, value: Value, tolerance: float = 0) -> bool:
        if value.number is None:
            return all(map(self.contains, _GAP.split(value.text)))
        slack = 0.5 * 10**-value.digits + tolerance * abs(value.number)
        return any(abs(n * scale - value.number) < slack for n in self._numbers for scale in {1, value.scale})


def quoted_values(claim: str) -> list[Value]:
    """Whatever stands in quotation marks, and every word with a digit in it."""
    found = [Value(text) for match in _QUOTED.finditer(claim) if _PIECE.search(text := match[match.lastindex or 0])]
    for written, unit in _WITH_DIGIT.findall(_QUOTED.sub(" ", claim).lower().replace(" %", "%")):
        for word in (part.strip("()[]{}<>~*_$+.,;:!?'\"") for part in re.split("[=/]", written)):
            if amount := _AMOUNT.fullmatch(word):
                name = amount[3] or unit
                scale = _SCALES.get(name) or _SCALES.get(name.removesuffix("s"), 1)
                found.append(Value(word, float(amount[1].replace(",", "")), len(amount[2] or ""), scale))
            elif any(map(str.isdigit, word)):
                found.append(Value(word))
    return found


def content_words(text: str) -> frozenset[str]:
    return frozenset(
        stem(token.key)
        for token in scan(text)
        if token.word not in FUNCTION_WORDS and (token.kind == GLYPH or (token.kind == WORD and len(token.word) > 1))
    )


def _run(text: str) -> str:
    pieces = _PIECE.findall(_NOT_COMPARED.sub("", text.casefold()))
    return f" {' '.join(pieces)} ".replace(",", "")


def _lines(value: object, key: str = "") -> Iterator[str]:
    """A line for each value of JSON, so that a part of an object is an excerpt of the whole."""
    if isinstance(value, str) and not key and value.lstrip().startswith(("{", "[")):
        with contextlib.suppress(ValueError):
            compact(parsed := parse_json(value))
            value = parsed
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _lines(item, f"{name}: ") if item not in ([], {}) else [name]
    elif isinstance(value, list):
        for at, item in enumerate(value):
            yield from _lines(item, " " if at else key or " ")
    elif value is not None or key:
        yield key + (value if isinstance(value, str) else compact(value))
