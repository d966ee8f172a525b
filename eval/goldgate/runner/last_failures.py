"""Finds the questions that were missed when they were last asked, for --only failed."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..core.case import Case
from ..core.comparable import PARTIAL, STOPPED_AFTER
from ..core.errors import InputError
from ..core.result import Result
from ..store.run_folder import RunFolder

_REMEDY = "Run without --only."


def last_failures(cases: Sequence[Case], gold: Path, runs_dir: Path, benchmark: str) -> set[str]:
    """It reads back to the newest whole run, so that a partial run in between hides no failure that it did not ask."""
    asked: set[tuple[str, str]] = set()
    missed: set[tuple[str, str]] = set()
    for folder, result in _earlier_runs(gold, runs_dir, benchmark):
        if result["misses_total"] > len(result["misses"]):
            raise InputError(f"--only failed: the run {result['run_id']} has more misses than it lists. {_REMEDY}")
        own = {(record.qid, record.question) for record in folder.records() if not record.warmup} - asked
        qids = {miss["qid"] for miss in result["misses"]}
        missed |= {(qid, question) for qid, question in own if qid in qids}
        asked |= own
        if result["validity"] != "INVALID" and not _is_part(result):
            break
    if not asked:
        raise InputError(f"--only failed: {runs_dir} has no earlier {benchmark} run of {gold}. {_REMEDY}")
    if not (wanted := _same_questions(cases, missed)):
        raise InputError(f"--only failed: no question was missed when it was last asked. {_REMEDY}")
    return wanted


def _earlier_runs(gold: Path, runs_dir: Path, benchmark: str) -> Iterator[tuple[RunFolder, Result]]:
    """The newest first."""
    for path in sorted(runs_dir.glob("*/result.json"), reverse=True):
        try:
            result = RunFolder(path.parent).result()
        except InputError:
            continue
        of_gold = os.path.abspath(str(result["conditions"].get("gold"))) == os.path.abspath(gold)
        if result["benchmark"] == benchmark and of_gold and "misses_total" in result:
            yield RunFolder(path.parent), result


def _is_part(result: Result) -> bool:
    return not result["conditions"].keys().isdisjoint((PARTIAL, STOPPED_AFTER))


def _same_questions(cases: Sequence[Case], earlier: set[tuple[str, str]]) -> set[str]:
    """A row without an id has its number for one, which moves when a row is put in. An id outlasts a rewording."""
    same = {case.qid for case in cases if (case.qid, case.question) in earlier}
    questions = {case.question for case in cases}
    moved = {question for qid, question in earlier if qid not in same}
    reworded = {qid for qid, question in earlier if question not in questions}
    return same | {case.qid for case in cases if case.question in moved or case.qid in reworded}
