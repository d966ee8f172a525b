"""A load loop on its own thread."""

import threading

import pytest

from goldgate.core.record import Record
from goldgate.load.background import in_background

RECORDS = [Record(str(n)) for n in range(5)]


def test_the_loop_runs_on_while_its_records_wait_and_they_come_together():
    first_taken, ended = threading.Event(), threading.Event()

    def turns():
        yield RECORDS[:1]
        first_taken.wait(20)
        yield from ([record] for record in RECORDS[1:])
        ended.set()

    batches = filter(None, in_background(turns()))
    assert next(batches) == RECORDS[:1]
    first_taken.set()
    assert ended.wait(20)
    assert list(batches) == [RECORDS[1:]]


def test_records_come_before_the_error_that_ended_the_loop():
    def turns():
        yield RECORDS
        raise ValueError("lost")

    seen = []
    with pytest.raises(ValueError, match="lost"):
        for batch in in_background(turns()):
            seen += batch
    assert seen == RECORDS
