"""A broken system must not pass, whether CI reads the exit code or the JSON."""

import signal
import socket
import threading
import time

import pytest

from calling import finish, gold_rows, item, read_rows, reply, right, spawn, wait_for, write_rows
from recipe import assert_red, is_green, jq_passes, run_recipe


@pytest.fixture
def good_run(goldgate, serve, gold):
    assert goldgate("sweep", "--gold", gold, "--http", serve(right), "--rps", 500).code == 0


@pytest.fixture
def dead_url():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/"


def assert_score_invalid(goldgate, gold):
    score = goldgate("score", "--gold", gold, "--trace", "runs/trace.jsonl")
    assert (score.code, score.result["verdict"], score.result["precision"]) == (3, "invalid", None)
    assert not jq_passes(".under <= 0.05", score.out)


def test_a_good_system_is_green(goldgate, serve, gold):
    steps = run_recipe(goldgate, gold, "--http", serve(right))
    assert [step.code for step in steps] == [0, 0, 0]
    assert is_green(steps)


def test_refusing_everything(goldgate, serve, gold):
    steps = run_recipe(goldgate, gold, "--http", serve(lambda _: reply("not in context")))
    assert_red(steps)
    assert (steps[2].code, steps[2].result["over"], steps[2].result["precision"]) == (1, 1, None)


def test_answering_the_unanswerable(goldgate, serve, gold):
    steps = run_recipe(goldgate, gold, "--http", serve(lambda r: right(r) if item(r) % 5 else reply("7", ["d1"])))
    assert_red(steps)
    assert (steps[2].result["under"], steps[2].result["precision"], steps[2].result["chr"]) == (1, 0.8, 0.8)


def test_down_after_a_good_run(goldgate, gold, good_run, dead_url):
    steps = run_recipe(goldgate, gold, "--http", dead_url)
    assert_red(steps)
    assert [(step.code, step.result["verdict"]) for step in steps] == [(3, "invalid")] * 3
    assert "Start the service" in steps[0].said


def test_right_before_and_wrong_now(goldgate, serve, gold, good_run):
    steps = run_recipe(goldgate, gold, "--http", serve(lambda r: reply("It is 7.", [f"d{item(r)}"])))
    assert_red(steps)
    assert steps[2].result["precision"] == 0


@pytest.mark.parametrize("answered", [0, 8])
def test_killed_after_a_good_run(goldgate, serve, gold, good_run, tmp_path, answered):
    seen, release = [], threading.Event()

    def stalls(request):
        seen.append(request)
        if len(seen) > answered:
            release.wait(30)
        return right(request)

    process = spawn("sweep", "--gold", gold, "--http", serve(stalls), "--rps", 200)
    wait_for(lambda: len(seen) > answered and len(read_rows("runs/trace.jsonl")) >= 20 + answered)
    process.send_signal(signal.SIGKILL)
    finish(process)
    release.set()
    assert_score_invalid(goldgate, gold)
    assert len(read_rows(max(tmp_path.glob("runs/*/records.jsonl"), key=lambda path: path.stat().st_size))) == 20
    assert goldgate("sweep", "--gold", gold, "--http", serve(right), "--rps", 500).code == 0
    assert goldgate("score").code == 0


def test_never_ready_after_a_good_run(goldgate, gold, good_run, dead_url):
    sweep = goldgate("sweep", "--gold", gold, "--http", dead_url, "--wait-ready", 0.05)
    assert (sweep.code, sweep.result["p95"]) == (3, "unmeasured")
    assert "not ready" in sweep.said
    assert_score_invalid(goldgate, gold)


@pytest.mark.parametrize(
    "wrong", [["--http", ""], ["--rsp", "5"], ["--pipeline", "gone.py:f"], ["--config", "no.yaml"]]
)
def test_a_wrong_call_after_a_good_run(goldgate, gold, good_run, wrong):
    assert goldgate("sweep", "--gold", gold, *wrong).code == 2
    assert_score_invalid(goldgate, gold)


@pytest.mark.parametrize(
    ("body", "cause"),
    [("time.sleep(60)", "timeout"), ("os._exit(1)", "crash"), ("ctypes.PyDLL(None).sleep(60)", "timeout")],
)
def test_a_function_that_hangs_or_crashes(goldgate, gold, tmp_path, body, cause):
    (tmp_path / "rag.py").write_text(f"import ctypes, os, time\ndef f(question, knobs):\n    {body}\n")
    limit = 0.1 if cause == "timeout" else 30
    sweep = goldgate("sweep", "--gold", gold, "--pipeline", "rag.py:f", "--rps", 500, "--timeout", limit)
    assert (sweep.code, sweep.result["failed"], sweep.result["samples"]) == (3, 20, 20)
    assert {row["error"].split(":")[0] for row in read_rows("runs/trace.jsonl")} == {cause}
    assert not jq_passes(".p95 <= 2000", sweep.out)


@pytest.mark.parametrize(
    "body",
    [
        {"error": "overloaded"},
        None,
        b"<html>Sign in</html>",
        b'{"answer_json": {"claim": "1001", "citations": []}, "retrieved_ids": [], "stage_ms": {"llm": NaN}}',
    ],
)
def test_status_200_without_an_answer(goldgate, serve, gold, body):
    steps = run_recipe(goldgate, gold, "--http", serve(lambda _: body))
    assert_red(steps)
    assert (steps[0].result["failed"], steps[0].result["validity"]) == (30, "INVALID")


def test_failing_on_the_hard_questions(goldgate, serve, gold):
    url = serve(lambda r: (500, b"") if item(r) in (3, 7) else right(r))
    assert_red(run_recipe(goldgate, gold, "--http", url))
    result = goldgate("sweep", "--gold", gold, "--http", url, "--rps", 500).result
    assert (result["failed"], result["verdict"], result["precision"]) == (2, "invalid", None)
    assert result["metrics"]["precision"]["value"] == 1


def test_wrong_under_one_configuration(goldgate, serve, tmp_path):
    gold = write_rows(tmp_path / "g.jsonl", gold_rows(30))
    url = serve(lambda r: reply("Blue.", ["d1"]) if r["knobs"]["k_lex"] == 20 else right(r))
    assert_red(run_recipe(goldgate, gold, "--http", url, "--knobs", "builtin"))
    sweep = goldgate("sweep", "--gold", gold, "--http", url, "--knobs", "builtin", "--rps", 600)
    assert [(cell["verdict"], cell["coverage"]) for cell in sweep.result["cells"]] == [
        ("pass", 1),
        ("fail", 1),
        ("pass", 1),
    ]
    assert (sweep.code, sweep.result["precision"]) == (1, 0)


def test_wrong_only_after_row_30(goldgate, serve, tmp_path):
    gold = write_rows(tmp_path / "g.jsonl", gold_rows(400))
    steps = run_recipe(goldgate, gold, "--http", serve(lambda r: right(r) if item(r) <= 30 else reply("7", ["d1"])))
    assert_red(steps)
    assert steps[0].code == 1


@pytest.mark.parametrize(
    ("cites", "reason"),
    [
        (lambda i: reply(str(1000 + i), [f"d{n}" for n in range(100)]), "cites 100 documents"),
        (lambda i: reply(str(1000 + i), [f"d{i}", "x"], [f"d{i}"]), "cites x, which was not retrieved"),
    ],
)
def test_citing_too_much(goldgate, serve, gold, cites, reason):
    steps = run_recipe(goldgate, gold, "--http", serve(lambda r: cites(item(r)) if item(r) % 5 else right(r)))
    assert_red(steps)
    assert steps[2].result["chr"] == 0
    assert reason in steps[2].result["misses"][0]["reason"]


def test_a_service_that_takes_one_at_a_time_still_gets_the_rate(goldgate, serve, gold):
    """No request is answered until all have come, which a sender that waited for replies would never bring about."""
    everyone, turn = threading.Barrier(20), threading.Lock()

    def queued(request):
        everyone.wait(20)
        with turn:
            time.sleep(0.01)
        return right(request)

    sweep = goldgate("sweep", "--gold", gold, "--http", serve(queued), "--rps", 500, "--gates", "p95=100")
    assert (sweep.code, sweep.result["failed"], sweep.result["peak_in_flight"]) == (1, 0, 20)
    assert sweep.result["p95"] > 150


def test_a_reply_that_trickles(goldgate, serve, gold):
    def trickle(file):
        file.write(b"HTTP/1.1 200 OK\r\nContent-Length: 1000\r\n\r\n")
        for _ in range(1000):
            file.write(b" ")
            time.sleep(0.02)

    sweep = goldgate("sweep", "--gold", gold, "--http", serve(lambda _: trickle), "--rps", 500, "--timeout", 0.15)
    assert (sweep.code, sweep.result["failed"], sweep.result["metrics"]["p50"]["value"]) == (3, 20, 150)


def test_an_empty_gold_file(goldgate, serve, tmp_path):
    steps = run_recipe(goldgate, write_rows(tmp_path / "g.jsonl", []), "--http", serve(right))
    assert [step.code for step in steps] == [2, 2, 2]
    assert not any(jq_passes(".p95 <= 2000", step.out) for step in steps)


def test_a_gate_on_a_misspelt_figure(goldgate):
    sweep = goldgate("sweep", "--gates", "precison=0.9")
    assert (sweep.code, sweep.result["verdict"], sweep.result["p95"]) == (2, "error", "unmeasured")
    assert 'Did you mean "precision"?' in sweep.said


def test_nan_in_a_trace(goldgate, gold, tmp_path):
    rows = [{"qid": row["qid"], "q": row["question"], **right({"q": row["question"]})} for row in gold_rows()]
    rows[0]["answer_json"]["claim"] = float("nan")
    score = goldgate("score", "--gold", gold, "--trace", write_rows(tmp_path / "t.jsonl", rows))
    assert (score.code, score.result["failed"], score.result["precision"]) == (3, 1, None)


def test_own_gold_without_a_target_never_runs_the_demo(goldgate, gold):
    sweep = goldgate("sweep", "--gold", gold)
    assert sweep.code == 2
    assert "no system is named" in sweep.said


@pytest.mark.parametrize("fault", ["wrong", "fails", "not asked"])
def test_one_must_pass_question_fails_the_run(goldgate, serve, tmp_path, fault):
    key = range(1, 200) if fault == "not asked" else [7]
    gold = write_rows(tmp_path / "g.jsonl", [row | {"must_pass": n in key} for n, row in enumerate(gold_rows(200), 1)])
    bad = {"wrong": reply("7", ["d7"]), "fails": (500, b"")}.get(fault)
    url = serve(lambda r: bad if bad and item(r) == 7 else right(r))
    sweep = goldgate("sweep", "--gold", gold, "--http", url, "--rps", 1000, "--duration", 0.11)
    assert (sweep.code, [gate["metric"] for gate in sweep.result["gates"] if gate["status"] == "fail"]) == (
        1,
        ["must_pass_missed"],
    )
    assert sweep.result["misses"][0]["must_pass"]
