"""A failure of the rig is told apart from a miss of the agent, and never makes a pass."""

import pytest

ONCE = ("--trials", 1)


def while_dns(rig, reply):
    return lambda: reply() if rig.fault == "dns" else None


@pytest.mark.parametrize(
    ("path", "reply", "reason"),
    [
        ("alerts", lambda rig: [], "no new alert fired within"),
        ("alerts", lambda rig: [rig.alert(labels={"alertname": "Other"})], "no new alert"),
        ("alerts", lambda rig: [rig.alert(status={"state": "suppressed"})], "is silenced, inhibited"),
        ("alerts", lambda rig: b"<html>login</html>", "does not answer as Alertmanager's API does"),
        ("alerts", lambda rig: [rig.alert(annotations={"summary": "A DNS record is gone"})], "gives the cause away"),
        ("logs", lambda rig: (500, "down"), "the tool logs fails"),
    ],
)
def test_a_blocked_scenario_stays_in_the_denominator(goldgate, rig, path, reply, reason):
    rig.write("dns", "disk")
    rig.hooks[path] = while_dns(rig, lambda: reply(rig))
    run = goldgate(*rig.call(*ONCE))
    result = run.result
    assert (run.code, result["validity"], result["pass_share"], result["blocked"]) == (1, "SUSPECT", 0.5, 1)
    assert [row["verdict"] for row in result["scenarios"]] == ["blocked", "pass"]
    assert reason in run.said and not result["misses"] and rig.fault is None


def test_a_failed_inject_is_reverted_and_nothing_is_known(goldgate, rig):
    rig.hooks["inject"] = lambda: (500, "half done")
    run = goldgate(*rig.call(*ONCE))
    assert (run.code, rig.events[-3:]) == (3, ["inject", "revert", "health"])
    assert "half done" in run.said and "Every trial was blocked" in run.said


@pytest.mark.parametrize("labels", [{"alertname": "Errors"}, {}])
def test_an_alert_that_fired_before_is_not_the_new_one(goldgate, rig, labels):
    rig.write("disk", alert={"alertmanager": rig.url, "labels": labels, "wait": 0.1})
    old = rig.alert(fingerprint="old")
    rig.hooks["alerts"] = lambda: [old, *[rig.alert()] * bool(rig.fault)]
    assert goldgate(*rig.call(*ONCE)).code == 0
    assert [asked["knobs"]["alert"]["fingerprint"] for asked in rig.asked] == ["f1"]
    rig.hooks["alerts"] = lambda: [old]
    assert (goldgate(*rig.call(*ONCE)).code, len(rig.asked)) == (3, 1)


def test_any_probe_can_be_the_alert_unless_it_always_holds(goldgate, rig):
    rig.write("disk", alert=rig.step("pager", expect="firing", wait=0.1))
    rig.hooks["pager"] = lambda: {"state": "firing" if rig.fault else "quiet"}
    assert (goldgate(*rig.call(*ONCE)).code, rig.asked[0]["knobs"]) == (0, {"alert": {"state": "firing"}})
    rig.hooks["pager"] = lambda: {"state": "firing"}
    assert (goldgate(*rig.call(*ONCE)).code, rig.firings) == (3, 1)


def test_nothing_is_injected_into_a_sick_system(goldgate, rig):
    rig.fault = "dns"
    run = goldgate(*rig.call())
    assert (run.code, rig.events) == (3, ["health"]) and "not healthy before disk" in run.said


@pytest.mark.parametrize(
    ("hooks", "reason"),
    [
        ({"revert": lambda: "ignored"}, "health did not return"),
        ({"revert": lambda: (500, "no")}, "the revert failed"),
        ({"revert": lambda: "ignored", "health": lambda: "well"}, "its alert still fires"),
    ],
)
def test_a_fault_that_stays_stops_the_batch_and_is_reverted_at_the_next_start(goldgate, rig, hooks, reason):
    rig.write("disk", "dns")
    rig.hooks = hooks
    run = goldgate(*rig.call(*ONCE, "--pass-share", 0.5))
    assert (run.code, [row["verdict"] for row in run.result["scenarios"]]) == (3, ["pass", "unrun"])
    assert reason in run.result["reasons"][0] and rig.fault == "disk"
    rig.hooks = {}
    run = goldgate(*rig.call(*ONCE, "--pass-share", 0.5, "--resume"))
    assert (run.code, rig.fault, len(rig.asked)) == (0, None, 2) and "was reverted" in run.said


def test_every_revert_step_runs_though_one_fails(goldgate, rig):
    rig.write("disk", revert=[rig.step("first"), rig.step("revert")])
    rig.hooks["first"] = lambda: (500, "no")
    assert (goldgate(*rig.call()).code, rig.fault) == (3, None)


def test_a_call_that_injects_late_is_reverted_at_the_next_start(goldgate, rig):
    rig.write(rig.scenario("disk", inject=rig.step("slow", timeout=0.05)))
    rig.hooks["slow"] = lambda: rig.release.wait(60)
    run = goldgate(*rig.call())
    assert run.code == 3 and "may yet arrive" in run.said
    rig.fault = "disk"
    rig.write("disk")
    assert (goldgate(*rig.call(*ONCE)).code, rig.fault) == (0, None)


def test_an_agent_that_hangs_is_followed_by_the_revert(goldgate, rig):
    rig.agent = lambda rig: rig.release.wait(60)
    run = goldgate(*rig.call(*ONCE, "--timeout", 0.05))
    assert (run.code, run.result["failed"], rig.fault) == (3, 1, None)


def test_a_function_that_failed_is_ended_and_the_next_trial_has_a_new_one(goldgate, rig, tmp_path):
    rig.write("unseen")
    (tmp_path / "agent.py").write_text(
        "import os\n"
        "def run(text, knobs):\n"
        "    print(os.getpid(), file=open('pids', 'a'), flush=True)\n"
        "    raise TimeoutError\n"
    )
    run = goldgate("run", "scenarios", "--gold", rig.path, "--pipeline", "agent.py:run", "--trials", 2)
    assert (run.result["failed"], len(set((tmp_path / "pids").read_text().split()))) == (2, 2)
