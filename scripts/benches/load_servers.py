"""The loopback servers that the load bench measures against: nginx with a fixed reply, and one with known delays."""

from __future__ import annotations

import contextlib
import heapq
import itertools
import json
import os
import re
import select
import selectors
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from load_process import SERVER, start

REPLY = json.dumps(
    {
        "answer_json": {"claim": "The relief valve is set to 16.2 bar.", "citations": ["d1"]},
        "retrieved_ids": ["d1", "d2", "d3", "d4", "d5"],
        "stage_ms": {"retrieval": 8.1, "rerank": 4.2, "llm": 300.3, "guard": 2.4},
    }
)
_NGINX_CONF = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events { worker_connections 16384; }
http {
  access_log off; keepalive_requests 100000000; default_type application/json;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
  server { listen 127.0.0.1:%d backlog=4096; location / { return 200 '%s'; } }
}
"""


def find_nginx() -> str | None:
    return shutil.which("nginx", path=os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"]))


@contextlib.contextmanager
def nginx(folder: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "nginx.conf").write_text(_NGINX_CONF % (port, REPLY))
    with start([find_nginx(), "-e", "stderr", "-p", folder, "-c", folder / "nginx.conf"], SERVER, folder) as process:
        try:
            # It writes this file once it holds the port.
            while not (folder / "nginx.pid").exists():
                if process.poll() is not None:
                    raise SystemExit("nginx did not start.")
                time.sleep(0.02)
            yield f"http://127.0.0.1:{port}/ask"
        finally:
            process.terminate()


@dataclass
class Delayed:
    """`peak` is the most requests that it held at once, and is known when it has stopped."""

    url: str
    peak: int = 0


@contextlib.contextmanager
def delayed(delays_ms: Sequence[float], replies: Path | None = None) -> Iterator[Delayed]:
    """A server that holds each request for the next of these delays, going round, as it does in a file of `replies`."""
    arguments = list(delays_ms), replies and str(replies)
    command = [sys.executable, "-c", f"import load_servers; load_servers.serve{arguments!r}"]
    with start(command, SERVER, Path(__file__).parent, subprocess.PIPE) as process:
        assert process.stdout
        yield (server := Delayed(f"http://127.0.0.1:{int(process.stdout.readline())}/ask"))
        server.peak = int(process.communicate()[0])


def serve(delays_ms: Sequence[float], file: str | None) -> None:
    """Prints its port, serves until standard input closes, and prints its peak."""
    head = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
    bodies = Path(file).read_bytes().splitlines() if file else [REPLY.encode()]
    replies = itertools.cycle([head % len(body) + body for body in bodies])
    listener, selector = socket.create_server(("127.0.0.1", 0), backlog=4096), selectors.EpollSelector()
    selector.register(listener, selectors.EVENT_READ)
    selector.register(sys.stdin, selectors.EVENT_READ)
    print(listener.getsockname()[1], flush=True)
    delays, peak = enumerate(itertools.cycle(delays_ms)), 0
    held: list[tuple[float, int, socket.socket]] = []
    while True:
        # Waiting in select() keeps time to the microsecond, where epoll would round up to a millisecond.
        select.select([selector], [], [], max(held[0][0] - time.perf_counter(), 0) if held else None)
        for key, _ in selector.select(0):
            if key.fileobj is sys.stdin:
                print(peak)
                return
            if key.fileobj is listener:
                client = listener.accept()[0]
                selector.register(client, selectors.EVENT_READ, (client, bytearray()))
            elif _read_request(selector, *key.data):
                order, delay = next(delays)
                heapq.heappush(held, (time.perf_counter() + delay / 1000, order, key.data[0]))
                peak = max(peak, len(held))
        while held and held[0][0] <= time.perf_counter():
            with contextlib.suppress(OSError):
                heapq.heappop(held)[2].sendall(next(replies))


def _read_request(selector: selectors.BaseSelector, client: socket.socket, request: bytearray) -> bool:
    """Whether a whole request has now come."""
    data = b""
    with contextlib.suppress(OSError):
        data = client.recv(1 << 16)
    if not data:
        selector.unregister(client)
        client.close()
        return False
    request += data
    head, _, body = request.partition(b"\r\n\r\n")
    if not (length := re.search(rb"(?i)content-length: *(\d+)", head)) or len(body) < int(length[1]):
        return False
    request.clear()
    return True
