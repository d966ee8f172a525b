"""What the HTTP target sends, and that its secrets go nowhere else."""

import base64
import json
from urllib.parse import parse_qs, quote, urlsplit

import pytest

from goldgate.core.case import Case
from goldgate.core.errors import InputError
from targets.asking import CASE, ask, said, settings
from targets.servers import ANSWER, whole

AWKWARD = 'Is "a&b=c" {{qid}} ${TOKEN}\r\n\\ 100% 压力?#'
TOKEN = "sk-9f8e/7d6c+5b4a=="


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("TOKEN", TOKEN)
    monkeypatch.setenv("EMPTY", "")
    monkeypatch.setenv("TWO_LINES", "sk-9f8e\r\nX-Other: 1")
    monkeypatch.delenv("UNSET", raising=False)


def test_the_default_request(serve, connect):
    server = serve()
    ask(connect(server.url), AWKWARD, knobs={"k": 5})
    [request] = server.requests
    assert (request.method, request.path, request.json) == ("POST", "/ask", {"q": AWKWARD, "knobs": {"k": 5}})
    assert request.headers["content-type"] == "application/json"
    assert request.headers["host"] == f"127.0.0.1:{server.port}"


def test_a_template_keeps_types_and_never_expands_the_question(serve, connect):
    server = serve()
    template = {"messages": [{"content": "Q: {{question}}"}], "k": "{{knobs.k}}", "key": "${TOKEN}"}
    service = connect(server.url, method="put", request=template)
    for question, k in ((AWKWARD, 5), (AWKWARD, True), (AWKWARD, 1), ("other", 1)):
        ask(service, question, knobs={"k": k})
        request = server.requests[-1]
        assert request.method == "PUT"
        assert repr(request.json) == repr({"messages": [{"content": f"Q: {question}"}], "k": k, "key": TOKEN})


def test_a_url_can_hold_the_question(serve, connect):
    server = serve()
    ask(connect(server.url + "/é x/{{qid}}?text={{question}}", method="GET"), AWKWARD)
    [request] = server.requests
    parts = urlsplit(request.path)
    assert (parts.path, parse_qs(parts.query), request.body) == ("/ask/%C3%A9%20x/q1", {"text": [AWKWARD]}, b"")


def test_headers_replace_the_defaults_and_are_filled_from_the_environment(serve, connect):
    server = serve()
    headers = ["Authorization: Bearer ${TOKEN}", {"content-type": "text/x", "HOST": "rag.invalid", "X-N": 5}]
    ask(connect(server.url, header=headers))
    expected = {"authorization": f"Bearer {TOKEN}", "content-type": "text/x", "host": "rag.invalid", "x-n": "5"}
    assert expected.items() <= server.requests[0].headers.items()


@pytest.mark.parametrize(
    ("url", "values", "message"),
    [
        ("localhost:8000", {}, "not an HTTP address"),
        ("ftp://ann:sk-9f8e@localhost/", {}, "not an HTTP address"),
        ("http://localhost:port/", {}, "not an HTTP address"),
        ("http://{{question}}/", {}, "not an HTTP address"),
        ("http://localhost/?key=${UNSET}", {}, r"\${UNSET}, which is not set"),
        ("http://localhost/", {"header": "X-Key: ${UNSET}"}, r"X-Key uses \${UNSET}"),
        ("http://localhost/", {"header": "X-Key: ${EMPTY}"}, "is empty"),
        ("http://localhost/", {"header": "X-Key: ${TWO_LINES}"}, "line break"),
        ("http://localhost/", {"header": "Bearer sk-9f8e"}, "a name, a colon and a value"),
        ("http://localhost/", {"header": "Content-Length: 5"}, "Remove it"),
        ("http://localhost/", {"request": {"key": "${UNSET}"}}, "not set"),
        ("http://localhost/", {"request": {"q": "{question}"}}, "never holds the question"),
        ("http://localhost/", {"method": "GET"}, "never holds the question"),
        ("http://localhost/", {"request": {"q": "{{question}}"}}, "could not tell them apart"),
        ("http://localhost/", {"request": {"q": "{{q}}", "t": "{{tenant}}"}}, "gold question q1"),
    ],
)
def test_wrong_settings_are_found_before_anything_is_sent(connect, url, values, message):
    cases = [Case("q0", "Why?", extra={"tenant": "a"}), CASE]
    with pytest.raises(InputError, match=message) as caught:
        connect(url, **values).check(cases, [{"k": 1}, {"k": 2}])
    assert "9f8e" not in str(caught.value)


def test_a_login_in_the_url_becomes_a_header(serve, connect):
    server = serve()
    service = connect(server.url.replace("//", "//ann:p%40ss@"))
    ask(service)
    assert server.requests[0].headers["authorization"] == "Basic " + base64.b64encode(b"ann:p@ss").decode()
    assert service.name == server.url


def everything_in(request):
    token = request.headers.get("authorization", "").split()[-1:]
    return json.dumps([request.path, request.headers, request.body.decode(), token]).replace("/", "\\/")


@pytest.mark.parametrize(
    ("url", "values"),
    [
        ("", {"header": "Authorization: Bearer ${TOKEN}"}),
        ("", {"header": f"Authorization: Bearer {TOKEN}"}),
        ("", {"header": f"Cookie: a=1; id={TOKEN}"}),
        ("?key=${TOKEN}", {}),
        (f"?api_key={TOKEN}", {}),
        (f"?sig={quote(TOKEN, safe='')}", {}),
        ("/${TOKEN}/", {}),
        ("/bot12:AAH7d6c0123456789ab/ask", {}),
        ("?AAH7d6c0123456789ab", {}),
        ("", {"request": {"q": "{{q}}", "api_key": TOKEN}}),
    ],
)
def test_a_secret_that_the_server_echoes_is_in_no_record_or_message(serve, connect, url, values):
    def echo(request):
        text = everything_in(request)
        assert "7d6c" in text
        if request.turn:
            return whole({**ANSWER, "answer_json": {"claim": text}})
        # Only the part around the secret, since a failure's text is cut short.
        return whole(text[max(0, text.index("7d6c") - 40) :].encode(), 401)

    service = connect(serve(echo).url + url, **values)
    refused, answered = ask(service), ask(service)
    assert refused.failure.cause == "http 401"
    assert answered.reply
    for text in (said(refused), said(answered), service.name, service.show_request(CASE, {})):
        assert "7d6c" not in text


def test_an_ordinary_header_value_stays_in_the_answer(serve, connect):
    server = serve(whole({**ANSWER, "answer_json": {"claim": "northfield plant"}}))
    assert said(ask(connect(server.url, header="X-Tenant: northfield"))) == "northfield plant"


def test_the_transcript_holds_a_reply_that_could_not_be_read(serve, connect):
    service = connect(serve(whole({"text": "é"})).url)
    ask(service)
    service.transcript = []
    assert "its keys are text" in said(ask(service))
    assert service.transcript == ['{"text": "é"}']


def test_a_target_is_a_url_or_a_function():
    with pytest.raises(InputError, match="Keep one"):
        settings(http="http://localhost/", pipeline="a.py:f")
