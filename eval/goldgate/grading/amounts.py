"""Reads numbers with their units as amounts, and says when two amounts are the same."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from fractions import Fraction
from typing import NamedTuple

from . import lexicon
from .quantities import in_identifier, unit_name
from .tokens import FLOWS, NUMBER, NUMERIC, UNIT, Token

_DIGITS = re.compile(r"-?[$€£]?(\d{1,3}(?:,\d{3})+|\d*)(?:\.(\d+))?(?: [a-z]+)?")
_YEAR = re.compile(r"(?:1[5-9]|20)\d\d")
_NEAR = 6
_TIMES = lexicon.PERIODS | {"hour", "minute"}
# How far a whole number may be from what it rounds: 42% stands for 41.7%, but 2 years not for 2.4.
_WHOLE_SLACK = Fraction(1, 100)


class Amount(NamedTuple):
    """A number and its unit, at tokens `first` up to `end`."""

    value: Fraction
    unit: str
    first: int
    end: int
    # The value of its last written digit, and how many digits follow the point. A step of 0 is never rounded to.
    step: Fraction = Fraction(0)
    decimals: int = 0
    # Whether it has a scale of its own, such as "million".
    scaled: bool = False
    # "business" in 5 business days, and "month" in $9 per month.
    qualifier: str = ""
    per: str = ""
    # Whether words or brackets may give it its sign: "a fall of 3%", "$(505)".
    either_sign: bool = False
    # Whether it is an end of a range, as both are in 3-5 days.
    ranged: bool = False

    @property
    def dimension(self) -> str:
        return lexicon.SIZES[self.unit][0] if self.unit in lexicon.SIZES else self.unit

    @property
    def size(self) -> Fraction:
        """Its unit, in the base unit of its dimension."""
        return lexicon.SIZES[self.unit][1] if self.unit in lexicon.SIZES else Fraction(1)


def read_amounts(text: str, tokens: Sequence[Token], markers: Collection[int] = ()) -> list[Amount]:
    """The amounts among tokens. Years, days of a month, parts of names and the digits at `markers` are none."""
    amounts: list[Amount] = []
    for at, token in enumerate(tokens):
        if token.kind == NUMBER and token.start not in markers and _is_amount(tokens, at):
            amount = _amount(text, tokens, at)
            if amounts and _continues(tokens, amounts[-1], amount):
                head = amounts.pop()
                amount = amount._replace(value=amount.value + head.value * head.size / amount.size, first=head.first)
            elif amounts and _ends_range(tokens, amounts[-1], amount):
                low = amounts.pop()
                amounts.append(low._replace(unit=low.unit or amount.unit, ranged=True))
                amount = amount._replace(ranged=True)
            amounts.append(amount)
        elif token.word in ("a", "an") and _counts_one(tokens, at):
            amounts.append(Amount(Fraction(1), tokens[at + 1].word, at, at + 2))
        elif token.word == "half" and _flowing(tokens, at + 1) in ("a", "an") and _flowing(tokens, at + 2) in _TIMES:
            amounts.append(Amount(Fraction(1, 2), tokens[at + 2].word, at, at + 3))
    return amounts


def is_year(tokens: Sequence[Token], at: int) -> bool:
    return bool(_YEAR.fullmatch(tokens[at].key)) and "," not in tokens[at].word and not _unit_at(tokens, at + 1)


def is_label(tokens: Sequence[Token], at: int) -> bool:
    """Whether a number is a version or the like: it follows a name, and has no unit."""
    if not at or tokens[at].pause != FLOWS or "=" in tokens[at].gap or _unit_at(tokens, at + 1):
        return False
    before = tokens[at - 1]
    name = before.text[0].isupper() and before.word not in lexicon.FUNCTION_WORDS | lexicon.QUALIFIERS
    return name or before.word in lexicon.LABELS


def same_amount(wanted: Amount, found: Amount) -> bool:
    """Whether two amounts with units are exactly equal: 2 years and 24 months, 30 days and 30 calendar days."""
    if (
        found.ranged
        or not (wanted.unit and _convertible(wanted, found))
        or wanted.qualifier not in ("", found.qualifier)
    ):
        return False
    return wanted.value * wanted.size == found.value * found.size


def gives_amount(wanted: Amount, found: Amount, scale: int, rounding: bool = True) -> bool:
    """Whether an amount answers for another. `scale` is what the question asks amounts to be given in."""
    if wanted.qualifier and found.qualifier and wanted.qualifier != found.qualifier:
        return False
    if found.ranged and not wanted.ranged:
        return False
    if wanted.per and found.per and wanted.per != found.per:
        return False
    # Only a finer amount is rounded. "3 miles" could be anything from 4 to 5.6 km, and so is not 4.8 km.
    if wanted.size != found.size and found.step * found.size > wanted.step * wanted.size and wanted.unit and found.unit:
        rounding = False
    for value in _in_terms_of(wanted, found, scale):
        signs = (value, -value) if found.either_sign or wanted.either_sign else (value,)
        if wanted.value in signs or (rounding and any(_rounds_to(wanted, one, scale) for one in signs)):
            return True
    return False


def nearly_gives(wanted: Amount, found: Amount, scale: int) -> bool:
    """Whether an amount is the wanted one less precisely, as $1.6 billion is $1,577 million and 3-5 days is 5."""
    if found.ranged and gives_amount(wanted, found._replace(ranged=False), scale):
        return True
    if found.step > 0 and found.decimals and found.value != 0 and gives_amount(found, wanted, scale):
        return True
    # A sheet often holds the digits alone, with their scale in a heading that the question lacks.
    if scale == 1 and found.scaled and not wanted.scaled and wanted.decimals:
        return any(gives_amount(wanted, found, bulk) for bulk in (10**3, 10**6, 10**9))
    padded = wanted._replace(step=wanted.step * 10)
    return wanted.decimals > 1 and wanted.value % padded.step == 0 and gives_amount(padded, found, scale)


def off_by_rounding(wanted: Amount, found: Amount) -> bool:
    """Whether a result of three digits or more is off by one in the last, as it is if its steps were rounded."""
    if not wanted.decimals or abs(wanted.value) < 100 * wanted.step:
        return False
    return gives_amount(wanted._replace(step=3 * wanted.step), found, 1)


def named_scale(question: Sequence[Token]) -> int:
    """The scale in "in USD millions", or 1."""
    for at, token in enumerate(question):
        scale = lexicon.SCALES.get(token.word.removesuffix("s"), 1)
        if scale >= 1000 and any(before.word == "in" for before in question[max(at - 3, 0) : at]):
            return scale
    return 1


def _convertible(one: Amount, other: Amount) -> bool:
    if one.unit == other.unit:
        return True
    # A working day has no 24 hours.
    if one.qualifier in lexicon.WORKING or other.qualifier in lexicon.WORKING:
        return False
    return one.dimension == other.dimension or {one.unit, other.unit} == {"euro", "cent"}


def _in_terms_of(wanted: Amount, found: Amount, scale: int) -> list[Fraction]:
    """The values that an amount may have in the unit and scale of another."""
    if wanted.unit and found.unit:
        if not _convertible(wanted, found):
            return []
        values = [found.value * found.size / wanted.size]
    elif found.unit == "percent":
        # A ratio is often given as a percentage, and the other way round.
        return [found.value, found.value / 100] if wanted.decimals else [found.value]
    elif wanted.unit == "percent":
        return [found.value, found.value * 100] if found.decimals else [found.value]
    elif found.unit and found.value == 1 and not found.step:
        return []  # "A year ago" holds no count of 1.
    else:
        values = [found.value]
    if scale > 1 and not wanted.scaled:
        return [values[0] / scale] if found.scaled else [values[0], values[0] / scale]
    if scale > 1 and not found.scaled:
        return [values[0], values[0] * scale]
    return values


def _rounds_to(wanted: Amount, value: Fraction, scale: int) -> bool:
    off = abs(value - wanted.value)
    in_bulk = wanted.scaled or scale > 1
    if wanted.decimals and off < wanted.step / 2:
        return True
    if not wanted.step or (wanted.unit in lexicon.MONEY and not in_bulk):
        return False
    # A sheet pads 8.7 billion to 8.70, so in bulk the last zeros say nothing of precision. 8.71 still differs.
    step = wanted.step
    if value % step == 0 and wanted.value % 1 != 0:
        return False
    for _ in range(wanted.decimals):
        if in_bulk and wanted.value % (step * 10) == 0:
            step *= 10
    return off < step / 2 and off <= _WHOLE_SLACK * abs(wanted.value)


def _flowing(tokens: Sequence[Token], at: int) -> str:
    """The word at a place, unless punctuation cuts it off from the one before."""
    return tokens[at].word if at < len(tokens) and tokens[at].pause == FLOWS else ""


def _unit_at(tokens: Sequence[Token], at: int) -> str:
    if at >= len(tokens) or tokens[at].kind != UNIT:
        return ""
    return "sterling" if tokens[at].word in ("£", "gbp") else tokens[at].key


def _is_amount(tokens: Sequence[Token], at: int) -> bool:
    if at and in_identifier(tokens[at - 1], tokens[at]):
        return False
    if tokens[at].word == "one" and (_flowing(tokens, at + 1) == "of" or tokens[at - 1].word in lexicon.DETERMINERS):
        return False
    if (
        _flowing(tokens, at + 1)
        and tokens[at + 1].gap == "-"
        and len(tokens[at + 1].text) == 1
        and tokens[at + 1].text.isupper()
    ):
        return False  # The name of a form or a seat: 10-K.
    return _flowing(tokens, at + 1) not in lexicon.MONTHS and not is_year(tokens, at)


def _amount(text: str, tokens: Sequence[Token], at: int) -> Amount:
    token = tokens[at]
    value, end, qualifier = Fraction(token.key), at + 1, ""
    if unit := _unit_at(tokens, end):
        end += 1
    else:
        after = end
        while after < at + 3 and _flowing(tokens, after) in lexicon.UNIT_QUALIFIERS:
            after += 1
        if after > end and len(_flowing(tokens, after)) > 2 and (unit := unit_name(tokens[after])):
            qualifier, end = tokens[end].word.replace("working", "business"), after + 1
    step, decimals, scaled = Fraction(0), 0, token.word.rpartition(" ")[2] in lexicon.SCALES
    if (digits := _DIGITS.fullmatch(token.word)) and not is_label(tokens, at):
        decimals = len(digits[2] or "")
        if written := int(digits[1].replace(",", "") + (digits[2] or "") or 0):
            step = abs(value) / written
            scaled = step * 10**decimals > 1
    bracketed = "(" in text[token.start : token.end] or (decimals > 0 and token.gap.endswith("("))
    # At the start of a line, a minus sign may be a bullet.
    bulleted = value < 0 and "\n" in token.gap
    nearby = tokens[max(at - 3, 0) : end + 1]
    falling = any(near.word in lexicon.FALLS for near in nearby) and tokens[at - 1].word not in ("to", "from")
    return Amount(
        value=value,
        unit=unit,
        first=at,
        end=end,
        step=step,
        decimals=decimals if step else 0,
        scaled=scaled,
        qualifier=qualifier,
        per=_rate(tokens, end) or ("" if unit or not _flowing(tokens, end) else _rate(tokens, end + 1)),
        either_sign=bracketed or bulleted or falling,
    )


def _rate(tokens: Sequence[Token], at: int) -> str:
    link = _flowing(tokens, at)
    if link in ("per", "a", "each", "every") and _flowing(tokens, at + 1):
        return unit_name(tokens[at + 1])
    return lexicon.RATES.get(link, "")


def _continues(tokens: Sequence[Token], head: Amount, tail: Amount) -> bool:
    """Whether two amounts are one, as in 1 hour and 30 minutes."""
    if tail.first - head.end > 1 or tokens[tail.first].pause or not head.unit:
        return False
    linked = tail.first == head.end or tokens[head.end].word == "and"
    return linked and head.dimension == tail.dimension and tail.value * tail.size < head.size and tail.size < head.size


def _ends_range(tokens: Sequence[Token], low: Amount, high: Amount) -> bool:
    """A range has lost its "to" by now. One that follows "from" may be a change, and one that falls is none."""
    dashed = high.first == low.end and tokens[high.first].gap.strip() == "-"
    return dashed and low.value < high.value and tokens[low.first - 1].word != "from"


def _counts_one(tokens: Sequence[Token], at: int) -> bool:
    """Whether an article is the 1 of "a year", and not of "twice a year", "9 days off a year" or "half a year"."""
    if _flowing(tokens, at + 1) not in _TIMES:
        return False
    if [_flowing(tokens, at + 2), _flowing(tokens, at + 3)] in (["and", "a"], ["or", "two"]):
        return False
    for before in range(at - 1, max(at - _NEAR, -1), -1):
        if tokens[before + 1].pause or tokens[before].word in lexicon.PREPOSITIONS - {"of"} | {"within", "after"}:
            break
        if tokens[before].kind in NUMERIC or tokens[before].word in lexicon.FREQUENCIES:
            return False
    return True
