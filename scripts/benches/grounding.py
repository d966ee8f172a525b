"""Prints how well `invented` and `grounded` agree with public labels, and how much time and memory they take.

With the argument `tuning`, it leaves out the rows that are held aside. Use that while you change a rule.
"""

from __future__ import annotations

import platform
import random
import sys
import time
import tracemalloc
from collections.abc import Sequence
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "eval"))

from refusals import DATA, Row, held_aside, percent, rows_of, share

from goldgate.checks.check import Check, Rules
from goldgate.checks.grounded import grounded
from goldgate.checks.invented import invented
from goldgate.core.case import Case
from goldgate.core.grade import Grade
from goldgate.core.record import Reply
from goldgate.grading.refusal import is_refusal

# Goals, in percent.
LEAST_ACCURACY = {"ragtruth_qa": 75, "mtrag": 70}
LEAST_PRECISION, LEAST_RECALL, MOST_RECENT_FLAGGED = 80, 12, 6

PARTS = {"tuning": [False], "held aside": [True], "all": [False, True]}
RUNAWAYS = ("The limit is 18 bar. ", "1,", "a", "a.", "a@", "x1-", "[", "http://", "passage 1, ", "I do not know. ")
CASE = Case("q", "What is the limit?")


def flags(check: Check, row: Row) -> bool:
    """A refusal counts as an answer that was not flagged."""
    refused = is_refusal(row["answer"], row["question"])
    reply = Reply(row["answer"], refused=refused, contexts=tuple(row["contexts"]))
    grade = check.grade(Case("q", row["question"]), reply, Rules())
    return isinstance(grade, Grade) and not grade.correct


def part_of(name: str, part: str) -> list[Row]:
    return [row for row in rows_of(f"grounding/{name}") if held_aside(row) in PARTS[part]]


def missed(is_missed: bool) -> str:
    return "  MISSED" if is_missed else ""


def print_grounded(parts: Sequence[str]) -> None:
    for name, goal in LEAST_ACCURACY.items():
        print(f"grounded on {name}. Target: a balanced accuracy of {goal}%")
        for part in parts:
            rows = part_of(name, part)
            found = [flags(grounded, row) for row in rows if not row["supported"]]
            mistaken = [flags(grounded, row) for row in rows if row["supported"]]
            accuracy = (percent(found) + 100 - percent(mistaken)) / 2
            print(
                f"  {part:<10} {accuracy:4.1f}%  unsupported flagged {share(found)}  supported flagged "
                f"{share(mistaken)}  {len({row['group'] for row in rows})} groups{missed(accuracy < goal)}"
            )


def print_invented(parts: Sequence[str]) -> None:
    print(f"invented. Target on ragtruth_qa: {LEAST_PRECISION}% of flags are right, and it finds {LEAST_RECALL}%")
    for name in LEAST_ACCURACY:
        for part in parts:
            rows = part_of(name, part)
            right = [not row["supported"] for row in rows if flags(invented, row)]
            found = [flags(invented, row) for row in rows if not row["supported"]]
            mark = missed(name == "ragtruth_qa" and (percent(right) < LEAST_PRECISION or percent(found) < LEAST_RECALL))
            print(f"  {name:<12} {part:<10} flags right {share(right)}  unsupported flagged {share(found)}{mark}")


def print_recent(parts: Sequence[str]) -> None:
    print(f"Flagged answers of recent models, which have no labels. Target: invented flags {MOST_RECENT_FLAGGED}%")
    groups = {part: part_of("recent_models", part) for part in parts}
    for row in groups[parts[-1]]:
        groups.setdefault(row["system"], []).append(row)
    for title, rows in groups.items():
        by_values, by_words = ([flags(check, row) for row in rows] for check in (invented, grounded))
        mark = missed(percent(by_values) > MOST_RECENT_FLAGGED)
        print(f"  {title:<26} invented {share(by_values)}  grounded {share(by_words)}{mark}")


def seconds_for(replies: Sequence[Reply]) -> float:
    start = time.process_time()
    for reply in replies:
        invented.grade(CASE, reply, Rules())
        grounded.grade(CASE, reply, Rules())
    return time.process_time() - start


def made_up_passages(count: int, seed: int) -> list[str]:
    """Each has 10 sentences of 12 words, of which one in 24 is a number."""
    chance = random.Random(seed)
    words = ["".join(chance.choices("aeioubcdfglmnprst", k=chance.randint(3, 9))) for _ in range(5000)]

    def sentence() -> str:
        last = f"{chance.randint(2, 900)}" if chance.random() < 0.5 else "it"
        return f"The {' '.join(chance.choices(words, k=9))} of {last}."

    return [" ".join(sentence() for _ in range(10)) for _ in range(count)]


def replies_from(passages: Sequence[str], count: int) -> list[Reply]:
    """Each answer is 100 words of its 5 passages, so that every sentence and value has to be looked up."""
    chance = random.Random(1)
    retrieved = [tuple(chance.sample(passages, 5)) for _ in range(count)]
    answers = [" ".join(word for text in texts for word in text.split()[:20]) for texts in retrieved]
    return [Reply(answer, contexts=texts) for answer, texts in zip(answers, retrieved)]


def print_costs() -> None:
    print("Both checks, on distinct answers of 100 words with 5 passages:")
    for title, passages, count in (("300 passages that come back", 300, 3000), ("new passages", 50_000, 300)):
        replies = replies_from(made_up_passages(min(passages, 20 * count), seed=count), count)
        print(f"  {title:<28} {count / seconds_for(replies):6,.0f} replies a second")
    texts = made_up_passages(8000, seed=0)
    tracemalloc.start()
    seconds_for([Reply("It is 18 bar.", contexts=(text,)) for text in texts])
    print(f"  memory after {len(texts):,} different passages: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
    tracemalloc.stop()
    print("Time for an answer and a passage of 20 kB each, and of 200 kB:")
    for piece in RUNAWAYS:
        texts = [piece * (size // len(piece)) for size in (20_000, 200_000)]
        short, long = (seconds_for([Reply(text, contexts=(text,))]) for text in texts)
        print(f"  {piece!r:<24} {1000 * short:6.0f} ms {1000 * long:6.0f} ms")


def main() -> None:
    print(f"Python {platform.python_version()}")
    only_tuning = sys.argv[1:] == ["tuning"]
    if DATA.is_dir():
        parts = ["tuning"] if only_tuning else list(PARTS)
        print_grounded(parts)
        print_invented(parts)
        print_recent(parts)
    else:
        print("Agreement was not measured: the public data in ../shared/data is absent.")
    if not only_tuning:
        print_costs()


if __name__ == "__main__":
    main()
