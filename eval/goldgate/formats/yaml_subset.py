"""Reads a strict subset of YAML into JSON values.

A document that is accepted has the value that PyYAML's `safe_load` gives it, except that keys stay text as written.
All else is refused with the line and a remedy.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable

from ..core.errors import InputError
from .yaml_scalars import YamlError, block_string, folded, quoted_string, spelling_kept, typed

MAX_DEPTH = 64
MAX_KEY_LENGTH = 1024  # YAML's own limit, from the start of a key to its colon

_INVISIBLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
_DOCUMENT_MARK = re.compile(r"^(?:---|\.\.\.)(?![^ \t\n])", re.MULTILINE)
_OPENING_MARK = re.compile(r"(?<![^\n])---(?= *$| +#)", re.MULTILINE)
_GAP = re.compile(r"(?:[ \n]+|(?<![^ \n])#.*)*")
_SPACES = re.compile(r" *")
_LINE_END = re.compile(r" *$| +#", re.MULTILINE)
_NEXT_LINE = re.compile(r" *\n[ \n]*")
_DASH = re.compile(r"-(?![^ \t\n])")
_COLON = re.compile(r" *:(?![^ \t\n])")
_INLINE_COLON = re.compile(r" *:")
_BRACKET_IN_TEXT = re.compile(r" *[?\[{]")

_PLAIN_START = r"""(?![\s,\[\]{}#&*!|>'"%@`]|[-?:](?![^ \t\n]))"""
_PLAIN_WORDS = re.compile(r"(?!#)(?: *(?:[^ \t\n:#]|:(?=[^ \t\n]))|#)+")
_PLAIN = re.compile(_PLAIN_START + _PLAIN_WORDS.pattern)
_INLINE_PLAIN = re.compile(_PLAIN_START + r"(?![?:])(?: *(?:[^ \t\n:#?,\[\]{}]|:(?=[^ \t\n,\[\]{}]))|#)+")

_TAB = "a tab outside quotes is not supported. Indent and separate with spaces."
_INDENTATION = "the indentation matches nothing above. Line up the keys of one map, and the dashes of one list."
_BAD_STARTS = {
    "&": "anchors (&) are not supported. Write the value out in each place, or put it in quotes if it is text.",
    "*": "aliases (*) are not supported. Write the value out in each place, or put it in quotes if it is text.",
    "!": "tags (!) are not supported. Remove the tag, or put the value in quotes if it is text.",
    "?": 'complex keys (?) are not supported. Write "key: value", or put the value in quotes if it is text.',
    "%": "directives (%) are not supported. Remove the line, or put the value in quotes if it is text.",
    "-": "a list cannot start here. Give each dash a line of its own, or put the value in quotes if it is text.",
    ",": "a comma has no value before it. Remove the comma, or put the value in quotes if it is text.",
}


def parse_yaml(text: str, source: str, *, as_typed: bool = False) -> object:
    """The value of the one document in `text`, or None if it is empty. `source` names the text in errors.

    With `as_typed`, a value stays text if it would be spelt otherwise afterwards, as `3.10`, `08:30` and `No` would.
    """
    reader = _Reader(text.replace("\r\n", "\n").replace("\r", "\n"), spelling_kept if as_typed else typed)
    try:
        return reader.document()
    except YamlError as error:
        raise InputError(f"{source}, line {reader.line(error.offset)}: {error}") from None


class _Reader:
    """Recursive descent over the text. Reading a block value leaves `offset` at the next thing to read."""

    def __init__(self, text: str, scalar: Callable[[str, int], object]) -> None:
        self.text = text
        self.scalar = scalar
        self.offset = 0

    def document(self) -> object:
        if invisible := _INVISIBLE.search(self.text):
            raise YamlError(
                invisible.start(),
                "there is an invisible control character. Remove it, or write it as an escape in double quotes.",
            )
        self.skip_gap()
        self.take(_OPENING_MARK)
        if mark := _DOCUMENT_MARK.search(self.text, self.offset):
            raise YamlError(
                mark.start(), 'only one document is supported, with at most a lone "---" above it. Remove this marker.'
            )
        self.skip_gap()
        value = self.block_value(-1, 0)
        if self.peek():
            raise YamlError(self.offset, _INDENTATION)
        return value

    def block_value(self, parent_column: int, depth: int) -> object:
        if self.column() <= parent_column:
            return None
        if self.sees(_DASH):
            return self.block_list(self.deeper(depth))
        if self.sees_key():
            return self.block_map(self.deeper(depth))
        return self.leaf(parent_column, depth)

    def block_list(self, depth: int) -> list[object]:
        column = self.column()
        items = []
        while self.column() == column and self.take(_DASH):
            self.skip_gap()
            items.append(self.block_value(column, depth))
        return items

    def block_map(self, depth: int) -> dict[str, object]:
        column = self.column()
        entries: dict[str, object] = {}
        while self.column() == column:
            if self.sees(_DASH):
                raise YamlError(self.offset, "a list item stands among keys. Put it under a key that has no value yet.")
            key = self.key(entries, _PLAIN, _COLON)
            starts_below = self.sees(_LINE_END)
            self.skip_gap()
            if not starts_below:
                entries[key] = self.leaf(column, depth)
            elif self.column() == column and self.sees(_DASH):
                entries[key] = self.block_list(self.deeper(depth))
            else:
                entries[key] = self.block_value(column, depth)
        if self.column() > column:
            raise YamlError(self.offset, _INDENTATION)
        return entries

    def sees_key(self) -> bool:
        start = self.offset
        found = (self.quoted() is not None or self.take(_PLAIN)) and self.sees(_COLON)
        self.offset = start
        return bool(found)

    def key(self, entries: dict[str, object], plain: re.Pattern[str], colon: re.Pattern[str]) -> str:
        """Reads a key and its colon."""
        start = self.offset
        if self.peek() in ("[", "{"):
            raise YamlError(start, 'a list or a map cannot be a key. Write "key: value", with the key in quotes.')
        quoted = self.quoted()
        key = self.plain(plain) if quoted is None else quoted
        if quoted is None and key == "<<":
            raise YamlError(start, "merge keys (<<) are not supported. Write the keys out in each place.")
        if not self.take(colon):
            raise YamlError(
                start, 'a key has no colon and space after it. Write "key: value", or put text in quotes as a whole.'
            )
        if self.offset - 1 - start > MAX_KEY_LENGTH or "\n" in self.text[start : self.offset]:
            raise YamlError(start, f"a key must fit in one line of {MAX_KEY_LENGTH} characters. Shorten it.")
        if key in entries:
            raise YamlError(start, f"the key {json.dumps(key, ensure_ascii=False)} appears twice. Keep one of them.")
        return key

    def leaf(self, parent_column: int, depth: int) -> object:
        """Reads any value but a block list or a block map, and the rest of its last line."""
        start = self.offset
        value: object
        if self.peek() in ("|", ">"):
            value, self.offset = block_string(self.text, start, parent_column)
        elif self.peek() in ("[", "{", "'", '"'):
            value = self.inline_value(depth)
            self.end_line(
                start, "text follows the closing quote or bracket. Put the whole value in one pair of quotes."
            )
        else:
            value = self.scalar(self.plain_lines(parent_column), start)
            self.end_line(
                self.offset, "a value holds a colon. Put the value in quotes, or give each key a line of its own."
            )
        self.skip_gap()
        return value

    def plain_lines(self, parent_column: int) -> str:
        """Reads unquoted text, which runs on over the lines that are indented further than its key or dash."""
        parts = [self.plain(_PLAIN)]
        while True:
            end = self.offset
            space = self.take(_NEXT_LINE)
            if not (space and self.column() > parent_column and self.sees(_PLAIN_WORDS)):
                self.offset = end
                return "".join(parts)
            # YAML would join such a dash to the text above, though it is nearly always a misplaced list item.
            misplaced_item = self.sees(_DASH)
            parts += [folded(space), self.take(_PLAIN_WORDS)]
            if misplaced_item or self.sees(_COLON):
                raise YamlError(
                    self.offset,
                    "a key or a dash continues the value above it. "
                    "Check the indentation, and that the key above ends in a colon and a space.",
                )

    def inline_value(self, depth: int) -> object:
        start = self.offset
        if self.text.startswith(("{{", "{%"), start):
            raise YamlError(start, "a value that starts with a placeholder reads as a map. Put the value in quotes.")
        if self.peek() == "[":
            return self.inline_list(self.deeper(depth))
        if self.peek() == "{":
            return self.inline_map(self.deeper(depth))
        quoted = self.quoted()
        return self.scalar(self.plain(_INLINE_PLAIN), start) if quoted is None else quoted

    def inline_list(self, depth: int) -> list[object]:
        opening = self.offset
        items = []
        while self.next_entry(opening, "]"):
            items.append(self.inline_value(depth))
        return items

    def inline_map(self, depth: int) -> dict[str, object]:
        opening = self.offset
        entries: dict[str, object] = {}
        while self.next_entry(opening, "}"):
            key = self.key(entries, _INLINE_PLAIN, _INLINE_COLON)
            self.skip_gap()
            entries[key] = None if self.peek() in (",", "}", "") else self.inline_value(depth)
        return entries

    def next_entry(self, opening: int, closer: str) -> bool:
        """Steps over the opening bracket or a comma to an entry; or over the closing bracket, and gives False."""
        self.skip_gap()
        if self.offset == opening or self.peek() == ",":
            self.offset += 1
            self.skip_gap()
        elif self.peek() == ":" and closer == "]":
            raise YamlError(self.offset, "a list item holds a colon. Write a map in braces, or put text in quotes.")
        elif self.peek() not in (closer, ""):
            raise YamlError(
                self.offset,
                f'a comma or the "{closer}" is missing in the brackets opened on line {self.line(opening)}. Add it.',
            )
        if not self.peek():
            raise YamlError(opening, f'this bracket is never closed. Add the "{closer}".')
        if self.peek() != closer:
            return True
        self.offset += 1
        return False

    def quoted(self) -> str | None:
        if self.peek() not in ("'", '"'):
            return None
        string, self.offset = quoted_string(self.text, self.offset)
        return string

    def plain(self, pattern: re.Pattern[str]) -> str:
        """Reads unquoted text, as far as it goes in this line."""
        first = self.peek()
        if first.isspace():
            raise YamlError(self.offset, "there is a no-break or other special space. Use ordinary spaces.")
        plain = self.take(pattern)
        if not plain:
            remedy = "unquoted text cannot start with this sign. Put it in quotes, or remove the sign."
            raise YamlError(self.offset, _BAD_STARTS.get(first, remedy))
        if self.sees(_BRACKET_IN_TEXT):
            raise YamlError(
                self.offset,
                "inside an inline list or map, text that holds a bracket, a brace or a question mark, "
                "as variables, paths and URLs do, cannot stand unquoted. Put it in quotes.",
            )
        return plain

    def end_line(self, blamed: int, message: str) -> None:
        if not self.sees(_LINE_END):
            self.take(_SPACES)
            raise YamlError(self.offset, _TAB) if self.peek() == "\t" else YamlError(blamed, message)

    def skip_gap(self) -> None:
        """Steps over spaces, line breaks and comments."""
        self.take(_GAP)
        if self.peek() == "\t":
            raise YamlError(self.offset, _TAB)

    def deeper(self, depth: int) -> int:
        if depth == MAX_DEPTH:
            raise YamlError(self.offset, f"lists and maps nest more than {MAX_DEPTH} deep. Flatten them.")
        return depth + 1

    def peek(self) -> str:
        return self.text[self.offset : self.offset + 1]

    def sees(self, pattern: re.Pattern[str]) -> bool:
        return pattern.match(self.text, self.offset) is not None

    def take(self, pattern: re.Pattern[str]) -> str:
        found = pattern.match(self.text, self.offset)
        taken = found[0] if found else ""
        self.offset += len(taken)
        return taken

    def column(self) -> int:
        """Counts from 0. The end of the text is at -1, so that it closes every open block."""
        return self.offset - self.text.rfind("\n", 0, self.offset) - 1 if self.peek() else -1

    def line(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1
