"""The error that users can fix, and the wording that such errors share."""

from __future__ import annotations

import contextlib
import difflib
import traceback
from collections.abc import Iterable, Iterator


class InputError(Exception):
    """A wrong call or input. The message names the place and the remedy; the command exits with 2."""


def nearest_name(name: str, known: Iterable[str]) -> str | None:
    matches = difflib.get_close_matches(name.lower(), list(known), n=1)
    return matches[0] if matches else None


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or all of them when none is near."""
    names = sorted(known)
    if nearest := nearest_name(name, names):
        return f'Did you mean "{nearest}"?'
    return f"Choose from: {', '.join(names)}." if names else "Remove it."


def crash_message(error: BaseException) -> str:
    """An unforeseen error in one sentence, with the line that raised it."""
    frames = traceback.extract_tb(error.__traceback__)
    place = f" at {frames[-1].filename}, line {frames[-1].lineno}" if frames else ""
    return (
        f"The run crashed{place}: {type(error).__name__}: {str(error)[:300].rstrip('.')}. "
        "Set GOLDGATE_DEBUG=1 to see the traceback."
    )


@contextlib.contextmanager
def interrupt_kept() -> Iterator[None]:
    """Ctrl-C in a wait of the threading module can come out as "release unlocked lock". This raises it as itself."""
    try:
        yield
    except RuntimeError as error:
        if isinstance(error.__context__, KeyboardInterrupt):
            raise error.__context__ from None
        raise


class RunStopped(Exception):
    """Ends a run as invalid, with its records and its checkpoint kept. The message says why, and what to do."""
