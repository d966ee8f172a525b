"""What a sweep sends, what it writes, and what it chooses."""

import csv
import json
import time
from collections import Counter
from pathlib import Path

import pytest

from calling import ROOT, gold_rows, item, read_rows, reply, right, write_rows


def test_the_demo_passes_and_says_that_it_is_the_demo(goldgate):
    sweep = goldgate("sweep", "--gold", ROOT / "ProblemMap/eval/gold.jsonl", "--rps", 200, "--gates", "p95=60000")
    result = sweep.result
    assert (sweep.code, result["conditions"]["demo"], result["samples"], result["coverage"]) == (0, True, 180, 1)
    assert len({cell["precision"] for cell in result["cells"]}) == 3
    assert set(result["cells"][0]["stage_ms"]) == {"retrieval", "rerank", "llm", "guard"}
    assert "This is the built-in demo" in sweep.said
    assert "180 requests, about 0.9 s" in sweep.said
    assert json.loads(Path("runs", result["run_id"], "result.json").read_text()) == result
    assert max(map(len, sweep.err.splitlines())) <= 80


def test_the_first_step_of_the_standard_recipe_has_enough_right_answers_on_the_demo(goldgate):
    assert goldgate("sweep", "--rps", 200, "--duration", 0.15, "--gates", "p95=60000").code == 0


def test_the_shared_files(goldgate, serve, tmp_path):
    gold = write_rows(tmp_path / "g.jsonl", [gold_rows()[0] | {"qid": "=1+1"}, gold_rows()[1]])
    url = serve(lambda r: right(r) | {"stage_ms": {"llm": 3}} if item(r) == 1 else (503, b"busy"))
    for _ in range(2):
        goldgate("sweep", "--gold", gold, "--http", url, "--rps", 100)
    rows = read_rows("runs/trace.jsonl")
    assert " ".join(rows[0]).startswith("qid q retrieved_ids answer_json run_id ts knobs rps e2e_ms stage_ms error")
    assert Counter(row["error"] and row["error"][:8] for row in rows) == {None: 2, "http 503": 2}
    text = Path("runs/latency.csv").read_text()
    assert text.startswith("ts,qid,e2e_ms,retrieval_ms,rerank_ms,llm_ms,guard_ms,knobs")
    table = list(csv.DictReader(text.splitlines()))
    assert Counter((row["qid"], row["llm_ms"]) for row in table) == {("'=1+1", "3"): 2, ("q2", ""): 2}
    assert json.loads(table[0]["knobs"])["k_lex"] == 40
    assert abs(float(table[0]["ts"]) - time.time()) < 600


def test_a_grid_of_the_users_own_knobs_at_two_rates(goldgate, serve, gold):
    Path("knobs.yaml").write_text("model: [a, b]\ntemperature: [0]\n")
    flags = ("--knobs", "knobs.yaml", "--rps", "400,800", "--gates", "p95@800rps=0.001")
    sweep = goldgate("sweep", "--gold", gold, "--http", serve(right), *flags)
    cells = [(cell["knobs"]["model"], cell["rps"], cell["verdict"]) for cell in sweep.result["cells"]]
    assert cells == [("a", 400, "pass"), ("b", 400, "pass"), ("a", 800, "fail"), ("b", 800, "fail")]
    assert (sweep.code, sweep.result["samples"], sweep.result["answerable"]) == (1, 80, 16)


def test_warm_up_is_apart(goldgate, serve, gold):
    seen = []

    def cold(request):
        seen.append(request)
        return (503, b"") if len(seen) <= 3 else right(request)

    result = goldgate("sweep", "--gold", gold, "--http", serve(cold), "--rps", 500, "--warmup", 3).result
    assert (result["pass"], result["samples"], result["failed"], result["warmup"]["failed"]) == (True, 20, 0, 3)
    assert goldgate("score").result["samples"] == 20


def test_waiting_for_a_service_that_is_starting(goldgate, serve, gold):
    replies = iter([(503, b"loading")])
    url = serve(lambda request: next(replies, None) or right(request))
    assert goldgate("sweep", "--gold", gold, "--http", url, "--rps", 500, "--wait-ready", 30).result["failed"] == 0


def test_a_short_run_says_what_it_left_out(goldgate, serve, gold):
    sweep = goldgate("sweep", "--gold", gold, "--http", serve(right), "--rps", 500, "--duration", 0.01)
    assert (sweep.code, sweep.result["coverage"], sweep.result["unanswerable"]) == (0, 0.25, 1)
    assert "room for 5 of 20 questions" in sweep.said


def test_strict_says_how_many_samples_it_needs(goldgate, serve, gold):
    sweep = goldgate("sweep", "--gold", gold, "--http", serve(right), "--rps", 500, "--strict")
    needs = {gate["metric"]: gate.get("needs") for gate in sweep.result["gates"]}
    assert (sweep.code, needs) == (1, {"precision": None, "chr": None, "under": 73, "over": 35, "p95": 59})


def test_another_provider_is_suspect(goldgate, serve, gold):
    url = serve(lambda r: right(r) | {"provider": "spare" if item(r) == 2 else "main"})
    sweep = goldgate("sweep", "--gold", gold, "--http", url, "--rps", 500, "--pin-provider", "main")
    assert (sweep.code, sweep.result["validity"]) == (0, "SUSPECT")
    assert "(spare: 1). Turn off the fallback" in sweep.said
    unnamed = goldgate("sweep", "--gold", gold, "--http", serve(right), "--rps", 500, "--pin-provider", "main")
    assert "Set reply.provider" in unnamed.said


@pytest.mark.parametrize(("gates", "code", "chosen"), [("p95=60000", 0, {"v": "best"}), ("precision=1,p95=0", 1, None)])
def test_select_and_a_score_that_follows_it(goldgate, serve, gold, gates, code, chosen):
    Path("knobs.json").write_text('{"v": ["wrong", "best", "good", "down"]}')

    def answer(request):
        version = request["knobs"]["v"]
        if version == "wrong" or (version, item(request)) == ("good", 1):
            return reply("7", ["d1"])
        return (500, b"") if version == "down" and chosen else right(request)

    flags = ("--knobs", "knobs.json", "--rps", 800, "--select", "batch", "--gates", gates)
    for outcome in (goldgate("sweep", "--gold", gold, "--http", serve(answer), *flags), goldgate("score")):
        selected = outcome.result["selected"]
        assert (outcome.code, selected and selected["knobs"]) == (code, chosen)
        assert (outcome.result["precision"], outcome.result["samples"]) == ((1, 20) if chosen else (0, 80))


def test_a_secret_is_in_no_file_and_no_message(goldgate, serve, gold, monkeypatch, tmp_path):
    monkeypatch.setenv("TOKEN", "sk-0123456789abcdef")
    url = serve(lambda _: (401, {"error": "bad sk-0123456789abcdef or hunter2hunter2"})) + "?api_key=hunter2hunter2"
    call = ("--gold", gold, "--http", url, "--header", "Authorization: Bearer ${TOKEN}")
    said = goldgate("sweep", *call, "--rps", 500).said + goldgate("probe", *call).said
    written = "".join(path.read_text(errors="replace") for path in tmp_path.glob("runs/**/*") if path.is_file())
    assert "http 401" in said
    assert not any(secret in said + written for secret in ("0123456789abcdef", "hunter2"))


def test_quick_failures_are_not_called_a_slow_tail(goldgate, serve, gold):
    url = serve(lambda request: (500, b"") if item(request) < 3 else right(request))
    result = goldgate("sweep", "--gold", gold, "--http", url, "--rps", 800, "--max-error-rate", 0.2).result
    assert result["reasons"][0].endswith("failed requests count as slowest, at --timeout.")
    assert [diagnosis["code"] for diagnosis in result["diagnoses"]] == ["failed-requests"]
