import itertools
import os
import sys
import threading

import pytest

from goldgate.core.record import RequestFailed
from goldgate.targets.samplers import CommandSampler, Sample, read_series
from planted import going_stale, in_process, leaking

linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

# Limits that a window of under a second can be told from.
COARSE = ("--gates", "memory_growth=50000,connection_growth=50000")
PAGE = """\
# TYPE pool gauge
pool{state="open",name="a} 9"} 3 1700000000
pool{name="b", state="open"} 4e0
pool{state="idle"} 10
pool_total 100
broken NaN
"""


@pytest.fixture
def soak(goldgate):
    quick = ("--minutes", 0.015, "--idle-minutes", 0, "--pace", 0.02, "--warmup-minutes", 0.001, "--endpoints", "/a")
    return lambda url, *flags: goldgate("run", "soak", "--http", url, *quick, *flags)


def with_metrics(started=lambda: 1):
    def answer(path):
        if path != "/ask":
            return {}
        return (
            f"process_resident_memory_bytes 5e8\nprocess_open_fds 12\nprocess_start_time_seconds {started()}".encode()
        )

    return answer


@linux
def test_a_leak_is_found(soak):
    with in_process(leaking, 512, 1) as (url, process):
        outcome = soak(url, "--pid", process.pid)
    assert (outcome.code, outcome.result["labels"]) == (
        1,
        {"memory": "GROWING", "connections": "GROWING", "errors": "CLEAN"},
    )
    assert {found["code"] for found in outcome.result["diagnoses"]} == {"memory-leak", "connection-leak"}
    assert "FAIL  connection_growth  " in outcome.err


def test_no_leak_passes(soak, serve):
    url = serve(with_metrics())
    outcome = soak(url, "--prometheus", url, *COARSE)
    assert (outcome.code, outcome.result["validity"]) == (0, "VALID")
    assert outcome.result["labels"] == {"memory": "FLAT", "connections": "STABLE", "errors": "CLEAN"}


def test_a_stale_pool_fails_the_run(soak, serve):
    off = ("--gates", "memory_growth=off,connection_growth=off")
    outcome = soak(serve(going_stale(0.5)), "--minutes", 0.002, "--idle-minutes", 0.01, *off)
    assert (outcome.code, outcome.result["probes_failed"], outcome.result["labels"]["errors"]) == (1, 1, "CLEAN")
    assert outcome.result["diagnoses"][0]["code"] == "stale-pool"


def test_no_data_does_not_pass_and_errors_are_grouped(soak, serve):
    turns = itertools.cycle([{}, (503, b"")])
    outcome = soak(serve(lambda _: next(turns)), "--minutes", 0.002)
    result = outcome.result
    assert (outcome.code, result["memory_growth"]) == (1, "unmeasured")
    assert result["labels"] == {"memory": "NO DATA", "connections": "NO DATA", "errors": "ERRORS"}
    assert {row["cause"] for row in result["errors"]} == {"http 503"} and "--pid, --prometheus" in outcome.said


def test_a_restart_cannot_hide_a_leak(soak, serve):
    url = serve(with_metrics(itertools.chain([1, 1], itertools.repeat(900)).__next__))
    outcome = soak(url, "--prometheus", url, "--minutes", 0.008)
    assert outcome.code == 1 and "was restarted" in outcome.result["reasons"][0]


@linux
def test_a_process_that_ends_fails_the_run(soak, serve):
    with in_process(leaking, 0, 0) as (_, process):
        once = threading.Lock()
        url = serve(lambda _: (once.acquire(blocking=False) and process.kill()) or {})
        outcome = soak(url, "--pid", process.pid, "--minutes", 0.008)
    assert outcome.code == 1 and f"Process {process.pid} ended" in outcome.said


def test_a_sampler_that_does_not_work_is_found_before_the_load(soak, serve):
    seen = []
    outcome = soak(serve(seen.append), "--sample-command", "exit 7")
    assert (outcome.code, seen) == (2, []) and "exited with code 7" in outcome.said


def test_two_samplers_are_refused(soak, serve):
    assert "both given" in soak(serve(str), "--pid", os.getpid(), "--sample-command", "echo 1").said


@pytest.mark.parametrize(
    ("series", "total"), [("pool", 17), ('pool{state="open"}', 7), ("pool_total", 100), ("poo", None), ("broken", None)]
)
def test_a_prometheus_page(series, total):
    assert read_series(series).total(PAGE) == total


def test_a_command_gives_one_number_or_two():
    assert [CommandSampler(f"echo {out}").sample() for out in ("512.5 12", "3")] == [Sample(512.5, 12), Sample(3, None)]


@pytest.mark.parametrize("command", ["echo 512MiB", "echo nan 1", "echo 1 2 3", "echo", "sleep 30"])
def test_a_command_that_gives_no_sample(command):
    with pytest.raises(RequestFailed, match="took over" if "sleep" in command else "must print"):
        CommandSampler(command, 0.05 if "sleep" in command else 30).sample()
