"""`concurrency` and `smoke`, and the list of endpoints that they share with `soak`."""

import json
import time
from pathlib import Path

import pytest

from calling import right
from planted import pooled

BRIEF = ("--vu", 2, "--duration", 0.02)
SOAK = ("--minutes", 0.002, "--idle-minutes", 0, "--pace", 0.01)


def pin(**settings):
    Path("goldgate.json").write_text(json.dumps(settings))


def noting(seen, answer=lambda _: {"status": "ok"}):
    return lambda request: seen.append(request) or answer(request)


def raw(kind, body):
    return lambda file: file.write(f"HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\n\r\n{body}".encode())


def test_a_known_knee_is_found(goldgate, serve):
    flags = ("--vu", "2,12,14", "--duration", 0.05, "--endpoints", "/a", "--transport", "selector")
    result = goldgate("run", "concurrency", "--http", serve(pooled(2, 0.1)), *flags, "--gates", "max_users=12").result
    assert (result["knee"], result["max_users"], result["verdict"]) == (12, 2, "fail")
    assert [level["users"] for level in result["levels"]] == [1, 2, 12, 14]
    assert 10 < result["throughput"] <= 20


def test_one_broken_endpoint_fails_the_run(goldgate, serve):
    url = serve(lambda path: {"error": "overloaded"} if path == "/b" else {})
    outcome = goldgate("run", "concurrency", "--http", url, "--endpoints", "/a,/b", *BRIEF)
    assert (outcome.code, outcome.result["error_rate"], outcome.result["max_users"]) == (1, 1, 0)
    assert "/b with 1 user: error_rate is 1.000" in outcome.said


def test_a_target_that_is_down_is_invalid(goldgate, serve):
    outcome = goldgate("run", "concurrency", "--http", serve(lambda _: (502, b"")), "--endpoints", "/a", *BRIEF)
    assert (outcome.code, outcome.result["max_users"], outcome.result["p95"]) == (3, None, "unmeasured")


@pytest.mark.parametrize(
    ("call", "asked"),
    [
        (("concurrency", *BRIEF), False),
        (("concurrency", *BRIEF, "--include-models"), True),
        (("smoke",), False),
        (("smoke", "--include-models"), True),
        (("soak", *SOAK), False),
    ],
)
def test_a_model_is_called_only_when_asked_for(goldgate, serve, gold, call, asked):
    seen = []
    ask = {"url": "/ask", "request": {"q": "{{question}}"}, "model": True}
    pin(http=serve(noting(seen)), endpoints=["/health", ask], sweep={"gold": str(gold)})
    outcome = goldgate("run", *call)
    questions = [request["q"] for request in seen if request != "/health"]
    assert "/health" in seen and bool(questions) == asked and all("code of item" in q for q in questions)
    assert ("Left out as model-backed: POST /ask" in outcome.said) != asked


@pytest.mark.parametrize("name", ["concurrency", "soak", "smoke"])
def test_a_pinned_pipeline_is_not_loaded_by_accident(goldgate, serve, name):
    seen = []
    pin(http=serve(noting(seen)))
    outcome = goldgate("run", name)
    assert (outcome.code, seen) == (2, []) and "may spend model quota" in outcome.said


def test_a_plain_url_is_a_pipeline_unless_it_takes_no_questions(goldgate, serve, gold):
    pipeline = goldgate("run", "concurrency", "--http", serve(right), "--gold", gold, *BRIEF)
    assert (pipeline.code, list(pipeline.result["knees"])) == (0, ["pipeline"])
    url = serve(lambda request: (405, b"") if isinstance(request, dict) else {"status": "ok"})
    page = goldgate("run", "concurrency", "--http", url, *BRIEF)
    assert page.code == 0 and "called with GET" in page.said
    assert goldgate("run", "concurrency", "--http", url, "--gold", gold, *BRIEF).code == 3


def test_with_no_arguments_the_demo_is_checked(goldgate):
    result = goldgate("run", "smoke").result
    assert (result["checks_passed"], result["conditions"]["demo"]) == (1, True)


HEALTH = {"status": "ok", "db": {"up": True, "hosts": ["a"]}}


@pytest.mark.parametrize(
    ("check", "answer", "reason"),
    [
        ({"expect": {"status": "ok", "db.up": True, "db.hosts[0]": "*"}}, HEALTH, ""),
        ({"expect": {"db.up": 1}}, HEALTH, "db.up should be 1, and is true"),
        ({"expect": {"db.name": "*"}}, HEALTH, "db.name should be some value, and is missing"),
        ({"expect": {"status": "ok"}}, b"<html>Hello</html>", "not JSON"),
        ({}, b"<html>Hello</html>", ""),
        ({"request": {}}, b"<html>Hello</html>", "is an HTML page"),
        ({}, b'<form><input type="password"></form>', "a login page"),
        ({}, {"error": "overloaded"}, "error reply"),
        ({}, {"error": None}, ""),
        ({}, raw("text/event-stream", 'data: {"text": "a"}\n\ndata: {"error": "quota"}\n\n'), "quota"),
        ({}, (503, b"starting"), "http 503: starting"),
        ({"status": [401, 403]}, (401, {"error": "no token"}), ""),
        ({"status": 401}, HEALTH, "http 200: expected 401"),
        ({"max_ms": 0.001}, HEALTH, "over its max_ms"),
    ],
)
def test_a_check(goldgate, serve, check, answer, reason):
    pin(http=serve(lambda _: answer), smoke={"checks": [{"url": "/a", "max_ms": 60_000, **check}]})
    outcome = goldgate("run", "smoke")
    assert outcome.code == bool(reason) and reason in outcome.result["checks"][0]["reason"]


def test_checks_are_reported_by_layer(goldgate, serve):
    checks = [{"url": f"/{n}", "layer": layer} for n, layer in enumerate(["api", "data", "api"])]
    pin(http=serve(lambda path: (500, b"") if path == "/2" else {}), smoke={"checks": checks})
    outcome = goldgate("run", "smoke")
    assert [(row["layer"], row["status"]) for row in outcome.result["layers"]] == [
        ("api", "1 of 2"),
        ("data", "1 of 1"),
    ]
    assert "2 of 3 checks passed" in outcome.said


def test_credentials_reach_only_their_own_host_and_no_file(goldgate, serve, monkeypatch):
    from goldgate.targets.http import threaded

    sent, submit = {}, threaded.ThreadedTransport.submit
    monkeypatch.setattr(
        threaded.ThreadedTransport, "submit", lambda *call: sent.update({call[2].url: call[2].headers}) or submit(*call)
    )
    home, other = serve(lambda path: (500, f"bad key in {path}: s3cret-token".encode())), serve(lambda _: {})
    pin(http=home, header={"Authorization": "Bearer s3cret-token"}, endpoints=["/a?key=s3cret-key", other])
    outcome = goldgate("run", "smoke")
    assert ["Authorization" in headers for headers in sent.values()] == [True, False]
    assert "bad key" in outcome.said and "s3cret" not in outcome.said
    assert not any("s3cret" in path.read_text() for path in Path("runs").rglob("*.json*"))


@pytest.mark.parametrize(
    ("endpoints", "message"),
    [
        ([], "List paths such as /health"),
        (["health"], 'Entry 1 needs a "url"'),
        (["/a", "/a?x=1"], "Entries 1 and 2 have the same name"),
        ([{"url": "/a", "modle": True}], 'Did you mean "model"?'),
        ([{"url": "/a", "status": 302}], "Redirects are followed"),
        ([{"url": "/a", "model": True}], "Every endpoint is marked as model-backed"),
        (["/a"], "no service is named"),
    ],
)
def test_a_wrong_list_is_explained(goldgate, endpoints, message):
    pin(endpoints=endpoints)
    outcome = goldgate("run", "concurrency")
    assert outcome.code == 2 and message in outcome.said


def test_a_user_whose_request_cannot_leave_does_not_spin(goldgate, serve):
    url = serve(lambda _: time.sleep(0.05) or {})
    flags = ("--vu", 2, "--duration", 0.2, "--max-in-flight", 1)
    result = goldgate("run", "concurrency", "--http", url, "--endpoints", "/health", *flags).result
    assert 0 < result["failed"] <= 4
