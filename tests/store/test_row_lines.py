"""Records as lines: one each, whatever they hold."""

import json

import pytest

from goldgate.core.record import Failure, Record, Reply
from goldgate.store.rows import from_row, to_lines

LOOKALIKE = '},{"qid":"x"\n'


@pytest.mark.parametrize(
    "records",
    [
        [],
        [Record("a", "Why?", Reply("So.", ("d1",), ("d1", "d2")), ts=1.5), Record("b", failure=Failure("x", "y"))],
        [Record(LOOKALIKE, LOOKALIKE, Reply(LOOKALIKE)), Record("b")],
        [Record("a", data={"rows": [{"qid": 1}, {"qid": 2}]}), Record("b", knobs={"qid": 3})],
    ],
)
def test_each_record_is_one_line_that_reads_back(records):
    *lines, rest = to_lines(records, "run").split(b"\n")
    assert ([from_row(json.loads(line), "") for line in lines], rest) == (records, b"")
