"""The single values of the YAML subset: unquoted, quoted and block strings, numbers, booleans and null."""

from __future__ import annotations

import json
import math
import re

_WORDS = {
    spelling: value
    for words, value in ((("true", "yes", "on"), True), (("false", "no", "off"), False), (("null", "~"), None))
    for word in words
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"[-+]?(?:0|[1-9][0-9]*)")
_DECIMAL = re.compile(r"(?:[-+]?(?:0|[1-9][0-9]*)\.[0-9]*|\.[0-9]+)(?:[eE][-+][0-9]+)?")
_AMBIGUOUS = {
    r"[-+]?(?:0[box][0-9a-fA-F_]+|(?:[0-9][0-9_]*(?:\.[0-9_]*)?|\.[0-9][0-9_]*)(?:[eE][-+]?[0-9]+)?)": (
        "YAML versions disagree on numbers of this form. Write plain decimal digits, with no padding zeros, "
        "underscores or exponent, or put it in quotes if it is text."
    ),
    r"[-+]?[0-9][0-9_]*(?::[0-5]?[0-9])+(?:\.[0-9_]*)?": (
        "some YAML readers take digits with colons as a number in base 60. Put the value in quotes."
    ),
    r"[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}(?:(?:[Tt]| +)[0-9]{1,2}:[0-9]{2}:[-+0-9:.Z ]+)?": (
        "some YAML readers take this as a date, and others as text. Put the value in quotes."
    ),
    r"[-+]?\.(?:inf|Inf|INF|nan|NaN|NAN)": "infinity and NaN are not supported. Write a finite number.",
    r"=|<<": "YAML reserves this sign. Put the value in quotes.",
}

_QUOTED = re.compile(r"""'[^']*(?:''[^']*)*'(?!')|"[^"\\]*(?:\\.[^"\\]*)*\"""", re.DOTALL)
_SINGLE_QUOTED_PART = re.compile(r"''|[ \t\n]+")
_DOUBLE_QUOTED_PART = re.compile(r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|\n[ \t\n]*|.)|[ \t\n]+")
_ESCAPES = dict(zip('0abt\tnvfre "\\/N_LP', '\0\a\b\t\t\n\v\f\r\x1b "\\/\x85\xa0\u2028\u2029'))

_BLOCK_HEADER = re.compile(r"[|>](?P<flags>[-+][1-9]?|[1-9][-+]?|)(?: +(?:#.*)?)?(?:\n|\Z)")
_BLANK_LINES = re.compile(r"[ \n]*")
_FOLDABLE_LINE = re.compile(r"^([^ \t\n].*)\n(\n*)(?=[^ \t\n])", re.MULTILINE)


class YamlError(Exception):
    """What is refused and the remedy, at an offset in the text. It never quotes a value, which may be a secret."""

    def __init__(self, offset: int, message: str) -> None:
        super().__init__(message)
        self.offset = offset


def typed(plain: str, offset: int) -> object:
    """What unquoted text stands for: a boolean, null, a number or itself."""
    if plain in _WORDS:
        return _WORDS[plain]
    if (integer := _INTEGER.fullmatch(plain)) or _DECIMAL.fullmatch(plain):
        if math.isinf(float(plain)):
            raise YamlError(offset, "this number is too large. Write a smaller one, or put it in quotes if it is text.")
        return int(plain) if integer else float(plain)
    for pattern, message in _AMBIGUOUS.items():
        if re.fullmatch(pattern, plain):
            raise YamlError(offset, message)
    return plain


def spelling_kept(plain: str, offset: int) -> object:
    """As `typed`, but only where JSON would spell the value as it was written."""
    try:
        value = typed(plain, offset)
    except YamlError:
        return plain
    return value if value is None or json.dumps(value) == plain else plain


def folded(space: str) -> str:
    """White space inside a string: one line break becomes a space, and each blank line a line break."""
    breaks = space.count("\n")
    return space if breaks == 0 else "\n" * (breaks - 1) or " "


def quoted_string(text: str, start: int) -> tuple[str, int]:
    """The string whose opening quote is at `start`, and the offset after its closing quote."""
    whole = _QUOTED.match(text, start)
    if not whole:
        raise YamlError(start, "this quote is never closed. Add the closing quote.")

    def replacement(part: re.Match[str]) -> str:
        if part[0].startswith("\\"):
            return _unescaped(part[0][1:], start + 1 + part.start())
        return "'" if part[0] == "''" else folded(part[0])

    parts = _SINGLE_QUOTED_PART if text[start] == "'" else _DOUBLE_QUOTED_PART
    return parts.sub(replacement, whole[0][1:-1]), whole.end()


def _unescaped(escape: str, offset: int) -> str:
    if escape in _ESCAPES:
        return _ESCAPES[escape]
    if escape.startswith("\n"):
        return "\n" * (escape.count("\n") - 1)
    if len(escape) == 1:
        raise YamlError(offset, "a backslash starts an unknown escape. Double the backslash, or use single quotes.")
    code = int(escape[1:], 16)
    # JSON joins a pair of surrogates into one character and PyYAML does not, so neither reading is safe.
    if 0xD800 <= code <= 0xDFFF or code > 0x10FFFF:
        raise YamlError(offset, "an escape does not name a whole Unicode character. Write the character itself.")
    return chr(code)


def block_string(text: str, start: int, parent_column: int) -> tuple[str, int]:
    """The string whose | or > is at `start`, and the offset of the first line after it."""
    header = _BLOCK_HEADER.match(text, start)
    if not header:
        raise YamlError(
            start, "| and > start a block string. Begin its text on the next line, or put the value in quotes."
        )
    flags = header["flags"]
    if digit := flags.strip("+-"):
        indent = max(parent_column, 0) + int(digit)
    else:
        lead = _BLANK_LINES.match(text, header.end())
        assert lead
        indent = max(1, parent_column + 1, *map(len, lead[0].split("\n")))
    body, end = _indented_lines(text, header.end(), indent)
    content = body.rstrip("\n")
    breaks = body[len(content) :]
    if text[start] == ">":
        content = _FOLDABLE_LINE.sub(lambda line: line[1] + (line[2] or " "), content)
    if "+" in flags:
        return content + breaks, end
    return (content + breaks[:1] if content and "-" not in flags else content), end


def _indented_lines(text: str, offset: int, indent: int) -> tuple[str, int]:
    margin = " " * indent
    lines = []
    while line := text[offset : text.find("\n", offset) + 1 or len(text)]:
        if line.startswith(margin):
            lines.append(line[indent:])
        elif line.lstrip(" ") == "\n":
            lines.append("\n")
        else:
            break
        offset += len(line)
    return "".join(lines), offset
