"""The requests of a run or a cell, apart from what they said: how many, how slow, and whether to trust them."""

from __future__ import annotations

import dataclasses
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence

from ..stats.percentiles import rank, ranked_percentile
from .figure import Figure, Metric
from .findings import Concern, Diagnosis
from .record import NOT_SENT, Record
from .wording import amount, count

PERCENTILES = (50, 90, 95, 99)
LATENCY = {
    "p50": Figure("p50", "lower", "ms", "the typical reply time"),
    **{f"p{q}": Figure(f"p{q}", "lower", "ms", f"{q}% are faster") for q in PERCENTILES[1:]},
}

# Lag matters when it is over both this floor and a tenth of the latency at the same percentile.
_LAG_FLOORS_MS = {95: 10.0, 99: 50.0}
_LAG_SHARE = 0.1
_MAX_PROVIDERS = 100

_AT_TIMEOUT = "failed requests count as slowest, at --timeout"
_REMEDIES = {
    "timeout": "Look at the service's logs for what it waits on. If it is meant to be this slow, raise --timeout.",
    "connection refused": "Start the service, or check --http. If it is still starting, add --wait-ready 60.",
    "http 401": "Give the credentials with --header 'Authorization: Bearer ${TOKEN}', --token-command or --oauth.",
    "http 403": "Check that the credentials given with --header may use this endpoint.",
    "http 404": "Check the URL's path.",
    "http 429": "The service limits its rate: lower --rps or --concurrency, or put --pace 15 between questions.",
    "bad reply": "Fix the output or its mapping. If it is a live reply to a question, `goldgate probe` shows it.",
    "no token": "Check --token-command or --oauth, and the credentials that it uses.",
    "stopped early": "The service broke these answers off. Look at its content filter, token limit and logs.",
    "no prediction": "Add a row for each gold item to the --predictions file.",
    NOT_SENT: "This is a limit of the load generator, not of the target. Raise it, or lower the rate.",
}


def remedy_for(cause: str) -> str:
    return _REMEDIES.get(cause, "")


class Traffic:
    """Times are kept in arrays, so that a million requests take some tens of megabytes."""

    def __init__(self, timeout: float = 0) -> None:
        self.samples = 0
        self.causes: Counter[str] = Counter()
        self.examples: dict[str, str] = {}
        self.providers: Counter[str | None] = Counter()
        self.reply_ms = array("d")
        self.lag_ms = array("d")
        self._timeout_ms = timeout * 1000

    def add(self, record: Record) -> None:
        self.samples += 1
        if record.lag_ms is not None:
            self.lag_ms.append(record.lag_ms)
        if record.failure:
            self.causes[record.failure.cause] += 1
            self.examples.setdefault(record.failure.cause, record.failure.detail)
            return
        if record.e2e_ms is not None:
            self.reply_ms.append(record.e2e_ms)
        if record.reply and (len(self.providers) < _MAX_PROVIDERS or record.reply.provider in self.providers):
            self.providers[record.reply.provider] += 1

    @classmethod
    def joined(cls, parts: Iterable[Traffic]) -> Traffic:
        """The counts of several together, without their times."""
        whole = cls()
        for part in parts:
            whole.samples += part.samples
            whole.causes += part.causes
            whole.providers += part.providers
            whole.examples.update(part.examples)
        return whole

    @property
    def failed(self) -> int:
        return sum(self.causes.values())

    def ranked(self) -> Sequence[float]:
        """The times in order. A failed request ranks slowest, at the timeout."""
        if not self.reply_ms and (self.failed < self.samples or not self._timeout_ms):
            return []
        ranked = rank(self.reply_ms)
        slowest = max(self._timeout_ms, ranked[-1]) if ranked else self._timeout_ms
        return ranked + array("d", [slowest]) * self.failed

    def metrics(self) -> dict[str, Metric]:
        """`samples`, `failed`, and the latency percentiles."""
        ranked, found = self.ranked(), {}
        for q in PERCENTILES:
            metric = Metric.percentile(ranked, q)
            of_failures = self.failed and ranked and (len(ranked) - 1) * q > (len(self.reply_ms) - 1) * 100
            found[f"p{q}"] = dataclasses.replace(metric, why=_AT_TIMEOUT) if of_failures else metric
        return {**found, "samples": Metric(self.samples), "failed": Metric(self.failed)}

    def concerns(self, max_error_rate: float | None, provider: str | None = None) -> list[Concern]:
        """`max_error_rate` is None where the target's errors are a gated figure instead."""
        if not self.samples:
            return [Concern("No request was recorded, so nothing was measured.", fatal=True)]
        return [*self._failure_concerns(max_error_rate), *self._lag_concerns(), *self._provider_concerns(provider)]

    def diagnoses(self) -> list[Diagnosis]:
        return [
            Diagnosis(
                "failed-requests",
                f'{count(n, "request")} failed with "{cause}", such as: {self.examples[cause]}',
                remedy_for(cause) or "Look at the service's logs, or repeat one request with `goldgate probe`.",
            )
            for cause, n in self.causes.most_common(3)
        ]

    def _failure_concerns(self, limit: float | None) -> list[Concern]:
        if limit is None:
            unsent = self.causes[NOT_SENT]
            text = f"The harness could not send {count(unsent, 'request')}: {self.examples.get(NOT_SENT)}."
            return [Concern(text)] if unsent else []
        if not self.failed:
            return []
        causes = ", ".join(f"{cause}: {n:,}" for cause, n in self.causes.most_common(3))
        found = f"{self.failed:,} of {count(self.samples, 'request')} failed ({causes})"
        if self.failed == self.samples:
            return [Concern(f"{found}, so nothing was measured. Fix the cause and run again.", fatal=True)]
        if round(self.failed / self.samples, 9) > limit:
            return [
                Concern(f"{found}, more than --max-error-rate {limit:g} allows. Fix the cause and run again.", True)
            ]
        return [Concern(f"{found}. They are not graded; look at their cause.")]

    def _lag_concerns(self) -> list[Concern]:
        if max(self.lag_ms, default=0) <= min(_LAG_FLOORS_MS.values()):
            return []
        lags = rank(self.lag_ms)
        times = self.ranked() or [0.0]
        for q, floor in _LAG_FLOORS_MS.items():
            if (lag := ranked_percentile(lags, q)) > max(floor, _LAG_SHARE * ranked_percentile(times, q)):
                text = (
                    f"The harness fell behind, not the target: send lag p{q} is {amount(lag, 'ms')}, and the latency "
                    "figures include it. Use a less busy machine, a lower rate, or over HTTP --transport selector."
                )
                return [Concern(text)]
        return []

    def _provider_concerns(self, pinned: str | None) -> list[Concern]:
        others = {name or "none named": n for name, n in self.providers.most_common() if name != pinned}
        if pinned is None or not others:
            return []
        found = ", ".join(f"{name}: {n:,}" for name, n in list(others.items())[:3])
        remedy = "Set reply.provider to its path" if self.providers.keys() == {None} else "Turn off the fallback"
        return [Concern(f'Some answers came from another provider than "{pinned}" ({found}). {remedy}.')]


ERROR_RATE = Figure("error_rate", "lower", about="requests that failed")


def error_rate(traffic: Traffic) -> Metric:
    """A request that never left is the harness's failure, and says nothing of the target."""
    unsent = traffic.causes[NOT_SENT]
    return Metric.rate(traffic.failed - unsent, traffic.samples - unsent, "no request was sent")
