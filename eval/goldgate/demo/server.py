"""Serves the demo over HTTP."""

from __future__ import annotations

import json
import re
import socket
import socketserver
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

from ..core.errors import InputError
from ..core.jsontext import parse_json, require_text
from ..gold.corpus import Document, read_corpus
from .files import demo_file
from .llm import ModelError, ModelWriter
from .pipeline import Pipeline
from .scopes import MAX_CHARACTERS, MAX_DOCUMENTS, MAX_SCOPES, Scopes
from .settings import KnobError
from .writer import Writer

MAX_BODY_BYTES = 1 << 16
MAX_INGEST_BYTES = 1 << 22
PAGE = 100

_SCOPE = re.compile(r"/scopes/([\w-]{1,100})")
_USAGE = 'POST a JSON object such as {"q": "Who is the plant manager?", "knobs": {}}.'


def make_server(
    port: int, corpus: Path | None, llm_url: str | None, *, model: str | None = None, host: str = "127.0.0.1"
) -> ThreadingHTTPServer:
    """A server that is bound and has its indexes built. The caller runs `serve_forever` and closes it."""
    writer = None if llm_url is None else ModelWriter(llm_url, model)
    documents = read_corpus(corpus or demo_file("corpus.jsonl"))
    try:
        return _Server((host, port), documents, writer)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host}, port {port} ({error}). Choose another --port.") from None


class _Server(ThreadingHTTPServer):
    request_queue_size = socket.SOMAXCONN

    def __init__(self, address: tuple[str, int], documents: list[Document], writer: Writer | None) -> None:
        self.documents, self.pipeline, self.scopes = documents, Pipeline(documents, writer), Scopes(writer)
        super().__init__(address, _Handler)

    def server_bind(self) -> None:
        # HTTPServer's own looks the host's name up, which takes many seconds on some machines.
        socketserver.TCPServer.server_bind(self)
        self.server_name, self.server_port = self.socket.getsockname()[:2]

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exc_info()[1], OSError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 120

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        if path == "/health":
            self._send(200, {"status": "ok"})
        elif scope := _SCOPE.fullmatch(path):
            self._send(200, {"count": self.server.scopes.indexed(scope[1])[1]})
        elif path != "/documents":
            self.send_error(404, f"Only /health, /documents and /scopes/NAME answer a GET. {_USAGE}")
        elif re.fullmatch("[0-9]{1,9}", offset := parse_qs(query).get("offset", ["0"])[0]):
            page = self.server.documents[int(offset) : int(offset) + PAGE]
            self._send(200, {"documents": [{"id": one.id, "title": one.title, "text": one.text} for one in page]})
        else:
            self.send_error(400, "Give the offset as a whole number, as in /documents?offset=100.")

    def do_DELETE(self) -> None:
        if scope := _SCOPE.fullmatch(self.path):
            self.server.scopes.delete(scope[1])
            self.close_connection = True  # A body, if there is one, is unread.
            self._send(200, {"count": 0})
        else:
            self.send_error(404, "Only /scopes/NAME can be deleted.")

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        scope = _SCOPE.fullmatch(self.path)
        limit = MAX_INGEST_BYTES if scope else MAX_BODY_BYTES
        if not length.isdecimal() or "Transfer-Encoding" in self.headers:
            self.send_error(411, "Send the request with a Content-Length.")
        elif float(length) > limit:
            self.send_error(413, f"The request is over the limit of {limit} bytes. Shorten it.")
        else:
            body = self.rfile.read(int(float(length)))
            self._send(*(_ingest(self.server.scopes, scope[1], body) if scope else _respond(self.server, body)))

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        # The request's body is unread, and would be taken for the next request.
        self.close_connection = True
        self._send(code, {"error": message or self.responses[code][0]})

    def log_message(self, format: str, *args: Any) -> None:
        """Logs nothing: a line a request would block the server once an unread pipe filled."""

    def _send(self, status: int, reply: dict[str, Any]) -> None:
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)


def _ingest(scopes: Scopes, name: str, body: bytes) -> tuple[int, dict[str, Any]]:
    try:
        rows = parse_json(body.decode("utf-8-sig"))["documents"]
        documents = [
            Document(require_text(row["id"]), require_text(row.get("title", "")), require_text(row["text"]))
            for row in rows
        ]
    except (ValueError, LookupError, TypeError):
        documents = []
    if not documents:
        return 400, {"error": 'POST {"documents": [{"id": "d1", "title": "Pumps", "text": "..."}]}.'}
    if not scopes.add(name, documents):
        limits = f"{MAX_SCOPES} scopes, {MAX_DOCUMENTS:,} documents and {MAX_CHARACTERS:,} characters"
        return 413, {"error": f"The demo holds at most {limits} in all. Delete a scope, or load less."}
    return 200, {"added": len(documents)}


def _respond(server: _Server, body: bytes) -> tuple[int, dict[str, Any]]:
    try:
        request = parse_json(body.decode("utf-8-sig"))
    except ValueError:
        return 400, {"error": f"The request is not JSON in UTF-8. {_USAGE}"}
    if not isinstance(request, dict) or not isinstance(request.get("q"), str):
        return 400, {"error": f'The request has no text under "q". {_USAGE}'}
    knobs = {} if request.get("knobs") is None else request["knobs"]
    if not isinstance(knobs, dict):
        return 400, {"error": f'"knobs" is not an object. {_USAGE}'}
    history = request.get("history") or []
    if not isinstance(history, list) or not all(isinstance(message, dict) for message in history):
        return 400, {"error": '"history" is no list of messages. Send [{"role": "user", "content": "..."}].'}
    scope = request.get("scope")
    if not (pipeline := server.pipeline if scope is None else server.scopes.indexed(str(scope))[0]):
        return 404, {"error": "That scope holds no documents. POST some to /scopes/NAME first."}
    try:
        return 200, pipeline.answer(request["q"], knobs, history)
    except KnobError as error:
        return 400, {"error": str(error)}
    except ModelError as error:
        return 502, {"error": str(error)}
