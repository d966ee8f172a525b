"""A batch's terms are fixed before its first trial, and its trials stand."""

import json

import pytest

from rigs import honest, in_turn, wrong


def halted_after(goldgate, rig, trials, *flags):
    rig.hooks["health"] = lambda: (503, "ill") if rig.firings >= trials else None
    run = goldgate(*rig.call(*flags))
    rig.hooks.clear()
    assert run.code == 3
    return run.result


def test_the_plan_is_on_disk_before_the_first_step(goldgate, rig, tmp_path):
    seen = []
    rig.hooks["health"] = lambda: seen.append([path.read_text() for path in tmp_path.glob("runs/*/scenario-plan.json")])
    result = goldgate(*rig.call("--pass-share", 0.9, "--stop-if", "disk=1")).result
    stored = json.loads(seen[0][0])
    assert (stored["plan"]["gates"]["pass_share"], stored["plan"]["stop_if"]) == (0.9, "disk=1")
    assert stored["sha256"] == result["conditions"]["plan"]["sha256"]


def test_resuming_keeps_misses_and_failures_however_often_it_is_done(goldgate, rig):
    rig.agent = in_turn(wrong, lambda rig: (500, "crashed"), honest)
    flags = ("--max-error-rate", 0.5, "--resume")
    halted_after(goldgate, rig, 1, *flags)
    halted_after(goldgate, rig, 2, *flags)
    run = goldgate(*rig.call(*flags))
    assert (run.code, [trial["verdict"] for trial in run.result["trials"]]) == (1, ["fail", "error", "pass"])
    assert (len(rig.asked), run.result["conditions"]["earlier_batches"]) == (3, [])
    again = goldgate(*rig.call(*flags))
    assert (again.code, len(rig.asked)) == (2, 3) and "its trials stand" in again.said


@pytest.mark.parametrize(
    ("flags", "differs"),
    [
        (["--trials-needed", 1], "trials_needed"),
        (["--gates", "pass_share=0.1"], "gates"),
        (["--model", "other"], "model"),
        (["--stop-if", "disk=0"], "stop_if"),
        ([], "gold_sha256"),
    ],
)
def test_a_batch_resumes_only_under_the_same_plan(goldgate, rig, flags, differs):
    halted_after(goldgate, rig, 1)
    if not flags:
        rig.write(rig.scenario("disk", cause="anything"))
    run = goldgate(*rig.call("--resume", *flags))
    assert (run.code, len(rig.asked)) == (2, 1) and f"it differs in {differs}" in run.said


def test_a_new_batch_tells_of_the_earlier_ones(goldgate, rig):
    rig.agent = in_turn(wrong, honest)
    goldgate(*rig.call("--trials", 1))
    run = goldgate(*rig.call("--trials", 1))
    assert run.result["conditions"]["earlier_batches"] == ["fail"] and "batch 2 under this plan" in run.said


@pytest.mark.parametrize(("limit", "code", "first"), [(2, 1, "unrun"), (1, 0, "pass")])
def test_the_stopping_rule(goldgate, rig, limit, code, first):
    rig.write("disk", "dns")
    rig.agent = in_turn(wrong, honest)
    run = goldgate(*rig.call("--stop-if", f"dns={limit}", "--pass-share", 0.5))
    assert (run.code, [row["verdict"] for row in run.result["scenarios"]]) == (code, [first, "pass"])
    assert ("The stopping rule ended the batch: dns passed 2 of 3 trials" in run.said) == bool(code)


def test_grading_again_cannot_move_the_thresholds(goldgate, rig):
    rig.agent = wrong
    run_id = goldgate(*rig.call("--trials", 1)).result["run_id"]
    assert goldgate("regrade", run_id).code == 1
    run = goldgate("regrade", run_id, "--gates", "pass_share=0")
    assert (run.code, rig.firings) == (3, 1) and "not those that the batch was planned with" in run.said
