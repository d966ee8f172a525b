"""Reads CoNLL: a token on each line with its label last, and an empty line after each sentence."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, dropwhile, groupby
from pathlib import Path
from typing import NamedTuple

from ....core.errors import InputError
from ....core.wording import clip
from ....demo.shapes import Mention
from ....formats.files import MAX_TABLE_MB, as_text, open_bytes, read_text

_DOCUMENT_MARK = "-DOCSTART-"
_LABEL = re.compile(r"O|[BIESLUM][-_][^\s,;\"]+")
_COLUMN = re.compile(r"[^ \t]+")
# Python splits at these too, but in CoNLL they are part of a token.
_ODD_SPACES = [space for space in map(chr, range(0x3001)) if space.isspace() and space not in " \t\n"]
_TABLE_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".xlsx")
_SAMPLE_LINES = 200


class Sentence(NamedTuple):
    """`document` counts the -DOCSTART- marks before it."""

    line: int
    document: int
    tokens: list[str]
    labels: list[str]


def is_conll(path: Path) -> bool:
    if path.suffix.lower() in _TABLE_SUFFIXES:
        return False
    with open_bytes(path) as raw, as_text(raw) as file:
        lines = [line.split() for line in file.read(1 << 14).split("\n")[:_SAMPLE_LINES]]
    labelled = any(_LABEL.fullmatch(line[-1]) and not line[0].startswith('{"') for line in lines if line)
    return labelled or path.suffix.lower() in (".conll", ".bio", ".iob")


def read_conll(path: Path) -> Iterator[Sentence]:
    """A sentence's lines are handled together, since a loop over each of a million would be most of a run."""
    text = read_text(path, MAX_TABLE_MB).replace("\n\ufeff", "\n")
    split = _columns if any(space in text for space in _ODD_SPACES) else str.split
    lines = text.split("\n")
    sample = [row for row in map(split, lines[:_SAMPLE_LINES]) if row and row[0] != "#"]
    # Some files number the tokens in their first column.
    token = int(len(sample) > 1 and all(len(row) > 2 and row[0].isdigit() for row in sample))
    known: set[str] = set()
    for line, document, rows in _blocks(map(split, lines)):
        labels = [row[-1] for row in rows]
        if not known.issuperset(labels):
            for number, label in enumerate(labels, line):
                known.add(_checked(label, f"{path}, line {number}"))
        yield Sentence(line, document, [row[token] if len(row) > token + 1 else "_" for row in rows], labels)


def _columns(line: str) -> list[str]:
    return _COLUMN.findall(line.rstrip())


def _blocks(rows: Iterable[list[str]]) -> Iterator[tuple[int, int, list[list[str]]]]:
    """Each sentence's first line, its document and its rows."""
    line, document = 1, 0
    for is_sentence, group in groupby(rows, lambda row: bool(row) and row[0] != _DOCUMENT_MARK):
        block = list(group)
        if not is_sentence:
            if any(block):
                document += 1
        elif kept := list(dropwhile(_is_comment, block)):
            yield line + len(block) - len(kept), document, kept
        line += len(block)


def _is_comment(row: list[str]) -> bool:
    """A hash may also be a token, which has a label."""
    return row[0] == "#" and ("=" in row[2:3] or not _LABEL.fullmatch(row[-1]))


def _checked(label: str, place: str) -> str:
    if not _LABEL.fullmatch(label):
        raise InputError(
            f'{place}: "{clip(label, 40)}" is not a label. End each line with O, or with a label such as B-PER or '
            "I-PER, after a space or a tab, and leave out any header."
        )
    return label


def mentions_of(labels: Sequence[str], tokens: Sequence[str]) -> tuple[Mention, ...]:
    """With offsets into the tokens joined by spaces. One rule reads BIO, IOB1, BIOES and BILOU, as in conlleval.

    An entity runs on while I, M, E or L of its type follow. Any other label starts a new one, even I after O.
    """
    runs: list[tuple[str, int, int]] = []
    for at, label in [placed for placed in enumerate(labels) if placed[1] != "O"]:
        kind = label[2:]
        continues = label[0] in "IMEL" and at and labels[at - 1][0] in "BIM" and labels[at - 1][2:] == kind
        runs.append((kind, runs.pop()[1] if continues else at, at + 1))
    if not runs:
        return ()
    before = [0, *accumulate(map(len, tokens))]
    return tuple(
        Mention(kind, " ".join(tokens[start:end]), before[start] + start, before[end] + end - 1)
        for kind, start, end in runs
    )
