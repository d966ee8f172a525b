"""Writes a workbook's number as the text that its format means: a date, a time, a percentage or a plain number."""

from __future__ import annotations

import math
import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

from .grid import Unreadable
from .lists import CellText, NumberText

# The formats that a workbook uses by number, without spelling them out (ECMA-376 part 1, 18.8.30).
BUILT_IN = {
    1: "0",
    2: "0.00",
    **dict.fromkeys((3, 5, 6, 37, 38, 41, 42), "#,##0"),
    **dict.fromkeys((4, 7, 8, 39, 40, 43, 44), "#,##0.00"),
    **dict.fromkeys((9, 67), "0%"),
    **dict.fromkeys((10, 68), "0.00%"),
    **dict.fromkeys((14, 15, *range(27, 32), 36, *range(50, 59), 71, 72, 81), "yyyy-mm-dd"),
    **dict.fromkeys((18, 19, 20, 21, 32, 33, 34, 35, 75, 76), "h:mm"),
    16: "d-mmm",
    17: "mmm-yy",
    22: "yyyy-mm-dd h:mm",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
}

_LITERAL = r'"[^"]*"|\\.'
_DECORATION = r"[_*].|\[(?![hms]+\])[^\]]*\]"
_CURRENCY = re.compile(r"\[\$([^\]-]+)[^\]]*\]|\[[^\]]*\]|[_*].|([$€£¥₹₩])")
_DIGITS = re.compile(r"([#0,]*[#0])(?:\.(0*)(#*))?(%?)")
_RETYPE = "Format the column as text, and type the value again."


def number_cell(stored: str, code: str, from_1904: bool) -> str:
    text = number_text(stored, code, from_1904)
    if isinstance(text, Unreadable) or (shown := _shown(float(stored), code)) in (None, text):
        return text
    cell = NumberText(text)
    cell.shown = CellText(shown)
    return cell


def _shown(value: float, code: str) -> str | None:
    """None for the general format, dates, fractions and exponents."""
    before, pattern, after = _parts(code)
    digits = _DIGITS.fullmatch(re.sub("[$€£¥₹₩()]", "", pattern))
    if not digits or digits[0] == "#":
        return None
    whole, needed, optional, percent = digits.groups("")
    number = Decimal(f"{abs(value):.15g}") * (100 if percent else 1)
    number = number.quantize(Decimal(1).scaleb(-len(needed + optional)), ROUND_HALF_UP, Context(prec=300))
    left, _, right = f"{number:{',' if ',' in whole else ''}f}".partition(".")
    right = right.rstrip("0").ljust(len(needed), "0")
    text = left.zfill(whole.count("0")) + (f".{right}" if right else "") + percent
    positive = code.partition(";")[0]
    for mark in _CURRENCY.finditer(positive):
        if (currency := mark[1] or mark[2]) and currency not in before + after:
            leads = not re.search("[#0]", _CURRENCY.sub("", positive[: mark.start()]))
            text = f"{currency}{' ' if currency.isalpha() else ''}{text}" if leads else f"{text} {currency}"
            break
    return f"{'-' if value < 0 and number else ''}{before}{text}{after}".strip()


def number_text(stored: str, code: str, from_1904: bool) -> str:
    value = float(stored)
    if not math.isfinite(value):
        raise ValueError(stored)
    before, pattern, after = _parts(code)
    if re.search("[ymdhs]", pattern):
        return _moment(value, pattern, from_1904)
    if abs(value) >= 1e15:
        return Unreadable(f"is a number of more than 15 digits, and a spreadsheet loses the rest. {_RETYPE}")
    # A spreadsheet shows 15 digits at most, which hides the binary noise of a sum such as 0.1 + 0.2.
    number = Decimal(f"{value:.15g}")
    if "%" in pattern:
        return f"{(number * 100).normalize():f}%"
    if re.fullmatch("0+", pattern) and value.is_integer():
        width = len(pattern) + 1 if value < 0 else len(pattern)
        return f"{before}{number:0{width}f}{after}".strip()
    if pattern.endswith(",") or re.search(r"0[-)]+0", pattern):
        return Unreadable(f"is the number {number:f}, which its format shows as something else. {_RETYPE}")
    return f"{before}{number:f}{after}".strip()


@lru_cache(maxsize=2**8)
def _parts(code: str) -> tuple[str, str, str]:
    """A format for positive numbers as: the words before the number, its pattern, and the words (a unit) after."""
    before = pattern = after = ""
    for literal, decoration, sign in re.findall(f"({_LITERAL})|({_DECORATION})|(general|.)", code, re.IGNORECASE):
        if sign == ";":
            break
        text = literal[1:].removesuffix('"') if literal else " " if sign == " " else None
        if text is None and not decoration:
            # Text between digits, as in 000\-0000, is part of the pattern.
            if after and sign == "0":
                pattern += "-"
            pattern += "#" if sign.lower() == "general" else sign.lower()
            after = ""
        elif text and pattern:
            after += text
        elif text:
            before += text
    return _words(before), pattern, _words(after)


def _words(text: str) -> str:
    return text if re.search(r"[^\W\d]|%", text) else ""


def _moment(days: float, pattern: str, from_1904: bool) -> str:
    if not 0 <= days < 2_950_000:
        return Unreadable(f"is formatted as a date, but {days:g} is not one. {_RETYPE}")
    seconds = round(days * 86400)
    timed = re.search("[hs]", pattern)
    if timed and not re.search("[yd]", pattern):
        hours, minutes = divmod(seconds // 60, 60)
        if "h" not in pattern:
            return f"{seconds // 60:02}:{seconds % 60:02}"
        return f"{hours if '[' in pattern else hours % 24:02}:{minutes:02}:{seconds % 60:02}".removesuffix(":00")
    # The 1900 system counts a 29 February 1900, which never was.
    start = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30 if days >= 60 else 31)
    moment = (start + timedelta(seconds=seconds)).isoformat(" ")
    if "y" not in pattern:
        return Unreadable(f"is the date {moment[:10]} with its year hidden, as when 3-5 or 1/2 is typed. {_RETYPE}")
    if timed and seconds % 86400:
        return moment.removesuffix(":00")
    return moment[: 10 if "d" in pattern else 7 if "m" in pattern else 4]
