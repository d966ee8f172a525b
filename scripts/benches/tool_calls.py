"""Prints how well the check `tools` agrees with the verdicts of BFCL's own program, and each row where it does not."""

from __future__ import annotations

import json
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "eval"))

from goldgate import run
from goldgate.stats.proportions import wilson

DATA = ROOT.parent / "shared" / "data" / "tool_calls"
GOAL = 0.96


class Verdicts(NamedTuple):
    qid: str
    accepted: bool
    passed: bool
    reason: str


def verdicts() -> list[Verdicts]:
    replies = DATA / "replies.jsonl"
    with tempfile.TemporaryDirectory() as folder:
        result = run("qa", gold=DATA / "gold.jsonl", predictions=replies, runs_dir=folder)
    passed = {row["qid"]: row["accuracy"] is True for row in result["questions"]}
    reasons = {miss["qid"]: miss["reason"] for miss in result["misses"]}
    rows = map(json.loads, replies.read_text(encoding="utf-8").splitlines())
    return [Verdicts(row["qid"], row["accepted"], passed[row["qid"]], reasons.get(row["qid"], "")) for row in rows]


def main() -> int:
    if not DATA.is_dir():
        print(f"Skipped: there is no {DATA}.")
        return 0
    rows = verdicts()
    apart = [row for row in rows if row.accepted != row.passed]
    agreed = len(rows) - len(apart)
    low, high = wilson(agreed, len(rows))
    accepted, passed = sum(row.accepted for row in rows), sum(row.passed for row in apart)
    print(f"Agrees on {agreed} of {len(rows)}: {agreed / len(rows):.1%} ({low:.1%} to {high:.1%}); goal {GOAL:.0%}.")
    print(f"Passes {passed} of the {len(rows) - accepted} that BFCL rejects.")
    print(f"Fails {len(apart) - passed} of the {accepted} that BFCL accepts.")
    for row in apart:
        print(f"  {row.qid}: {row.reason or 'passed'}")
    return int(agreed < GOAL * len(rows))


if __name__ == "__main__":
    sys.exit(main())
