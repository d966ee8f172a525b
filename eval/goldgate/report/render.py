"""Chooses a renderer by its format's name."""

from __future__ import annotations

from ..store.run_folder import RunFolder
from .html import page
from .junit import junit
from .markdown import markdown
from .passages import passages_of_misses
from .phrases import Json
from .redact import redacted
from .timeline import timing_pictures
from .trend import trend_pictures

FORMATS = ("html", "markdown", "junit")


def render(form: str, result: Json, folder: RunFolder | None, redact: bool) -> str:
    """`folder` lets the page draw the run's records, and the figures of the runs beside it."""
    if redact:
        result = redacted(result)
    if form == "markdown":
        return markdown(result)
    if form == "junit":
        return junit(result)
    if folder is None:
        return page(result)
    pictures = [*timing_pictures(result, folder), *trend_pictures(result, folder)]
    return page(result, pictures, passages_of_misses(result, folder))
