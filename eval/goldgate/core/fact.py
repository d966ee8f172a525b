"""What a gold row expects an answer to state: a phrase, a regular expression, or a number with a tolerance."""

from __future__ import annotations

import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Union

from .errors import suggestion
from .pattern import compile_pattern

MAX_FACT_CHARS = 10_000
_FORMS = 'Write text, {"regex": "..."} or {"number": 16.2, "tolerance": 0.1, "unit": "bar"}.'


@dataclass(frozen=True)
class RegexFact:
    """A pattern that is searched for in the answer as written, ignoring case."""

    pattern: str

    def __str__(self) -> str:
        return f"/{self.pattern}/"


@dataclass(frozen=True)
class NumberFact:
    """Any number within the tolerance, ends included, and in this unit if one is given."""

    number: float
    tolerance: float = 0
    unit: str = ""

    def __str__(self) -> str:
        margin = f" ± {_digits(self.tolerance)}" if self.tolerance else ""
        return f"{_digits(self.number)}{margin} {self.unit}".rstrip()


Fact = Union[str, RegexFact, NumberFact]


@dataclass(frozen=True)
class FactGroup:
    """One of the things that `must_all` needs, which may be stated in any of these forms."""

    forms: tuple[Fact, ...]

    def __str__(self) -> str:
        return " or ".join(map(str, self.forms))


def forms_of(needed: Fact | FactGroup) -> tuple[Fact, ...]:
    return needed.forms if isinstance(needed, FactGroup) else (needed,)


def parse_needed(raw: object) -> Fact | FactGroup:
    """As `parse_fact`, and a list is a group."""
    if not isinstance(raw, (list, tuple, FactGroup)):
        return parse_fact(raw)
    forms = tuple(dict.fromkeys(map(parse_fact, raw.forms if isinstance(raw, FactGroup) else raw)))
    if not forms:
        raise ValueError("A group of facts is empty. Write the forms that the answer may use, or remove it.")
    return FactGroup(forms) if len(forms) > 1 else forms[0]


def parse_fact(raw: object) -> Fact:
    """A fact from its JSON form (or from itself). The ValueError says what is wrong, and the remedy."""
    if isinstance(raw, str):
        return _text(raw)
    if isinstance(raw, (RegexFact, NumberFact)):
        raw = fact_json(raw)
    if isinstance(raw, (int, float)) and not isinstance(raw, bool):
        return _digits(_finite(raw, "A fact"))
    if not isinstance(raw, Mapping):
        raise ValueError(f"{raw!r:.60} is not a fact. {_FORMS}")
    keys = ("regex",) if "regex" in raw else ("number", "tolerance", "unit")
    for key in raw:
        if key not in keys:
            hint = "Remove it." if "regex" in raw else suggestion(str(key), ("regex", *keys))
            raise ValueError(f'"{key}" does not belong in this fact. {hint}')
    if "regex" in raw:
        if not isinstance(raw["regex"], str):
            raise ValueError(f'"regex" is {raw["regex"]!r:.60}. Write the pattern as text.')
        compile_pattern(_text(raw["regex"]))
        return RegexFact(raw["regex"])
    if "number" not in raw:
        raise ValueError(f'The fact has neither "regex" nor "number". {_FORMS}')
    tolerance, unit = _finite(raw.get("tolerance", 0), '"tolerance"'), raw.get("unit")
    if tolerance < 0:
        raise ValueError(f'"tolerance" is {tolerance}. Write 0 or more.')
    if not isinstance(unit, (str, type(None))):
        raise ValueError(f'"unit" is {unit!r:.60}. Write text, such as "bar".')
    return NumberFact(_finite(raw["number"], '"number"'), tolerance, (unit or "").strip())


def fact_json(fact: Fact | FactGroup) -> object:
    """The JSON form that `parse_needed` reads."""
    if isinstance(fact, FactGroup):
        return list(map(fact_json, fact.forms))
    if isinstance(fact, RegexFact):
        return {"regex": fact.pattern}
    if isinstance(fact, NumberFact):
        return {"number": fact.number, "tolerance": fact.tolerance, **({"unit": fact.unit} if fact.unit else {})}
    return fact


def _digits(number: float) -> str:
    return format(Decimal(str(number)), "f").removesuffix(".0")


def _finite(raw: object, name: str) -> float:
    if isinstance(raw, bool) or not isinstance(raw, (int, float)):
        raise ValueError(f"{name} is {raw!r:.60}. Write a number, without quotes.")
    if abs(raw) > sys.float_info.max or math.isnan(raw):
        raise ValueError(f"{name} is infinite, too large or not a number. Write a finite number.")
    # 5 and 5.0 are one fact, and must have one JSON form for a gold set's hash to hold.
    return int(raw) if raw == int(raw) and abs(raw) < 2**53 else raw


def _text(raw: str) -> str:
    if not raw.strip():
        raise ValueError("A fact is empty. Write the words that the answer must hold, or remove it.")
    if len(raw) > MAX_FACT_CHARS:
        raise ValueError(f"A fact has {len(raw):,} characters, and the limit is {MAX_FACT_CHARS:,}. Shorten it.")
    return raw
