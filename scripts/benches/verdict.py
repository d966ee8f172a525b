"""Time to a verdict: `run qa` against loopback servers that are slow, rate-limited or hung.

Usage: scripts/bench verdict [QUESTIONS]. The rate-limited servers run side by side, since they mostly wait.
"""

from __future__ import annotations

import json
import math
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

HARNESS = Path(__file__).resolve().parents[2] / "eval" / "harness.py"
ANSWER_SECONDS, CONCURRENCY, RATE = 0.5, 32, 20
REPLY = json.dumps({"answer_json": {"claim": "It is 16.2 bar.", "citations": ["d1"]}, "retrieved_ids": ["d1"]}).encode()

# From the time of a request to None if it is let in, or else to the headers of its 429.
Limit = Callable[[float], "dict[str, str] | None"]


class Bucket:
    """RATE a second, of which `size` can be saved up. `headers` is told the seconds until there is room."""

    def __init__(self, size: int, headers: Callable[[float], dict[str, str]]) -> None:
        self._size, self._headers = size, headers
        self._tokens, self._at = float(size), -math.inf

    def __call__(self, now: float) -> dict[str, str] | None:
        self._tokens, self._at = min(self._size, self._tokens + (now - self._at) * RATE), now
        if self._tokens < 1:
            return self._headers((1 - self._tokens) / RATE)
        self._tokens -= 1
        return None


class Window:
    """RATE a second, counted in windows of which the first opens with the first request."""

    def __init__(self, seconds: int) -> None:
        self._seconds, self._ends, self._left = seconds, 0.0, 0

    def __call__(self, now: float) -> dict[str, str] | None:
        while now >= self._ends:
            self._ends, self._left = (self._ends or now) + self._seconds, self._seconds * RATE
        self._left -= 1
        return None if self._left >= 0 else in_seconds(self._ends - now)


def in_seconds(wait: float) -> dict[str, str]:
    return {"Retry-After": str(math.ceil(wait))}


def in_milliseconds(wait: float) -> dict[str, str]:
    return {"retry-after-ms": str(math.ceil(wait * 1000))}


@dataclass(frozen=True)
class Scene:
    """`least` is the shortest time in which any client could get the answers, and `goal` a multiple of it."""

    name: str
    limit: Limit
    least: float
    goal: float | None


def scenes(questions: int) -> list[Scene]:
    def bucket(name: str, size: int, headers: Callable[[float], dict[str, str]]) -> Scene:
        least = (questions - size) / RATE + ANSWER_SECONDS
        return Scene(f"{RATE}/s, bursts of {size}, {name}", Bucket(size, headers), least, 1.25)

    def window(seconds: int) -> Scene:
        full, last = divmod(questions - 1, seconds * RATE)
        least = full * seconds + math.ceil((last + 1) / CONCURRENCY) * ANSWER_SECONDS
        return Scene(f"{seconds * RATE} in each {seconds} s, Retry-After", Window(seconds), least, 1.25)

    unlimited, chance = math.ceil(questions / CONCURRENCY) * ANSWER_SECONDS, random.Random(0)
    return [
        Scene("no limit", lambda _: None, unlimited, 1.1),
        *(bucket("Retry-After", size, in_seconds) for size in (20, 5, 1)),
        bucket("retry-after-ms", 5, in_milliseconds),
        bucket("no header", 5, lambda _: {}),
        *map(window, (1, 10)),
        Scene(
            "5% get 429, Retry-After 1", lambda _: in_seconds(1) if chance.random() < 0.05 else None, unlimited, None
        ),
    ]


def run_qa(limit: Limit, answer_seconds: float, questions: int, *flags: object) -> tuple[float, dict]:
    """The seconds from starting the process to its end, and the result."""
    lock, over = threading.Lock(), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            with lock:
                refusal = limit(time.monotonic())
            if refusal is None and over.wait(answer_seconds):
                return
            status, body = (200, REPLY) if refusal is None else (429, b"{}")
            fields = "".join(f"{name}: {value}\r\n" for name, value in (refusal or {}).items())
            self.wfile.write(f"HTTP/1.1 {status} X\r\n{fields}Content-Length: {len(body)}\r\n\r\n".encode() + body)

    class Server(ThreadingHTTPServer):
        request_queue_size = 256

    with Server(("127.0.0.1", 0), Handler) as server, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        rows = ({"question": f"What is the limit of vessel {n}?", "must_all": ["16.2 bar"]} for n in range(questions))
        Path(folder, "gold.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        url = f"http://127.0.0.1:{server.server_port}/ask"
        command = [sys.executable, HARNESS, "run", "qa", "--gold", "gold.jsonl", "--http", url, *flags]
        env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        env.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
        began = time.perf_counter()
        ran = subprocess.run(list(map(str, command)), cwd=folder, env=env, capture_output=True, timeout=900)
        seconds = time.perf_counter() - began
        over.set()
        server.shutdown()
    return seconds, json.loads(ran.stdout)


def main() -> int:
    questions = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    for concurrency in (1, CONCURRENCY):
        seconds, result = run_qa(lambda _: None, 600, questions, "--concurrency", concurrency, "--timeout", 1)
        print(f"hung, --timeout 1, {concurrency} at a time: {result['verdict']} after {seconds:.1f} s")

    def measure(numbered: tuple[int, Scene]) -> tuple[float, dict]:
        time.sleep(2 * numbered[0])  # So that the processes do not start, or grade, at the same moment.
        return run_qa(numbered[1].limit, ANSWER_SECONDS, questions, "--concurrency", CONCURRENCY)

    print(f"\n{questions:,} questions of {ANSWER_SECONDS} s each, {CONCURRENCY} at a time")
    print(f"{'server':<36}{'least':>7}{'took':>7}{'ratio':>7}{'goal':>6}{'retries':>9}{'failed':>8}{'p95 ms':>8}")
    missed, chosen = False, scenes(questions)
    with ThreadPoolExecutor(len(chosen)) as pool:
        # The first has little time to spare for other processes' work, and so runs alone.
        measured = [measure((0, chosen[0])), *pool.map(measure, enumerate(chosen[1:]))]
        for scene, (seconds, result) in zip(chosen, measured):
            ratio, retries = seconds / scene.least, result["conditions"].get("retried_requests", 0)
            is_met = result["pass"] and not result["failed"] and ratio <= (scene.goal or math.inf)
            missed |= not is_met
            print(
                f"{scene.name:<36}{scene.least:>7.1f}{seconds:>7.1f}{ratio:>7.2f}{scene.goal or '-':>6}{retries:>9}"
                f"{result['failed']:>8}{result['metrics']['p95']['value']:>8.0f}{'' if is_met else '  MISSED'}"
            )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
