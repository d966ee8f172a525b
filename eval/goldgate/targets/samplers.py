"""Reads a target's memory and connections: from its processes, its Prometheus page, or a user's command."""

from __future__ import annotations

import contextlib
import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

from ..core.errors import InputError
from ..core.record import Failure, RequestFailed
from ..core.wording import clip, duration
from ..formats.files import MB
from .config import TargetConfig
from .http.address import origin, read_address
from .http.call import Call
from .http.readers import TextReader
from .http.service import open_transport
from .process import run_command
from .secrets import Secrets

SAMPLE_SECONDS = 10.0
NO_SAMPLE = "no sample"

_PROC = Path("/proc")
_LABEL = re.compile(r'([A-Za-z_]\w*)\s*=\s*"((?:[^"\\]|\\.)*)"')
_SERIES = re.compile(r'([A-Za-z_:][\w:]*)\s*(?:\{((?:[^"}]|"(?:[^"\\]|\\.)*")*)\})?')


@dataclass(frozen=True)
class Sample:
    """None stands for what the source does not give. `started` changes when the target is restarted."""

    memory_mb: float | None
    connections: float | None
    started: float | None = None


class Sampler(Protocol):
    def sample(self) -> Sample:
        """Raises RequestFailed."""


class ProcessSampler:
    """A process with all its descendants, since a server's workers are where it leaks."""

    def __init__(self, pid: int, itself: bool = True) -> None:
        if not (_PROC / "self" / "stat").exists():
            raise InputError("A process can be sampled only on Linux. Use --prometheus or --sample-command.")
        self._pid, self._itself = pid, itself

    def sample(self) -> Sample:
        table = dict(_processes())
        if self._pid not in table:
            raise RequestFailed(NO_SAMPLE, f"there is no process {self._pid} on this machine")
        family = [self._pid]
        for parent in family:
            family += [pid for pid, (above, _) in table.items() if above == parent and pid != os.getpid()]
        if not self._itself:
            family = family[1:]
        try:
            sockets: int | None = len({name for pid in family for name in _sockets(pid)})
        except PermissionError:
            sockets = None
        return Sample(sum(map(_memory_bytes, family)) / MB, sockets, table[family[0]][1] if family else 0)


def _processes() -> Iterator[tuple[int, tuple[int, int]]]:
    """Each live process with its parent and its start time: fields 4 and 22 of its `stat`."""
    for name in filter(str.isdecimal, os.listdir(_PROC)):
        with contextlib.suppress(OSError, IndexError):
            fields = (_PROC / name / "stat").read_bytes().rpartition(b")")[2].split()
            if fields[0] != b"Z":
                yield int(name), (int(fields[1]), int(fields[19]))


def _memory_bytes(pid: int) -> int:
    """Swap counts, or a leak would vanish as its pages were moved out."""
    try:
        status = (_PROC / str(pid) / "status").read_bytes()
    except OSError:
        return 0
    return 1024 * sum(map(int, re.findall(rb"^Vm(?:RSS|Swap):\s*(\d+)", status, re.M)))


def _sockets(pid: int) -> Iterator[str]:
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for path in (_PROC / str(pid) / "fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                if (name := os.readlink(path)).startswith("socket:"):
                    yield name


@dataclass(frozen=True)
class Series:
    """A Prometheus metric, and the labels that its series must have to be counted."""

    name: str
    labels: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        labels = ",".join(f'{key}="{value}"' for key, value in self.labels)
        return f"{self.name}{{{labels}}}" if labels else self.name

    def total(self, page: str) -> float | None:
        """The sum of the matching series, on a page in the text format."""
        found = []
        for line in map(str.strip, page.splitlines()):
            series = _SERIES.match(line) if line.startswith(self.name) else None
            if series and series[1] == self.name and set(self.labels) <= set(_LABEL.findall(series[2] or "")):
                found.append(_number(next(iter(line[series.end() :].split()), "")))
        return None if not found or None in found else math.fsum(filter(None, found))


def read_series(raw: object) -> Series:
    found = _SERIES.fullmatch(raw.strip()) if isinstance(raw, str) and len(raw) < 1000 else None
    if not found or _LABEL.sub("", found[2] or "").strip(", "):
        raise ValueError('Write a metric\'s name, with labels if need be, as in db_connections{state="open"}.')
    return Series(found[1], tuple(_LABEL.findall(found[2] or "")))


class PrometheusSampler:
    def __init__(self, url: str, memory: Series, connections: Series, config: TargetConfig) -> None:
        self._secrets, self._config, self._series = Secrets(), config, (memory, connections)
        self._address = read_address(url, (), self._secrets, "--prometheus")
        if config.http and origin(read_address(config.http, (), self._secrets).url) == origin(self._address.url):
            self._address = read_address(url, config.header, self._secrets, "--prometheus")

    def sample(self) -> Sample:
        page = self._page()
        memory, connections = (series.total(page) for series in self._series)
        started = Series("process_start_time_seconds").total(page)
        return Sample(None if memory is None else memory / MB, connections, started)

    def _page(self) -> str:
        """Each time on a new connection, so that none of ours is open when the target counts them."""
        url, headers = self._address.url, {**self._address.headers, "Accept": "text/plain"}
        with contextlib.closing(open_transport(url, self._config, self._secrets)) as transport:
            reader = partial(TextReader, lambda page: {"page": page})
            transport.submit(1, Call("GET", url, headers, body=None, reader=reader))
            arrivals = transport.poll(SAMPLE_SECONDS)
        outcome = arrivals[0].outcome if arrivals else Failure("timeout", f"no page within {duration(SAMPLE_SECONDS)}")
        if not isinstance(outcome, dict):
            raise RequestFailed(NO_SAMPLE, clip(self._secrets.mask(f"{self._address.shown} gave {outcome}"), 300))
        return str(outcome["page"])


class CommandSampler:
    """The user's own shell command. What it prints is never quoted, since it may hold a secret."""

    def __init__(self, command: str, seconds: float = SAMPLE_SECONDS) -> None:
        self._command, self._seconds = command, seconds

    def sample(self) -> Sample:
        numbers = [_number(word) for word in self._output().split()]
        if len(numbers) not in (1, 2) or None in numbers:
            wanted = "the memory in MB and then the connections, such as 512.5 12"
            raise RequestFailed(NO_SAMPLE, f"the command must print {wanted}, and nothing else")
        return Sample(numbers[0], numbers[1] if len(numbers) == 2 else None)

    def _output(self) -> str:
        try:
            ran = run_command(self._command, self._seconds)
        except TimeoutError:
            raise RequestFailed(NO_SAMPLE, f"the command took over {duration(self._seconds)}") from None
        if ran.code:
            raise RequestFailed(NO_SAMPLE, f"the command exited with code {ran.code}; run it by itself to see why")
        return ran.stdout[:1000]


def _number(word: str) -> float | None:
    try:
        value = float(word)
    except ValueError:
        return None
    return value if 0 <= value < 1e18 else None
