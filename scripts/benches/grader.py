"""Prints how well the grader agrees with people's labels, how fast it is, and how its time grows with length."""

from __future__ import annotations

import hashlib
import json
import platform
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "eval"))

from goldgate.grading.answer import GRADER_VERSION, grade_answer

DATA = ROOT.parent / "shared" / "data"
# Name, file, where its gold goes, least agreement and most false passes in percent.
SETS = (
    ("EVOUNA Natural Questions", "evouna_nq", "reference_answers", 91, 6),
    ("EVOUNA TriviaQA", "evouna_tq", "reference_answers", 96, 5),
    ("NegEx", "negex", "must_all", 96, 8),
)
# Name, the piece that the answer repeats, and a fact that is looked for all through it.
RUNAWAYS = (
    ("prose", "The pump was rebuilt by Mary Baker in June 1998, and it is not rated for 18 bar. ", "18 bar"),
    ("negations", "not 18 bar, nor ", "18 bar"),
    ("a negated list", "no 18 bar, dents, leaks, ", "18 bar"),
    ("doubts", "cannot say that 18 bar ", "18 bar"),
    ("near misses", "John Whitlock 6 May 1998 ", "18 bar"),
    ("digits", "1,2.3-", {"number": 18}),
    ("a nested pattern", "a", {"regex": r"(\w+ ?)+!"}),
)
Row = dict[str, Any]


def rows_of(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def held_aside(row: Row) -> bool:
    """A third of the questions. NegEx has none, so its rows are split by their sentence."""
    return hashlib.sha256((row["question"] or row["answer"]).encode()).digest()[0] % 3 == 0


def verdict(row: Row, field: str) -> bool:
    return grade_answer(row["answer"], question=row["question"], **{field: row["gold"]}).correct


def agreement(pairs: Sequence[tuple[bool, bool]]) -> tuple[float, float]:
    """Agreement and false passes, in percent, from (grader, person) pairs."""
    wrong = [ours for ours, theirs in pairs if not theirs]
    return 100 * sum(ours == theirs for ours, theirs in pairs) / len(pairs), 100 * sum(wrong) / len(wrong)


def print_agreement() -> None:
    answers, seconds = 0, 0.0
    for name, file, field, least, most in SETS:
        rows = rows_of(DATA / "judged" / f"{file}.jsonl")
        start = time.process_time()
        verdicts = [verdict(row, field) for row in rows]
        spent = time.process_time() - start
        answers, seconds = answers + len(rows), seconds + spent
        print(f"{name} (target: agreement >= {least}%, false passes <= {most}%), {len(rows) / spent:,.0f} a second")
        for part, sides in (("tuning", [False]), ("held aside", [True]), ("all", [False, True])):
            pairs = [(ours, row["correct"]) for ours, row in zip(verdicts, rows) if held_aside(row) in sides]
            agree, false = agreement(pairs)
            missed = "" if agree >= least and false <= most else "  MISSED"
            print(f"  {part:<10} n={len(pairs):<5} agreement {agree:5.1f}%  false passes {false:4.1f}%{missed}")
    print(f"Speed: {answers / seconds:,.0f} answers a CPU second, one pass from cold (target: 5,000)")


def print_growth() -> None:
    """Linear time shows as a ratio near 8, and quadratic time as one near 64."""
    print("Time for an answer 8 times as long (5,000 and 40,000 characters):")
    for name, piece, fact in RUNAWAYS:
        answers = [piece * (size // len(piece)) for size in (5_000, 40_000)]
        short, long = (min(seconds_for(answer, fact) for _ in range(3)) for answer in answers)
        missed = "  MISSED" if long > 20 * short else ""
        print(f"  {name:<18} {1000 * short:6.1f} ms {1000 * long:7.1f} ms  ratio {long / short:4.1f}{missed}")


def seconds_for(answer: str, fact: object) -> float:
    start = time.process_time()
    grade_answer(
        answer,
        question="When did it open?",
        must_not=fact,
        reference_answers=["Mary Anne Whitlock", "5 May 1998"],
    )
    return max(time.process_time() - start, 1e-6)


def main() -> None:
    print(f"Grader version {GRADER_VERSION}, Python {platform.python_version()}")
    if DATA.is_dir():
        print_agreement()
    else:
        print("Agreement and speed were not measured: the public data in ../shared/data is absent.")
    print_growth()


if __name__ == "__main__":
    main()
