"""Gives amounts, money, dates, times and ranges one form each, so that equal values have equal keys."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal

from . import lexicon
from .numbers import EXACT, OPENERS, number_key, read_number
from .tokens import CODE, FLOWS, NUMBER, STOP, SYMBOL, UNIT, WORD, Token, joined, scan

_NOTHING = Token("", SYMBOL, "", "", 0, 0, " ", STOP)
_DATE = re.compile(r"(\d{1,4})([-/.])(\d\d?)[-/.](\d{1,4})")
_CLOCK = re.compile(r"(\d\d?)(?:[:.](\d\d)(:\d\d)?)?")
_MEASURES = frozenset(lexicon.UNITS.values())


def read(text: str, repairs: Mapping[int, str] | None = None) -> list[Token]:
    """The tokens of a text, with every value in its one form."""
    raw = scan(text, repairs)
    tokens: list[Token] = []
    at = 0
    for place in [place for place, token in enumerate(raw) if token.kind >= SYMBOL or token.word in OPENERS]:
        if place >= at:
            tokens += raw[at:place]
            at = place + _value(raw, place, tokens)
    return tokens + raw[at:]


def in_identifier(before: Token, number: Token) -> bool:
    """Whether a number is the tail of a name, as in B12 or XV-203 but not mid-1988."""
    return before.kind == WORD and (joined(before, number) or (number.gap == "-" and before.text.isupper()))


def _peek(tokens: Sequence[Token], at: int) -> Token:
    """The token at a place, unless punctuation cuts it off from the one before."""
    return tokens[at] if at < len(tokens) and tokens[at].pause == FLOWS else _NOTHING


def _value(raw: Sequence[Token], at: int, out: list[Token]) -> int:
    """Appends what starts at a token, and may rework the end of `out`. Returns how many tokens it took."""
    token, before = raw[at], out[-1] if out and raw[at].pause == FLOWS else _NOTHING
    if token.kind == SYMBOL:
        # Markdown's headings and quotes, and footnotes, are not text.
        line_start = (not out or "\n" in token.gap) and _peek(raw, at + 1).kind != CODE
        footnote = token.word.startswith("^") and len(before.word) > 2
        if not footnote and not (token.word == "#" and token.gap) and not (token.word in "#>" and line_start):
            out.append(token)
        return 1
    if before.word == "v" and not token.gap and "." in token.word:
        out[-1] = before._replace(key="version")
        out.append((read_number([token], 0) or (token, 1))[0]._replace(gap=" "))
        return 1
    named = in_identifier(before, token) and before.word not in lexicon.CURRENCIES
    if token.kind == CODE and (used := _numeric_date(token, out) or (0 if named else _time(raw, at, out))):
        return used
    found = read_number([token], 0) if named else read_number(raw, at)
    number, used = found or (token, 1)
    if used == 1 and _peek(raw, at + 1).word == "s" and not raw[at + 1].gap and re.fullmatch(r"\d{3}0", token.word):
        out.append(token._replace(key=f"{token.word}s", end=raw[at + 1].end))
        return 2
    if named:
        out.append(number)
        return 1
    if taken := _day(number, raw, at + used, out):
        return used + taken - 1
    if number.kind != NUMBER:
        out.append(number)
        return used
    return _amount(_range_end(number, out), raw, at + used, out) - at


def _numeric_date(token: Token, out: list[Token]) -> int:
    if not (match := _DATE.fullmatch(token.word)) or 4 not in (len(match[1]), len(match[4])):
        return 0
    day, month, year = int(match[1]), int(match[3]), int(match[4])
    ambiguous = len(match[1]) < 4 and match[2] != "." and day != month and max(day, month) <= 12
    if len(match[1]) == 4:
        day, year = year, day
    elif month > 12:
        day, month = month, day
    if not (1 <= month <= 12 and 1 <= day <= 31):
        return 0
    parts = [(f"{day}/{month}", CODE)] if ambiguous else [(str(day), NUMBER), (lexicon.MONTH_NAMES[month - 1], WORD)]
    out += _parts(token, [*parts, (str(year), NUMBER)], " ")
    return 1


def _parts(token: Token, parts: Sequence[tuple[str, int]], gap: str) -> list[Token]:
    """Several tokens in the place of one."""
    first, *rest = (token._replace(key=key, word=key, kind=kind) for key, kind in parts)
    return [first, *(part._replace(gap=gap, pause=FLOWS) for part in rest)]


def _time(raw: Sequence[Token], at: int, out: list[Token]) -> int:
    following = _peek(raw, at + 1).word
    if following in ("a", "p") and _peek(raw, at + 2).word == "m":
        half, used = following, 3
    else:
        half, used = (following[0], 2) if following in ("am", "pm") else ("", 1)
    if not (half or ":" in raw[at].word) or not (match := _CLOCK.fullmatch(raw[at].word)):
        return 0
    hour = int(match[1])
    if half and hour <= 12:
        hour = hour % 12 + (12 if half == "p" else 0)
    key = f"{hour}:{match[2] or '00'}{(match[3] or '').removesuffix(':00')}"
    if len(out) > 1 and out[-1].word == "to" and ":" in out[-2].key:
        out.pop()
    out.append(raw[at]._replace(key=key, end=raw[at + used - 1].end))
    return used


def _day(number: Token, raw: Sequence[Token], at: int, out: list[Token]) -> int:
    """Puts a day before its month, so that both "5 May" and "May 1998" are runs of "May 5th, 1998".

    Returns 0 if the number is no day, and otherwise 1 more than the tokens that it took after the number.
    """
    digits = number.key.removesuffix("th").lstrip("0")
    if len(digits) == 4 and len(out) > 1 and out[-1].word == "of" and out[-2].word in lexicon.MONTHS:
        out.pop()
    if len(digits) == 4 and out and number.pause < STOP and out[-1].word in lexicon.MONTHS:
        out[-1] = out[-1]._replace(key=lexicon.MONTHS[out[-1].word])
    if not (len(digits) <= 2 and digits.isdecimal() and int(digits) <= 31):
        return 0
    skipped = 1 if _peek(raw, at).word == "of" else 0
    if (month := _peek(raw, at + skipped)).word in lexicon.MONTHS:
        first, end, taken = number, month.end, 2 + skipped
    else:
        back = 2 if out and out[-1].word == "the" else 1
        if len(out) < back or number.pause != FLOWS or out[-back].word not in lexicon.MONTHS:
            return 0
        first, end, taken = out[-back], number.end, 1
        month = first
        del out[-back:]
    out += _parts(first._replace(end=end), [(digits, NUMBER), (lexicon.MONTHS[month.word], WORD)], " ")
    return taken


def _range_end(number: Token, out: list[Token]) -> Token:
    """Reads "5 to 10" and "between 5 and 10" as "5-10", and "1951-52" as "1951-1952"."""
    if len(out) > 1 and out[-2].kind == NUMBER and number.pause == FLOWS:
        between = out[-1].word == "and" and len(out) > 2 and out[-3].word == "between"
        if between or out[-1].word in ("to", "through"):
            out.pop()
            return number._replace(gap=" - ")
    year = out[-1].word if out and number.gap == "-" else ""
    if len(year) == 4 and year.isdecimal() and len(number.word) == 2 and number.word > max(year[2:], "12"):
        return number._replace(key=year[:2] + number.word)
    return number


def _amount(number: Token, raw: Sequence[Token], at: int, out: list[Token]) -> int:
    """Appends a number and then its unit, wherever that was written. Returns the place after them."""
    following, sign = _peek(raw, at), number.text[1:2]
    if out and number.pause == FLOWS and out[-1].kind != UNIT and _is_currency_sign(out[-1].word):
        lead = out.pop()
        sign = lead.word
        if out and out[-1].word == "us" and not lead.gap:
            lead = out.pop()
        number = number._replace(start=lead.start, gap=lead.gap, pause=lead.pause)
    money = sign in lexicon.CURRENCIES
    attached = not following.gap or following.word in ("mn", "bn")
    if (money or following.text in ("k", "bn")) and following.word in lexicon.MONEY_SCALES and attached:
        value = EXACT.multiply(Decimal(number.key), lexicon.MONEY_SCALES[following.word])
        number, at = number._replace(key=number_key(value), end=following.end), at + 1
    out.append(number)
    if money:
        out.append(number._replace(key=lexicon.CURRENCIES[sign], word=sign, kind=UNIT, gap=" ", pause=FLOWS))
    else:
        at = _unit(raw, at, out)
    while out[-1].kind == UNIT:
        link = _peek(raw, at)
        slash = link.gap == "/"
        if not (slash or link.word in ("per", "a", "an")):
            break
        rate = [link._replace(key="per", word="per", kind=WORD, gap=" ")]
        start = at if slash else at + 1
        if (after := _unit(raw, start, rate)) == start:
            break
        out += rate
        at = after
    return at


def _is_currency_sign(word: str) -> bool:
    return lexicon.CURRENCIES.get(word, word) != word


def unit_name(token: Token) -> str:
    """The unit that a token would be after a number, or nothing."""
    return lexicon.UNITS.get(token.text) or lexicon.UNITS.get(token.word) or lexicon.UNITS.get(token.key, "")


def _unit(raw: Sequence[Token], at: int, out: list[Token]) -> int:
    """Appends the unit at a place, if there is one. Returns the place after it."""
    first = _peek(raw, at)
    if first.word in lexicon.COMPOUND_UNITS:
        keys = lexicon.COMPOUND_UNITS[first.word].split()
        out += _parts(first, [(key, UNIT if key in _MEASURES else WORD) for key in keys], " ")
        return at + 1
    power = lexicon.POWERS.get(first.word, "")
    end = at + 2 if power else at + 1
    head, following = _peek(raw, end - 1), _peek(raw, end)
    name = unit_name(head) or (lexicon.TEMPERATURES.get(head.word, "") if head.text.isupper() else "")
    if (head.word, following.word) == ("per", "cent"):
        name, end = "percent", end + 1
    elif name == "degree" and (scale := lexicon.TEMPERATURES.get(following.word, unit_name(following))):
        if scale in lexicon.TEMPERATURES.values():
            name, end = scale, end + 1
    elif name == "newton" and following.text == "m":
        name, end = "newtonmeter", end + 1
    elif name and not following.gap and following.word in ("2", "3", "^2", "^3"):
        power, end = following.word[-1], end + 1
    elif following.word and (
        head.text in ("in", "In", "a") if following.gap else following.kind == CODE and not head.gap
    ):
        name = ""  # "5 in Paris", and the middle of a code such as 5m42
    if not name or (head.kind == SYMBOL and head.gap and following.kind == CODE and not following.gap):
        return at
    out.append(first._replace(key=name + power, kind=UNIT, end=raw[end - 1].end))
    return end
