"""Builds a target's settings as a configuration file would, and asks it one question as a run would."""

from goldgate.core.case import Case
from goldgate.core.options import Layer, configure
from goldgate.load import open_loop
from goldgate.targets.config import TargetConfig
from targets.servers import PATIENCE

CASE = Case("q1", "What is the limit?")


def settings(**values):
    return configure(TargetConfig, [Layer(values)])


def ask(service, question=CASE.question, timeout=PATIENCE, knobs=None):
    """The request's record."""
    return open_loop.ask(service, Case("q1", question), knobs or {}, timeout)


def said(record):
    """The answer's text, or the failure with its cause in front."""
    return str(record.failure) if record.failure else record.reply.claim


def collect(service, count):
    """That many arrivals, by ticket."""
    arrivals = {}
    for _ in range(PATIENCE * 10 + count * 100):
        arrivals.update((arrival.ticket, arrival) for arrival in service.poll(0.1))
        if len(arrivals) >= count:
            return arrivals
    raise AssertionError(f"only {len(arrivals)} of {count} requests ended")
