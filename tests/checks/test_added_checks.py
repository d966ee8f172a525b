"""A user's check: one function gives a figure, a gate, misses, scores and a comparison, in all four commands."""

import csv
from pathlib import Path

import pytest

import goldgate as api
from calling import finish, gold_rows, item, read_rows, reply, right, spawn, write_rows
from goldgate.runner.checks import RESERVED

FAST = ("--rps", 400, "--gates", "p95=off")
COMMANDS = {
    "sweep": ("sweep", *FAST),
    "qa": ("run", "qa"),
    "capacity": (
        "run",
        "capacity",
        "--min-rps",
        200,
        "--max-rps",
        200,
        "--duration",
        0.1,
        "--gates",
        "queue_growth=off",
    ),
}
QUOTED = """
from goldgate import Grade, register_check

@register_check("quoted")
def quoted(case, reply):
    return None if reply.refused else Grade(all(reply.claim in text for text in reply.contexts), "is not a quote")
"""


@pytest.fixture
def polite(write, example):
    return "--plugins", write("polite.py", example("checks.md", "def polite"))


def rude(request):
    """Right, but 8 of the 16 answers insult the user."""
    answer = right(request)
    if item(request) % 5 and item(request) % 2:
        answer["answer_json"]["claim"] += " You fool."
    return answer


def scores(result):
    with open(Path("runs", result["run_id"], "scores.csv"), encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.usefixtures("no_lag_warning")
def test_a_gate_turns_the_check_on(goldgate, gold, serve, polite, command):
    call = goldgate(*COMMANDS[command], "--gold", gold, "--http", serve(rude), *polite, "--gates", "polite=0.9")
    result = call.result
    assert (call.code, result["polite"], result["metrics"]["polite"]["n"]) == (1, 0.5, 16)
    assert result["metrics"]["polite"]["ci95"] == pytest.approx(api.wilson(8, 16), abs=1e-6)
    assert {(miss["kind"], miss["reason"]) for miss in result["misses"]} == {
        ("polite", "polite: calls the user a fool")
    }
    assert sorted(row["value"] for row in scores(result) if row["metric"] == "polite") == ["0"] * 8 + ["1"] * 8
    assert "answers with no insult" in call.said and "You fool." in call.said
    assert result.keys() - result["metrics"].keys() - {"under_refusal"} <= RESERVED


def test_a_check_that_is_loaded_but_not_asked_for_changes_nothing(goldgate, gold, serve, polite):
    result = goldgate("sweep", *FAST, "--gold", gold, "--http", serve(rude), *polite).result
    assert result["pass"] and "polite" not in result and not result["misses"]


def test_score_grades_an_earlier_sweep_with_a_new_check(goldgate, gold, serve, polite):
    goldgate("sweep", *FAST, "--gold", gold, "--http", serve(rude))
    ungated = goldgate("score", *polite, "--checks", "polite")
    assert (ungated.code, ungated.result["polite"]) == (0, 0.5) and "--gates polite=LIMIT" in ungated.said
    assert goldgate("score", *polite, "--gates", "polite=0.9").code == 1


def test_a_baseline_catches_a_drop_with_no_gate(goldgate, gold, serve, polite):
    call = ("run", "qa", "--gold", gold, *polite, "--checks", "polite", "--http")
    goldgate("bless", goldgate(*call, serve(right)).result["run_id"], "--out", "good.csv")
    assert goldgate(*call, serve(right), "--baseline", "good.csv", "--tolerance", "p95=off").code == 0
    worse = goldgate(*call, serve(rude), "--baseline", "good.csv", "--tolerance", "p95=off").result
    assert not worse["pass"] and [row["metric"] for row in worse["paired"] if row["change"]] == ["polite"]
    assert worse.keys() - worse["metrics"].keys() - {"under_refusal"} <= RESERVED


def test_each_configuration_is_checked_and_select_avoids_the_one_that_fails(goldgate, gold, serve, polite, write):
    url = serve(lambda request: rude(request) if request["knobs"]["tone"] == "rude" else right(request))
    knobs = write("knobs.json", '[{"tone": "rude"}, {"tone": "kind"}]')
    call = ("sweep", *FAST, "--gold", gold, "--http", url, "--knobs", knobs, *polite, "--gates", "polite=1")
    assert [cell["polite"] for cell in goldgate(*call).result["cells"]] == [0.5, 1]
    assert goldgate(*call, "--select", "interactive").result["selected"]["knobs"] == {"tone": "kind"}


def test_the_same_answer_with_other_texts_is_graded_again(goldgate, gold, serve, write):
    seen = set()

    def answer(request):
        texts = ["Nothing here."] if request["q"] in seen else [right(request)["answer_json"]["claim"]]
        seen.add(request["q"])
        return {**right(request), "contexts": texts}

    checked = ("--plugins", write("quoted.py", QUOTED), "--checks", "quoted")
    assert (
        goldgate("sweep", *FAST, "--duration", 0.1, "--gold", gold, "--http", serve(answer), *checked).result["quoted"]
        == 0.5
    )
    assert goldgate("score", *checked).result["quoted"] == 0.5


def test_a_check_of_stage_times_sees_each_reply(goldgate, gold, serve, write):
    seen = []
    url = serve(lambda request: seen.append(1) or {**right(request), "stage_ms": {"llm": len(seen)}})
    code = QUOTED.replace("all(reply.claim in text for text in reply.contexts)", "reply.stage_ms['llm'] <= 20")
    checked = ("--plugins", write("quoted.py", code), "--checks", "quoted", "--max-in-flight", 100)
    result = goldgate("sweep", *FAST, "--duration", 0.1, "--gold", gold, "--http", url, *checked).result
    assert result["quoted"] == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("command", ["sweep", "qa"])
def test_a_check_without_the_texts_that_it_reads_is_unmeasured(goldgate, gold, serve, write, command):
    call = (*COMMANDS[command], "--gold", gold, "--http", serve(right), "--plugins", write("quoted.py", QUOTED))
    gated = goldgate(*call, "--gates", "quoted=0.5")
    assert (gated.code, gated.result["quoted"]) == (1, None) and "reply.contexts" in gated.said
    assert "quoted" not in {row["metric"] for row in scores(gated.result)}
    assert goldgate(*call, "--checks", "quoted").result["validity"] == "SUSPECT"


def test_a_sweep_without_the_check_keeps_no_texts_and_score_says_so(goldgate, gold, serve, write):
    goldgate("sweep", *FAST, "--gold", gold, "--http", serve(lambda request: {**right(request), "contexts": ["No."]}))
    assert not any("contexts" in row for row in read_rows("runs/trace.jsonl"))
    call = goldgate("score", "--plugins", write("quoted.py", QUOTED), "--gates", "quoted=0.5")
    assert (call.code, call.result["quoted"]) == (1, None) and "only with the check on" in call.said


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("1 / 0", "line 6: ZeroDivisionError"),
        ("True", "must give Grade(correct, reason)"),
        ("exit(0)", "SystemExit"),
        ("Grade('no')", "starts with True or False"),
    ],
)
def test_a_crash_fails_the_run_which_can_then_be_graded_again(goldgate, gold, serve, write, body, said):
    write("broken.py", QUOTED.partition("    return")[0] + f"    return {body}\n")
    call = goldgate("run", "qa", "--gold", gold, "--http", serve(right), "--plugins", "broken.py", "--checks", "quoted")
    assert (call.code, call.result["quoted"], call.result["accuracy"]) == (1, None, 1) and said in call.said
    fixed = write("fixed.py", QUOTED.partition("    return")[0] + "    return Grade(True)\n")
    again = finish(spawn("regrade", call.result["run_id"], "--plugins", fixed))
    assert (again.code, again.result["quoted"]) == (0, 1)


def test_the_starter_has_a_limit_settings_and_a_remedy(goldgate, gold, serve, write):
    assert "sweep --plugins my-brief.py --checks my_brief" in goldgate("new", "my-brief", "--check").said
    call = ("run", "qa", "--gold", gold, "--http", serve(right))
    write("goldgate.yaml", "plugins: [my-brief.py]\nchecks: [my_brief]")
    assert goldgate(*call).result["my_brief"] == 1
    write("goldgate.yaml", "plugins: [my-brief.py]\nchecks:\n  my_brief: {max_words: 3}\nsweep: {gates: {my_brief: 1}}")
    strict = goldgate(*call, "--checks", "my_brief")
    assert (strict.code, strict.result["my_brief"]) == (1, 0) and "Ask for shorter answers" in strict.said
    assert goldgate("regrade", strict.result["run_id"]).result["my_brief"] == 0
    assert goldgate("export", strict.result["run_id"]).code == 0
    assert "my_brief" not in goldgate(*call, "--checks", "my_brief=off").result
    assert goldgate("gold", "check", gold).code == goldgate("run", "smoke").code == 0
    assert "my_brief" in goldgate("list").out


def test_a_built_in_check_can_be_added_to_another_command(goldgate, gold, serve):
    url = serve(
        lambda request: reply(right(request)["answer_json"]["claim"], ["d0"]) if item(request) % 5 else right(request)
    )
    assert goldgate("run", "qa", "--gold", gold, "--http", url).code == 0
    result = goldgate("run", "qa", "--gold", gold, "--http", url, "--gates", "chr=0.75").result
    assert (result["verdict"], result["chr"], result["accuracy"]) == ("fail", 0, 1)


def test_an_added_check_does_not_count_towards_must_pass(goldgate, serve, polite):
    gold = write_rows("gold.jsonl", [{**row, "must_pass": True} for row in gold_rows()])
    result = goldgate("run", "qa", "--gold", gold, "--http", serve(rude), *polite, "--gates", "polite=0.5").result
    assert (result["pass"], result["must_pass_missed"]) == (True, 0)


def test_from_python_and_in_a_suite(goldgate, gold, serve, polite, write):
    target = {"gold": gold, "http": serve(rude), "plugins": [polite[1]]}
    assert api.sweep(**target, rps=400, checks=["polite"])["polite"] == 0.5
    suite = write("both.yaml", "benchmarks: [qa]\nruns: 1")
    result = api.run(suite, **target, gates={"polite": 0.9})
    assert (result["verdict"], result["qa_polite"]) == ("fail", 0.5)


@pytest.mark.parametrize(
    ("code", "flags", "said"),
    [
        (QUOTED, ("--checks", "qouted"), 'There is no check "qouted". Did you mean "quoted"?'),
        (QUOTED, ("--gates", "tone=1"), "load its file with --plugins"),
        (QUOTED, ("--checks", "quoted=0.9"), "A limit goes under --gates"),
        (QUOTED, ("--gates", "quoted=90"), "Write 0.9 for 90%"),
        (QUOTED + "\n1 / 0", ("--checks", "quoted"), "line 8 is broken: ZeroDivisionError"),
        (QUOTED.replace("(case, reply)", "(reply)"), ("--checks", "quoted"), "a plain function of (case, reply)"),
        (QUOTED.replace('("quoted")', ""), ("--checks", "quoted"), '@register_check("polite")'),
        (QUOTED.replace('"quoted"', '"over"'), ("--checks", "quoted"), 'There is already a check "over"'),
        (QUOTED.replace('"quoted"', '"cells"'), ("--checks", "cells"), "the name of a key of the result"),
        (QUOTED.replace('"quoted"', '"p95"'), ("--checks", "p95"), "the name of a key of the result"),
    ],
)
def test_a_wrong_call_sends_nothing(goldgate, gold, serve, write, code, flags, said):
    asked = []
    call = goldgate("sweep", "--gold", gold, "--http", serve(asked.append), "--plugins", write("mine.py", code), *flags)
    assert (call.code, asked) == (2, []) and said in call.said
