"""`forbid` is secret, so a run records only how many texts it had. Grading that run again must be given them anew."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping

from ..checks.leaks import leaks
from ..core import values
from ..core.errors import InputError
from ..core.figure import Metric
from ..core.findings import Concern, Findings
from ..core.options import Layer
from ..core.result import Result, base_name
from ..core.wording import count
from .config_file import find_config
from .context import Context

# The key in a result's conditions: the number of `texts`, and that of the `leaks` which the run found.
FORBID = "forbid"


def pinned_forbid(result: Result, config: str | None) -> list[Layer]:
    """What the configuration file forbids the benchmark of a stored run, if that run had any such texts."""
    if FORBID not in result["conditions"] or not (file := find_config(config)):
        return []
    sections = dict.fromkeys(["sweep"] if base_name(result) == "capacity" else [])
    sections.update(dict.fromkeys([base_name(result), str(result["benchmark"])]))
    return [file.top(["forbid"]), *(file.section(name, ["forbid"]) for name in sections)]


def require_forbid(context: Context) -> None:
    """Without the texts, a run would pass the replies that hold them, and show them too."""
    had, given = _recorded(context, "texts"), getattr(context.config, "forbid", None)
    if given != () and len(given or ()) < had:
        raise InputError(
            f"The run had {count(had, 'forbidden text')}, which no result stores, and {len(given or ())} are given "
            "now. Give them again, with --forbid or in goldgate.yaml, or grade without them with --forbid off."
        )


def record_forbid(context: Context, found: Findings) -> Findings:
    """A canary that has been changed since the run can be told only by what it no longer finds."""
    given = context.grader.rules.forbid if context.grader else ()
    now, then = int(found.metrics.get(leaks.name, Metric(None)).value or 0), _recorded(context, "leaks")
    concerns = list(found.concerns)
    if had := _recorded(context, "texts"):
        if not given or leaks.name not in found.metrics:
            concerns.append(
                Concern(f"The run had {count(had, 'forbidden text')}, which this grading did not look for.")
            )
        elif now < then:
            found_then = f"The run found {count(then, 'leak')}, and this grading finds {now:,}"
            concerns.append(Concern(f"{found_then}. Check that forbid has the texts that the run had."))
    if given or had:
        context.conditions[FORBID] = {"texts": max(had, len(given)), "leaks": max(now, then)}
    return dataclasses.replace(found, concerns=concerns)


def _recorded(context: Context, key: str) -> int:
    recorded = context.conditions.get(FORBID)
    return values.whole(0)(recorded.get(key, 0)) if isinstance(recorded, Mapping) else 0
