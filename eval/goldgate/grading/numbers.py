"""Reads a number from tokens, however it is written: 1,200, 1.2e3, twelve hundred, 一千二百."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Context, Decimal

from .lexicon import CARDINALS, HAN_DIGITS, HAN_SCALES, ORDINALS, PARTS, SCALES, SIGNS
from .tokens import CODE, FLOWS, NUMBER, ORDINAL, WORD, Token

_MAX_DIGITS = 40
_MAX_TOKENS = 30
# The caller's own decimal context must not change a verdict.
EXACT = Context(prec=4 * _MAX_DIGITS)
_DECIMAL_COMMA = re.compile(r"-?(?:0,\d+|[\d. ']+,\d\d?)")
_PLAIN = re.compile(r"-?(?:(?:0|[1-9]\d*)(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?")
_POWER = re.compile(r"\^-?\d\d?")
# The words that can make digits a part of another number. Without one, there is nothing to work out.
_CONTINUATIONS = frozenset({*SCALES, "and", "x", "st", "nd", "rd", "th"})
OPENERS = frozenset({*CARDINALS, *ORDINALS, *SCALES, *SIGNS, *HAN_DIGITS, "十"})


def number_key(value: Decimal) -> str:
    """The one spelling of a value."""
    return format(EXACT.normalize(value), "f") if value else "0"


def read_number(tokens: Sequence[Token], at: int) -> tuple[Token, int] | None:
    """The number that starts at a token, as one token, and how many tokens it took."""
    first, following = tokens[at], tokens[at + 1 : at + 2]
    whole = first.word.isdecimal() and first.word[0] != "0" and len(first.word) <= _MAX_DIGITS
    if whole and not any(token.kind != WORD or token.word in _CONTINUATIONS for token in following):
        return Token(first.word, NUMBER, *first[2:]), 1
    run = _phrase(tokens, at)
    words = [token.word for token in run] + ["", "", ""]
    signed = words[0] in SIGNS and len(run) > 1 and not (at and tokens[at - 1].kind == CODE)
    if signed:
        run, words = run[1:], words[1:]
    kind = NUMBER
    if words[0] in HAN_DIGITS or words[0] == "十":
        value, used = _han(words)
    elif run[0].kind == CODE:
        value, used = _digits(run, words)
        if used == 1 and words[1] in ("st", "nd", "rd", "th") and not run[1].gap:
            kind, used = ORDINAL, 2
    else:
        value, used, kind = _spelled(words)
    if not used:
        return None
    if kind == NUMBER:
        value, used = _scaled(value, words, used)
    key = number_key(EXACT.minus(value) if signed else value) + ("th" if kind == ORDINAL else "")
    word = " ".join(words[:used])
    number = first._replace(key=key, kind=kind, word=word, end=run[used - 1].end)
    return number, used + 1 if signed else used


def _phrase(tokens: Sequence[Token], at: int) -> Sequence[Token]:
    """The tokens that could belong to one number. A comma may follow a scale: one thousand, nine hundred."""
    end, last = at + 1, min(len(tokens), at + _MAX_TOKENS)
    while end < last and (tokens[end].pause == FLOWS or (tokens[end].gap == ", " and tokens[end - 1].word in SCALES)):
        end += 1
    return tokens[at:end]


def _digits(run: Sequence[Token], words: list[str]) -> tuple[Decimal, int]:
    digits = words[0]
    if not digits.isdigit():
        if _DECIMAL_COMMA.fullmatch(digits):
            digits = digits.replace(".", "").replace(",", ".")
        digits = re.sub("[, '$€£]", "", digits)
    if len(digits) > _MAX_DIGITS or not _PLAIN.fullmatch(digits):
        return Decimal(), 0
    value = Decimal(digits)
    if fraction := _fraction(run, 0):
        return fraction, 2
    if digits.isdigit() and (fraction := _fraction(run, 1)):
        return EXACT.add(value, fraction), 3
    if words[1] in ("x", "×") and words[2] == "10" and _POWER.fullmatch(words[3]):
        return EXACT.scaleb(value, int(words[3][1:])), 4
    # After a longer number, such as a year, a raised digit is a footnote.
    if _POWER.fullmatch(words[1]) and digits.isdigit() and 1 < value <= 10:
        return EXACT.power(value, int(words[1][1:])), 2
    return value, 1


def _fraction(run: Sequence[Token], at: int) -> Decimal | None:
    if at + 1 >= len(run) or run[at + 1].gap != "/" or run[at].gap == "/":
        return None
    above, below = run[at].word, run[at + 1].word
    if len(above + below) <= 4 and (above + below).isdecimal() and 0 < int(above) < int(below) <= 16:
        return EXACT.divide(int(above), int(below))
    return None


def _below_hundred(words: list[str], at: int) -> tuple[int, int, int]:
    """Value, the place after it, and kind. The place is `at` if there is no such number."""
    if words[at] in ORDINALS:
        return ORDINALS[words[at]], at + 1, ORDINAL
    if words[at] not in CARDINALS:
        return 0, at, NUMBER
    value, units = CARDINALS[words[at]], CARDINALS.get(words[at + 1]) or ORDINALS.get(words[at + 1], 0)
    if value >= 20 and 0 < units < 10:
        return value + units, at + 2, ORDINAL if words[at + 1] in ORDINALS else NUMBER
    return value, at + 1, NUMBER


def _spelled(words: list[str]) -> tuple[Decimal, int, int]:
    value, at, kind = (1, 0, NUMBER) if words[0] in SCALES else _below_hundred(words, 0)
    if kind == NUMBER and at == 1 and value < PARTS.get(words[1], 0):
        return EXACT.divide(value, PARTS[words[1]]), 2, NUMBER
    century, after, _ = _below_hundred(words, at)
    if at == 1 and kind == NUMBER and 15 <= value <= 20 and century >= 10 and words[1] in CARDINALS:
        return Decimal(value * 100 + century), after, NUMBER
    total, ceiling = 0, 10**15
    while kind == NUMBER and (scale := SCALES.get(words[at], ceiling)) < ceiling and (scale > 100 or value < 100):
        value, at = max(value, 1) * scale, at + 1
        if scale > 100:
            total, value, ceiling = total + value, 0, scale
        start = at + 1 if words[at] == "and" else at
        rest, after, rest_kind = _below_hundred(words, start)
        # In "two hundred and three hundred", the second number is not the rest of the first.
        if after > start and SCALES.get(words[after]) != scale:
            value, at, kind = value + rest, after, rest_kind
    decimals = ""
    while at and words[at] == "point" and CARDINALS.get(words[at + 1 + len(decimals)], 10) < 10:
        decimals += str(CARDINALS[words[at + 1 + len(decimals)]])
    if decimals:
        at += 1 + len(decimals)
    return Decimal(f"{total + value}.{decimals}"), at, kind


def _scaled(value: Decimal, words: list[str], at: int) -> tuple[Decimal, int]:
    if words[at : at + 3] == ["and", "a", "half"]:
        value, at = EXACT.add(value, Decimal("0.5")), at + 3
    while scale := SCALES.get(words[at]) or HAN_SCALES.get(words[at]):
        value, at = EXACT.multiply(value, scale), at + 1
    return value, at


def _han(words: list[str]) -> tuple[Decimal, int]:
    total = section = digits = at = 0
    while words[at] in HAN_DIGITS or words[at] in HAN_SCALES:
        scale = HAN_SCALES.get(words[at])
        if scale is None:
            digits = digits * 10 + HAN_DIGITS[words[at]]
        elif scale < 10**4:
            section, digits = section + (digits or 1) * scale, 0
        else:
            total, section, digits = total + (section + digits) * scale, 0, 0
        at += 1
    # Alone, 一 is far more often part of a word than a count.
    return Decimal(total + section + digits), 0 if (at, words[0]) == (1, "一") else at
