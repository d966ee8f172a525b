"""The model servers of a suite. Each is set up once, and its GPUs are watched while a benchmark runs."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from ..core.figure import Metric
from ..core.record import RequestFailed
from ..report.progress import Progress
from ..targets.engines.config import EngineConfig
from ..targets.engines.gauges import GPU, Gauges, Reading, find_gauges
from ..targets.engines.registry import find_engine
from ..targets.engines.server import Servers

# Starting nvidia-smi more often would disturb the times that are being measured.
_GPU_SECONDS = 1.0


@dataclass(frozen=True)
class Served:
    """One server after its set-up. `conditions` name its model, and `problem` says why it cannot be measured."""

    conditions: Mapping[str, object] = field(default_factory=dict)
    problem: str = ""
    read_gpus: Callable[[], Reading] | None = None
    no_gpu: str = "no model server was asked"

    @contextlib.contextmanager
    def watching(self) -> Iterator[Callable[[], Metric]]:
        """Its value gives the peak GPU memory once the block has ended."""
        if not (read := self.read_gpus):
            yield lambda: Metric(None, why=self.no_gpu)
            return
        due = -math.inf

        def seldom() -> Reading:
            nonlocal due
            if time.monotonic() < due:
                return {}
            due = time.monotonic() + _GPU_SECONDS
            return read()

        def peak() -> Metric:
            seen = [reading[GPU] for reading in (peaks, Gauges(readers=[read]).read()) if GPU in reading]
            return Metric(max(seen)) if seen else Metric(None, why="nvidia-smi failed during the run")

        with Gauges(readers=[seldom]).watching() as peaks:
            yield peak


class Engines:
    """Closing it stops the servers that it started."""

    def __init__(self, progress: Progress) -> None:
        self.servers, self._progress = Servers(), progress
        self._served: dict[int, Served] = {}

    def set_up(self, config: EngineConfig) -> Served:
        """No prompt is sent, so the first benchmark finds the model as cold as it was."""
        with contextlib.closing(find_engine(config.engine)(config, self.servers)) as engine:
            if (key := id(engine.server)) in self._served:
                return self._served[key]
            if config.start_command:
                self._progress.say(f"Waiting for {engine.name}, and starting it if it is not running.")
            try:
                engine.start(config.wait_ready or 0)
            except RequestFailed as error:
                remedy = "Check that it starts, or allow it longer with --wait-ready."
                served = Served(problem=f"The model server cannot be measured ({error.failure}). {remedy}")
            else:
                gauges, model = find_gauges(engine, None), {"model": engine.model, "model_details": engine.details}
                read = gauges.readers[0] if GPU in gauges.sources else None
                served = Served(conditions=model, read_gpus=read, no_gpu=gauges.lacking.get(GPU, ""))
        return self._served.setdefault(key, served)

    def close(self) -> None:
        self.servers.close()
