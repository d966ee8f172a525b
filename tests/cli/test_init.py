"""`init` turns a service of any usual shape into a working gate."""

import json
import subprocess
from pathlib import Path
from urllib.parse import unquote

import pytest

from calling import item, right

TOKEN = "sk-0123456789abcdef"


def known(question):
    """The item's number, or 0 for a question that has no answer."""
    return n if str(question).startswith("What is the code") and (n := item({"q": question})) % 5 else 0


def own_words(request):
    if "query" not in request:
        return 400, {"error": "query is required"}
    n = known(request["query"])
    text = f"The code is {1000 + n}." if n else "Sorry, I couldn't find that in the manuals."
    return {"data": {"answer": text, "sources": [{"doc_id": f"d{n}", "score": 0.9}] * bool(n)}}


def nested_with_a_flag(request):
    if "body" not in request:
        return 422, {"detail": [{"loc": ["body", "body", "user_turn"], "msg": "Field required"}]}
    n = known(request["body"]["user_turn"])
    return {"output": f"It is {1000 + n} [2]." if n else "Hm.", "answered": bool(n), "hits": ["x", f"d{n}"]}


def ignores_unknown_fields(request):
    n = known(request.get("prompt", ""))
    return {"result": f"{1000 + n}" if n else "I don't know.", "references": [f"d{n}"] * bool(n)}


def needs_a_session(request):
    if missing := [key for key in ("session", "user_text") if key not in request]:
        return 422, {"detail": [{"loc": ["body", key], "msg": "Field required"} for key in missing]}
    return own_words({"query": request["user_text"]})


def thinks_aloud_and_has_one_source(request):
    if not isinstance(asked := request.get("input"), dict) or "text" not in asked:
        return 400, b"no"
    n = known(asked["text"])
    return {"reasoning_text": "Let me see. " * 9, "reply": f"{1000 + n}" if n else "I don't know.", "source": f"d{n}"}


def takes_a_get(request):
    return (405, b"") if isinstance(request, dict) else own_words({"query": unquote(request.partition("=")[2])})


def streams(request):
    n = known(request.get("question", ""))
    pieces = ["The code", " is ", str(1000 + n)] if n else ["I do not", " know."]
    events = [
        *({"type": "token", "token": piece} for piece in pieces),
        {"type": "done", "sources": [f"d{n}"] * bool(n)},
    ]
    head = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n"
    return lambda file: file.write((head + "".join(f"data: {json.dumps(event)}\n\n" for event in events)).encode())


@pytest.fixture(autouse=True)
def no_packing(monkeypatch, request):
    """Only one test runs the packed copy, so the others are spared the time."""
    if "planted" not in request.node.name:
        monkeypatch.setattr("goldgate.cli.single_file.single_file", lambda _: b"")


@pytest.mark.parametrize(
    "service",
    [
        *(right, own_words, nested_with_a_flag, ignores_unknown_fields, streams),
        *(needs_a_session, thinks_aloud_and_has_one_source, takes_a_get),
    ],
)
def test_the_gate_that_it_writes_passes_a_good_service(goldgate, serve, gold, service):
    url = serve(service) + "?q={{question}}" * (service is takes_a_get)
    assert goldgate("init", "--http", url, "--gold", gold.name).code == 0
    result = goldgate("sweep", "--rps", 500).result
    assert (result["pass"], result["precision"], result["chr"], result["under"]) == (True, 1, 1, 0)


@pytest.mark.parametrize("status", [404, 501])
def test_a_get_is_tried_however_the_server_turns_down_a_post(goldgate, serve, gold, status):
    url = serve(lambda request: (status, b"") if isinstance(request, dict) else takes_a_get(request))
    assert goldgate("init", "--http", url + "?q={{question}}", "--gold", gold.name).code == 0
    assert 'method: "GET"' in Path("goldgate.yaml").read_text(encoding="utf-8")


def test_a_planted_regression_turns_the_job_red_and_the_report_shows_it(goldgate, serve, gold, monkeypatch):
    monkeypatch.setenv("TOKEN", TOKEN)
    broken = []
    url = serve(
        lambda request: json.dumps(own_words(request)).replace("is 10", "is not 10").encode()
        if broken
        else own_words(request)
    )
    goldgate("init", "--http", url, "--gold", gold.name, "--header", "Authorization: Bearer ${TOKEN}", "--ci", "shell")

    def job():
        return subprocess.run(["./goldgate.sh", "--rps", "500"], capture_output=True).returncode

    assert job() == 0
    broken.append(True)
    assert job() == 1
    assert "<mark>not 1001</mark>" in Path("runs/report.html").read_text(encoding="utf-8")
    Path("goldgate.yaml").unlink()
    assert job() == 2, "the demo must not stand in for the service"


def test_a_made_up_answer_is_never_taken_for_a_refusal(goldgate, serve, gold):
    url = serve(lambda request: {"answer": f"The code is {1000 + known(request.get('query', ''))}.", "sources": []})
    assert 'has no answer, and got "The code is 1000."' in goldgate("init", "--http", url, "--gold", gold.name).said
    assert goldgate("sweep", "--rps", 500).result["under"] == 1


def test_a_literal_secret_is_not_written(goldgate, serve, tmp_path):
    init = goldgate("init", "--http", f"{serve(own_words)}?key={TOKEN}", "--header", f"Authorization: Bearer {TOKEN}")
    written = "".join(path.read_text() for path in tmp_path.rglob("*") if path.is_file())
    assert TOKEN not in written + init.said
    assert "GOLDGATE_TOKEN: ${{ secrets.GOLDGATE_TOKEN }}" in written
    assert "Export it as GOLDGATE_URL" in init.said


def test_it_overwrites_nothing(goldgate, tmp_path):
    goldgate("init", "--ci", "gitlab")
    assert goldgate("gold", "check", "gold/questions.csv").code == 0
    assert "no system is named" in goldgate("sweep").said
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    for path in files:
        path.write_text("mine")
    assert goldgate("init", "--ci", "gitlab").code == 0
    assert [path.read_text() for path in files] == ["mine"] * 5
    assert Path("goldgate.gitlab-ci.yml").exists()


def test_a_service_that_refuses_the_token_leaves_nothing_to_undo(goldgate, serve, tmp_path):
    init = goldgate("init", "--http", serve(lambda _: (401, b"")))
    assert (init.code, list(tmp_path.iterdir())) == (3, [])
    assert "Give the credentials" in init.said


def test_a_reply_that_cannot_be_read_is_shown_before_any_complaint(goldgate, serve):
    url = serve(lambda request: b"<html>Log in" if "prompt" in request else (400, b"no"))
    assert "a login page: <html>Log in" in goldgate("init", "--http", url).said


def test_a_second_job_gets_the_secrets_of_the_settings_that_are_there(goldgate):
    Path("goldgate.yml").write_text('header: ["Authorization: Bearer ${TOKEN}"]')
    goldgate("init")
    job = Path(".github/workflows/goldgate.yml").read_text()
    assert "secrets.TOKEN" in job and "--config goldgate.yml" in job and not Path("gold").exists()


def test_a_request_that_cannot_be_guessed(goldgate, serve, gold, tmp_path):
    url = serve(lambda request: own_words(request["a"]) if "a" in request else (400, b"no"))
    init = goldgate("init", "--http", url)
    assert (init.code, Path("goldgate.yaml").exists()) == (3, False) and "--request" in init.said
    assert (
        goldgate("init", "--http", url, "--gold", gold.name, "--request", '{"a": {"query": "{{question}}"}}').code == 0
    )
    assert goldgate("probe").code == 0
