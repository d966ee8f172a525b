"""Measures how exactly `latency` times a scripted stream with known gaps, with 1 stream and with 200.

Usage: python scripts/benches/streams.py [TRANSPORT]      Linux only.
ProblemMap/reference/measurements.md gives the method.
"""

from __future__ import annotations

import heapq
import itertools
import json
import select
import selectors
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from load_process import SERVER, noting_disturbance, run, start
from load_servers import _read_request

HARNESS = Path(__file__).resolve().parents[2] / "eval" / "harness.py"
FIRST_MS, GAP_MS, TOKENS = 200, 40, 32
LOADS = ((1, 10), (200, 3))
LIMIT_MS = 2


def _chunk(*events: object) -> bytes:
    data = "".join(f"data: {json.dumps(event)}\n\n" for event in events).encode()
    return b"%x\r\n%b\r\n" % (len(data), data)


def _delta(finish: str | None = None, **delta: str) -> object:
    return {"model": "script", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
OPENING = HEAD + _chunk(_delta(role="assistant"))
WORDS = [_chunk(_delta(content=f" word{n}")) for n in range(TOKENS + 1)]
END = _chunk(_delta("length"), {"choices": [], "usage": {"prompt_tokens": 128, "completion_tokens": TOKENS}})
MISSING = b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"


def serve() -> None:
    """Prints its port, serves until standard input closes, and prints how late its own tokens were, in ms."""
    listener, selector = socket.create_server(("127.0.0.1", 0), backlog=4096), selectors.EpollSelector()
    selector.register(listener, selectors.EVENT_READ)
    selector.register(sys.stdin, selectors.EVENT_READ)
    print(listener.getsockname()[1], flush=True)
    due: list[tuple[float, int, socket.socket, int]] = []
    order, late = itertools.count(), []
    while True:
        select.select([selector], [], [], max(due[0][0] - time.perf_counter(), 0) if due else None)
        for key, _ in selector.select(0):
            if key.fileobj is sys.stdin:
                print(json.dumps(late))
                return
            if key.fileobj is listener:
                client = listener.accept()[0]
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                selector.register(client, selectors.EVENT_READ, (client, bytearray()))
            elif not key.data[1] and key.data[0].recv(4, socket.MSG_PEEK) == b"GET ":
                key.data[0].recv(1 << 16)
                key.data[0].sendall(MISSING)
            elif _read_request(selector, *key.data):
                heapq.heappush(due, (time.perf_counter() + FIRST_MS / 1000, next(order), key.data[0], 1))
                key.data[0].sendall(OPENING)
        while due and due[0][0] <= (now := time.perf_counter()):
            at, _, client, sent = heapq.heappop(due)
            late.append((now - at) * 1000)
            client.sendall(WORDS[sent] if sent < TOKENS else WORDS[sent] + END + b"0\r\n\r\n")
            if sent < TOKENS:
                heapq.heappush(due, (at + GAP_MS / 1000, next(order), client, sent + 1))


def measure(folder: Path, transport: str, streams: int, each: int) -> bool:
    command = [sys.executable, "-c", "import streams; streams.serve()"]
    with start(command, SERVER, Path(__file__).parent, subprocess.PIPE) as server:
        assert server.stdout
        engine = [
            "--engine",
            "openai",
            "--model",
            "script",
            "--url",
            f"http://127.0.0.1:{int(server.stdout.readline())}",
        ]
        load = ["--concurrency", streams, "--num-iterations", each, "--max-tokens", TOKENS, "--transport", transport]
        ran = run([sys.executable, HARNESS, "run", "latency", *engine, *load], folder)
        late = json.loads(server.communicate()[0])
    if (result := json.loads(ran.output))["validity"] != "VALID":
        raise SystemExit(ran.errors)
    known = {"ttft": FIRST_MS, "itl": GAP_MS, "tpot": GAP_MS}
    errors = {name: [result[f"{name}_p{q}"] - ms for q in (50, 95, 99)] for name, ms in known.items()}
    print(f"{streams} at once, {result['samples']} requests. Error in ms at p50, p95 and p99:")
    for name, found in errors.items():
        print(f"  {name:<5}" + "".join(f"{error:+8.2f}" for error in found))
    print(f"  The server itself was late by {statistics.quantiles(late, n=100)[98]:.2f} ms at p99.")
    return all(abs(error) <= LIMIT_MS for found in errors.values() for error in found[:2])


def main(transport: str = "selector") -> int:
    print(f"First token after {FIRST_MS} ms, then one every {GAP_MS} ms; the limit at p50 and p95 is {LIMIT_MS} ms.")
    with tempfile.TemporaryDirectory() as folder, noting_disturbance():
        within = [measure(Path(folder), transport, *load) for load in LOADS]
    return 0 if all(within) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:2]))
