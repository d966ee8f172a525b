"""The version of goldgate, and the check of a stored file's format version."""

from __future__ import annotations

from .errors import InputError

__version__ = "0.2.0"


def check_format(version: object, newest: int, place: object) -> None:
    if not isinstance(version, int):
        raise InputError(f"{place} has no format version, so goldgate did not write it. Check the path.")
    if version > newest:
        raise InputError(f"{place} is in format {version}, and this goldgate reads up to {newest}. Upgrade goldgate.")
