"""Runs a load loop on its own thread, so that a slow disk or terminal never delays a send."""

from __future__ import annotations

import gc
import queue
import threading
import time
from collections.abc import Iterator

from ..core.record import Record

# Records gather for this long between writes. A write for each would cost more than its request did.
_GATHER_SECONDS = 0.005
# Records hold no cycles, so the collector's usual pass every few hundred objects would only delay sends.
_OBJECTS_A_COLLECTION = 20_000


def in_background(turns: Iterator[list[Record]]) -> Iterator[list[Record]]:
    """The records that have ended so far, or an empty list at least twice a second."""
    handed: queue.SimpleQueue[list[Record] | BaseException | None] = queue.SimpleQueue()
    stop = threading.Event()

    def produce() -> None:
        try:
            for records in turns:
                if records:
                    handed.put(records)
                if stop.is_set():
                    break
            handed.put(None)
        except BaseException as error:
            handed.put(error)

    producer = threading.Thread(target=produce, daemon=True)
    thresholds = gc.get_threshold()
    gc.set_threshold(max(thresholds[0], _OBJECTS_A_COLLECTION))
    producer.start()
    try:
        while True:
            try:
                # Without a limit, Windows would not deliver Ctrl-C during the wait.
                items = [handed.get(timeout=0.5)]
            except queue.Empty:
                items = [[]]
            items += [handed.get() for _ in range(handed.qsize())]
            yield [record for item in items if isinstance(item, list) for record in item]
            if isinstance(items[-1], BaseException):
                raise items[-1]
            if items[-1] is None:
                return
            time.sleep(_GATHER_SECONDS)
    finally:
        gc.set_threshold(*thresholds)
        stop.set()
        producer.join()
