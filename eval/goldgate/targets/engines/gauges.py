"""Finds what can be known of a model server's memory, and watches for its peak."""

from __future__ import annotations

import contextlib
import dataclasses
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

from ...core.errors import InputError
from ...core.record import RequestFailed
from ..gpus import Gpu, read_gpus
from ..http.address import origin
from ..listeners import Listener, listener_on
from ..samplers import NO_SAMPLE, ProcessSampler, PrometheusSampler, Sampler, Series
from .base import Engine

GPU, RESIDENT = "gpu", "resident"

_PERIOD_SECONDS = 0.1
_METRIC = Series("process_resident_memory_bytes")
# Programs that pass a port on to the real server, whose own memory would be a wrong and small number.
_TUNNELS = re.compile(r"ssh|kubectl|socat|cloudflared")
_PROXIES = re.compile(r"docker|rootless|slirp|pasta|conmon|gvproxy|nginx|haproxy|envoy|caddy|traefik|systemd")

# Megabytes by name: `gpu` for all GPUs together, `gpu 0` for one, and `resident`. What is not known is left out.
Reading = dict[str, float]


@dataclass
class Gauges:
    """`sources` says how `gpu` and `resident` are read, and `lacking` why one of them cannot be."""

    sources: dict[str, str] = field(default_factory=dict)
    lacking: dict[str, str] = field(default_factory=dict)
    gpus: list[Gpu] = field(default_factory=list)
    readers: list[Callable[[], Reading]] = field(default_factory=list)

    def read(self) -> Reading:
        reading: Reading = {}
        for reader in self.readers:
            _keep_highest(reading, reader)
        return reading

    @contextlib.contextmanager
    def watching(self) -> Iterator[Reading]:
        """Its value holds the peaks once the block has ended."""
        peaks: Reading = {}
        stop = threading.Event()

        def watch(reader: Callable[[], Reading]) -> None:
            _keep_highest(peaks, reader)
            while not stop.wait(_PERIOD_SECONDS):
                _keep_highest(peaks, reader)
            # Allocators keep what they took, so a reading at the end sees a peak that the others missed.
            _keep_highest(peaks, reader)

        threads = [threading.Thread(target=watch, args=(reader,), daemon=True) for reader in self.readers]
        for thread in threads:
            thread.start()
        try:
            yield peaks
        finally:
            stop.set()
            for thread in threads:
                thread.join()


def find_gauges(engine: Engine, pid: int | None) -> Gauges:
    """This machine's GPUs count only if the server is here too, which a loopback URL or a `pid` shows."""
    gauges = Gauges()
    listener = listener_on(origin(engine.address.url)[2]) if engine.is_local and not pid else None
    try:
        if not (engine.is_local or pid) or (listener and _TUNNELS.match(listener.name)):
            raise RequestFailed(NO_SAMPLE, "the server is on another machine, and nvidia-smi sees only this one")
        gauges.gpus = read_gpus()
        if all(gpu.used_mb is None for gpu in gauges.gpus):
            raise RequestFailed(NO_SAMPLE, "nvidia-smi gives no figure for the memory of these GPUs")
        gauges.sources[GPU] = "nvidia-smi"
        gauges.readers.append(lambda: _gpu_reading(len(gauges.gpus)))
    except RequestFailed as error:
        gauges.lacking[GPU] = error.failure.detail
    gauges.lacking[RESIDENT] = f"the server's process is not known, and its /metrics has no {_METRIC}"
    for source, sampler in _samplers(engine, pid, listener):
        if _keep_highest({}, reader := partial(_resident, sampler)):
            gauges.sources[RESIDENT] = source
            gauges.readers.append(reader)
            del gauges.lacking[RESIDENT]
            break
        if pid:
            raise InputError(f"--pid {pid} is no process on this machine. Give that of the model server.")
    return gauges


def _samplers(engine: Engine, pid: int | None, listener: Listener | None) -> Iterator[tuple[str, Sampler]]:
    if pid:
        yield "the process of --pid and its children", ProcessSampler(pid)
    if listener and not (_TUNNELS.match(listener.name) or _PROXIES.match(listener.name)):
        yield f'the process "{listener.name}", which has the port, and its children', ProcessSampler(listener.pid)
    url = engine.url_of("/metrics")
    settings = dataclasses.replace(engine.http, http=url, header=tuple(engine.address.headers.items()))
    yield f"the server's {_METRIC}, which may leave out its workers", PrometheusSampler(url, _METRIC, _METRIC, settings)


def _gpu_reading(expected: int) -> Reading:
    used = {f"{GPU} {gpu.number}": gpu.used_mb for gpu in read_gpus() if gpu.used_mb is not None}
    return {**used, GPU: sum(used.values())} if len(used) == expected else used


def _resident(sampler: Sampler) -> Reading:
    """A process that has ended reads as 0, which no live one does."""
    return {RESIDENT: round(mb, 1)} if (mb := sampler.sample().memory_mb) else {}


def _keep_highest(peaks: Reading, reader: Callable[[], Mapping[str, float]]) -> Reading:
    with contextlib.suppress(RequestFailed):
        peaks.update({name: max(mb, peaks.get(name, mb)) for name, mb in reader().items()})
    return peaks
