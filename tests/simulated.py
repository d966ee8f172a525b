"""A service on a clock that only it moves, for the tests of the load loops."""

from goldgate.core.record import Reply
from goldgate.targets.base import Arrival, Service
from goldgate.targets.secrets import Secrets


class Simulated(Service):
    """`ends` gives the time at which a request that came at a time is answered. A send costs `cost` seconds."""

    secrets = Secrets()

    def __init__(self, ends, cost=0):
        self.now, self.received, self._ends, self._cost, self._open = 0.0, [], ends, cost, {}

    def show_request(self, case, knobs):
        return case.question

    def submit(self, ticket, case, knobs):
        self.received.append(self.now)
        self._open[ticket] = Arrival(ticket, Reply("yes"), self.now, self._ends(self.now))
        self.now += self._cost

    def poll(self, wait):
        self.now = max(self.now, min([self.now + max(wait, 1e-9), *(one.done for one in self._open.values())]))
        return [self._open.pop(one.ticket) for one in list(self._open.values()) if one.done <= self.now]

    def cancel(self, ticket):
        del self._open[ticket]


def tallied(records, *tallies):
    for record in records:
        for tally in tallies:
            tally.add(record)
