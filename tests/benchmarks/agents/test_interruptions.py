"""No way of ending a batch leaves a fault in place past the next start."""

import errno
import json
import signal
import threading

import pytest

from goldgate.benchmarks.agents.scenarios import Scenarios, fault_journal
from goldgate.core.options import Layer
from goldgate.formats import appender
from goldgate.report.progress import Progress
from goldgate.runner.run import perform
from rigs import at, killed

ONCE = ("--trials", 1)
STAGES = ["inject", "alerts", "agent", "logs", "revert", "health"]


def signalled(rig, stage, number):
    """In this process, which is quick."""
    at(rig, stage, lambda: signal.pthread_kill(threading.main_thread().ident, number))


@pytest.mark.parametrize(
    ("stage", "number"),
    [*((stage, signal.SIGINT) for stage in STAGES), ("agent", signal.SIGTERM), ("revert", signal.SIGTERM)],
)
def test_a_signal_at_any_stage_is_followed_by_the_revert(goldgate, rig, tmp_path, stage, number):
    signalled(rig, stage, number)
    run = goldgate(*rig.call())
    assert (run.code, run.result["pass"], rig.fault, rig.firings) == (130, False, None, 1)
    assert not (tmp_path / "runs" / "fault-in-place.json").exists()


@pytest.fixture
def left(goldgate, rig, monkeypatch):
    """A fault that an earlier batch left in place, under a variable."""
    monkeypatch.setenv("RIG_URL", rig.url)
    rig.write("disk", revert={"http": "${RIG_URL}/revert"})
    rig.hooks["revert"] = lambda: (500, "no")
    goldgate(*rig.call())
    rig.hooks.clear()
    rig.events.clear()
    assert rig.fault == "disk"


@pytest.mark.parametrize("change", [lambda path: path.unlink(), lambda path: path.write_text("{")])
def test_the_revert_does_not_need_the_scenario_file(goldgate, rig, left, change):
    change(rig.path)
    assert (goldgate(*rig.call()).code, rig.fault) == (2, None)


def test_the_revert_is_not_sent_to_another_system(goldgate, rig, left, monkeypatch):
    monkeypatch.setenv("RIG_URL", f"{rig.url}/other")
    run = goldgate(*rig.call())
    assert (run.code, rig.events) == (3, []) and "${RIG_URL} had another value" in run.said


def test_a_dry_run_tells_of_a_fault_in_place(goldgate, rig, left):
    assert "would be reverted" in goldgate(*rig.call("--dry-run")).said and rig.events == []


@pytest.mark.parametrize(("text", "message"), [("{", "undo the fault by hand"), ('{"goldgate": 2}', "Upgrade")])
def test_a_journal_that_cannot_be_read_stops_the_start(goldgate, rig, left, tmp_path, text, message):
    (tmp_path / "runs" / "fault-in-place.json").write_text(text)
    run = goldgate(*rig.call())
    assert (run.code, rig.events) == (2, []) and message in run.said


def no_space(*_):
    raise OSError(errno.ENOSPC, "No space left on device", "runs")


def test_no_fault_is_injected_that_cannot_be_noted(goldgate, rig, monkeypatch):
    monkeypatch.setattr(fault_journal, "replace_file", no_space)
    run = goldgate(*rig.call())
    assert (run.code, rig.firings) == (3, 0) and "No space left" in run.said


@pytest.mark.parametrize("stage", ["inject", "alerts", "agent"])
def test_a_disk_that_fills_does_not_keep_the_revert_back(goldgate, rig, monkeypatch, stage):
    def fill():
        monkeypatch.setattr(appender.os, "replace", no_space)
        monkeypatch.setattr(appender.Appender, "append", no_space)

    at(rig, stage, fill)
    run = goldgate(*rig.call())
    assert (run.code, rig.firings, rig.fault) == (3, 1, None) and "No space left" in run.said


@pytest.mark.parametrize("runs", ["runs", "elsewhere"])
def test_a_second_batch_neither_starts_nor_reverts_the_firsts_fault(goldgate, rig, runs):
    second, same = [], {"gold": rig.path, "http": f"{rig.url}/agent"}
    at(rig, "agent", lambda: second.append(perform(Scenarios(), [Layer({**same, "runs_dir": runs})], Progress())))
    assert (goldgate(*rig.call(*ONCE)).code, rig.events.count("revert")) == (0, 1)
    assert second[0].exit_code == 2 and "Another batch" in second[0].result["reasons"][0]


def test_a_trial_that_a_kill_cut_short_is_not_run_again(goldgate, rig, tmp_path):
    killed(rig, tmp_path, "agent")
    plan = json.loads(next(tmp_path.glob("runs/*/scenario-plan.json")).read_text())
    result = goldgate(*rig.call("--resume")).result
    assert [trial["verdict"] for trial in result["trials"]] == ["blocked", "pass", "pass"]
    assert (result["conditions"]["plan"]["sha256"], rig.firings) == (plan["sha256"], 3)
    assert "was reverted" in result["notes"][0]
