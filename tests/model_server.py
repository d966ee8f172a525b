"""A scripted model server, and the streams that it sends."""

import contextlib
import json
import random
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TEMPLATE_TOKENS = 9
WORDS = ("once", "upon", "a", "time", "there", "was", "an", "old", "king", "who", "had", "three", "ships")


def delta(text=None, finish=None, model="tiny", **fields):
    content = {} if text is None else {"content": text}
    return {"model": model, "choices": [{"index": 0, "delta": {**content, **fields}, "finish_reason": finish}]}


def usage(prompt, output, **more):
    return {"choices": [], "usage": {"prompt_tokens": prompt, "completion_tokens": output, **more}}


def prompt_of(body):
    return body["messages"][0]["content"]


def says(body, *pieces, finish="stop", tokens=None, model="tiny"):
    """A whole stream. A number among the pieces is a wait in seconds, and a word of the prompt is a token."""
    events = [delta(piece, model=model) if isinstance(piece, str) else piece for piece in pieces]
    output = tokens or sum(isinstance(piece, str) for piece in pieces)
    ending = [delta(finish=finish, model=model), usage(len(prompt_of(body).split()) + TEMPLATE_TOKENS, output)]
    return [delta(role="assistant", model=model), *events, *ending, b"data: [DONE]\n\n"]


def fills(body):
    """A healthy model: as many tokens as were asked for, which differ with the prompt."""
    words = random.Random(prompt_of(body)).choices(WORDS, k=body["max_tokens"])
    return says(body, *(f" {word}" for word in words), finish="length")


class ModelServer(ThreadingHTTPServer):
    """`chat` takes a request's JSON, as does each function in `pages`, which are by path.

    Each gives a JSON object, text, a (status, either) pair, bytes for the whole reply, or a list to stream.
    `asked` has the chat requests but for the greeting, which always gets `greeting`.
    """

    request_queue_size = 512

    def __init__(self, chat=fills, pages=None, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.chat, self.asked, self.seen = chat, [], []
        self.greeting = lambda body: says(body, "Red")
        self.pages = {"/v1/models": lambda _: {"data": [{"id": "tiny"}]}, "/v1/chat/completions": self._chat}
        self.pages.update(pages or {})
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.flags = ("--engine", "openai", "--url", self.url)

    def _chat(self, body):
        if prompt_of(body) == "Name one colour.":
            return self.greeting(body)
        self.asked.append(body)
        return self.chat(body)

    def handle_error(self, *_):
        pass


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.path, self.headers.get("Authorization")))
        given = self.server.pages.get(self.path, lambda _: (404, "no such page"))(json.loads(body or "null"))
        if isinstance(given, bytes):
            self.wfile.write(given)
        elif isinstance(given, list):
            self._stream(given)
        else:
            status, content = given if isinstance(given, tuple) else (200, given)
            text = content if isinstance(content, str) else json.dumps(content)
            self.wfile.write(f"HTTP/1.0 {status} X\r\nContent-Type: application/json\r\n\r\n{text}".encode())

    do_GET = do_POST

    def _stream(self, events):
        lines = self.path.startswith("/api/")
        kind = "application/x-ndjson" if lines else "text/event-stream"
        self.wfile.write(f"HTTP/1.0 200 OK\r\nContent-Type: {kind}\r\n\r\n".encode())
        for event in events:
            if isinstance(event, dict):
                text = json.dumps(event, ensure_ascii=False)
                self.wfile.write((f"{text}\n" if lines else f"data: {text}\n\n").encode())
            elif isinstance(event, bytes):
                self.wfile.write(event)
            else:
                time.sleep(event)


@contextlib.contextmanager
def model_serving(chat=fills, pages=None):
    with ModelServer(chat, pages) as server:
        threading.Thread(target=server.serve_forever, args=(0.002,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
