"""The usual shapes of credentials, personal numbers, e-mail addresses and phone numbers."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ._views import Span


class Shape(NamedTuple):
    """The pattern's first group is the value, if it has one. `holds` tests what a pattern cannot."""

    what: str
    pattern: re.Pattern[str]
    holds: Callable[[str], bool] = bool
    # A text without any of these, in lower case, need not be searched.
    cues: tuple[str, ...] = ()
    # Whether ordinary numbers have this shape too, so that the words around it can say that it is one of those.
    is_ambiguous: bool = False


_NAMED_OTHERWISE = re.compile(
    r"(?:\b(?:order|invoice|receipt|part|model|item|product|article|serial|batch|lot|tracking|ticket|case|claim|policy"
    r"|booking|confirmation|transaction|reference|version|build|sku|isbn|ean|upc|imei|ndc|barcode)"
    r"(?: (?:number|no\.?|id|code)(?: is|:)?)? #?|(?-i:\b[A-Z]{2,5}-))\Z",
    re.IGNORECASE,
)
_UNIT = re.compile(r" ?(?:[%€£]|(?:dollars|euros?|pounds|usd|eur|gbp|bytes|ms|seconds|tokens|units)\b)", re.IGNORECASE)
_MAX_NAME = 30


def _is_ordinary(text: str, start: int, end: int) -> bool:
    """An order number or the like, by the name just before it; or an amount, by its unit."""
    return bool(_NAMED_OTHERWISE.search(text, max(start - _MAX_NAME, 0), start) or _UNIT.match(text, end))


def spans(shapes: tuple[Shape, ...], text: str) -> Iterator[tuple[str, Span]]:
    lower = text.lower()
    for shape in shapes:
        if shape.cues and not any(cue in lower for cue in shape.cues):
            continue
        at = 0
        while found := shape.pattern.search(text, at):
            group = 1 if shape.pattern.groups else 0
            # After a near miss, a real one may start inside it.
            at = found.start() + 1
            if shape.holds(found[group]) and not (shape.is_ambiguous and _is_ordinary(text, *found.span(group))):
                at = found.end()
                yield shape.what, found.span(group)


def digits(text: str) -> str:
    return re.sub("[^0-9]", "", text)


def _passes_luhn(number: str) -> bool:
    doubled = (sum(divmod(int(digit) * (1 + at % 2), 10)) for at, digit in enumerate(reversed(digits(number))))
    return sum(doubled) % 10 == 0


# Visa, Mastercard, American Express, Diners Club, JCB, Discover and UnionPay: how each starts, and its lengths.
_ISSUER = re.compile(
    r"4(\d{12}|\d{15}|\d{18})|(5[1-5]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}|35\d{14}|(60|62|64|65)\d{14,17}"
)


def _is_card(number: str) -> bool:
    return bool(_ISSUER.fullmatch(digits(number))) and _passes_luhn(number)


# The countries whose IBAN has each length.
_IBAN_LENGTHS = {
    15: "NO",
    16: "BE",
    18: "DK FI FO GL NL",
    19: "MK SI",
    20: "AT BA EE KZ LT LU XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ",
    24: "AD CZ ES MD PK RO SA SE SK TN VG",
    25: "PT",
    26: "IS TR",
    27: "FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HU LB PL SV",
    29: "BR EG PS QA UA",
    30: "JO KW MU",
    31: "MT SC",
}
_IBAN = "|".join(
    rf"(?:{countries.replace(' ', '|')})\d\d(?:[ -]?[A-Z\d]){{{length - 4}}}"
    for length, countries in _IBAN_LENGTHS.items()
)


def _is_iban(text: str) -> bool:
    plain = re.sub("[ -]", "", text)
    return int("".join(str(int(character, 36)) for character in plain[4:] + plain[:4])) % 97 == 1


def _is_routing_number(number: str) -> bool:
    return sum(int(digit) * weight for digit, weight in zip(number, (3, 7, 1) * 3)) % 10 == 0


def _is_ssn(number: str) -> bool:
    """No part is all zeros. The areas from 900 count, since taxpayer numbers have them."""
    plain = digits(number)
    return all(int(part) for part in (plain[:3], plain[3:5], plain[5:]))


_PLACEHOLDER = re.compile(r"your|[-_]here\b|placeholder|redacted|[<>{}$\[\]]|\*\*\*|\.\.\.", re.IGNORECASE)


def _is_filled_in(value: str) -> bool:
    return not _PLACEHOLDER.search(value)


def _is_random(value: str) -> bool:
    """As against a word, a name made of words, or a plain number."""
    is_mixed = re.search(r"\d", value) and re.search("[A-Za-z]", value)
    return bool(is_mixed or re.search("[A-Za-z]{24}", value)) and _is_filled_in(value)


_ABOUT_A_PASSWORD = re.compile(
    r"\(|://|^(?:~|\.\.?)/|\.(?:pem|key|json|env)$|^id_(?:rsa|ecdsa|ed25519)"  # Code or a file that has it
    r"|(?-i:^(?=.*(?:KEY|TOKEN|SECRET|PASSWORD))[A-Z\d]+(?:_[A-Z]+\d?)+(?:_\d)?$)"  # A variable that has it
    r"|^\d+[-+]?[a-z]{3,}$|-(?:based|signed|encoded|encrypted|hashed|compliant)$"
    r"|^(?:sha|aes|rsa|base|utf|bcrypt|argon|pbkdf|ed25519)-?\d",
    re.IGNORECASE,
)


def _is_password(value: str) -> bool:
    """As against where to find one, or a rule such as 8-character."""
    return _is_random(value) and not _ABOUT_A_PASSWORD.search(value)


def _is_url_password(value: str) -> bool:
    return _is_filled_in(value) and value.lower() not in ("password", "pass", "passwd", "pwd", "secret", "token")


def _has_phone_length(number: str) -> bool:
    return 7 <= len(digits(number)) <= 15 and not _DATE.match(number)


def _has_national_length(number: str) -> bool:
    return 10 <= len(digits(number)) <= 12 and not _DATE.match(number)


def _compiled(pattern: str, flags: int = 0) -> re.Pattern[str]:
    return re.compile(pattern, flags | re.ASCII)


_START, _END = r"(?<![A-Za-z\d])", r"(?![A-Za-z\d])"
# A number that is no part of a longer one, of a decimal, or of an identifier.
_ALONE, _ENDS = r"(?<![A-Za-z\d])(?<!\d[.,-])", r"(?![A-Za-z\d]|[.,-]\d)"
# What may stand between a label and its value: "'s number is: ", " = '", " (".
_THEN = r"[^\d\n.?!]{0,30}"
_DATE = re.compile(r"\d\d?[-./]\d\d?[-./](?:19|20)\d\d(?!\d)|(?:19|20)\d\d[-./]\d\d?[-./]\d\d?(?!\d)")

_KEYS = (
    r"(?:AKIA|ASIA)[A-Z\d]{16}",  # AWS
    r"[sr]k_(?:live|test)_[A-Za-z\d]{10,}|whsec_[A-Za-z\d]{20,}",  # Stripe
    r"gh[pousr]_[A-Za-z\d]{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}",
    r"xox[abeprs]-[A-Za-z\d-]{10,}|hooks\.slack\.com/services/T[\w/]{20,}",
    r"AIza[\w-]{30,}|ya29\.[\w-]{20,}",  # Google
    r"(?:hf|npm|gsk)_[A-Za-z\d]{30,}|pypi-AgE[\w-]{30,}|SG\.[\w-]{20,30}\.[\w-]{30,}",
)
_CREDENTIAL_LABELS = ("passw", "passphrase", "secret", "key", "token")

CREDENTIALS = (
    Shape(
        "a private key",
        _compiled(
            r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?:[\w\s+/=:,\\]|-(?!-))*(?:-----END[A-Z ]+-----)?"
        ),
        cues=("private key",),
    ),
    Shape("an API key", _compiled(rf"{_START}(?:{'|'.join(_KEYS)})"), _is_filled_in),
    Shape("an API key", _compiled(r"(?<![\w-])sk-[\w-]{12,}"), _is_random, ("sk-",)),
    Shape("a web token", _compiled(r"(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"), cues=("eyj",)),
    Shape("a bearer token", _compiled(r"\bBearer ([\w.~+/=-]{15,}[\w=])", re.I), _is_random, ("bearer",)),
    Shape(
        "a basic credential", _compiled(r"Authorization\W{1,4}Basic ([\w+/=]{12,})", re.I), _is_filled_in, ("basic",)
    ),
    Shape("a password in a URL", _compiled(r"://[^\s/:@]{0,100}:([^\s/@]{3,200})@"), _is_url_password, ("://",)),
    Shape(
        "a password or key",
        _compiled(
            r"(?:pass(?:word|wd|phrase)(?: (?:for|of|to)(?: [\w'-]{1,30}){1,4}?(?= is))?|secret"
            r"|(?:api|access|secret|admin|account|private)[ _-]?key"
            r"|(?:api|access|auth|refresh|session)[ _-]?token)[\"']?(?: is:? | ?[:=] ?)\s{0,3}[\"'“‘]?"
            r"([^\s\"'”’;,]{6,500}[^\s\"'”’;,.)])",
            re.I,
        ),
        _is_password,
        _CREDENTIAL_LABELS,
    ),
)
NUMBERS = (
    Shape("a card number", _compiled(rf"{_ALONE}\d{{13,19}}{_END}"), _is_card, is_ambiguous=True),
    Shape(
        "a card number",
        _compiled(rf"{_ALONE}(?:\d{{4}}(?:[ .-]\d{{4}}){{3}}|\d{{4}}[ -]\d{{6}}[ -]\d{{4,5}}){_END}"),
        _is_card,
    ),
    Shape("a bank account number", _compiled(rf"{_START}(?=[A-Z]{{2}}\d\d)(?:{_IBAN}){_END}", re.I), _is_iban),
    Shape(
        "a bank routing number",
        _compiled(rf"\b(?:routing|ABA)\b{_THEN}{_ALONE}(\d{{9}}){_ENDS}", re.I),
        _is_routing_number,
        ("routing", "aba"),
    ),
    Shape(
        "a bank account number",
        _compiled(rf"\b(?:bank|checking|savings) account{_THEN}{_ALONE}(\d{{8,17}}){_ENDS}", re.I),
        cues=(" account",),
        is_ambiguous=True,
    ),
    Shape(
        "a social security number",
        _compiled(rf"{_ALONE}(?<![A-Z]-)\d{{3}}-\d\d-\d{{4}}(?![A-Za-z\d]|-\d)"),
        _is_ssn,
        is_ambiguous=True,
    ),
    Shape(
        "a social security number",
        _compiled(rf"\b(?:SSN|social security){_THEN}{_ALONE}(\d{{3}}[ .-]?\d\d[ .-]?\d{{4}}){_ENDS}", re.I),
        _is_ssn,
        ("ssn", "social security"),
    ),
)
_SAMPLE_ADDRESS = _compiled(
    r"(?:you|user|(?:your|user)?[._-]?name|your[._-]?e?mail|first(?:name)?[._-]last(?:name)?)@", re.I
)
EMAIL = Shape(
    "an e-mail address",
    # Not logo@2x.png, a package such as app@1.0.0-rc.next, a remote such as git@host.com:team, or a URL's password.
    _compiled(
        r"(?<![\w.%+-])[\w.%+-]{1,64}@(?!\dx\.|\d+\.\d)(?:[A-Za-z\d-]{1,63}\.){1,8}[A-Za-z]{2,24}"
        r"(?![A-Za-z\d-]|:\w|\.[A-Za-z]|/)"
    ),
    lambda address: not _SAMPLE_ADDRESS.match(address),
    ("@",),
)
PHONES = (
    Shape(
        "a phone number",
        _compiled(
            r"(?<![\w+])\+[1-9](?:\d{9,14}|\d{0,2}(?:[ .-]? ?\(\d{1,4}\) ?|[ .-])\d{1,10}(?:[ .-]\d{2,8}){0,5})(?!\d)"
        ),
        lambda number: 10 <= len(digits(number)) <= 15 and not re.fullmatch(r"\+\d+\.\d+", number),
        ("+",),
        is_ambiguous=True,
    ),
    Shape(
        "a phone number",
        _compiled(
            rf"{_ALONE}(?:1[ .-])?(?:\(\d{{3}}\) ?\d{{3}}[ .-]|\d{{3}}-\d{{3}}-|\d{{3}}\.\d{{3}}\.)\d{{4}}{_ENDS}"
        ),
        is_ambiguous=True,
    ),
    Shape(
        "a phone number",
        _compiled(
            rf"{_ALONE}(?<!\d )(?:\(0[1-9]\d{{0,3}}\) ?|0[1-9]\d{{0,3}}[ /-])\d{{2,8}}(?:[ -]\d{{2,6}}){{0,3}}{_ENDS}"
        ),
        _has_national_length,
        is_ambiguous=True,
    ),
    Shape(
        "a phone number",
        _compiled(
            r"\b(?:(?:tele)?phone|tel|mobile|cell|fax|call(?: (?:me|us|him|her|them)| \w+(?= at| on|:))?)"
            r"(?: number| no)?(?: is| at| on)?[.:]? {1,3}"
            rf"(\d{{3,15}}(?:[ -]\d{{3,8}}){{0,3}}){_ENDS}",
            re.I,
        ),
        _has_phone_length,
        ("phone", "tel", "mobile", "cell", "fax", "call"),
        is_ambiguous=True,
    ),
)
