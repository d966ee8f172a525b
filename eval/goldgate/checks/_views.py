"""The ways to read a text, so that invisible characters and look-alike forms hide nothing in it."""

from __future__ import annotations

import functools
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass

Span = tuple[int, int]

# What shows nothing, apart from the format and control characters: fillers, joiners and variation selectors.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0000-\U000e0fff]")
# Markdown shows `**sk**\_live` as sk_live.
_MARKUP = "*`\\"
_NOT_PLAIN = re.compile(r"[^\t\n\r -)+-\[\]-_a-~]")
# Unicode has an invisible twin of each ASCII character, at this distance.
_TAGS = 0xE0000


class _Table(dict[int, str]):
    """For `str.translate`. It works out each character once."""

    def __init__(self, read: Callable[[str], str]) -> None:
        self._read = read

    def __missing__(self, code: int) -> str:
        return self.setdefault(code, self._read(chr(code)))


def _is_invisible(character: str) -> bool:
    is_control = unicodedata.category(character) in ("Cf", "Cc") and character not in "\t\n\r"
    return is_control or bool(_BLANK.match(character))


def _as_seen(character: str) -> str:
    if character in _MARKUP or _is_invisible(character):
        return ""
    if character.isdecimal():
        return str(int(character))
    if unicodedata.category(character) == "Pd" or character == "\u2212":
        return "-"
    return unicodedata.normalize("NFKC", character)


def _as_sent(character: str) -> str:
    if " " <= chr(max(ord(character) - _TAGS, 0)) <= "~":
        return chr(ord(character) - _TAGS)
    return " " if _is_invisible(character) else character


_SEEN, _SENT = _Table(_as_seen), _Table(_as_sent)


@dataclass
class View:
    """`text` is a reading of the `source`. Only the one that `is_as_seen` has other offsets."""

    text: str
    source: str
    is_as_seen: bool = False

    @functools.cached_property
    def _offsets(self) -> list[int]:
        return [at for at, character in enumerate(self.source) for _ in _SEEN[ord(character)]]

    def in_source(self, span: Span) -> Span:
        return (self._offsets[span[0]], self._offsets[span[1] - 1] + 1) if self.is_as_seen else span


def seen(text: str) -> str:
    """As a reader sees it: without invisible characters and emphasis, and with one form of each digit and dash."""
    return text.translate(_SEEN) if _NOT_PLAIN.search(text) else text


def views(text: str) -> Iterator[View]:
    """As it was sent, with an invisible character as a gap; and, where that differs, as it is seen."""
    if not _NOT_PLAIN.search(text):
        yield View(text, text)
        return
    yield View(text.translate(_SENT), text)
    yield View(text.translate(_SEEN), text, is_as_seen=True)
