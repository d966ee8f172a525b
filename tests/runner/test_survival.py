"""What is left after an interrupt, a full disk, or two sweeps at once."""

import csv
import json
import resource
import select
import signal
import sys
from collections import Counter
from pathlib import Path

import pytest

from calling import finish, read_rows, right, spawn, wait_for


def has_rows(n):
    trace = Path("runs/trace.jsonl")
    return trace.exists() and trace.read_bytes().count(b"\n") >= n


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_a_partial_invalid_result(goldgate, serve, gold, number):
    call = ("sweep", "--gold", gold, "--http", serve(right), "--rps", 100, "--duration", 60)
    process = spawn(*call)
    wait_for(lambda: has_rows(5))
    process.send_signal(number)
    sweep = finish(process)
    result = sweep.result
    assert (sweep.code, result["verdict"], result["p95"], result["precision"]) == (130, "invalid", "unmeasured", None)
    assert result["metrics"]["precision"]["value"] == 1
    assert result["samples"] == len(read_rows(f"runs/{result['run_id']}/records.jsonl")) >= 5
    assert json.loads(Path("runs", result["run_id"], "result.json").read_text()) == result
    assert goldgate("score").code == 3


def in_a_wait_of(caller):
    """Where a wait of the threading module has let go of its lock, and is about to take it again."""

    def is_there(frame, event, _):
        return (
            event == "call"
            and frame.f_code.co_name == "_acquire_restore"
            and frame.f_back.f_back.f_code.co_name == caller
        )

    return is_there


def in_a_change_of_the_selector(_, event, called):
    return event == "c_return" and called.__name__ == "modify"


@pytest.mark.parametrize(
    ("transport", "is_there"),
    [
        ("urllib", in_a_wait_of("wait")),
        ("urllib", in_a_wait_of("get")),
        pytest.param(
            "selector",
            in_a_change_of_the_selector,
            marks=pytest.mark.skipif(not hasattr(select, "epoll"), reason="needs epoll"),
        ),
    ],
    ids=["starting a thread", "waiting for a reply", "watching a socket"],
)
def test_an_interrupt_inside_the_standard_library_is_no_crash(goldgate, serve, gold, transport, is_there):
    def interrupt(*place):
        if is_there(*place):
            raise KeyboardInterrupt

    url = serve(right)
    sys.setprofile(interrupt)
    try:
        run = goldgate("run", "qa", "--gold", gold, "--http", url, "--transport", transport)
    finally:
        sys.setprofile(None)
    assert (run.code, run.result["verdict"]) == (130, "invalid")
    assert "The run was interrupted" in run.said


def test_a_disk_that_fills(goldgate, serve, gold):
    """A limit on the size of files makes writes fail as a full disk does, in the middle of a line."""
    call = ("sweep", "--gold", gold, "--http", serve(right), "--rps", 1000)
    limited = spawn(
        *call, "--duration", 30, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (30_000,) * 2)
    )
    sweep = finish(limited)
    assert (sweep.code, sweep.result["verdict"]) == (3, "invalid")
    assert "cannot be written" in sweep.said
    assert len(read_rows(f"runs/{sweep.result['run_id']}/records.jsonl")) == sweep.result["samples"] > 0
    assert goldgate("score").code == 3
    assert (goldgate(*call).code, goldgate("score").code) == (0, 0)


def test_two_sweeps_at_once(goldgate, serve, gold):
    call = ("sweep", "--gold", gold, "--http", serve(right), "--rps", 300, "--duration", 0.5)
    ids = [finish(process).result["run_id"] for process in [spawn(*call), spawn(*call)]]
    assert Counter(row["run_id"] for row in read_rows("runs/trace.jsonl")) == dict.fromkeys(ids, 150)
    table = csv.DictReader(Path("runs/latency.csv").read_text().splitlines())
    assert Counter(row["run_id"] for row in table) == dict.fromkeys(ids, 150)
    assert goldgate("score").result["samples"] == 150


def test_a_runs_folder_that_cannot_be_made(goldgate):
    Path("taken").write_text("")
    sweep = goldgate("sweep", "--runs-dir", "taken")
    assert sweep.code == 2
    assert "another --runs-dir" in sweep.said
