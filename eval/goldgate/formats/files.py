"""Opens a user's text file, with errors that say what to do."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TextIO, cast

from ..core.errors import InputError

MB = 1 << 20
MAX_TABLE_MB = 256

_UNDECODED = re.compile("[\udc80-\udcff]")
_PIPES: ContextVar[dict[Path, bytes]] = ContextVar("pipes")


@contextmanager
def pipes_kept() -> Iterator[None]:
    """A pipe can be read only once, so within this its content is kept for each further reader."""
    token = _PIPES.set({})
    try:
        yield
    finally:
        _PIPES.reset(token)


def _opened(path: Path) -> io.BufferedReader:
    if not (path.is_fifo() or path.is_char_device()):
        return open(path, "rb")
    kept = _PIPES.get({})
    if path not in kept:
        with open(path, "rb") as pipe:
            content = pipe.read(MAX_TABLE_MB * MB + 1)
        if len(content) > MAX_TABLE_MB * MB:
            raise InputError(f"{path} gives more than the limit of {MAX_TABLE_MB} MB. Name a file.")
        kept[path] = content
    return io.BufferedReader(cast("io.RawIOBase", io.BytesIO(kept[path])))


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader]:
    try:
        with _opened(path) as raw:
            if raw.peek(4)[:4] == bytes(4):
                raise InputError(f"{path} starts with zero bytes, so it is not text. Check that it is the right file.")
            yield raw
    except FileNotFoundError:
        raise InputError(f"{path}: no such file. Check the path; the working folder is {Path.cwd()}.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name a file.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the file and its permissions.") from None
    except UnicodeError:
        raise InputError(f"{path} is not text. Save it as UTF-8.") from None


def as_text(raw: io.BufferedReader) -> TextIO:
    """UTF-8, UTF-16 or UTF-32 text. Bytes that are not UTF-8 survive, for `is_decoded` to find by line."""
    return io.TextIOWrapper(raw, json.detect_encoding(raw.peek(4)[:4]), errors="surrogateescape")


def is_decoded(text: str) -> bool:
    return text.isascii() or not _UNDECODED.search(text)


def require_decoded(name: str, text: str) -> str:
    if undecoded := _UNDECODED.search(text):
        line = text.count("\n", 0, undecoded.start()) + 1
        raise InputError(f"{name}, line {line}: this is not UTF-8 text. Save the file as UTF-8.")
    return text


def read_rest(name: str, file: TextIO, max_mb: int) -> str:
    text = file.read(max_mb * MB + 1)
    if len(text) > max_mb * MB:
        raise InputError(f"{name} is larger than the limit of {max_mb} MB. Check that it is the right file.")
    return text


def read_text(path: Path, max_mb: int) -> str:
    with open_bytes(path) as raw, as_text(raw) as file:
        return require_decoded(str(path), read_rest(str(path), file, max_mb))
