"""The open loop against simulated services, on a clock that only the service moves."""

import pytest

from goldgate.benchmarks.sweeps._cells.flow import Flow
from goldgate.core.case import Case
from goldgate.core.requests import Traffic
from goldgate.load.open_loop import Clock, open_loop
from goldgate.load.schedule import Step
from goldgate.stats.percentiles import percentile
from simulated import Simulated, tallied


def run(service, rps, seconds, timeout=60):
    step = Step(rps, rps * seconds, [Case("1", "Which?")], [{}])
    turns = open_loop(service, step, timeout, Clock(lambda: service.now, lambda: 1e9))
    return [record for records in turns for record in records]


def test_a_service_that_serves_two_a_second_still_gets_five():
    free = [0.0]

    def ends(now):
        free[0] = max(free[0], now) + 0.5
        return free[0]

    service, flow = Simulated(ends), Flow(5)
    records = run(service, 5, 10)
    tallied(records, flow)
    assert service.received == pytest.approx([i / 5 for i in range(50)], abs=1e-6)
    assert percentile([record.e2e_ms for record in records], 95) == pytest.approx(14_465, abs=1)
    figures = {name: metric.value for name, metric in flow.metrics().items()}
    assert (figures["offered_rps"], round(figures["achieved_rps"]), figures["peak_in_flight"]) == (5, 2, 31)


def test_a_freeze_of_four_seconds_in_ten():
    records = run(Simulated(lambda now: (7 if 3 <= now < 7 else now) + 0.002), 20, 10)
    assert percentile([record.e2e_ms for record in records], 95) == pytest.approx(3500, abs=60)


def test_a_steady_long_latency_does_not_lower_the_achieved_rate():
    tallied(run(Simulated(lambda now: now + 8), 5, 10), flow := Flow(5))
    assert flow.metrics()["achieved_rps"].value == 5


def test_a_timeout_ranks_slowest():
    records = run(Simulated(lambda now: now + (99 if now < 0.9 else 0.01)), 1, 10, timeout=2)
    tallied(records, traffic := Traffic(2))
    assert [record.failure.cause for record in records if record.failure] == ["timeout"]
    assert list(traffic.ranked()) == [10] * 9 + [2000]


@pytest.mark.parametrize(("cost", "blamed"), [(0.001, False), (0.02, True)])
def test_a_harness_that_falls_behind_blames_itself(cost, blamed):
    tallied(run(Simulated(lambda now: now + 0.001, cost), 100, 2), traffic := Traffic(60))
    assert ["The harness fell behind" in one.text for one in traffic.concerns(0.01)] == [True] * blamed
