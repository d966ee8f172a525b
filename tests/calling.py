"""Calls goldgate as a user would, and makes the files and servers that it is called on."""

import contextlib
import json
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
HARNESS = [sys.executable, str(ROOT / "eval" / "harness.py")]
SHARED = ROOT.parent / "shared"


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def result(self):
        """Standard output, which must be exactly one JSON object with no NaN."""
        return json.loads(self.out, parse_constant=lambda name: 1 / 0)

    @property
    def said(self):
        """Both streams, with the wrapping of lines undone."""
        return " ".join((self.out + self.err).split())


def spawn(*arguments, cwd=None, env=None, **how):
    """Starts a real process, for tests of signals, streams and start-up."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **how}
    return subprocess.Popen([*HARNESS, *map(str, arguments)], cwd=cwd, env={**os.environ, **(env or {})}, **pipes)


def finish(process, seconds=90):
    try:
        out, err = process.communicate(timeout=seconds)
    finally:
        process.kill()
    assert "Traceback" not in (err or ""), err
    return Outcome(process.returncode, out or "", err or "")


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


def write_rows(path, rows):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return Path(path)


def read_rows(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def gold_rows(n=20):
    """Question i asks for the code of item i, which is 1000 + i and stands in document di. Every fifth has none."""
    return [
        {"qid": f"q{i}", "question": f"What is the code of item {i}?"}
        | ({"answer_any": [str(1000 + i)], "gold_citations": [f"d{i}"]} if i % 5 else {"answerable": False})
        for i in range(1, n + 1)
    ]


def item(request):
    """The number of the item that a request asks about."""
    return int(request["q"].split()[-1].rstrip("?"))


def reply(claim, citations=(), retrieved=None, **more):
    retrieved = list(citations if retrieved is None else retrieved)
    return {"answer_json": {"claim": claim, "citations": list(citations)}, "retrieved_ids": retrieved, **more}


def right(request):
    """The right reply to a question of `gold_rows`."""
    i = item(request)
    return reply(f"The code is {1000 + i}.", [f"d{i}"]) if i % 5 else reply("not in context")


@contextlib.contextmanager
def serving(answer):
    """A loopback server's URL. `answer` takes the request's JSON, or the path if there is no body.

    It gives a JSON value, bytes, a (status, either) pair, or a function that writes the whole reply to a file.
    """

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self):
            body = self.rfile.read(length := int(self.headers.get("Content-Length", 0)))
            if len(body) < length:
                raise ConnectionAbortedError("the client timed out before it sent the body")
            given = answer(json.loads(body) if body else self.path)
            if callable(given):
                self.close_connection = True
                given(self.wfile)
                return
            status, content = given if isinstance(given, tuple) else (200, given)
            content = content if isinstance(content, bytes) else json.dumps(content).encode()
            head = f"HTTP/1.1 {status} X\r\nContent-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n"
            self.wfile.write(head.encode() + content)

        do_GET = do_POST

    class Server(ThreadingHTTPServer):
        request_queue_size = 1024

        def handle_error(self, *_):
            if not isinstance(sys.exc_info()[1], OSError):
                super().handle_error(*_)

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/ask"
        finally:
            server.shutdown()
