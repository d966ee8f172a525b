"""Finds in a run's records the retrieved texts that a miss of `invented` or `grounded` was judged against."""

from __future__ import annotations

from collections.abc import Sequence

from ..checks.check import Rules
from ..checks.grounded import grounded
from ..checks.invented import invented
from ..checks.leaks import leaks, masked
from ..core.case import Case
from ..core.errors import InputError
from ..core.grade import Grade
from ..core.result import MAX_TEXT
from ..store.run_folder import RunFolder
from .phrases import Json

_CHECKS = {check.name: check for check in (invented, grounded)}


def passages_of_misses(result: Json, folder: RunFolder) -> dict[int, Sequence[str]]:
    """By the place of the miss. One answer may have come with several sets of texts, so each is graded again.

    A redacted result has no answers, and so gets no texts.
    """
    misses = result["misses"]
    # A retrieved text may hold an address that leaked, or a forbidden text, of which no result stores the list.
    if result.get(leaks.name) or "forbid" in result["conditions"]:
        return {}
    places = [place for place, miss in enumerate(misses) if miss["kind"] in _CHECKS and miss["answer"]]
    wanted: dict[tuple[str, str], list[int]] = {}
    for place in places:
        wanted.setdefault((misses[place]["qid"], misses[place]["answer"]), []).append(place)
    found: dict[int, Sequence[str]] = {}
    try:
        for record in folder.records() if wanted else ():
            if record.reply is None or record.warmup:
                continue
            for place in wanted.get((record.qid, record.reply.claim[:MAX_TEXT]), ()):
                if place not in found:
                    history = record.history or tuple(misses[place].get("history", ()))
                    case = Case(record.qid, misses[place]["question"], history=history)
                    grade = _CHECKS[misses[place]["kind"]].grade(case, record.reply, Rules())
                    if isinstance(grade, Grade) and not grade.correct:
                        found[place] = [masked(text, Rules()) for text in record.reply.contexts]
    except (InputError, OSError):
        return {}
    return found
