"""`run qa` on a pipeline and on predictions."""

import json
import threading
from pathlib import Path

import pytest

from calling import gold_rows, item, read_rows, reply, right, write_rows
from goldgate.benchmarks.questions.qa import Qa
from goldgate.load.open_loop import Clock


@pytest.fixture
def qa(goldgate, gold, serve):
    return lambda answer, *flags: goldgate("run", "qa", "--gold", gold, "--http", serve(answer), *flags)


def except_for(numbers, other):
    return lambda request: other(item(request)) if item(request) in numbers else right(request)


def percent(metric):
    return [round(100 * bound) for bound in metric["ci95"]]


def test_the_demo_passes_with_no_arguments(goldgate):
    outcome = goldgate("run", "qa")
    result = outcome.result
    assert (outcome.code, result["validity"], result["samples"]) == (0, "VALID", 60)
    assert result["retrieval"] > 0.9 and result["providers"] == {"extractive": 60}
    assert result["conditions"]["demo"] and result["conditions"]["settings"]["timeout"] == 90
    assert 0 < result["p50"] <= result["p95"] and result["mean"] > 0
    assert max(map(len, outcome.err.splitlines())) <= 80


@pytest.mark.parametrize(("good", "n", "bounds"), [(25, 25, [87, 100]), (37, 37, [91, 100]), (34, 37, [79, 97])])
def test_intervals_are_wilsons(goldgate, good, n, bounds):
    write_rows("g.jsonl", [{"qid": i, "question": f"Q{i}?", "expect_any": "8443", "category": "c"} for i in range(n)])
    rows = [{"qid": i, "answer": "8443" if i < good else "80", "sources": ["d"]} for i in range(n)]
    result = goldgate("run", "qa", "--gold", "g.jsonl", "--predictions", write_rows("p.jsonl", rows)).result
    assert percent(result["metrics"]["accuracy"]) == percent(result["by_category"]["c"]["accuracy"]) == bounds
    assert result["by_category"]["c"]["n"] == n


def test_the_three_figures_are_separate(goldgate, serve):
    rows = [{"q": f"Code of item {i}?", "expect_any": str(1000 + i), "category": "ab"[i % 2]} for i in range(1, 9)]

    def answer(request):
        i = item(request)
        claim, context = "Blue." if i in (1, 3) else str(1000 + i), "Other text." if i == 2 else f"It is {1000 + i}."
        return reply(claim, [] if i in (4, 6, 8) else ["d"], contexts=[context])

    outcome = goldgate("run", "qa", "--gold", write_rows("g.jsonl", rows), "--http", serve(answer))
    result = outcome.result
    assert (outcome.code, result["retrieval"], result["accuracy"], result["provenance"]) == (1, 7 / 8, 6 / 8, 5 / 8)
    odd = result["by_category"]["b"]
    assert [odd[name]["value"] for name in ("retrieval", "accuracy", "provenance")] == [1, 0.5, 1]
    kinds = {miss["qid"]: miss["kind"] for miss in result["misses"]}
    assert [kinds[qid] for qid in "124"] == ["wrong facts", "not retrieved", "no provenance"]


@pytest.mark.parametrize(
    ("answer", "code", "figure", "value"),
    [
        (lambda _: reply("Not in context."), 1, "over", 1),
        (lambda r: reply(f"It is not {1000 + item(r)}.", ["d1"]), 1, "accuracy", 0),
        (lambda r: {**right(r), "retrieved_ids": ["other"]}, 1, "provenance", 0),
        (except_for([3], lambda i: reply(f"{1000 + i}")), 1, "provenance", 15 / 16),
        (lambda _: {"error": "overloaded"}, 3, "accuracy", None),
        (lambda _: b"<html>Log in</html>", 3, "p95", "unmeasured"),
        (except_for([3], lambda _: (500, {})), 3, "failed", 1),
    ],
)
def test_a_broken_system_does_not_pass(qa, answer, code, figure, value):
    outcome = qa(answer)
    assert (outcome.code, outcome.result[figure]) == (code, value)


def test_refusals_are_listed_and_scored_both_ways(qa):
    outcome = qa(except_for(range(1, 8), lambda i: reply("not in context", retrieved=[f"d{i}", "x"])))
    result = outcome.result
    assert (outcome.code, result["accuracy"], result["accuracy_with_refusals"]) == (1, 14 / 20, 1)
    listed = {row["qid"]: (row["allowed"], row["sources"]) for row in result["refusals"]}
    assert (len(listed), listed["q1"], listed["q10"]) == (10, (False, ["d1", "x"]), (True, []))
    assert "q1 d1, x" in outcome.said and "q10 none" not in outcome.said
    assert qa(right, "--gates", "accuracy_with_refusals=0.5").code == 2


def test_a_must_pass_question_that_is_wrong_or_not_asked_fails_the_run(qa, gold):
    write_rows(gold, [row | {"must_pass": row["qid"] in ("q2", "q3", "q4")} for row in gold_rows()])
    assert qa(right).code == 0
    for outcome in (qa(except_for([2], lambda _: reply("7", ["d2"]))), qa(right, "--limit", 3)):
        assert (outcome.code, outcome.result["must_pass_missed"]) == (1, 1)


def test_a_row_with_only_citations_is_graded_on_them(qa, gold):
    write_rows(gold, [{"q": f"Item {i}?", "gold_citations": ["d1"]} for i in (1, 2)])
    assert qa(right).result["accuracy"] == 0.5


def test_providers_are_recorded_and_another_than_the_pinned_one_is_suspect(qa):
    def answer(request):
        return {**right(request), "provider": "fallback" if item(request) == 7 else "main"}

    assert qa(answer).result["validity"] == "VALID"
    result = qa(answer, "--pin-provider", "main").result
    assert (result["validity"], result["providers"]) == ("SUSPECT", {"main": 19, "fallback": 1})
    assert [row["qid"] for row in result["questions"] if row["provider"] == "fallback"] == ["q7"]


def test_a_timeout_is_a_failure_and_ranks_slowest(qa):
    release = threading.Event()
    result = qa(lambda _: release.wait(30) and {}, "--timeout", 0.05, "--limit", 2).result
    release.set()
    assert (result["failed"], result["metrics"]["mean"]["value"]) == (2, pytest.approx(50))


def test_the_pace_lies_between_questions(goldgate, gold, serve, monkeypatch):
    now, asked_at = [0.0], []
    benchmark = Qa()
    clock = Clock(now=lambda: now[0], sleep=lambda seconds: now.append(now.pop() + seconds))
    monkeypatch.setattr("goldgate.runner.each_case.PACING_CLOCK", clock)
    url = serve(lambda request: asked_at.append(now[0]) or right(request))
    assert benchmark.run(gold=gold, http=url, pace=15, limit=3)["p95"] < 15_000
    assert (asked_at, now) == ([0, 15, 30], [30])


def test_retrieval_is_unmeasured_without_the_texts(qa):
    outcome = qa(right)
    assert (outcome.code, outcome.result["retrieval"]) == (0, None)
    assert "reply.contexts" in outcome.said
    assert qa(right, "--gates", "retrieval=0.5").code == qa(right, "--retrieval-only").code == 1


def test_retrieval_only_needs_no_answer_and_gates_retrieval(qa):
    Path("goldgate.yaml").write_text("qa:\n  gates: {accuracy: 0.9}\n")

    def search(request):
        return {"contexts": [f"Item: {1000 + item(request)}"]}

    outcome = qa(search, "--retrieval-only")
    assert (outcome.code, outcome.result["retrieval"], outcome.result["accuracy"]) == (0, 1, None)
    assert [gate["metric"] for gate in outcome.result["gates"]] == ["retrieval"]
    assert qa(search, "--retrieval-only", "--gates", "accuracy=0.5").code == 1
    assert qa(lambda _: {"contexts": ["11001 1002.5"]}, "--retrieval-only").result["retrieval"] == 0
    assert qa(lambda _: {}, "--retrieval-only").code == 3


def simple_rows():
    replies = {row["qid"]: right({"q": row["question"]})["answer_json"] for row in gold_rows()}
    return [{"qid": qid, "answer": one["claim"], "citations": one["citations"]} for qid, one in replies.items()]


@pytest.fixture
def predicted(goldgate, gold):
    return lambda rows, *flags: goldgate(
        "run", "qa", "--gold", gold, "--predictions", write_rows("p.jsonl", rows), *flags
    )


def test_predictions_in_every_shape_give_the_same(goldgate, gold, predicted):
    lines = [f"{row['qid']};{row['answer']};{'|'.join(row['citations'])}" for row in simple_rows()]
    Path("p.csv").write_text("\n".join(["QID;Answer;Sources", *lines]))
    for outcome in (
        predicted(simple_rows()),
        predicted([{"qid": row["qid"], "q": row["question"], **right({"q": row["question"]})} for row in gold_rows()]),
        goldgate("run", "qa", "--gold", gold, "--predictions", "p.csv"),
    ):
        result = outcome.result
        assert (outcome.code, result["accuracy"], result["provenance"], result["p95"]) == (0, 1, 1, "unmeasured")
        assert len(result["conditions"]["predictions_sha256"]) == 64


def test_a_missing_or_unusable_prediction_is_a_failed_case(predicted):
    rows = simple_rows()
    rows[1]["score"], rows[2]["answer"], rows[3]["error"] = float("nan"), "", "timed out"
    outcome = predicted([*rows[1:], {"qid": "stranger", "answer": "x"}])
    assert (outcome.code, outcome.result["samples"], outcome.result["failed"]) == (3, 20, 4)
    assert 'has no row for "q1"' in outcome.said and "stranger" in outcome.said


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ([], "holds no predictions"),
        ([{"qid": "q1", "answer": "a"}] * 2, 'line 2: the id "q1" is also'),
        ([{"answer": "a"}], 'has no "qid"'),
        ([{"qid": "q1", "question": "Another?", "answer": "a"}], "in the gold set"),
    ],
)
def test_wrong_predictions_are_refused(predicted, rows, said):
    outcome = predicted(rows)
    assert outcome.code == 2 and said in outcome.said


def test_predictions_exclude_a_typed_target_and_win_over_a_pinned_one(predicted, serve):
    asked = []
    url = serve(asked.append)
    assert "both given" in predicted(simple_rows(), "--http", url).said
    Path("goldgate.json").write_text(json.dumps({"http": url, "reply": {"claim": "answer", "retrieved_ids": "hits"}}))
    assert (predicted(simple_rows()).code, asked) == (0, [])
    in_its_shape = [{"qid": "q1", "answer": "1001", "hits": ["d1"], "answer_json": {"citations": ["d9"]}}]
    assert "cites d9, which was not retrieved" in predicted(in_its_shape).said


def test_a_runs_records_can_be_graded_as_predictions(qa, predicted):
    first = qa(except_for([1, 2], lambda _: reply("7", ["d"]))).result
    again = predicted(read_rows(f"runs/{first['run_id']}/records.jsonl")).result
    assert again["metrics"] == first["metrics"] and again["accuracy"] == 0.9


def test_own_gold_without_a_target_is_an_error(goldgate, gold):
    assert goldgate("run", "qa", "--gold", gold).code == 2


def graded(goldgate, rows, *flags):
    """Eight questions that have an answer, and two that have none."""
    gold = [{"question": f"Q{i}?", **({"must_all": "8443"} if i < 8 else {"answerable": False})} for i in range(10)]
    files = "--gold", write_rows("g.jsonl", gold), "--predictions", write_rows("p.jsonl", rows)
    return goldgate("run", "qa", *files, *flags)


def answers(n, **fields):
    return [{"question": f"Q{i}?", "answer": "8443", "sources": ["d"], "e2e_ms": 5, **fields} for i in range(n)]


def test_a_system_that_never_refuses_is_pointed_out(goldgate):
    outcome = graded(goldgate, answers(10))
    assert (outcome.code, outcome.result["accuracy"], outcome.result["validity"]) == (0, 0.8, "SUSPECT")
    assert "--gates under=0.05" in outcome.result["reasons"][0]
    assert graded(goldgate, answers(10), "--gates", "under=0.05").code == 1
    assert graded(goldgate, answers(10), "--gates", "under=off").result["validity"] == "VALID"


def test_times_and_counts_of_requests_can_be_gated(goldgate):
    assert graded(goldgate, answers(10), "--gates", "p50=5,p95=5,failed=0,samples=10").code == 0
    assert graded(goldgate, answers(10), "--gates", "p95=4").result["reasons"][0].startswith("p95 is 5.0 ms")


def test_a_placeholder_is_no_source(goldgate):
    assert graded(goldgate, answers(10, sources="N/A")).result["provenance"] == 0


def test_retrieval_only_needs_no_prediction_for_a_question_without_keywords(goldgate):
    outcome = graded(goldgate, answers(8, contexts=["Port 8443."]), "--retrieval-only")
    assert (outcome.code, outcome.result["retrieval"]) == (0, 1)


def test_a_question_that_two_rows_share_cannot_stand_for_an_id(goldgate):
    gold = write_rows("g.jsonl", [{"question": "Q0?", "must_all": "8443", "site": site} for site in "ab"])
    outcome = goldgate("run", "qa", "--gold", gold, "--predictions", write_rows("p.jsonl", answers(1)))
    assert outcome.code == 2 and 'has no "qid"' in outcome.err
