"""Measures goldgate as a load generator, through its real commands, beside wrk, hey, k6 and Locust.

Usage: python scripts/benches/load.py [PART...]      ProblemMap/reference/measurements.md gives the method.
"""

from __future__ import annotations

import json
import math
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
from array import array
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from load_process import Ran, noting_disturbance, run
from load_servers import delayed, find_nginx, nginx
from load_tools import TOOLS

EVAL = Path(__file__).resolve().parents[2] / "eval"
TRANSPORTS = ("selector", "urllib")
FIRST_RPS = {"selector": 4000, "urllib": 1000}
TRIAL_SECONDS = 4
USERS = 50
# goldgate 0.1.0
RELEASE = "0fe771845a06572b5281fe78cc3b7ad5a204ee8c"
ROUNDS = 3
DELAYS_MS = [20 + 37 * n % 100 for n in range(100)]


@dataclass(frozen=True)
class Sweep:
    result: dict[str, Any]
    ran: Ran
    planned: int
    folder: Path

    @property
    def trace(self) -> Path:
        return self.folder / "runs" / "trace.jsonl"

    def rows(self) -> Iterator[dict[str, Any]]:
        with self.trace.open("rb") as file:
            yield from map(json.loads, file)

    @property
    def whole(self) -> bool:
        """Whether every request was answered, graded as right, and has its row in the trace."""
        with self.trace.open("rb") as file:
            rows = sum(1 for _ in file)
        return bool(rows == self.planned == self.result["answered"] and self.result["precision"] == 1)


def sweep(
    folder: Path, url: str, transport: str, rps: int, seconds: float, timeout: float = 60, code: Path = EVAL
) -> Sweep:
    shutil.rmtree(folder / "runs", ignore_errors=True)
    load = ["--rps", rps, "--duration", seconds, "--timeout", timeout, "--transport", transport]
    ran = run([sys.executable, code / "latency_sweep.py", "--gold", "gold.jsonl", "--http", url, *load], folder)
    if (result := json.loads(ran.output))["verdict"] == "error":
        raise SystemExit(ran.errors)
    return Sweep(result, ran, round(rps * seconds), folder)


def percentile(values: Iterable[float], q: int) -> float:
    return statistics.quantiles(values, n=100, method="inclusive")[q - 1]


def show(name: str, text: str, holds: bool | None = None) -> None:
    """Only the selector transport has targets, so only its lines have a verdict."""
    verdict = "" if holds is None or name == "urllib" else "  holds" if holds else "  MISSED"
    print(f"  {name:<9}{text}{verdict}", flush=True)


def highest_rate(
    folder: Path, url: str, transport: str, code: Path = EVAL, steps: int = 3, seconds: float = TRIAL_SECONDS
) -> int:
    """Doubles the rate until the generator falls behind, and then halves the gap `steps` times."""
    best = too_high = halvings = 0
    while halvings < steps:
        if too_high:
            halvings += 1
        rps = (best + too_high) // 2 if too_high else 2 * best or FIRST_RPS[transport]
        trial = sweep(folder, url, transport, rps, seconds, timeout=2, code=code)
        if trial.result["validity"] == "VALID" and trial.whole:
            best = rps
        else:
            too_high = rps
    return best


def flat_out(folder: Path, url: str, code: Path = EVAL) -> tuple[float, float]:
    """The selector's rate when every request is overdue, as the other tools' always are, and its CPU a request."""
    done = sweep(folder, url, "selector", 1_000_000, 0.05, timeout=600, code=code)
    first, last = math.inf, 0.0
    for row in done.rows():
        first, last = min(first, row["ts"]), max(last, row["ts"] + row["e2e_ms"] / 1000)
    return done.planned / (last - first) if done.whole else 0, done.ran.cpu_seconds / done.planned


def rate(folder: Path) -> None:
    print("Rate against nginx (target: 2 x k6 and 3 x Locust)")
    others: dict[str, float] = {}

    def compare(transport: str, rps: float, how: str) -> None:
        show(transport, f"{rps:7,.0f} rps {how}")
        for name, factor in (("k6", 2), ("locust", 3)):
            if name in others:
                show(transport, f"{rps / others[name]:11.2f} x {name}", rps >= factor * others[name])

    with nginx(folder) as url:
        for name, tool in TOOLS.items():
            if not shutil.which(name):
                show(name, "skipped: not installed")
                continue
            found = tool(url, USERS, TRIAL_SECONDS + 1, folder)
            others[name], cost = found.rps, found.ran.cpu_seconds / found.requests
            show(name, f"{found.rps:7,.0f} rps flat out, {cost * 1e6:.0f} us of CPU a request")
        rps, cost = flat_out(folder, url)
        compare("selector", rps, f"flat out, {cost * 1e6:.0f} us of CPU a request with its grading")
        for transport in TRANSPORTS:
            compare(transport, highest_rate(folder, url, transport), "on schedule")


def lag(folder: Path) -> None:
    print("Send lag at 1,000 rps for 10 s against nginx (target: p99 at most 2 ms)")
    with nginx(folder) as url:
        for transport in TRANSPORTS:
            done = sweep(folder, url, transport, 1000, 10)
            lags = array("d", (row["lag_ms"] for row in done.rows()))
            text = f"p50 {percentile(lags, 50):.2f} ms, p99 {percentile(lags, 99):.2f} ms, most {max(lags):.2f} ms"
            show(transport, text, done.whole and percentile(lags, 99) <= 2)


def accuracy(folder: Path) -> None:
    print("Reported less true latency, with known delays of 20 to 119 ms (target: within 2 ms or 1%)")
    for transport in TRANSPORTS:
        for rps, seconds in ((1, 8), (10, 4), (100, 3), (1000, 3)):
            with delayed(DELAYS_MS) as server:
                done = sweep(folder, server.url, transport, rps, seconds)
            known = [DELAYS_MS[n % len(DELAYS_MS)] for n in range(done.planned)]
            truths = {key: percentile(known, int(key[1:])) for key in ("p50", "p95")}
            errors = {key: done.result["metrics"][key]["value"] - truth for key, truth in truths.items()}
            holds = done.whole and all(abs(errors[key]) <= max(2, truth / 100) for key, truth in truths.items())
            show(transport, f"{rps:5,} rps: p50 {errors['p50']:+.2f} ms, p95 {errors['p95']:+.2f} ms", holds)


def memory(folder: Path) -> None:
    print("Peak memory with 2,000 requests in flight (target: at most 60 MB)")
    for transport in TRANSPORTS:
        with delayed([2020]) as server:
            done = sweep(folder, server.url, transport, 1000, 3)
        holds = done.whole and server.peak >= 2000 and done.ran.peak_mb <= 60
        show(transport, f"{done.ran.peak_mb:4.0f} MB, with {server.peak:,} held by the server", holds)
    if not shutil.which("k6"):
        return show("k6", "skipped: not installed")
    with delayed([2020]) as server:
        ran = TOOLS["k6"](server.url, 2000, 3, folder).ran
    return show("k6", f"{ran.peak_mb:4.0f} MB, with {server.peak:,} held by the server")


def million(folder: Path, transport: str = "selector", rps: int = 8000) -> None:
    print(f"A million records at {rps:,} rps (target: at most 200 MB; CPU a record at most 1.25 x that of 100,000)")
    costs: dict[str, float] = {}
    with nginx(folder) as url:
        for records in (100_000, 1_000_000):
            done = sweep(folder, url, transport, rps, records / rps, timeout=600)
            scored = run(
                [sys.executable, EVAL / "score_eval.py", "--gold", "gold.jsonl", "--trace", done.trace], folder
            )
            whole = done.whole and json.loads(scored.output)["answered"] == records
            for command, ran in (("sweep", done.ran), ("score", scored)):
                cost = ran.cpu_seconds / records * 1e6
                holds = whole and ran.peak_mb <= 200 and cost <= 1.25 * costs.setdefault(command, cost)
                text = f"{ran.peak_mb:4.0f} MB, {ran.seconds:4.0f} s, {cost:3.0f} us of CPU a record"
                show(transport, f"{command} {records:9,}: {text}", holds if records == 1_000_000 else None)


def release(folder: Path) -> None:
    """The two take turns, so that a change in the machine's speed falls on both."""
    print(f"Beside the release {RELEASE[:7]}, with the selector; medians of {ROUNDS} (target: within a tenth)")
    archive = subprocess.run(["git", "archive", RELEASE], cwd=EVAL.parent, capture_output=True, check=False)
    if archive.returncode:
        return show("release", "skipped: this clone does not have its commit")
    (folder / "release").mkdir()
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder / "release", check=True)

    def in_flight_mb(code: Path) -> float:
        with delayed([2020]) as server:
            return sweep(folder, server.url, "selector", 1000, 3, code=code).ran.peak_mb

    with nginx(folder) as url:
        measures: dict[str, Callable[[Path], float]] = {
            "rps on schedule": lambda code: highest_rate(folder, url, "selector", code, steps=4),
            "rps flat out": lambda code: flat_out(folder, url, code)[0],
            "MB with 2,000 in flight": in_flight_mb,
            "MB for 100,000 records": lambda code: sweep(folder, url, "selector", 5000, 20, code=code).ran.peak_mb,
        }
        for name, measure in measures.items():
            rounds = [(measure(folder / "release" / "eval"), measure(EVAL)) for _ in range(ROUNDS)]
            before, now = map(statistics.median, zip(*rounds))
            holds = now >= 0.9 * before if name.startswith("rps") else now <= 1.1 * before
            show("selector", f"{now:8,.1f} {name}, against {before:,.1f}", holds)
    return None


Part = Callable[[Path], None]
PARTS: dict[str, Part] = {
    "rate": rate,
    "lag": lag,
    "accuracy": accuracy,
    "memory": memory,
    "million": million,
}
# These take up to a quarter of an hour each, so they run only when they are named.
SLOW_PARTS: dict[str, Part] = {"million-urllib": lambda folder: million(folder, "urllib", 1500), "release": release}


def main(names: list[str]) -> None:
    parts = {**PARTS, **SLOW_PARTS}
    if not parts.keys() >= set(names):
        raise SystemExit(f"Usage: python scripts/benches/load.py [PART...], with parts from: {', '.join(parts)}")
    if sys.platform != "linux":
        raise SystemExit("The load bench needs Linux, to give the generator and the server a core each.")
    import resource

    resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)  # type: ignore[arg-type]
    cores, busy = len(os.sched_getaffinity(0)), os.getloadavg()[0]
    print(f"Python {platform.python_version()}, {platform.machine()}, {cores} cores, load average {busy:.1f}")
    facts = {"must_all": ["16.2 bar"], "gold_citations": ["d1"]}
    gold = [{"qid": n, "question": f"At what pressure does relief valve {n} open?", **facts} for n in range(100)]
    for name in names or PARTS:
        if name.startswith(("rate", "lag", "million", "release")) and not find_nginx():
            print(f"{name}: skipped, since nginx is not installed")
            continue
        with tempfile.TemporaryDirectory() as folder, noting_disturbance():
            Path(folder, "gold.jsonl").write_text("".join(json.dumps(row) + "\n" for row in gold))
            parts[name](Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:])
