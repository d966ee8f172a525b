"""--fail-fast stops when a gate is lost and no sooner, and its run is never taken for a whole one."""

from pathlib import Path

import pytest

from calling import gold_rows, item, reply, right, write_rows
from model_server import model_serving, says


def wrong(request):
    return reply("It is 7.", [f"d{item(request)}"])


@pytest.fixture
def run(goldgate, gold, serve):
    """The requests with these numbers, from 1, get the `bad` reply. `run.asked` has the items of the last run."""

    def answer(request):
        run.asked.append(item(request))
        return (run.bad if len(run.asked) in run.numbers else right)(request)

    def run(numbers, *flags, bad=wrong, name="qa"):
        run.asked, run.numbers, run.bad = [], numbers, bad
        return goldgate("run", name, "--gold", gold, "--http", url, "--fail-fast", *flags)

    url = serve(answer)
    return run


ALL = range(1, 100)


def test_it_stops_at_the_answer_that_loses_the_gate(run):
    outcome = run({1, 2, 3, 4, 9})
    result = outcome.result
    assert (outcome.code, result["verdict"], result["validity"], len(run.asked)) == (1, "fail", "SUSPECT", 9)
    assert "accuracy is 0.750, under its limit of 0.8" in result["reasons"][0]
    assert "9 of 20 done, so the figures are partial" in result["reasons"][0]
    assert {gate["metric"]: gate["status"] for gate in result["gates"]} == {"accuracy": "fail", "provenance": "skipped"}


def test_a_gate_that_can_just_hold_is_waited_for(run):
    assert (run({1, 2, 3, 4}).code, len(run.asked)) == (0, 20)


def test_a_gate_that_the_last_answer_loses_leaves_a_whole_run(run, goldgate):
    result = run({1, 2, 3, 4, 20}).result
    assert (result["verdict"], result["validity"], goldgate("bless", result["run_id"]).code) == ("fail", "VALID", 0)


def test_only_the_questions_that_a_figure_counts_can_save_it(run):
    run(ALL, "--gates", "accuracy=off,under=0.25")
    assert [i % 5 for i in run.asked].count(0) == 2 and run.asked[-1] % 5 == 0


@pytest.mark.parametrize(
    ("flags", "bad", "name", "asked"),
    [
        (("--gates", "accuracy=off,refused=2"), lambda _: reply("not in context"), "qa", 3),
        (("--gates", "accuracy=off,p50=0"), right, "qa", 10),
        (("--gates", "accuracy=off,mean=0"), right, "qa", 1),
        (("--gates", "failed=1", "--max-error-rate", 0.1), lambda _: (500, {}), "qa", 2),
        (("--gates", "accuracy=0.6,provenance=off", "--strict"), wrong, "qa", 4),
        (("--gates", "mrr=0.75"), lambda _: reply("", ["other"]), "retrieval", 5),
    ],
)
def test_each_kind_of_figure(run, flags, bad, name, asked):
    assert (run(ALL, *flags, bad=bad, name=name).code, len(run.asked)) == (1, asked)


def test_a_missed_must_pass_question_stops_it(run, gold):
    write_rows(gold, [row | {"must_pass": row["qid"] == "q3"} for row in gold_rows()])
    outcome = run(ALL, "--gates", "accuracy=off")
    assert run.asked[-1] == 3 and "must_pass_missed is 1" in outcome.result["reasons"][0]


def test_failures_are_held_to_the_share_of_the_whole_run(run):
    def bad(request):
        return (500, {}) if len(run.asked) == 1 else wrong(request)

    assert (run(ALL, "--max-error-rate", 0.05, bad=bad).code, len(run.asked)) == (1, 5)
    assert run(ALL, bad=bad).code == 3


def test_texts_that_come_late_do_not_count_against_the_earlier_questions(run):
    def with_texts(request):
        return {**right(request), "contexts": [str(1000 + item(request))]}

    assert (run(range(3, 21), "--gates", "retrieval=0.85", bad=with_texts).code, len(run.asked)) == (0, 20)


def test_a_partial_run_is_not_taken_for_a_whole_one(run, goldgate):
    whole, partial = (run(numbers).result["run_id"] for numbers in ((), ALL))
    for call in (
        ("bless", partial),
        ("regrade", partial, "--gates", "accuracy=off"),
        ("export", partial),
        ("compare", whole, partial, "--rule", "guard"),
    ):
        outcome = goldgate(*call)
        assert outcome.code == 2 and "stopped by --fail-fast" in outcome.said, call
    assert "stopped by --fail-fast" in run((), "--baseline", partial).said
    assert not Path("runs", partial, "scores.csv").exists()
    assert run((), "--resume").result["resumed"] == 0


def test_a_suite_fails_with_its_benchmark(run, write):
    outcome = run(ALL, name=write("s.yaml", "benchmarks: [qa]"))
    assert (outcome.code, len(run.asked)) == (1, 5) and "figures are partial" in outcome.result["reasons"][0]


def test_an_academic_test_stops_and_is_no_whole_sample(goldgate):
    write_rows("g.jsonl", [{"question": f"{i}?", "answer": "#### 2"} for i in range(10)])
    flags = "--gold", "g.jsonl", "--gates", "accuracy=0.7", "--fail-fast"
    with model_serving(lambda body: says(body, "Answer: 1")) as server:
        result = goldgate("run", "gsm8k", *server.flags, *flags).result
    assert (result["verdict"], len(server.asked), "no sampling" in result["publishable_needs"]) == ("fail", 4, True)


@pytest.mark.parametrize(("gate", "asked"), [("recall=0.7", 4), ("f1=0.75", 5), ("fn=0", 1), ("recall=0", 10)])
def test_ner_counts_entities(goldgate, serve, gate, asked):
    entities = [{"type": "ORG", "text": name} for name in ("Acme", "Bolt")]
    write_rows("g.jsonl", [{"id": i, "text": f"Acme and Bolt {i}", "entities": entities} for i in range(10)])
    Path("goldgate.yaml").write_text("ner: {gates: {f1: off}}")
    flags = "--http", serve(lambda _: {"entities": []}), "--gates", gate, "--fail-fast"
    assert goldgate("run", "ner", "--gold", "g.jsonl", *flags).result["samples"] == asked
