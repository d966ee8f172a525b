"""Finds a run's stored verdicts, and tells in its result who decided its answers."""

from __future__ import annotations

import dataclasses
from operator import itemgetter
from pathlib import Path
from typing import Any

from ..checks.grader import Grader
from ..core.findings import Findings
from ..core.wording import clip, count
from ..gold.verdicts import SUFFIX, verdicts_path

_DECIDERS = ("rules", "judge", "people", "nobody")
_MAX_DISAGREEMENTS = 200


def store_path(config: Any, gold: Path) -> Path:
    """The demo's gold set lies within goldgate itself, so its verdicts go to the runs folder."""
    if named := getattr(config, "verdict_store", None):
        return Path(named)
    return verdicts_path(gold) if getattr(config, "gold", gold) else Path(config.runs_dir, f"demo{SUFFIX}")


def explain_verdicts(grader: Grader, found: Findings) -> Findings:
    if not grader.decided:
        return found
    decided = {who: grader.decided[who] for who in _DECIDERS}
    notes, details = [*found.notes], {**found.details, "decided_by": decided}
    if decided["judge"] or decided["people"]:
        left = f" That leaves {decided['nobody']:,} unsure." if decided["nobody"] else ""
        notes.append(
            f"Of {count(sum(decided.values()), 'answer')}, rules decided {decided['rules']:,}, a judge "
            f"{decided['judge']:,} and people {decided['people']:,}.{left}"
        )
    if disputes := [_dispute(grader, key, qid) for key, qid in sorted(grader.disputed.items(), key=itemgetter(1))]:
        first = disputes[0]
        notes.append(
            f"People disagree on {count(len(disputes), 'answer')}, which cannot pass until one changes their verdict "
            f"with `goldgate review`. On {clip(first['qid'], 60)}, {' and '.join(first['yes'])} said yes, and "
            f"{' and '.join(first['no'])} no."
        )
        details["disagreements"] = disputes[:_MAX_DISAGREEMENTS]
    return dataclasses.replace(found, notes=notes, details=details)


def _dispute(grader: Grader, key: str, qid: str) -> dict[str, Any]:
    given = grader.rules.verdicts.people[key]
    yes, no = ([one.by for one in given if one.right is side] for side in (True, False))
    return {"qid": qid, "key": key, "yes": yes, "no": no}
