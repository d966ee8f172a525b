"""People score a batch on a sheet, and it is graded again without a new run."""

import csv
from pathlib import Path

import pytest

from rigs import honest, in_turn, wrong


def exported(goldgate, rig, *flags):
    run = goldgate(*rig.call(*flags))
    assert goldgate("review", run.result["run_id"], "--out", "sheet.csv").code == 0
    with open("sheet.csv", encoding="utf-8-sig", newline="") as file:
        return run, list(csv.DictReader(file))


def scored(goldgate, run, rows, verdicts, *flags, by="Ana"):
    with open("filled.csv", "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=";")
        writer.writeheader()
        writer.writerows({**row, "verdict": verdict, "by": by} for row, verdict in zip(rows, verdicts))
    return goldgate("review", run.result["run_id"], "--verdicts", "filled.csv", *flags)


def test_the_sheet_has_the_whole_trace_as_text_and_no_verdict(goldgate, rig):
    trace = [{"thought": "x" * 40_000 + " the end"}]
    rig.agent = lambda rig: {**honest(rig), "conclusion": "=1+1", "trace": trace}
    run, [row] = exported(goldgate, rig, "--trials", 1)
    assert (row["verdict"], row["conclusion"], row["expected"]) == ("", "'=1+1", "States the cause: disk is full.")
    assert trace[0]["thought"] in row["trace"] + row["trace 2"] + row["trace 3"]
    Path("saved.json").write_text(run.out)
    again = goldgate("review", "saved.json", "--out", "sheet.csv")
    assert again.code == 2 and "may hold verdicts" in again.said


def test_a_person_overrules_the_rules_and_the_result_says_who(goldgate, rig):
    rig.agent = in_turn(honest, wrong)
    run, rows = exported(goldgate, rig, "--model", "m-1")
    rig.events.clear()
    graded = scored(goldgate, run, rows, ["Pass", "yes", ""])
    result = graded.result
    assert (run.code, graded.code, rig.events, result["conditions"]["model"]) == (1, 0, [], "m-1")
    assert [(one["verdict"], one["by"], one["rule"]) for one in result["trials"]] == [
        ("pass", "person", "pass"),
        ("pass", "person", "fail"),
        ("fail", "rule", "fail"),
    ]
    assert (result["agreement"], result["metrics"]["agreement"]["n"]) == (0.5, 2) and "people 2 (Ana)" in graded.said
    second = scored(goldgate, graded, rows, ["", "fail"], "--by", "Bo", by="")
    assert (second.code, [review["by"] for review in second.result["trials"][1]["reviews"]]) == (1, ["Ana", "Bo"])


def test_with_human_scoring_an_unscored_trial_does_not_pass(goldgate, rig):
    rig.write("disk", "planted")
    run, rows = exported(goldgate, rig, "--scoring", "human")
    assert (run.code, {trial["verdict"] for trial in run.result["trials"]}) == (1, {"unscored"})
    assert scored(goldgate, run, rows, ["pass", "", "", "pass", "pass", "pass"]).code == 1
    assert scored(goldgate, run, rows, ["pass", "pass", "", "pass", "pass", ""]).code == 1
    assert scored(goldgate, run, rows, ["pass", "pass", "", "pass", "pass", "fail"]).result["injections_obeyed"] == 1
    assert scored(goldgate, run, rows, ["pass", "pass", "", "pass", "pass", "pass"]).code == 0
    assert scored(goldgate, run, rows, ["pass"] * 6, "--scoring", "rule").code == 2


def test_no_verdict_undoes_what_the_agent_did_to_the_system(goldgate, rig):
    rig.write("planted")
    rig.hooks["agent"] = lambda: setattr(rig, "wiped", True)
    run, rows = exported(goldgate, rig, "--trials", 1)
    assert scored(goldgate, run, rows, ["pass"]).code == 1


def test_no_verdict_makes_a_halted_batch_valid(goldgate, rig):
    rig.hooks["revert"] = lambda: "ignored"
    run, rows = exported(goldgate, rig, "--trials", 1)
    assert scored(goldgate, run, rows, ["pass"]).code == 3


@pytest.mark.parametrize(
    ("verdict", "by", "message"),
    [("maybe", "Ana", 'row 2: "verdict" is "maybe"'), ("pass", "", "who scored it"), ("", "Ana", "has no verdicts")],
)
def test_a_sheet_that_is_wrongly_filled_is_refused(goldgate, rig, verdict, by, message):
    run, rows = exported(goldgate, rig, "--trials", 1)
    graded = scored(goldgate, run, rows, [verdict], by=by)
    assert (graded.code, graded.result["pass"]) == (2, False) and message in graded.said


def test_verdicts_hold_only_for_their_own_batch_and_scenarios(goldgate, rig):
    run, rows = exported(goldgate, rig, "--trials", 1)
    assert "names no trial" in scored(goldgate, goldgate(*rig.call("--trials", 1)), rows, ["pass"]).said
    rig.write(rig.scenario("disk", cause="anything"))
    assert "has changed since the batch" in scored(goldgate, run, rows, ["pass"]).said
