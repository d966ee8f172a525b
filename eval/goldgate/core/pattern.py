"""Searches for a user's regular expression in time linear in the text.

Python's `re` can backtrack for hours on a pattern such as `(\\w+ ?)+!`, and cannot be interrupted from a thread. So
`re` only parses the pattern and matches its fixed pieces. Choices are made here, and none is tried twice at one offset.
"""

from __future__ import annotations

import importlib
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import Any, Union

from .errors import InputError

MAX_PARTS = 5_000
MAX_CHOICES = 1_000_000
# Python has no public parse tree for patterns; these modules were renamed in 3.11.
_PARSER, _COMPILER = (
    importlib.import_module(name)
    for name in (("re._parser", "re._compiler") if sys.version_info >= (3, 11) else ("sre_parse", "sre_compile"))
)
_FIXED = ("LITERAL", "NOT_LITERAL", "ANY", "IN", "AT", "FAILURE")


@dataclass(eq=False)
class _Piece:
    fixed: re.Pattern[str]
    then: _Node


@dataclass(eq=False)
class _Choice:
    first: _Node
    second: _Node


@dataclass(eq=False)
class _Look:
    inside: _Node
    back: int
    wanted: bool
    then: _Node


# None is the end of the pattern.
_Node = Union[_Piece, _Choice, _Look, None]


@lru_cache(maxsize=2**10)
def compile_pattern(pattern: str, as_written: bool = False) -> _Node:
    """The pattern as a graph. Unless it is taken `as_written`, it ignores case and must require some text.

    The ValueError says what is wrong, and the remedy.
    """
    flags = 0 if as_written else re.IGNORECASE
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            re.compile(pattern, flags)
            tree = _PARSER.parse(pattern, flags)
        if not (as_written or tree.getwidth()[0]):
            raise ValueError("can match the empty string, so it checks nothing. Require some text.")
        return _Builder().sequence(tree, tree.state.flags, None)
    except (re.error, RecursionError, OverflowError, Warning) as error:
        raise ValueError(
            f"/{pattern:.60}/ is not a regular expression: {error}. Correct it, or use plain text."
        ) from None
    except ValueError as error:
        raise ValueError(f"/{pattern:.60}/ {error}") from None


def find_spans(pattern: str, text: str) -> Iterator[tuple[int, int]]:
    """The spans that `re.finditer` would give."""
    start, search, at = compile_pattern(pattern), _Search(pattern, text), 0
    while at < len(text):
        if isinstance(start, _Piece):
            if not (found := start.fixed.search(text, at)):
                return
            at = found.start()
        end = search.run(start, at, looking=False)
        if end is not None:
            yield at, end
        at = end or at + 1


def is_found(pattern: str, text: str) -> bool:
    """Whether `re.search` would find it."""
    start, search = compile_pattern(pattern, as_written=True), _Search(pattern, text)
    offsets: Iterable[int] = range(len(text) + 1)
    if isinstance(start, _Piece) and not start.fixed.search(text, 1):
        offsets = [0]
    return any(search.run(start, at, looking=True) is not None for at in offsets)


class _Builder:
    """Builds from the end of the pattern to its start, so that what follows a node is always known."""

    def __init__(self) -> None:
        self.parts = 0

    def sequence(self, tree: Any, flags: int, then: _Node) -> _Node:
        runs = [(fixed, list(items)) for fixed, items in groupby(tree, lambda item: str(item[0]) in _FIXED)]
        for fixed, items in reversed(runs):
            self.parts += len(items)
            if self.parts > MAX_PARTS:
                raise ValueError(f"has over {MAX_PARTS:,} parts with its repeats written out. Use + or lower counts.")
            if fixed:
                then = _Piece(_COMPILER.compile(_PARSER.SubPattern(_PARSER.State(), items), flags), then)
            else:
                for kind, value in reversed(items):
                    then = self._group(str(kind), value, flags, then)
        return then

    def _group(self, kind: str, value: Any, flags: int, then: _Node) -> _Node:
        if kind == "SUBPATTERN":
            _, added, removed, inside = value
            return self.sequence(inside, (flags & ~(re.UNICODE if added & re.ASCII else 0) | added) & ~removed, then)
        if kind == "BRANCH":
            *earlier, node = (self.sequence(branch, flags, then) for branch in value[1])
            for branch in reversed(earlier):
                node = _Choice(branch, node)
            return node
        if kind in ("ASSERT", "ASSERT_NOT"):
            direction, inside = value
            back = inside.getwidth()[0] if direction < 0 else 0
            return _Look(self.sequence(inside, flags, None), back=back, wanted=kind == "ASSERT", then=then)
        if kind not in ("MAX_REPEAT", "MIN_REPEAT"):
            raise ValueError("has a back-reference, an atomic group or a possessive repeat. Write it without.")
        least, most, inside = value
        if most > 1 and not inside.getwidth()[0]:
            raise ValueError("repeats a group that can be empty. Make the group require some text.")
        node, endless = then, most == _PARSER.MAXREPEAT
        for _ in range(1 if endless else most - least):
            choice = _Choice(None, None)
            body = self.sequence(inside, flags, choice if endless else node)
            choice.first, choice.second = (body, then) if kind == "MAX_REPEAT" else (then, body)
            node = choice
        for _ in range(least):
            node = self.sequence(inside, flags, node)
        return node


class _Search:
    """One pattern on one text. `outcomes` says whether a choice at an offset leads to the end."""

    def __init__(self, pattern: str, text: str) -> None:
        self.pattern, self.text = pattern, text
        self.outcomes: dict[tuple[_Choice, int], bool] = {}

    def run(self, node: _Node, at: int, looking: bool) -> int | None:
        """Where a match from an offset ends. Inside a look-around, only whether it does has meaning."""
        path: list[tuple[_Choice, int]] = []
        untried: list[int] = []
        while node is not None:
            if isinstance(node, _Piece):
                if match := node.fixed.match(self.text, at):
                    node, at = node.then, match.end()
                    continue
            elif isinstance(node, _Look):
                if (at >= node.back and self.run(node.inside, at - node.back, True) is not None) == node.wanted:
                    node = node.then
                    continue
            elif (known := self.outcomes.get((node, at))) and looking:
                break
            elif known is not False:
                self._enter(node, at)
                path.append((node, at))
                untried.append(len(path))
                node = node.first
                continue
            if not untried:
                return None
            del path[untried.pop() :]
            node, at = path[-1][0].second, path[-1][1]
        self.outcomes.update(dict.fromkeys(path, True))
        return at

    def _enter(self, choice: _Choice, at: int) -> None:
        self.outcomes[choice, at] = False
        if len(self.outcomes) > MAX_CHOICES:
            raise InputError(
                f"/{self.pattern:.60}/ needs over {MAX_CHOICES:,} steps on a text of {len(self.text):,} characters. "
                "Start the pattern with fixed text, or use lower repeat counts."
            )
