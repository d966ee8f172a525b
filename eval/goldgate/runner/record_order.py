"""Puts a run's records in the order of asking, so that its figures and lists do not depend on who replied first."""

from __future__ import annotations

from ..formats.appender import replace_file
from ..store.rows import to_lines
from ..store.texts import TextNumbers
from .loop_state import LoopContext
from .recording import writing


def restore_order(context: LoopContext) -> None:
    """Each record was saved as it ended, so that a kill would lose none."""
    places = context.places
    if places == sorted(places):
        return
    with writing():
        placed = sorted(zip(places, context.folder.records()), key=lambda pair: pair[0])
        # The texts are numbered again, since a row may only refer to those of earlier rows.
        texts = TextNumbers(of_every_row=context.keeps_texts)
        rows = to_lines((record for _, record in placed), context.run_id, context.planned, texts)
        replace_file(context.folder.records_path, rows.decode())
