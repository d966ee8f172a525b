"""The tokens that a reply took, as each service reports them."""

import json

import pytest

from goldgate.core.options import nested
from goldgate.core.record import Record, Reply, Usage
from goldgate.store.rows import from_row, to_lines
from goldgate.store.trace_reader import answer_record
from goldgate.targets.http.events import event_parser
from goldgate.targets.http.stream import StreamReader
from goldgate.targets.mapping import ReplyMapping
from goldgate.targets.reply import read_reply

mapping = nested(ReplyMapping, "reply")
CHAT = {"prompt_tokens": 90, "completion_tokens": 10, "total_tokens": 100}
RESPONSES = {"input_tokens": 90, "output_tokens": 10, "input_tokens_details": {"cached_tokens": 64}}
ANTHROPIC = {"input_tokens": 20, "cache_read_input_tokens": 64, "cache_creation_input_tokens": 6, "output_tokens": 10}


@pytest.mark.parametrize(
    ("fields", "path", "expected"),
    [
        ({"usage": CHAT}, "auto", Usage(100, 90)),
        ({"usage": {**CHAT, "prompt_tokens_details": {"cached_tokens": 64}}}, "auto", Usage(100, 90, 64)),
        ({"usage": {**CHAT, "cache_read_input_tokens": 64}}, "auto", Usage(100, 90)),
        ({"usage": {**CHAT, "total_tokens": 150}}, "auto", Usage(150, 90)),
        ({"usage": RESPONSES}, "auto", Usage(100, 90, 64)),
        ({"usage": ANTHROPIC}, "auto", Usage(100, 90, 64)),
        ({"prompt_eval_count": 90, "eval_count": 10}, "auto", Usage(100, 90)),
        ({"eval_count": 10}, "auto", Usage(10, 0)),
        ({"input_tokens": "90", "output_tokens": "10.0"}, "auto", Usage(100, 90)),
        ({"usage": json.dumps(CHAT)}, "auto", Usage(100, 90)),
        ({"meta": {"llm": CHAT}}, "meta.llm", Usage(100, 90)),
        ({"meta": {"tokens": 100}}, "meta.tokens", Usage(100)),
        ({"steps": [{"usage": CHAT}, {"usage": RESPONSES}]}, "steps[*].usage", Usage(200, 180, 64)),
        ({"usage": [CHAT, {}]}, "auto", None),
        ({"usage": CHAT}, "off", None),
        ({"usage": CHAT}, "meta.llm", None),
        ({"usage": None}, "auto", None),
        ({"usage": "twice a day"}, "auto", None),
        ({"usage": {"completion_tokens": 10}}, "auto", None),
        ({"usage": {"prompt_tokens": -1, "completion_tokens": True, "total_tokens": "nan"}}, "auto", None),
        ({}, "auto", None),
    ],
)
def test_a_whole_reply(fields, path, expected):
    assert (
        read_reply({"a": "x", **fields}, mapping({"claim": "a", "retrieved_ids": "off", "usage": path})).usage
        == expected
    )


@pytest.mark.parametrize(
    ("events", "path", "expected"),
    [
        ([{"usage": None}, {"usage": CHAT}], "auto", Usage(100, 90)),
        ([{"response": {"usage": None}}, {"response": {"usage": RESPONSES}}], "auto", Usage(100, 90, 64)),
        (
            [
                {"message": {"usage": {**ANTHROPIC, "output_tokens": 1}}},
                {"usage": {"output_tokens": 4}},
                {"usage": {"input_tokens": None, "output_tokens": 10}},
            ],
            "auto",
            Usage(100, 90, 64),
        ),
        ([{"message": {"content": ""}, "prompt_eval_count": 90, "eval_count": 10}], "auto", Usage(100, 90)),
        ([{"meta": CHAT}], "meta", Usage(100, 90)),
        ([{"calls": [CHAT, CHAT]}], "calls", Usage(200, 180)),
        ([{"usage": CHAT}], "off", None),
        ([], "auto", None),
    ],
)
def test_a_stream(events, path, expected):
    settings = {"stream_text": "t", "retrieved_ids": "off", "usage": path}
    reader = StreamReader(mapping(settings), event_parser("text/event-stream"))
    for event in ({"t": "x"}, *events, {"done": True}):
        reader.feed(f"data: {json.dumps(event)}\n\n".encode())
    assert reader.finish().usage == expected


@pytest.mark.parametrize("usage", [Usage(100, 90, 64), Usage(100), None])
def test_it_is_stored_and_a_stored_row_serves_as_a_prediction(usage):
    row = json.loads(to_lines([Record("q1", reply=Reply("x", usage=usage))], "run"))
    assert from_row(row, "here").reply.usage == usage
    assert answer_record(row, "here", ReplyMapping()).reply.usage == usage


def test_the_path_is_recorded_only_where_it_is_set():
    assert "usage" not in ReplyMapping().to_json()
    assert mapping({"usage": "meta.llm"}).to_json()["usage"] == "meta.llm"
