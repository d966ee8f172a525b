"""The settings of `soak`, and the sampler that they choose."""

from __future__ import annotations

import os
from dataclasses import dataclass

from ....core import values
from ....core.options import option
from ....targets.samplers import CommandSampler, ProcessSampler, PrometheusSampler, Sampler, Series, read_series
from .._routes import MAX_USERS, RoutesConfig

_MAX_MINUTES = values.MAX_SECONDS / 60
_SAMPLES = 120
_QUICKEST_SAMPLES = 0.1


@dataclass(frozen=True)
class SoakConfig(RoutesConfig):
    minutes: float = option(60.0, values.between(0.001, _MAX_MINUTES), "length of the load (default 60; demo 1)", "N")
    vu: int = option(5, values.whole(1, MAX_USERS), "number of users (default 5)", "N")
    pace: float = option(
        1.0,
        values.between(0, 86400),
        "each user waits this long between requests (default 1)",
        "SECONDS",
        ignored_by=("resume",),
    )
    warmup_minutes: float | None = option(
        None, values.between(0, _MAX_MINUTES), "the start that slopes leave out (default: a sixth of the load)", "N"
    )
    idle_minutes: float = option(
        10.0, values.between(0, _MAX_MINUTES), "quiet time before the last probes (default 10; demo 0.1)", "N"
    )
    pid: int | None = option(
        None,
        values.whole(1),
        "sample this process and its children",
        "PID",
        excludes=("prometheus", "sample_command"),
        ignored_by=("compare",),
    )
    prometheus: str | None = option(
        None, values.text, "sample this metrics page", "URL", secret=True, excludes="sample_command"
    )
    sample_command: str | None = option(
        None, values.text, "sample with a shell command that prints MB and connections", "COMMAND", secret=True
    )
    memory_metric: Series = option(
        Series("process_resident_memory_bytes"), read_series, "in bytes (default process_resident_memory_bytes)", "NAME"
    )
    connections_metric: Series = option(Series("process_open_fds"), read_series, "(default process_open_fds)", "NAME")

    @property
    def seconds(self) -> float:
        return self.minutes * 60

    @property
    def warmup_seconds(self) -> float:
        return self.seconds / 6 if self.warmup_minutes is None else self.warmup_minutes * 60

    @property
    def sample_seconds(self) -> float:
        return max(self.seconds / _SAMPLES, _QUICKEST_SAMPLES)

    def sampler(self) -> Sampler | None:
        """A function, like the demo, runs in a child of this process, and so needs none to be named."""
        if self.prometheus:
            return PrometheusSampler(self.prometheus, self.memory_metric, self.connections_metric, self)
        if self.sample_command:
            return CommandSampler(self.sample_command)
        if self.pid:
            return ProcessSampler(self.pid)
        return None if self.http or self.endpoints else ProcessSampler(os.getpid(), itself=False)
