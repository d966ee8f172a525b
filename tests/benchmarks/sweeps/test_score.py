"""Which rows of a trace `score` grades, and when it refuses to say anything."""

import shutil
import time
from pathlib import Path

import pytest

from calling import gold_rows, read_rows, reply, right, write_rows

TRACE = Path("runs/trace.jsonl")


def foreign(n=20):
    return [{"qid": row["qid"], "q": row["question"], **right({"q": row["question"]})} for row in gold_rows(n)]


@pytest.fixture
def sweep(goldgate, serve, gold):
    return lambda answer=right, *flags: goldgate("sweep", "--gold", gold, "--http", serve(answer), "--rps", 800, *flags)


def test_run_picks_an_older_sweep(goldgate, sweep):
    good = sweep().result["run_id"]
    sweep(lambda _: reply("not in context"))
    assert (goldgate("score").code, goldgate("score", "--run", good).code) == (1, 0)
    assert goldgate("score", "--trace", f"runs/{good}/records.jsonl").code == 0
    assert goldgate("score", "--run", "nothing").code == 2


@pytest.mark.parametrize(
    ("flag", "value", "remedy"),
    [("--duration", 0.0125, "without --duration"), ("--limit", 10, "without --limit"), ("--shard", "1/2", "merge")],
)
def test_questions_that_a_sweep_never_planned(goldgate, sweep, flag, value, remedy):
    sweep(right, flag, value)
    result = goldgate("score").result
    assert (result["verdict"], result["validity"], result["coverage"]) == ("pass", "SUSPECT", 0.5)
    assert remedy in result["reasons"][-1]


def test_a_doubt_about_the_sweep_that_its_rows_do_not_show(goldgate, sweep):
    sweep(right, "--start-at", int(time.time()) - 5)
    assert "after --start-at" in goldgate("score").result["reasons"][0]


def test_questions_added_since_a_whole_sweep(goldgate, sweep, tmp_path):
    sweep()
    larger = write_rows(tmp_path / "more.jsonl", gold_rows(25))
    assert goldgate("score", "--gold", larger).code == 3
    assert goldgate("score", "--gold", larger, "--allow-partial").result["coverage"] == 0.8


def test_a_later_sweep_that_was_appended_from_another_folder(goldgate, sweep):
    sweep()
    sweep(lambda _: reply("not in context"), "--runs-dir", "other")
    TRACE.write_text(TRACE.read_text() + Path("other/trace.jsonl").read_text())
    assert goldgate("score", "--gold", "gold.jsonl").result["over"] == 1


def test_rows_that_were_taken_out(goldgate, sweep):
    sweep()
    write_rows(TRACE, read_rows(TRACE)[1:])
    assert "it has 19 of its 20 rows" in goldgate("score", "--allow-partial").said


@pytest.mark.parametrize(("rows", "validity"), [(40, "SUSPECT"), (39, "INVALID"), (21, "INVALID")])
def test_a_trace_that_travelled_alone(goldgate, sweep, gold, rows, validity):
    sweep()
    sweep()
    write_rows("copy.jsonl", read_rows(TRACE)[:rows])
    shutil.rmtree("runs")
    assert goldgate("score", "--gold", gold, "--trace", "copy.jsonl").result["validity"] == validity


def test_half_a_line_from_a_kill_spoils_no_later_sweep(goldgate, sweep):
    sweep()
    TRACE.write_bytes(TRACE.read_bytes()[:-200])
    assert goldgate("score").code == 3
    sweep()
    assert goldgate("score").code == 0


def test_a_newer_format_is_refused(goldgate, sweep):
    sweep()
    write_rows(TRACE, [row | {"goldgate": 99} for row in read_rows(TRACE)])
    score = goldgate("score")
    assert score.code == 2
    assert "Upgrade goldgate" in score.said


def test_another_tools_trace_by_each_last_row(goldgate, gold):
    wrong = [row | reply("7", ["d1"]) for row in foreign()]
    for rows, precision in ((wrong + foreign(), 1), (foreign() + wrong, 0)):
        result = goldgate("score", "--gold", gold, "--trace", write_rows("t.jsonl", rows)).result
        assert (result["precision"], result["samples"], result["p95"]) == (precision, 20, "unmeasured")


def test_missing_questions_in_another_tools_trace(goldgate, gold):
    call = ("score", "--gold", gold, "--trace", write_rows("t.jsonl", foreign(15)))
    assert goldgate(*call).code == 3
    partial = goldgate(*call, "--allow-partial")
    assert (partial.code, partial.result["validity"], partial.result["coverage"]) == (0, "SUSPECT", 0.75)


def test_our_old_rows_never_fill_in_for_another_tools(goldgate, sweep, gold):
    sweep()
    write_rows(TRACE, read_rows(TRACE) + foreign(5))
    score = goldgate("score", "--gold", gold)
    assert (score.code, score.result["samples"]) == (3, 5)


def test_another_tools_old_rows_never_hide_a_dead_sweep(goldgate, gold):
    write_rows(TRACE, foreign())
    assert goldgate("score", "--gold", gold).code == 0
    assert goldgate("sweep", "--gold", gold, "--http", "").code == 2
    assert goldgate("score", "--gold", gold).code == 3


@pytest.mark.parametrize(
    ("text", "code", "message"),
    [
        ('{"qid": "q1", "q": "Another question?"}', 2, 't.jsonl, line 1: question q1 is "Another question?" here'),
        ('{"q": "Which?"}', 2, 'line 1 has no "qid"'),
        ('{"qid": "q1"', 2, "line 1, column 13: not valid JSON"),
        ("", 3, "No row of t.jsonl is for a question of"),
        ('{"qid": "other", "q": "Which?"}', 3, "No row of t.jsonl is for a question of"),
    ],
)
def test_a_trace_that_cannot_be_graded(goldgate, gold, text, code, message):
    Path("t.jsonl").write_text(text)
    score = goldgate("score", "--gold", gold, "--trace", "t.jsonl")
    assert score.code == code
    assert message in score.said


def test_recall_asks_for_every_gold_citation_in_the_first_k(goldgate):
    gold = write_rows("g.jsonl", [{"qid": 1, "q": "Which?", "gold_citations": ["a", "b"]}])
    trace = write_rows("t.jsonl", [{"qid": 1, "q": "Which?", **reply("That.", ["a"], ["a", "x", "b"])}])
    found = [goldgate("score", "--gold", gold, "--trace", trace, "--k", k).result for k in (2, 3)]
    assert [(result["k"], result["recall@k"]) for result in found] == [(2, 0), (3, 1)]


def test_the_variants_that_a_sweep_asked_are_graded_too(goldgate, gold, serve):
    url = serve(lambda _: {"answer_json": {"claim": "not in context", "citations": []}, "retrieved_ids": []})
    swept = goldgate("sweep", "--gold", gold, "--http", url, "--rps", 2000, "--perturb").result
    scored = goldgate("score", "--run", "latest").result
    assert scored["samples"] == swept["samples"] > 20
    assert scored["stable"] == swept["stable"] == 1
    assert (scored["coverage"], scored["conditions"]["gold_sha256"]) == (1, swept["conditions"]["gold_sha256"])
