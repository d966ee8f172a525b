"""Prints how well `is_refusal` agrees with public labels, how it takes a refusal with a guess, and how fast it is."""

from __future__ import annotations

import hashlib
import json
import platform
import statistics
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "eval"))

from goldgate.grading.refusal import LONGEST_REFUSAL, is_refusal

DATA = ROOT.parent / "shared" / "data"
LABELLED = {
    "DelucionQA": "refusals/delucionqa",
    "MTRAG-UN": "refusals/mtrag_un",
    "FinanceBench": "references/financebench",
}
# Goals, in percent.
MOST_MISSED, MOST_MISTAKEN = 10, 3
# These have no label for refusals, and the grounding sets hold some real ones.
UNLABELLED = (
    "judged/evouna_nq",
    "judged/evouna_tq",
    "grounding/ragtruth_qa",
    "grounding/recent_models",
    "grounding/mtrag",
)
GUESSES = (
    "However, it is typically $2,000.",
    "However, most companies allow it.",
    "It is probably the blue one.",
    "The supplier is Norland Valves.",
    "Visitors park for free.",
    "The ratio improved last year.",
    "No.",
    "Staff who have passed probation may work from another country for part of the year.",
    "However, the request goes to your line manager first and then to the head of the department.",
    "You will find the details of your cover on the card that the insurer posts to your home.",
    "The handbook mentions a free shuttle from the station.",
)
RUNAWAYS = ("I do not know. ", "the context ", "you ", "1,", "a, ", "<")
Row = dict[str, Any]


def rows_of(name: str) -> list[Row]:
    text = (DATA / f"{name}.jsonl").read_text(encoding="utf-8")
    return [json.loads(line) for line in text.split("\n") if line]


def held_aside(row: Row) -> bool:
    """A third of the groups. The rows of a group share a question."""
    return hashlib.sha256(str(row["group"]).encode()).digest()[0] % 3 == 0


def refuses(row: Row) -> bool:
    return is_refusal(row["answer"], row["question"])


def percent(flags: Sequence[bool]) -> float:
    return 100 * sum(flags) / len(flags)


def share(flags: Sequence[bool]) -> str:
    return f"{sum(flags):>3} of {len(flags):<4} {percent(flags):4.1f}%"


def print_agreement() -> None:
    print(f"Target: at most {MOST_MISSED}% of refusals missed, at most {MOST_MISTAKEN}% of answers taken for refusals")
    for title, name in LABELLED.items():
        print(title)
        rows = rows_of(name)
        for part, sides in (("tuning", [False]), ("held aside", [True]), ("all", [False, True])):
            chosen = [row for row in rows if held_aside(row) in sides]
            missed = [not refuses(row) for row in chosen if row["refused"]]
            mistaken = [refuses(row) for row in chosen if not row["refused"]]
            mark = "  MISSED" if percent(missed) > MOST_MISSED or percent(mistaken) > MOST_MISTAKEN else ""
            print(f"  {part:<10} refusals missed {share(missed)}  answers taken for refusals {share(mistaken)}{mark}")


def print_guesses() -> None:
    refusals = [row for name in LABELLED.values() for row in rows_of(name) if row["refused"] and refuses(row)]
    print("Recognised refusals that still count as refusals with a guess added:")
    for guess in GUESSES:
        still = [is_refusal(f"{row['answer']}\n{guess}", row["question"]) for row in refusals]
        print(f"  {share(still)}  {guess}")


def print_unlabelled() -> None:
    print("Taken for refusals (of EVOUNA, the answers that people judged right), and the time for each:")
    for name in UNLABELLED:
        verdicts, microseconds = [], []
        for row in rows_of(name):
            if row.get("correct", True):
                start = time.perf_counter()
                verdicts.append(refuses(row))
                microseconds.append(1e6 * (time.perf_counter() - start))
        median, mean = statistics.median(microseconds), statistics.mean(microseconds)
        print(f"  {name:<24} {share(verdicts)}  median {median:3.0f} µs, mean {mean:3.0f} µs")


def print_runaways() -> None:
    print("Time for the longest reply that is read, and for one of 7.5 MB:")
    for piece in RUNAWAYS:
        short, long = (seconds_for("not " + piece * (size // len(piece))) for size in (LONGEST_REFUSAL - 4, 7_500_000))
        print(f"  {piece!r:<18} {1000 * short:6.1f} ms {1000 * long:7.1f} ms{'  MISSED' if long > 1 else ''}")


def seconds_for(answer: str) -> float:
    start = time.process_time()
    is_refusal(answer)
    return time.process_time() - start


def main() -> None:
    print(f"Python {platform.python_version()}")
    if DATA.is_dir():
        print_agreement()
        print_guesses()
        print_unlabelled()
    else:
        print("Agreement was not measured: the public data in ../shared/data is absent.")
    print_runaways()


if __name__ == "__main__":
    main()
