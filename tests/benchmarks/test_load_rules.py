"""The rules of the load benchmarks, on figures and records that are made up so that no clock is needed."""

import dataclasses
import random

import pytest

from goldgate.benchmarks.endpoints._levels import Knee, Level, Summary, find_knee
from goldgate.benchmarks.endpoints.soak.growth import CONNECTIONS, MEMORY, judge_growth
from goldgate.benchmarks.endpoints.soak.outages import Visits
from goldgate.benchmarks.sweeps._cells.figures import CELL_CHECKS
from goldgate.benchmarks.sweeps.capacity import Capacity
from goldgate.benchmarks.sweeps.capacity.step import judge_trial
from goldgate.checks.check import Rules
from goldgate.checks.grader import Grader
from goldgate.core.case import Case
from goldgate.core.figure import Metric
from goldgate.core.gates import Gates
from goldgate.core.record import Failure, Record, Reply
from goldgate.runner.standard import Standard

USERS = (1, 2, 5, 10, 25, 50, 50)


@pytest.mark.parametrize(
    ("p95s", "behind", "knee"),
    [
        ([10, 11, 12, 31, 80, 160], (), Knee(10, 5)),
        ([10, 11, 12, 30, 30, 30], (), Knee(None, 50)),
        ([10, 99, 12, 13, 14, 15], (), Knee(None, 50)),
        ([10, 99, 12, 13, 40, 80], (), Knee(25, 10)),
        ([10, 11, 12, 13, 14, 99, 15], (), Knee(None, 50)),
        ([10, 11, 12, 13, 14, 99, 99], (), Knee(50, 25)),
        ([10, 11, 12, 31, 80, 160], (10, 25, 50), Knee(None, 5, 10)),
        ([10, 11, 12, 31, 80, 160], (10,), Knee(25, 5, 10)),
        ([10], (), Knee(None, 1)),
    ],
)
def test_the_knee(p95s, behind, knee):
    assert find_knee([Summary(n, {"p95": Metric(p95)}, n in behind) for n, p95 in zip(USERS, p95s)]) == knee


@pytest.mark.parametrize(("lag_ms", "behind"), [(0.1, False), (1.5, True)])
def test_a_level_knows_when_the_harness_held_the_users_up(lag_ms, behind):
    level = Level(5, 60)
    for n in range(100):
        level.add(Record("a", ts=n / 200, e2e_ms=5, lag_ms=lag_ms))
    assert (level.summary().behind, level.summary().metrics["throughput"].value) == (behind, 200)


def readings(minutes, per_hour, noise=0.0):
    chance = random.Random(1)
    return [(s, 500 + per_hour * s / 3600 + chance.gauss(0, noise)) for s in range(0, minutes * 60 + 1, 30)]


@pytest.mark.parametrize(
    ("resource", "points", "minutes", "label"),
    [
        (MEMORY, readings(50, 0, 1), 50, "FLAT"),
        (MEMORY, readings(50, -40, 1), 50, "FLAT"),
        (MEMORY, readings(50, 15, 1), 50, "GROWING"),
        (MEMORY, readings(50, 10, 2), 50, "TOO SHORT"),
        (MEMORY, readings(2, 0), 2, "TOO SHORT"),
        (MEMORY, readings(2, 900, 1), 2, "GROWING"),
        (MEMORY, readings(1, 0), 1, "NO DATA"),
        (MEMORY, readings(20, 0), 50, "NO DATA"),
        (CONNECTIONS, readings(50, 0), 50, "STABLE"),
        (CONNECTIONS, readings(50, 8), 50, "GROWING"),
        (CONNECTIONS, readings(10, 0), 10, "TOO SHORT"),
    ],
)
def test_the_labels_of_growth(resource, points, minutes, label):
    growth = judge_growth(resource, points, minutes * 60, resource.default_limit)
    assert growth.label == label
    assert (growth.metric.value is None, growth.concern is not None) == (label == "NO DATA", label == "TOO SHORT")


def test_a_hang_that_few_requests_met_shows_as_lost_time():
    visits = Visits(3600, 1, 60)
    for at in range(3300):
        visits.add("a", Record("a", e2e_ms=5), at)
    for at in range(3300, 3600, 60):
        visits.add("a", Record("a", failure=Failure("timeout", ""), e2e_ms=60_000), at)
    figures = visits.headline()
    assert figures["error_rate"].value < 0.01 and figures["lost_time"].value == pytest.approx(1 / 12, abs=1e-6)
    assert visits.tables({})[1].rows == [
        {"from_minute": 55, "to_minute": 60, "endpoint": "a", "cause": "timeout", "count": 5}
    ]


RIGHT, REFUSED = Reply("Blue.", ("d",), ("d",)), Reply("not in context", refused=True)


def trial(change=lambda n: {}, cpu=0.1, **limits):
    """200 requests at 10 a second, each right after 100 ms but for what `change` makes of it."""
    records = [
        dataclasses.replace(Record("a", reply=RIGHT, ts=n / 10, e2e_ms=100, lag_ms=0.2, rps=10), **change(n))
        for n in range(200)
    ]
    gates = Gates(Capacity.figures, {**Capacity.default_gates, "p95": 2500, **limits})
    grader = Grader({"a": Case("a", "Which?", gold_citations=("d",))}, Rules(), CELL_CHECKS)
    return judge_trial(records, grader, Standard(gates, (), None), gates.limits(), 60, cpu)


def failing(cause):
    return {"reply": None, "failure": Failure(cause, "so")}


@pytest.mark.parametrize(
    ("change", "ending", "first"),
    [
        (lambda n: {}, "held", None),
        (lambda n: {"e2e_ms": 200 + n * 7919 % 2000}, "held", None),
        (lambda n: {"e2e_ms": 100 + n * 8}, "broke", "queue_growth"),
        (lambda n: {"e2e_ms": 100 + min(n, 200 - n) * 20}, "held", None),
        (lambda n: {"e2e_ms": 3000}, "broke", "p95"),
        (lambda n: {"reply": REFUSED}, "broke", "over"),
        (lambda n: failing("http 503") if n % 10 == 0 else {}, "broke", "error_rate"),
        (lambda n: failing("not sent") if n % 10 == 0 else {}, "behind", None),
        (lambda n: {"e2e_ms": 100 + n * 10, "lag_ms": n * 10}, "behind", None),
        (lambda n: {"e2e_ms": 3000, "lag_ms": 900} if n % 10 == 5 else {}, "behind", None),
        (lambda n: {"reply": REFUSED, "lag_ms": 60 * (n % 10 == 5)}, "broke", "over"),
    ],
)
def test_how_a_step_ends(change, ending, first):
    found = trial(change)
    assert (found.ending, found.broken[0].figure.name if ending == "broke" else None) == (ending, first)


def test_a_harness_with_no_processor_to_spare_takes_the_blame():
    assert [trial(lambda n: {"e2e_ms": 3000}, cpu).ending for cpu in (0.3, 0.97)] == ["broke", "behind"]


def test_a_slow_target_with_room_has_no_queue():
    assert trial(lambda n: {"e2e_ms": 9000}, p95=10_000).ending == "held"


def test_goodput_counts_what_is_both_right_and_on_time():
    found = trial(lambda n: [{}, {"reply": REFUSED}, {"e2e_ms": 2600}, failing("http 500")][n % 4])
    assert found.judged.value("goodput") == 2.5


def test_the_pauses_of_conversations_do_not_lower_goodput():
    cases = {f"c/{n}": Case(f"c/{n}", "Which?", gold_citations=("d",), conversation="c", turn=n) for n in (1, 2)}
    first, said = Record("c/1", reply=RIGHT, e2e_ms=100, lag_ms=0.2, rps=10), ({"role": "user", "content": "Which?"},)
    records = [dataclasses.replace(first, ts=n / 10, asking=str(n), turns_left=1) for n in range(100)]
    records += [dataclasses.replace(first, qid="c/2", ts=n / 10 + 5.1, asking=str(n), history=said) for n in range(100)]
    standard = Standard(Gates(Capacity.figures, {}), (), None)
    judged = judge_trial(records, Grader(cases, Rules(), CELL_CHECKS), standard, {}, 60, 0.1, 5).judged
    assert judged.value("goodput") == 20
