"""The check `stable`: one verdict over repeats, and over the wordings of a cluster."""

import re
from collections import Counter

import pytest

from calling import gold_rows, reply, right, write_rows
from goldgate import Grade
from goldgate.checks.tally import Tally
from goldgate.core.case import Case

COMMANDS = [("sweep", "--rps", "500"), ("run", "qa")]
GRADES = {"+": Grade(True), "-": Grade(False), "?": Grade(False, unsure=True)}


@pytest.mark.parametrize(
    ("verdicts", "value", "at_best"),
    [("++", 1, None), ("--", 1, None), ("+-", 0, None), ("??", 1, 1), ("+?", 0, 1), ("-?", 0, 0), ("+", None, None)],
)
def test_what_agrees(verdicts, value, at_best):
    tally = Tally(agreements=["stable"])
    for verdict in verdicts:
        tally.add(Case("q", "?"), "", {"stable": GRADES[verdict]})
    metric = tally.agreement("stable", "")
    assert (metric.value, metric.at_best) == (value, at_best)


def test_the_turns_of_a_conversation_are_no_wordings_of_one_question():
    tally = Tally(agreements=["stable"])
    for turn, verdict in enumerate("+-", 1):
        tally.add(Case(f"c/{turn}", "?", cluster="c", conversation="c", turn=turn), "", {"stable": GRADES[verdict]})
    assert tally.agreement("stable", "").value is None


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_repeats_name_the_flaky_question_and_not_the_broken_one(goldgate, serve, tmp_path, command):
    asked = Counter()

    def answer(request):
        asked[request["q"]] += 1
        is_wrong = request["q"].endswith(" 2?") or (request["q"].endswith(" 3?") and asked[request["q"]] == 2)
        return reply("The code is 9.", ["d3"]) if is_wrong else right(request)

    gold = write_rows(tmp_path / "gold.jsonl", gold_rows(10))
    result = goldgate(*command, "--gold", gold, "--http", serve(answer), "--repeat", 3, "--gates", "stable=1").result
    assert (result["stable"], result["metrics"]["stable"]["n"], result["pass"]) == (0.9, 10, False)
    [flaky] = [miss for miss in result["misses"] if miss["kind"] == "stable"]
    assert (flaky["qid"], flaky["answer"]) == ("q3", "The code is 9.")
    assert "right in 2 of 3 replies" in flaky["reason"]


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_variants_find_a_system_that_needs_the_exact_wording(goldgate, serve, tmp_path, command):
    def answer(request):
        number = re.search(r"item (\d+)", request["q"])[1]
        if number == "1" and request["q"].startswith("what"):
            return reply("not in context")
        return right({"q": number})

    gold = write_rows(tmp_path / "gold.jsonl", gold_rows(5))
    ran = goldgate(*command, "--gold", gold, "--http", serve(answer), "--perturb").result
    assert (ran["stable"], ran["samples"], ran["metrics"]["under"]["clusters"]) == (0.8, 20, 1)
    assert [miss["qid"] for miss in ran["misses"] if miss["kind"] == "stable"] == ["q1~case"]
    assert goldgate("regrade", ran["run_id"]).result["stable"] == 0.8


def test_it_is_unmeasured_where_each_question_is_asked_once(goldgate, serve, gold):
    ran = goldgate("run", "qa", "--gold", gold, "--http", serve(right), "--gates", "stable=0.5")
    assert ran.code == 1
    assert "add --repeat 3 or --perturb" in ran.said
