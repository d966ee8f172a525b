"""Fixes a batch's terms before its first trial, and lets it go on only under the same ones."""

from __future__ import annotations

import contextlib
import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ....core.errors import InputError
from ....core.jsontext import canonical
from ....core.record import Record
from ....core.version import check_format
from ....core.wording import count
from ....formats.appender import replace_file
from ....store.rows import FORMAT_KEY
from ....store.run_folder import RunFolder

FORMAT = 1
CUT_SHORT = "the batch was interrupted while the agent had the alert, and no trial is run twice"

_PLAN = "scenario-plan.json"
_SPENT = "scenario-asked.json"


class Plan:
    """A run is a batch from the moment that its folder holds the plan."""

    def __init__(self, terms: Mapping[str, object], folder: RunFolder) -> None:
        self.terms: dict[str, Any] = json.loads(canonical(terms))
        self.sha256 = hashlib.sha256(canonical(terms).encode()).hexdigest()
        self._folder = folder
        self._batches = [
            (RunFolder(path.parent), _read(path)) for path in sorted(folder.path.parent.glob(f"*/{_PLAN}"))
        ]

    def store(self, continues: RunFolder | None) -> None:
        """Comes after the trials that are carried over are stored, so that a kill cannot lose any of them."""
        row = {"sha256": self.sha256, "plan": self.terms, "continues": continues and continues.path.name}
        replace_file(self._folder.path / _PLAN, canonical({FORMAT_KEY: FORMAT, **row}) + "\n")

    def spend(self, scenario: str, number: int) -> None:
        """From here on the trial counts, even if the harness is killed."""
        replace_file(self._folder.path / _SPENT, canonical({FORMAT_KEY: FORMAT, "qid": scenario, "trial": number}))

    def earlier(self) -> list[RunFolder]:
        """The batches under this plan, oldest first. One that was resumed is there once, as its last run."""
        continued = {stored.get("continues") for _, stored in self._batches}
        same = [folder for folder, stored in self._batches if stored.get("plan") == self.terms]
        return [folder for folder in same if folder.path.name not in continued]

    def unfinished(self) -> RunFolder | None:
        """The batch that --resume continues."""
        if earlier := self.earlier():
            folder = earlier[-1]
            if verdict_of(folder) == "invalid":
                return folder
            raise InputError(
                f"--resume: the last batch under this plan, {folder.path.name}, is finished, and its trials stand. "
                "Leave --resume out to start a new batch."
            )
        if self._batches:
            folder, stored = self._batches[-1]
            if verdict_of(folder) == "invalid":
                old = stored.get("plan") or {}
                changed = sorted(key for key in {*old, *self.terms} if old.get(key) != self.terms.get(key))
                raise InputError(
                    f"--resume: the batch {folder.path.name} has another plan: it differs in {', '.join(changed)}. "
                    "Use the same scenarios and settings, or leave --resume out to start a new batch."
                )
        return None


def verdict_of(folder: RunFolder) -> str:
    with contextlib.suppress(InputError):
        if (verdict := folder.result()["verdict"]) in ("pass", "fail"):
            return str(verdict)
    return "invalid"


def spent_trials(folder: RunFolder) -> list[Record]:
    """The trials that reached the agent, whatever came of them. The others tell nothing of it, and can be run again."""
    records = [record for record in folder.records() if record.data.get("asked")]
    last = _read(folder.path / _SPENT) if (folder.path / _SPENT).exists() else None
    if last and all((record.qid, record.data["trial"]) != (last["qid"], last["trial"]) for record in records):
        records.append(Record(last["qid"], data={"trial": last["trial"], "asked": True, "blocked": CUT_SHORT}))
    return records


def history_note(verdicts: list[str]) -> str:
    return (
        f"This is batch {len(verdicts) + 1} under this plan in this runs folder, after "
        f"{', '.join(f'{verdicts.count(kind)} {kind}' for kind in dict.fromkeys(verdicts))}. Unless the agent has "
        f"changed, judge it by all {count(len(verdicts) + 1, 'attempt')}, not by the best."
    )


def _read(path: Path) -> dict[str, Any]:
    try:
        row: dict[str, Any] = json.loads(path.read_bytes())
        check_format(row.get(FORMAT_KEY), FORMAT, path)
    except (OSError, ValueError, AttributeError, RecursionError):
        raise InputError(f"{path} is damaged. Restore it, or remove that run's folder.") from None
    return row
