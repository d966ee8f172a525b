"""Prints how long `goldgate history` takes on ten thousand runs."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "eval"))

from goldgate.runner.environment import hardware

RUNS = 10_000
GOLDGATE = [sys.executable, str(ROOT / "eval" / "harness.py")]


def timed(folder: str, *arguments: str) -> tuple[float, float, str]:
    start, spent = time.perf_counter(), os.times()
    done = subprocess.run([*GOLDGATE, *arguments], cwd=folder, capture_output=True, text=True)
    if done.returncode > 1:
        raise SystemExit(done.stderr)
    return time.perf_counter() - start, sum(os.times()[2:4]) - sum(spent[2:4]), done.stdout


def fill(folder: str) -> None:
    """Copies of one real sweep's result, under ten seeds, so in ten series."""
    result = json.loads(timed(folder, "sweep", "--rps", "50", "--runs-dir", "first")[2])
    for number in range(RUNS):
        result["run_id"], result["conditions"]["seed"] = f"20250301-101500-{number:07}", number % 10
        path = Path(folder, "runs", result["run_id"])
        path.mkdir(parents=True)
        (path / "result.json").write_text(json.dumps(result), encoding="utf-8")


def main() -> None:
    print(f"{RUNS:,} runs, Python {sys.version.split()[0]} on {hardware()} (the median of 3; target: under 1 s)")
    with tempfile.TemporaryDirectory() as folder:
        fill(folder)
        print(f"  {'history rebuild':<40}{timed(folder, 'history', 'rebuild')[0]:5.2f} s")
        for call in ("history", "history --last 0", "history --last 0 --json", "history trend precision"):
            seconds, cpu, text = sorted(timed(folder, *call.split()) for _ in range(3))[1]
            missed = "  MISSED" * (seconds >= 1)
            print(f"  {call:<40}{seconds:5.2f} s (CPU {cpu:.2f} s), {text.count('20250301-'):,} runs shown{missed}")


if __name__ == "__main__":
    main()
