"""Prints, by simulation, how often `compare` fails an unchanged system and catches a worse one, and its speed."""

from __future__ import annotations

import math
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "eval"))

from goldgate.benchmarks.sweeps._cells.figures import SCORE_FIGURES
from goldgate.core.figure import Metric
from goldgate.core.findings import Score
from goldgate.regression.comparison import compare
from goldgate.regression.guard import ArmFigures
from goldgate.regression.sides import Side
from goldgate.runner.environment import hardware
from goldgate.stats.proportions import wilson
from goldgate.store.scores import scores_csv

TRIALS = 1000
FIGURES = {
    figure.name: figure for figure in SCORE_FIGURES if figure.name in ("precision", "chr", "under", "over", "p95")
}
Sides = tuple[Side, Side]


def sweep(generator: random.Random, chances: Sequence[float], strata: int, arms: int, slower: float = 1) -> Side:
    """Question i is handled correctly with its chance. Every fifth is unanswerable, and times are log-normal."""
    scores, cells = [], []
    for arm in map(str, range(arms)):
        right = [generator.random() < chance for chance in chances]
        scores += [Score(str(i), arm, str(i % strata), "correct", float(ok)) for i, ok in enumerate(right)]
        answerable = [ok for i, ok in enumerate(right) if i % 5]
        good, bad = sum(answerable), len(answerable) - sum(answerable)
        refused = sum(generator.random() < 0.3 for _ in range(bad))
        sourced = sum(generator.random() < 0.5 for _ in range(bad - refused))
        bluffs = right[::5].count(False)
        answers = len(answerable) - refused + bluffs
        times = sorted(slower * 400 * generator.lognormvariate(0, 0.3) for _ in chances)
        metrics = {
            "precision": Metric.rate(good, answers),
            "chr": Metric.rate(good + sourced, answers),
            "under": Metric.rate(bluffs, len(right[::5])),
            "over": Metric.rate(refused, len(answerable)),
            "p95": Metric.percentile(times, 95),
        }
        cells.append(ArmFigures(arm, 1, metrics, times))
    return Side("", scores, figures=FIGURES, gated=FIGURES.keys(), cells=cells)


def unchanged_sweeps(n: int, unsteady: float, strata: int, arms: int) -> Callable[[random.Random], Sides]:
    """A share of the questions is a toss-up on every run, and the rest are mostly right and never change."""

    def draw(generator: random.Random) -> Sides:
        chances = [0.5 if generator.random() < unsteady else generator.random() < 0.95 for _ in range(n)]
        return sweep(generator, chances, strata, arms), sweep(generator, chances, strata, arms)

    return draw


def worse_sweeps(n: int, unsteady: float, broken: float = 0, slower: float = 1) -> Callable[[random.Random], Sides]:
    def draw(generator: random.Random) -> Sides:
        chances = [0.5 if generator.random() < unsteady else 1 for _ in range(n)]
        now = [0 if chance == 1 and generator.random() < broken / (1 - unsteady) else chance for chance in chances]
        return sweep(generator, chances, 6, 1), sweep(generator, now, 6, 1, slower)

    return draw


def graded(n: int, dz: float, metrics: int, strata: int = 1, hit: int = 1) -> Callable[[random.Random], Sides]:
    """Scores on a scale, as another tool's CSV has. The first `hit` metrics drop by `dz`."""

    def draw(generator: random.Random) -> Sides:
        before = [
            Score(str(i), "", str(i % strata), f"m{m}", generator.random()) for m in range(metrics) for i in range(n)
        ]
        drops = (generator.gauss(dz * (i < hit * n), 1) / 10 for i in range(len(before)))
        return Side("", before), Side("", [one._replace(value=one.value - drop) for one, drop in zip(before, drops)])

    return draw


def failing(draw: Callable[[random.Random], Sides], trials: int = TRIALS, rule: str = "both") -> tuple[float, str]:
    generator = random.Random(0)
    failed = sum(bool(compare(*draw(generator), rule, seed=trial).failures) for trial in range(trials))
    low, high = wilson(failed, trials)
    return failed / trials, f"{failed / trials:6.1%} ({low:.1%} to {high:.1%}, {trials:,} trials)"


def print_false_alarms() -> None:
    print("An unchanged system fails (target: at most 5% by the default rules)")
    cases = ((30, 0.1, 1, 1), (60, 0.1, 6, 1), (60, 0.1, 6, 3), (60, 1, 1, 1), (200, 0.1, 6, 1), (1000, 0.1, 1, 1))
    for n, unsteady, strata, arms in cases:
        draw = unchanged_sweeps(n, unsteady, strata, arms)
        (share, text), (bare, _) = failing(draw), failing(draw, 200, "guard")
        name = f"sweep of {n}, {unsteady:.0%} unsteady, strata {strata}, arms {arms}"
        print(f"  {name:<48}{text}; bare guard {bare:.0%}{'  MISSED' * (share > 0.05)}")
    # On independent scores without ties, the paired rule spends its whole alpha, so these lie about 5% by design.
    for n, metrics, strata, trials in ((20, 1, 1, 10_000), (50, 3, 1, 4000), (200, 1, 5, TRIALS)):
        share, text = failing(graded(n, 0, metrics, strata), trials)
        name = f"CSV of {n}, metrics {metrics}, strata {strata}"
        surely_over = wilson(round(share * trials), trials)[0] > 0.05
        print(f"  {name:<48}{text}{'  MISSED' if surely_over else '  at the limit' * (share > 0.05)}")


def print_catches() -> None:
    print("A drop of dz 0.4 on 200 questions is caught (target: at least 95%)")
    # A share b broken beside a share u of toss-ups has a mean of b, and a variance of b (1 - b) + u / 2.
    broken = (0.16 + math.sqrt(0.16**2 + 4 * 1.16 * 0.16 * 0.05)) / (2 * 1.16)
    for name, draw, trials in (
        ("sweep, 10% unsteady, 6 strata", worse_sweeps(200, 0.1, broken), TRIALS),
        ("CSV, one metric", graded(200, 0.4, 1), TRIALS),
        ("CSV, one metric of 5, 5 strata: 30 tests", graded(200, 0.4, 5, 5), 200),
    ):
        share, text = failing(draw, trials)
        print(f"  {name:<48}{text}{'  MISSED' * (share < 0.95)}")
    print("Other drops are caught (no target)")
    rows = next(t.rows for t in compare(*worse_sweeps(200, 0.1)(random.Random(0))).tables if t.key == "paired")
    stated = rows[0]["detectable"]
    for name, draw, trials in (
        (f"the stated smallest drop on 200, {stated:.2f}", worse_sweeps(200, 0.1, stated), 500),
        ("a drop of 0.03 on 3,000, which dz lets through", worse_sweeps(3000, 0.1, 0.03), 100),
        ("twice as slow, 30 requests", worse_sweeps(30, 0, slower=2), 500),
        ("30% slower, 300 requests", worse_sweeps(300, 0, slower=1.3), 500),
    ):
        print(f"  {name:<48}{failing(draw, trials)[1]}")


def print_speed() -> None:
    print("1,000 questions x 30 comparisons, as a command (target: under 3 s)")
    # A drop near the edge of significance needs the most draws.
    for name, dz in (("unchanged", 0), ("every metric borderline", 0.1), ("every metric worse", 0.4)):
        with tempfile.TemporaryDirectory() as folder:
            for file, side in zip(("a.csv", "b.csv"), graded(1000, dz, 30, hit=30)(random.Random(0))):
                Path(folder, file).write_text(scores_csv(side.scores), encoding="utf-8")
            command = [sys.executable, str(ROOT / "eval" / "harness.py"), "compare", "a.csv", "b.csv"]
            start, spent = time.perf_counter(), os.times()
            code = subprocess.run(command, cwd=folder, capture_output=True).returncode
            seconds, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - sum(spent[2:4])
        print(f"  {name:<48}{seconds:5.2f} s (CPU {cpu:.2f} s), exit {code}{'  MISSED' * (seconds >= 3 or code > 1)}")


if __name__ == "__main__":
    print(f"Python {sys.version.split()[0]} on {hardware()}")
    print_speed()
    print_false_alarms()
    print_catches()
