"""Prints, by simulation, how often `compare` fails an unchanged system and catches a worse one, and its speed."""

from __future__ import annotations

import itertools
import json
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "eval"))

from goldgate.checks.registry import known_checks
from goldgate.checks.tally import Tally, scores
from goldgate.core.case import Case
from goldgate.core.figure import Metric
from goldgate.core.findings import Score
from goldgate.core.grade import Grade
from goldgate.core.requests import LATENCY
from goldgate.regression.baseline import load_side
from goldgate.regression.comparison import compare
from goldgate.regression.guard import ArmFigures
from goldgate.regression.sides import Side
from goldgate.runner.environment import hardware
from goldgate.stats.proportions import wilson
from goldgate.stats.sign_flips import sign_flip_p
from goldgate.store.scores import scores_csv

# `scripts/bench regression 0.1` makes a tenth of the trials.
SCALE = float(sys.argv[1]) if sys.argv[1:] else 1
TRIALS = 1000
FINANCEBENCH = ROOT.parent / "shared" / "data" / "references" / "financebench.jsonl"
HARNESS = [sys.executable, str(ROOT / "eval" / "harness.py")]
CHECKS = ("invented", "grounded", "well_formed", "leaks", "tools")
RATES = ("precision", "chr", "under", "over", "invented", "grounded", "well_formed", "tools")
AMOUNTS = ("tokens", "cost", "length")
FIGURES = {**{name: known_checks()[name].figure for name in (*RATES, *CHECKS, *AMOUNTS)}, "p95": LATENCY["p95"]}
USUAL_MS, GAP_MS = 90, 100
Sides = tuple[Side, Side]
Timeline = list[tuple[float, float]]


@dataclass(frozen=True)
class System:
    """A sweep with every check on. Every fifth question is unanswerable.

    The share `flaky` of its clusters is a toss-up on every request, and so is the same share of them, drawn apart,
    on each further check. The rest are right. The questions of a cluster always move together.
    """

    n: int = 54
    flaky: float = 0
    flaky_checks: float | None = None
    categories: int = 7
    cluster: int = 1
    names_clusters: bool = True
    repeats: int = 1
    arms: int = 1
    machine: str = "quiet"
    # What the second run changes: how many steady clusters break and on which check, and how many requests are slow.
    broken: int = 0
    broken_check: str = "correct"
    slow: int = 0
    slower: float = 1
    longer: float = 1
    more_tokens: float = 1

    def __call__(self, generator: random.Random) -> Sides:
        clusters = range(self.n // self.cluster)
        shares = dict.fromkeys(CHECKS, self.flaky if self.flaky_checks is None else self.flaky_checks)
        chances = {}
        for name, share in {"correct": self.flaky, **shares}.items():
            toss_ups = set(generator.sample(clusters, round(share * len(clusters))))
            chances[name] = [0.5 if cluster in toss_ups else 1.0 for cluster in clusters]
        before = replace(self, slow=0, slower=1, longer=1, more_tokens=1).run(generator, chances)
        steady = [cluster for cluster in clusters if chances[self.broken_check][cluster] == 1]
        for cluster in generator.sample(steady, self.broken):
            chances[self.broken_check][cluster] = 0
        return before, self.run(generator, chances)

    def run(self, generator: random.Random, chances: dict[str, list[float]]) -> Side:
        found, cells = [], []
        for arm in map(str, range(self.arms)):
            tally = Tally(FIGURES.values())
            for cluster in list(range(self.n // self.cluster)) * self.repeats:
                right = {name: generator.random() < own[cluster] for name, own in chances.items()}
                fault, words = generator.random(), self.longer * 20 * generator.lognormvariate(0, 0.4)
                tokens = self.more_tokens * 2000 * generator.lognormvariate(0, 0.1) + 1.3 * words
                amounts = {"tokens": tokens, "cost": tokens / 1e5, "length": words}
                for i in range(cluster * self.cluster, (cluster + 1) * self.cluster):
                    named = f"c{cluster}" if self.cluster > 1 and self.names_clusters else ""
                    case = Case(str(i), "", category=str(i % self.categories), cluster=named)
                    tally.add(case, "", {**marks(right, bool(i % 5), fault), **amounts})
            timeline = self.timeline(generator)
            times = sorted(ms for _, ms in timeline)
            metrics = {name: tally.rate(name) for name in RATES} | {name: tally.mean(name, "") for name in AMOUNTS}
            cells.append(ArmFigures(arm, 1, {**metrics, "p95": Metric.percentile(times, 95)}, times, timeline))
            found += scores([tally], ["correct", *CHECKS, *AMOUNTS], arm)
        return Side("", found, conditions={"goldgate": ""}, figures=FIGURES, gated=FIGURES.keys(), cells=cells)

    def timeline(self, generator: random.Random) -> Timeline:
        """A noisy machine drifts from run to run, and one request in 30 takes several times as long.

        One that stalls also stops for 0.2 to 2 s in every other run.
        """
        requests, is_quiet = range(self.n * self.repeats), self.machine == "quiet"
        drift = self.slower * (1 if is_quiet else generator.lognormvariate(0, 0.1))
        slow = generator.sample(requests, self.slow)
        start = generator.uniform(0, GAP_MS * len(requests))
        stalls = self.machine == "stalling" and generator.random() < 0.5
        end = start + stalls * generator.uniform(200, 2000)
        timeline = []
        for request in requests:
            due, ms = request * GAP_MS, USUAL_MS * drift * generator.lognormvariate(0, 0.3)
            if request in slow:
                ms *= 13
            elif not is_quiet and generator.random() < 1 / 30:
                ms *= generator.uniform(2, 15)
            timeline.append((due, ms + end - max(due, start) if due < end and due + ms > start else ms))
        return timeline


def marks(right: dict[str, bool], answerable: bool, fault: float) -> dict[str, Grade]:
    """Of the wrong replies to an answerable question, 30% are refusals and 35% cite a wrong source."""
    grades, correct = {name: Grade(ok) for name, ok in right.items()}, right["correct"]
    refused = not correct and fault < 0.3 if answerable else correct
    grades["over" if answerable else "under"] = Grade(refused != answerable)
    if not refused:
        grades.update(precision=Grade(correct), chr=Grade(correct or (answerable and fault > 0.65)))
    return grades


def graded(n: int, dz: float, metrics: int, strata: int = 1, hit: int = 1) -> Callable[[random.Random], Sides]:
    """Scores on a scale, as another tool's CSV has. The first `hit` metrics drop by `dz`."""

    def draw(generator: random.Random) -> Sides:
        before = [
            Score(str(i), "", str(i % strata), f"m{m}", generator.random()) for m in range(metrics) for i in range(n)
        ]
        drops = (generator.gauss(dz * (i < hit * n), 1) / 10 for i in range(len(before)))
        return Side("", before), Side("", [one._replace(value=one.value - drop) for one, drop in zip(before, drops)])

    return draw


def failing(draw: Callable[[random.Random], Sides], trials: int, rule: str = "both") -> tuple[int, int]:
    generator, trials = random.Random(0), max(1, round(trials * SCALE))
    return sum(bool(compare(*draw(generator), rule, seed=trial).failures) for trial in range(trials)), trials


def print_share(name: str, failed: int, trials: int, remark: str = "") -> None:
    low, high = wilson(failed, trials)
    print(f"  {name:<62}{failed / trials:6.1%} ({low:.1%} to {high:.1%}, {trials:,} trials){remark}", flush=True)


def print_false_alarms() -> None:
    print("An unchanged system fails (target: at most 5% by the default rules)")
    for name, draw, trials in (
        ("54 questions, 10% flaky", System(flaky=0.1), TRIALS),
        ("54, 30% flaky", System(flaky=0.3), TRIALS),
        ("54, all flaky", System(flaky=1), TRIALS),
        ("54, 30% flaky, 3 arms", System(flaky=0.3, arms=3), 500),
        ("200, 30% flaky", System(200, 0.3), 500),
        ("60, 10% flaky, 3 repeats", System(60, 0.1, repeats=3), TRIALS),
        ("60, 30% flaky, 3 repeats", System(60, 0.3, repeats=3), TRIALS),
        ("60 in clusters of 10, all flaky", System(60, 1, cluster=10), TRIALS),
        ("200 in clusters of 10, all flaky", System(200, 1, cluster=10), 500),
        ("120 in clusters of 4, 30% flaky, 3 repeats", System(120, 0.3, cluster=4, repeats=3), 500),
        ("54, 30% flaky, on a noisy machine", System(flaky=0.3, machine="noisy"), TRIALS),
        ("54, 30% flaky, on a noisy machine that stalls", System(flaky=0.3, machine="stalling"), TRIALS),
        # On scores without ties, the paired rule spends its whole alpha, so these lie about 5% by design.
        ("CSV of 20 scores on a scale", graded(20, 0, 1), 10_000),
        ("CSV of 50 scores on each of 3 metrics", graded(50, 0, 3), 4000),
        ("CSV of 200 scores in 5 strata", graded(200, 0, 1, 5), TRIALS),
    ):
        failed, made = failing(draw, trials)
        remark = "  MISSED" if wilson(failed, made)[0] > 0.05 else "  at the limit" if failed > 0.05 * made else ""
        print_share(name, failed, made, remark)
    print_share("54, 10% flaky, by --rule guard alone (no target)", *failing(System(flaky=0.1), 200, "guard"))
    unnamed = System(60, 1, cluster=10, names_clusters=False)
    print_share("60 in clusters of 10 that the gold does not name (no target)", *failing(unnamed, 200))


def print_catches() -> None:
    print("A worse system is caught (target: at least 95%)")
    # A share b broken beside a share u of toss-ups has a mean of b, and a variance of b (1 - b) + u / 2.
    broken = (0.16 + math.sqrt(0.16**2 + 4 * 1.16 * 0.16 * 0.05)) / (2 * 1.16)
    for name, draw, trials in (
        ("6 of 54 newly wrong", System(broken=6), 500),
        ("6 of 54 newly wrong, the other checks 30% flaky", System(flaky_checks=0.3, broken=6), 500),
        ("6 of 54 newly invent a value", System(broken=6, broken_check="invented"), 200),
        ("3 of 60 broken, 3 repeats", System(60, repeats=3, broken=3), 200),
        ("3 of 60 broken, 3 repeats, 10% flaky", System(60, 0.1, repeats=3, broken=3), 500),
        ("7 of 54 requests at 13 times the usual time", System(slow=7), 500),
        ("answers ten times as long", System(longer=10), 200),
        ("half as many tokens again", System(more_tokens=1.5), 200),
        ("dz 0.4 on 200, 10% flaky", System(200, 0.1, broken=round(200 * broken)), 200),
        ("dz 0.4 in a CSV of 200", graded(200, 0.4, 1), TRIALS),
        ("dz 0.4 in one of 5 metrics of a CSV of 200, 5 strata", graded(200, 0.4, 5, 5), 200),
    ):
        failed, made = failing(draw, trials)
        print_share(name, failed, made, "  MISSED" if failed < 0.95 * made else "")
    print("Other drops are caught (no target)")
    rows = next(t.rows for t in compare(*System(200, 0.1)(random.Random(0))).tables if t.key == "paired")
    stated = next(row["detectable"] for row in rows if row["metric"] == "correct")
    for name, draw, trials in (
        ("6 of 54 newly wrong, 10% flaky", System(flaky=0.1, broken=6), 500),
        ("6 of 54 newly wrong, 10% flaky, 3 repeats", System(flaky=0.1, repeats=3, broken=6), 200),
        ("3 of 60 broken, 3 repeats, 30% flaky", System(60, 0.3, repeats=3, broken=3), 500),
        ("7 of 54 requests at 13 times, on a noisy machine", System(slow=7, machine="noisy"), 500),
        (f"the stated smallest drop on 200, {stated:.2f}", System(200, 0.1, broken=round(200 * stated)), 200),
        ("a drop of 0.03 on 3,000, which dz lets through", System(3000, 0.1, broken=90), 30),
        ("a tenth more tokens, which the limit allows", System(more_tokens=1.1), 200),
        ("a quarter more tokens, which is the limit", System(more_tokens=1.25), 200),
        ("twice as slow, 30 requests", System(30, slower=2), 500),
        ("30% slower, 300 requests", System(300, slower=1.3), 200),
    ):
        print_share(name, *failing(draw, trials))


def print_directions() -> None:
    print("A CSV's metric that got worse, or has an unknown direction, passes as VALID (target: never)")
    generator, trials = random.Random(0), max(1, round(100 * SCALE))
    for name, shares in (
        ("refusal_rate, which rises", (0.1, 0.9)),
        ("refusal_rate, which falls", (0.9, 0.1)),
        ("house_metric, which rises", (0.1, 0.9)),
        ("house_metric, which falls", (0.9, 0.1)),
        ("hallucination, which rises", (0.1, 0.9)),
        ("faithfulness, which falls", (0.9, 0.1)),
    ):
        metric, passed = name.partition(",")[0], 0
        for _ in range(trials):
            tables = ([Score(str(i), "", "", metric, generator.random() < one) for i in range(54)] for one in shares)
            found = compare(*(Side("", table) for table in tables))
            passed += not (found.failures or found.concerns)
        print_share(name, passed, trials, "  MISSED" if passed else "")


def graded_run(rows: Sequence[dict], folder: Path) -> Side:
    """One system's answers, graded by `run qa` against the references. It never sees people's labels."""
    gold = [{"qid": row["group"], "question": row["question"], "reference_answers": [row["reference"]]} for row in rows]
    answers = [{"qid": row["group"], "answer": row["answer"]} for row in rows]
    for name, lines in (("gold.jsonl", gold), ("answers.jsonl", answers)):
        (folder / name).write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")
    command = [*HARNESS, "run", "qa", "--gold", "gold.jsonl", "--predictions", "answers.jsonl"]
    result = json.loads(subprocess.run(command, cwd=folder, capture_output=True).stdout)
    return load_side(result["run_id"], folder / "runs")


def print_real_systems() -> None:
    if not FINANCEBENCH.exists():
        print("Real systems were not compared: the public data in ../shared/data is absent.")
        return
    systems: dict[str, list[dict]] = {}
    for row in sorted(map(json.loads, FINANCEBENCH.read_text("utf-8").splitlines()), key=lambda row: row["group"]):
        systems.setdefault(row["system"], []).append(row)
    with tempfile.TemporaryDirectory() as folder:
        sides = {name: graded_run(rows, Path(folder)) for name, rows in systems.items()}
    pairs, alarms = Counter(), Counter()
    kinds = ("a significant drop", "a drop within noise", "no drop, so that an alarm is false")
    for old, new in itertools.permutations(systems, 2):
        drops = [before["correct"] - after["correct"] for before, after in zip(systems[old], systems[new])]
        kind = kinds[0 if sign_flip_p(drops) < 0.05 else 1 if sum(drops) > 0 else 2]
        pairs[kind] += 1
        alarms[kind] += bool(compare(sides[old], sides[new]).failures)
    print(f"FinanceBench: each of {len(systems)} real systems after each other. It fails where people's labels show")
    for kind in kinds:
        print(f"  {kind:<62}{alarms[kind]} of {pairs[kind]}")


def print_speed() -> None:
    print("1,000 questions x 30 comparisons, as a command (target: under 3 s)")
    # A drop near the edge of significance needs the most draws.
    for name, dz in (("unchanged", 0), ("every metric borderline", 0.1), ("every metric worse", 0.4)):
        with tempfile.TemporaryDirectory() as folder:
            for file, side in zip(("a.csv", "b.csv"), graded(1000, dz, 30, hit=30)(random.Random(0))):
                Path(folder, file).write_text(scores_csv(side.scores), encoding="utf-8")
            command = [*HARNESS, "compare", "a.csv", "b.csv"]
            start, spent = time.perf_counter(), os.times()
            code = subprocess.run(command, cwd=folder, capture_output=True).returncode
            seconds, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - sum(spent[2:4])
        print(f"  {name:<48}{seconds:5.2f} s (CPU {cpu:.2f} s), exit {code}{'  MISSED' * (seconds >= 3 or code > 1)}")


if __name__ == "__main__":
    print(f"Python {sys.version.split()[0]} on {hardware()}")
    print_speed()
    print_real_systems()
    print_directions()
    print_false_alarms()
    print_catches()
