"""Prints how well the grader agrees with people's labels, how fast it is, and how its time grows with length."""

from __future__ import annotations

import hashlib
import json
import platform
import re
import sys
import time
import tracemalloc
from collections.abc import Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "eval"))

from goldgate.core.grade import Grade
from goldgate.grading.answer import GRADER_VERSION, MAX_ANSWER_CHARS, grade_answer

DATA = ROOT.parent / "shared" / "data"
# Name, file, where its gold goes, least agreement and most false passes in percent.
SETS = (
    ("EVOUNA Natural Questions", "evouna_nq", "reference_answers", 91, 6),
    ("EVOUNA TriviaQA", "evouna_tq", "reference_answers", 96, 5),
    ("NegEx", "negex", "must_all", 96, 8),
)
# Name, file, kind of reference, and the goals in percent: least decided, least right of those, most false passes.
REFERENCE_SETS = (
    ("FinanceBench numbers", "financebench", "number", 93, 95, 4),
    ("FinanceBench sentences", "financebench", "sentence", 70, 92, 7),
    ("MS MARCO", "marco", None, 65, 88, 7),
)
MOST_SPOILED_PASSES = 6
PARTS = (("tuning", [False]), ("held aside", [True]), ("all", [False, True]))
AUXILIARY = re.compile(r"\b(?:is|are|was|were|has|have|had|does|do|did|can|will|should|must)\b")
NUMBER = re.compile(r"\d+")
# Name, the piece that the answer repeats, and a fact that is looked for all through it.
RUNAWAYS = (
    ("prose", "The pump was rebuilt by Mary Baker in June 1998, and it is not rated for 18 bar. ", "18 bar"),
    ("negations", "not 18 bar, nor ", "18 bar"),
    ("a negated list", "no 18 bar, dents, leaks, ", "18 bar"),
    ("doubts", "cannot say that 18 bar ", "18 bar"),
    ("near misses", "John Whitlock 6 May 1998 ", "18 bar"),
    ("guesses", "It could be 12 bar, 18 bar or ", "18 bar"),
    ("a table", "| V-1 | 18 bar |\n| V-2 | 16 bar |\n", "18 bar"),
    ("sums", "So 18 bar + 2 bar = 20 bar. ", "18 bar"),
    ("digits", "1,2.3-", {"number": 18}),
    ("a nested pattern", "a", {"regex": r"(\w+ ?)+!"}),
)
Row = dict[str, Any]


def rows_of(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def held_aside(row: Row) -> bool:
    """A third of the groups, or of the questions. NegEx has neither, so its rows are split by their sentence."""
    key = str(row.get("group") or row["question"] or row["answer"])
    return hashlib.sha256(key.encode()).digest()[0] % 3 == 0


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
        for part, sides in PARTS:
            pairs = [(ours, row["correct"]) for ours, row in zip(verdicts, rows) if held_aside(row) in sides]
            agree, false = agreement(pairs)
            missed = "" if agree >= least and false <= most else "  MISSED"
            print(f"  {part:<10} n={len(pairs):<5} agreement {agree:5.1f}%  false passes {false:4.1f}%{missed}")
    print(f"Speed: {answers / seconds:,.0f} answers a CPU second, one pass from cold (target: 5,000)")


def grade_of(row: Row, answer: str) -> Grade:
    return grade_answer(answer, question=row["question"], reference_answers=row["reference"])


def print_references() -> None:
    for name, file, kind, *goals in REFERENCE_SETS:
        rows = [row for row in rows_of(DATA / "references" / f"{file}.jsonl") if row.get("kind") == kind]
        graded = [(row, grade_of(row, row["answer"])) for row in rows]
        print(f"{name} (goal: decided >= {goals[0]}%, right >= {goals[1]}%, false passes <= {goals[2]}%)")
        print_decided(graded, goals)
        answered = [(row, grade) for row, grade in graded if not row.get("refused")]
        if len(answered) < len(graded):
            print(" without the rows that people marked as refusals")
            print_decided(answered, goals)


def print_decided(graded: Sequence[tuple[Row, Grade]], goals: Sequence[int]) -> None:
    for part, sides in PARTS:
        pairs = [(grade, row["correct"]) for row, grade in graded if held_aside(row) in sides]
        sure = [(grade.correct, theirs) for grade, theirs in pairs if not grade.unsure]
        decided, right = 100 * len(sure) / len(pairs), agreement(sure)[0]
        false = agreement([(grade.correct, theirs) for grade, theirs in pairs])[1]
        missed = "" if decided >= goals[0] and right >= goals[1] and false <= goals[2] else "  MISSED"
        figures = f"decided {decided:5.1f}%  right {right:5.1f}%  false passes {false:4.1f}%"
        print(f"  {part:<10} n={len(pairs):<5} {figures}{missed}")


def spoiled(reference: str) -> list[str]:
    """The reference with "not" after each auxiliary verb in turn, and with each run of digits raised by one."""
    denied = [f"{reference[: verb.end()]} not{reference[verb.end() :]}" for verb in AUXILIARY.finditer(reference)]
    changed = [
        reference[: digits.start()] + str(int(digits[0]) + 1).zfill(len(digits[0])) + reference[digits.end() :]
        for digits in NUMBER.finditer(reference)
    ]
    return denied + changed


def print_spoiled() -> None:
    rows = [row for file in ("financebench", "marco") for row in rows_of(DATA / "references" / f"{file}.jsonl")]
    questions = {(row["question"], row["reference"]): row for row in rows}.values()
    print(f'A reference with "not" put in, or a number changed (goal: passes <= {MOST_SPOILED_PASSES}%)')
    verdicts = [(row, grade_of(row, answer).verdict) for row in questions for answer in spoiled(row["reference"])]
    intact = [(row, grade_of(row, row["reference"]).correct) for row in questions]
    for part, sides in PARTS:
        ours = [verdict for row, verdict in verdicts if held_aside(row) in sides]
        passes, fails = (100 * ours.count(verdict) / len(ours) for verdict in ("pass", "fail"))
        itself = [correct for row, correct in intact if held_aside(row) in sides]
        figures = f"pass {passes:4.1f}%  fail {fails:5.1f}%  (unchanged, {sum(itself)} of {len(itself)} pass)"
        print(f"  {part:<10} n={len(ours):<5} {figures}{'  MISSED' if passes > MOST_SPOILED_PASSES else ''}")


def print_memory() -> None:
    _, piece, fact = RUNAWAYS[0]
    tracemalloc.start()
    seconds_for(piece * (MAX_ANSWER_CHARS // len(piece)), fact)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"Memory for the longest answer that is read ({MAX_ANSWER_CHARS:,} characters): {peak / 1e6:.0f} MB")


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
    grade_answer(answer, question="What does V-3 take?", must_all=fact, reference_answers="Mary rated it for 18 bar.")
    return max(time.process_time() - start, 1e-6)


def main() -> None:
    print(f"Grader version {GRADER_VERSION}, Python {platform.python_version()}")
    if DATA.is_dir():
        print_agreement()
        print_references()
        print_spoiled()
    else:
        print("Agreement and speed were not measured: the public data in ../shared/data is absent.")
    print_growth()
    print_memory()


if __name__ == "__main__":
    main()
