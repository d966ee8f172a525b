"""Prints how often the interval of accuracy_corrected holds the truth, and how wide it is. Argument: the draws.

FinanceBench's answers have people's labels. Each answer stands for one question of a run, and only the labels of the
sample are used.
"""

from __future__ import annotations

import dataclasses
import json
import random
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "eval"))

from goldgate.checks.accuracy import accuracy
from goldgate.checks.check import Rules
from goldgate.checks.reading import with_refusal
from goldgate.core.case import Case
from goldgate.core.record import Record, Reply
from goldgate.gold.verdicts import Verdict, Verdicts, answer_key
from goldgate.runner.answers import Answer, first_distinct, in_random_order
from goldgate.runner.corrected import corrected_metric
from goldgate.stats.proportions import wilson

DATA = ROOT.parent / "shared" / "data" / "references" / "financebench.jsonl"
LEAST_COVERAGE, MOST_WIDTH = 93, 0.8


def read_answers() -> tuple[list[Answer], Verdicts]:
    answers, labels = [], []
    for number, row in enumerate(map(json.loads, DATA.read_text(encoding="utf-8").splitlines())):
        # Systems that gave the same answer to a question have a label each.
        history = ({"role": "system", "content": row["system"]},)
        case = Case(str(number), row["question"], reference_answers=(row["reference"],), history=history)
        reply = with_refusal(Record(case.qid, case.question, Reply(row["answer"])), case).reply
        assert reply is not None
        key = answer_key(case, reply)
        answers.append(Answer(key, ("{}", 0), case, reply, {accuracy.name: accuracy.grade(case, reply, Rules())}))
        labels.append(Verdict(key, row["correct"], by="FinanceBench"))
    return answers, Verdicts(stored=labels)


def resampled(answers: Sequence[Answer], seed: int) -> list[Answer]:
    """Another run of the same size, as if its questions came from a source of which these answers are the whole."""
    drawn = random.Random(seed).choices(answers, k=len(answers))
    return [one._replace(case=dataclasses.replace(one.case, qid=str(n))) for n, one in enumerate(drawn)]


def print_draws(answers: Sequence[Answer], people: Verdicts, labels: int, draws: int, is_fixed: bool) -> None:
    truth = fmean(bool(people.agreed(answer.key)) for answer in answers)
    held, errors, widths, plain_widths = 0, [], [], []
    for seed in range(draws):
        run = answers if is_fixed else resampled(answers, seed)
        sample = list(first_distinct(in_random_order(run, seed), labels))[:labels]
        metric = corrected_metric(accuracy, run, sample, Rules(verdicts=people))
        assert metric.value is not None and metric.ci95
        low, high = (bound or 0 for bound in metric.ci95)
        held += low <= truth <= high
        errors.append(metric.value - truth)
        widths.append(high - low)
        plain_low, plain_high = wilson(sum(bool(people.agreed(one.key)) for one in sample), len(sample))
        plain_widths.append(plain_high - plain_low)
    coverage, width = 100 * held / draws, fmean(widths) / fmean(plain_widths)
    missed = "  MISSED" if labels == 100 and (coverage < LEAST_COVERAGE or width > MOST_WIDTH) else ""
    print(
        f"  {labels:>3} labels, {'the same run' if is_fixed else 'resampled runs':<14}  holds {coverage:5.1f}%  "
        f"width {fmean(widths):.3f}, {width:.2f} of the labels' own  bias {fmean(errors):+.4f}{missed}"
    )


def main() -> None:
    if not DATA.exists():
        print(f"Skipped, since {DATA} is absent.")
        return
    draws = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    answers, people = read_answers()
    by_rules = fmean(getattr(answer.marks[accuracy.name], "correct", False) for answer in answers)
    by_people = fmean(bool(people.agreed(answer.key)) for answer in answers)
    print(f"FinanceBench, {len(answers):,} answers: accuracy {by_rules:.3f} by the rules, {by_people:.3f} by people")
    print(f"{draws:,} draws each (goal with 100 labels: holds >= {LEAST_COVERAGE}%, width <= {MOST_WIDTH})")
    for labels, is_fixed in ((100, True), (100, False), (30, False)):
        print_draws(answers, people, labels, draws, is_fixed)


if __name__ == "__main__":
    main()
