"""The demo over HTTP, alone and in front of a stand-in model server."""

import http.client
import json
import threading
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from goldgate.core.errors import InputError
from goldgate.demo.server import MAX_BODY_BYTES, make_server

QUESTION = {"q": "What is the capacity of T-702?", "knobs": {"max_tokens": 50}}
KEY = "sk-not-a-real-key"


def completion(content, finish_reason="stop"):
    return {"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.path, self.headers["Authorization"], body))
        status, reply = self.server.reply(body) if callable(self.server.reply) else self.server.reply
        if status:
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def serve():
    """Runs a server until the test ends, and gives a connection to it."""
    with ExitStack() as stack:

        def start(server):
            stack.enter_context(server)
            threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
            stack.callback(server.shutdown)
            return stack.enter_context(closing(http.client.HTTPConnection(*server.server_address, timeout=10)))

        yield start


@pytest.fixture
def model(serve, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    server.seen, server.reply = [], (200, completion(" Its capacity is 600 m3.\n"))
    server.url = f"http://127.0.0.1:{server.server_port}"
    serve(server)
    return server


def ask(connection, body=QUESTION, method="POST", path="/ask", headers=None):
    connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers or {})
    response = connection.getresponse()
    return response.status, json.loads(response.read())


def test_one_connection_serves_health_a_bad_request_and_an_answer(serve):
    connection = serve(make_server(0, None, None))
    assert ask(connection, None, "GET", "/health") == (200, {"status": "ok"})
    first_socket = connection.sock
    assert ask(connection, {})[0] == 400
    status, reply = ask(connection)
    assert (status, reply["answer_json"]["citations"]) == (200, ["MAN-T702#1"])
    assert connection.sock is first_socket is not None


def test_it_serves_another_corpus(serve, tmp_path):
    corpus = tmp_path / "corpus.jsonl"
    corpus.write_text('{"id": 1, "text": "Otters eat fish."}')
    reply = ask(serve(make_server(0, corpus, None)), {"q": "What do otters eat?"})[1]
    assert reply["answer_json"] == {"claim": "Otters eat fish.", "citations": ["1"]}


def test_bad_requests_get_json_errors(serve):
    connection = serve(make_server(0, None, None))
    for request, status, message in [
        ({"body": b"{"}, 400, "not JSON"),
        ({"body": b"\xff"}, 400, "not JSON in UTF-8"),
        ({"body": b"[]"}, 400, 'no text under "q"'),
        ({"body": {"q": "a", "knobs": []}}, 400, '"knobs" is not an object'),
        ({"body": {"q": "a", "knobs": {"knee": 1}}}, 400, 'The knob "knee"'),
        ({"body": None, "headers": {"Content-Length": "-1"}}, 411, "Content-Length"),
        ({"body": None, "headers": {"Content-Length": str(MAX_BODY_BYTES + 1)}}, 413, "over the limit"),
        ({"body": None, "method": "GET"}, 404, "POST a JSON object"),
        ({"body": None, "method": "PUT"}, 501, "PUT"),
    ]:
        answered, reply = ask(connection, **request)
        assert (answered, message in reply["error"]) == (status, True), request


def test_a_client_that_hangs_up_leaves_no_traceback_but_a_bug_does(capsys):
    with make_server(0, None, None) as server:
        for error, is_printed in [(BrokenPipeError, False), (ConnectionResetError, False), (KeyError, True)]:
            try:
                raise error
            except error:
                server.handle_error(None, ("127.0.0.1", 0))
            assert ("Traceback" in capsys.readouterr().err) == is_printed


def test_a_port_in_use_is_an_input_error(model):
    with pytest.raises(InputError, match="Choose another --port"):
        make_server(model.server_port, None, None)


@pytest.mark.parametrize("suffix", ["", "/v1/", "/v1/chat/completions"])
def test_the_model_writes_the_answer_from_the_context(serve, model, monkeypatch, suffix):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    # A request sent through a proxy would arrive with the whole URL as its path.
    monkeypatch.setenv("http_proxy", model.url)
    monkeypatch.setenv("no_proxy", "")
    reply = ask(serve(make_server(0, None, model.url + suffix, model="tiny")))[1]
    assert reply["answer_json"] == {"claim": "Its capacity is 600 m3.", "citations": ["MAN-T702#1"]}
    assert reply["provider"] == "tiny"
    [(path, authorization, body)] = model.seen
    assert (path, authorization) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert (body["model"], body["temperature"], body["max_tokens"]) == ("tiny", 0, 50)
    assert reply["contexts"][0] in body["messages"][-1]["content"]


def test_a_reasoning_model_is_asked_as_it_says(serve, model):
    def reasoner(body):
        if "max_tokens" in body:
            return 400, {"error": {"message": "'max_tokens' is not supported. Use 'max_completion_tokens' instead."}}
        if "temperature" in body:
            return 400, {"error": {"message": "'temperature' does not support 0 with this model."}}
        return 200, completion("Its capacity is 600 m3.")

    model.reply, connection = reasoner, serve(make_server(0, None, model.url))
    assert [ask(connection)[0] for _ in range(2)] == [200, 200]
    assert [body.get("max_completion_tokens") for *_, body in model.seen] == [None, 50, 50, 50]


def test_the_model_may_refuse(serve, model):
    model.reply = 200, completion("Not in context.")
    assert ask(serve(make_server(0, None, model.url)))[1]["answer_json"] == {"claim": "not in context", "citations": []}


def test_a_failure_of_the_model_is_a_502(serve, model):
    connection = serve(make_server(0, None, model.url))
    for model.reply, message in [
        ((503, {"error": "Loading model"}), 'HTTP 503: {"error": "Loading model"}'),
        ((404, {}), "give --model"),
        ((302, {}), "HTTP 302"),
        ((200, {"error": "overloaded"}), "no finished answer"),
        ((200, completion(None)), "no finished answer"),
        ((200, completion("Its capa", finish_reason=None)), "no finished answer"),
        ((None, None), "did not answer"),
    ]:
        status, reply = ask(connection)
        assert (status, message in reply["error"]) == (502, True), reply


def test_a_key_that_the_model_server_quotes_is_not_passed_on(serve, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    model.reply = 401, {"error": f"Incorrect key: {KEY}"}
    error = ask(serve(make_server(0, None, model.url)))[1]["error"]
    assert "HTTP 401" in error
    assert KEY not in error


@pytest.mark.parametrize(
    "url", ["", "127.0.0.1:80", "http://", "http://127.0.0.1:x", "http://a:b@127.0.0.1", "http://["]
)
def test_a_bad_model_url_is_an_input_error(url):
    with pytest.raises(InputError, match="--llm needs a URL"):
        make_server(0, None, url)
