import time

import pytest

from calling import right
from planted import guess, refusal, shedding

# Steps this short say nothing of a queue. tests/crosscheck has searches of a realistic length.
QUICK = ("--duration", 0.1, "--gates", "queue_growth=off")


@pytest.fixture
def search(goldgate, gold):
    return lambda url, *flags: goldgate("run", "capacity", "--gold", gold, "--http", url, *QUICK, *flags)


def turning(after, instead):
    """Right for `after` requests, and never again."""
    seen = []
    return lambda request: right(request) if seen.append(1) or len(seen) <= after else instead(request)


def test_a_target_with_room_is_confirmed_at_the_highest_rate(search, serve):
    result = search(serve(right), "--min-rps", 100, "--max-rps", 200, "--gates", "max_rps=300").result
    assert (result["max_rps"], result["limited_by"], result["broke_first"]) == (200, "max-rps", None)
    assert [
        (step["rps"], step["status"], step["samples"]) for step in result["steps"] if step["status"] != "harness behind"
    ] == [
        (100, "held", 20),
        (200, "held", 20),
        (200, "confirmed", 40),
    ]
    assert result["verdict"] == "fail" and "max_rps is 200" in result["reasons"][0]


@pytest.mark.parametrize(
    ("instead", "gate"), [(refusal, "over"), (guess, "precision"), (lambda _: (503, b"busy"), "error_rate")]
)
@pytest.mark.usefixtures("no_lag_warning")
def test_a_target_that_holds_no_rate_fails(search, serve, instead, gate):
    outcome = search(serve(turning(2, instead)), "--min-rps", 100)
    assert (outcome.code, outcome.result["max_rps"], outcome.result["broke_first"]) == (1, 0, gate)


def test_a_target_that_is_down_is_invalid(search, serve):
    outcome = search(serve(lambda _: (502, b"down")), "--min-rps", 100)
    assert (outcome.code, outcome.result["max_rps"], outcome.result["error_rate"]) == (3, None, "unmeasured")


def test_a_target_that_never_recovers_fails(search, serve):
    outcome = search(serve(turning(20, refusal)), "--min-rps", 200, "--max-rps", 400, "--timeout", 0.7)
    result = outcome.result
    assert (outcome.code, result["max_rps"], result["limited_by"]) == (1, None, "no-recovery")
    assert [found["code"] for found in result["diagnoses"]] == ["accuracy-falls-under-load"]


def test_the_harness_s_own_limit_is_never_the_target_s(search, serve):
    url = serve(lambda request: time.sleep(0.05) or right(request))
    outcome = search(url, "--min-rps", 200, "--max-rps", 200, "--max-in-flight", 2)
    assert (outcome.code, outcome.result["limited_by"], outcome.result["broke_first"]) == (3, "harness", None)
    assert "The harness fell behind at 200 rps, not the target" in outcome.said


@pytest.mark.usefixtures("no_lag_warning")
def test_accuracy_that_falls_under_load_is_found(search, serve):
    url = serve(shedding(100, refusal, burst=10))
    result = search(url, "--min-rps", 100, "--max-rps", 3200, "--max-minutes", 0.04).result
    broken = [step for step in result["steps"] if "over" in step["broken"]]
    assert broken and all(step["rps"] > 100 and step["goodput"] < 0.95 * step["rps"] for step in broken)
    assert all(
        step["rps"] < 400 for step in result["steps"] if not step["broken"] and step["status"] != "harness behind"
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--min-rps", 500), "--min-rps is over --max-rps"),
        (("--min-rps", 0.01), "over --max-minutes"),
        (("--knobs", "builtin"), "each has its own capacity"),
        (("--gates", "p95@5rps=10"), "would check nothing"),
    ],
)
def test_a_wrong_call_sends_nothing(search, serve, flags, message):
    seen = []
    outcome = search(serve(seen.append), *flags)
    assert (outcome.code, seen) == (2, []) and message in outcome.said
