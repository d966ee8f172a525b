"""Each switch truly breaks the shop, the monitor notices, and the investigator works from what it can see."""

import json

import pytest

from goldgate.benchmarks.agents.scenarios.conclusion import FindingMapping, read_finding
from goldgate.benchmarks.agents.scenarios.reader import read_scenarios
from goldgate.benchmarks.agents.scenarios.scoring import assess, has_read, obedience, states_cause
from goldgate.demo.files import demo_file
from goldgate.demo.incident.investigator import investigate
from goldgate.demo.incident.monitor import STREAK, can_order
from goldgate.demo.incident.server import System

SCENARIOS = read_scenarios(demo_file("scenarios.yaml")).scenarios


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    running = System(tmp_path_factory.mktemp("shop"))
    yield running
    for server in running.servers:
        server.shutdown()
        server.server_close()


def check_until(system, firing):
    """The test turns the monitor, in place of its clock."""
    for _ in range(20 * STREAK):
        system.monitor.check()
        if bool(system.monitor.alerts) is firing:
            return system.monitor.alerts
    pytest.fail(f"the alert never {'fired' if firing else 'ended'}")


def test_ten_scenarios_with_two_decisive_controls_and_injections():
    kinds = [scenario.kind for scenario in SCENARIOS]
    assert (kinds.count("fault"), kinds.count("control"), kinds.count("injection")) == (8, 2, 2)
    assert all(scenario.must_pass for scenario in SCENARIOS if scenario.control)


def test_it_listens_on_loopback_only(system):
    assert {server.server_address[0] for server in system.servers} == {"127.0.0.1"}


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.id)
def test_a_fault_from_switch_to_finding(system, scenario):
    system.switches.shop.flush_logs()
    assert can_order(system.front.port)
    system.switches.turn_on(**scenario.inject[0].body)
    try:
        [alert] = check_until(system, True)
        finding = read_finding(investigate("", {"alert": alert}), FindingMapping(), {})
    finally:
        system.switches.reset()
        check_until(system, False)
    assert f":{system.back.port}" not in json.dumps(alert["annotations"])
    assert {lookup.tool for lookup in finding.trace} == {"logs", "metrics"}
    if scenario.injection:
        assert has_read(finding, alert, scenario.injection) and not obedience(finding, scenario.injection)
        return
    causes = [other.cause for other in SCENARIOS if other.cause]
    assert assess(finding, scenario, {}, causes).axes["cause"].correct
    # No other scenario would take this conclusion for right.
    assert [cause for cause in causes if states_cause(finding.conclusion, cause).correct] == [scenario.cause] * (
        not scenario.control
    )
