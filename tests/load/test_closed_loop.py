import itertools

import pytest

from goldgate.core.case import Case
from goldgate.load.closed_loop import closed_loop
from goldgate.load.open_loop import Clock
from goldgate.load.schedule import Send
from goldgate.targets.base import Arrival
from goldgate.targets.secrets import Secrets


class Steady:
    """A service on a clock of its own, whose every reply takes the same time."""

    def __init__(self, seconds):
        self.secrets, self.seconds, self.now, self.flying, self.peak = Secrets(), seconds, 0.0, {}, 0

    def submit(self, ticket, case, knobs):
        self.flying[ticket] = self.now
        self.peak = max(self.peak, len(self.flying))

    def poll(self, wait):
        self.now = min([self.now + max(wait, 0), *(sent + self.seconds for sent in self.flying.values())])
        ended = [ticket for ticket, sent in self.flying.items() if sent + self.seconds <= self.now]
        return [Arrival(ticket, {}, self.flying.pop(ticket), self.now) for ticket in ended]

    def cancel(self, ticket):
        del self.flying[ticket]


def play(service, users, seconds, timeout=60, pause=0):
    sends, clock = itertools.repeat(Send(0, Case("a", ""), {})), Clock(lambda: service.now, lambda: 0)
    return [one for turn in closed_loop(service, sends, users, seconds, timeout, pause, clock) for one in turn]


@pytest.mark.parametrize("users", [1, 5, 50])
def test_each_user_has_one_request_in_flight(users):
    records = play(service := Steady(0.5), users, 10)
    assert (len(records), service.peak, {record.e2e_ms for record in records}) == (20 * users, users, {500})


def test_the_loop_ends_when_the_requests_run_out():
    service, sends = Steady(0.5), iter([Send(0, Case("a", ""), {})] * 3)
    turns = closed_loop(service, sends, 2, 1000, 60, clock=Clock(lambda: service.now, lambda: 0))
    assert [record.ts for turn in turns for record in turn] == [0, 0, 0.5]


def test_users_who_pause_are_spread_out():
    assert [record.ts for record in play(Steady(0.25), 2, 3, pause=1)] == [0, 0.5, 1.25, 1.75, 2.5]


def test_a_user_whose_request_hangs_goes_on_after_the_timeout():
    records = play(service := Steady(1000), 1, 5, timeout=2)
    assert [(record.ts, record.failure.cause) for record in records] == [(0, "timeout"), (2, "timeout"), (4, "timeout")]
    assert not service.flying
