"""Puts a run's records in the order of asking, so that its figures and lists do not depend on who replied first."""

from __future__ import annotations

from ..formats.appender import replace_file
from .loop_state import LoopContext
from .recording import writing


def restore_order(context: LoopContext) -> None:
    """Each record was saved as it ended, so that a kill would lose none."""
    places = context.places
    if places == sorted(places):
        return
    with writing():
        path = context.folder.records_path
        placed = sorted(zip(places, path.read_bytes().splitlines(keepends=True)))
        replace_file(path, b"".join(line for _, line in placed).decode())
