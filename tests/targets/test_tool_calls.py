"""Reading the tool calls of a reply."""

import json

import pytest

import protocol_replies as replies
from calling import write_rows
from goldgate.core.record import Reply, RequestFailed, ToolCall
from goldgate.targets.body import read_text
from goldgate.targets.secrets import Secrets
from targets.asking import settings
from targets.servers import delta, event

BOOK = {"name": "book", "arguments": {"days": 3}}
LIST = {"name": "list"}
BOOKED, LISTED = 'book({"days": 3})', "list({})"


def read(body, **paths):
    text = body.decode() if isinstance(body, bytes) else json.dumps(body)
    return read_text(settings(reply=paths).reply, None, text)


@pytest.mark.parametrize(
    ("protocol", "shape"),
    [
        (protocol, getattr(replies, f"{name}_calls{kind}"))
        for protocol, name in [("openai-chat", "chat"), ("openai-responses", "responses")]
        + [(name, name) for name in ("anthropic", "gemini", "ollama")]
        for kind in ("", "_stream")
    ],
)
@pytest.mark.parametrize("names_the_protocol", [True, False])
def test_calls_without_text_are_a_reply_and_no_refusal(protocol, shape, names_the_protocol):
    paths = {"protocol": protocol} if names_the_protocol else {"claim": "elsewhere"}
    reply = read(shape()[1], refusal_phrases=[""], **paths)
    assert [(call.name, json.loads(call.arguments)) for call in reply.tool_calls] == replies.CALLS
    assert (reply.claim, reply.refused) == ("", False)


@pytest.mark.parametrize(
    ("body", "paths", "calls"),
    [
        ({"tool_calls": [BOOK, LIST]}, {}, [BOOKED, LISTED]),
        ({"tool_calls": json.dumps([BOOK])}, {}, [BOOKED]),
        ({"answer_json": {"claim": "Done.", "tool_calls": [BOOK]}}, {}, [BOOKED]),
        ({"tool_calls": '[{"name": '}, {}, ["(no name)({})"]),
        ({"tool_calls": ["list"]}, {}, [LISTED]),
        ({"tool_calls": [{"toolName": "book", "input": {"days": 3}}]}, {}, [BOOKED]),
        ({"output": [{"type": "mcp_approval_request", **BOOK}]}, {}, [BOOKED]),
        ({"tool_calls": [{"name": "book", "arguments": '{"days": '}]}, {}, ['book({"days":)']),
        ({"tool_calls": [{"what": "book"}]}, {}, ["(no name)({})"]),
        ({"output": {"content": "", "tool_calls": [{"name": "book", "args": {"days": 3}}]}}, {}, [BOOKED]),
        ({"choices": [{"message": {"function_call": BOOK}}]}, {"protocol": "openai-chat"}, [BOOKED]),
        ({"steps": [{"do": {"tool": "book", "tool_input": {"days": 3}}}]}, {"tool_calls": "steps[*].do"}, [BOOKED]),
        ({"a": "Done.", "tool_calls": [BOOK]}, {"claim": "a", "retrieved_ids": "off", "tool_calls": "off"}, []),
        ({"a": "Done.", "tool_calls": []}, {"claim": "a", "retrieved_ids": "off"}, []),
    ],
)
def test_other_shapes(body, paths, calls):
    assert list(map(str, read(body, **paths).tool_calls)) == calls


def piece(name=None, arguments=None, **marks):
    return delta(tool_calls=[{**marks, "function": {"name": name, "arguments": arguments}}])


@pytest.mark.parametrize(
    ("events", "calls"),
    [
        ([piece("book", '{"days": 3}', index=0, id="a"), piece("list", "", index=0, id="b")], [BOOKED, LISTED]),
        ([piece("book", '{"days": 3}', index=0), piece("list", "{}", index=0)], [BOOKED, LISTED]),
        ([piece("list", "{}"), piece("list", "{}")], [LISTED, LISTED]),
        ([piece("book", '{"days"', index=0, id="a"), piece("book", ": 3}", index=0, id="a")], [BOOKED]),
        ([piece("bo", index=0, id="a"), piece("ok", {"days": 3}, index=0)], [BOOKED]),
        ([event({"tool_calls": [BOOK]}), event({"tool_calls": [LIST]})], [BOOKED, LISTED]),
        ([event({"tool_calls": [BOOK]}), event({"tool_calls": [BOOK, LIST]})], [BOOKED, LISTED]),
        ([event({"message": {"tool_calls": [LIST]}})] * 2, [LISTED, LISTED]),
        ([event([BOOK], "tool_calls")], [BOOKED]),
    ],
)
def test_streams_as_servers_really_cut_them(events, calls):
    reply = read(b"".join([delta(content="Yes."), *events, delta("stop")]), retrieved_ids="off")
    assert (reply.claim, list(map(str, reply.tool_calls))) == ("Yes.", calls)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"answer": "Booked.", "tool_calls": [BOOK]}, "no answer at answer_json.claim"),
        ({"tool_calls": []}, "no answer"),
        (piece("book", '{"days": 3}', index=0), "without a finish reason"),
    ],
)
def test_calls_excuse_neither_a_missed_answer_nor_a_cut_stream(body, message):
    with pytest.raises(RequestFailed, match=message):
        read(body)


def test_a_secret_in_the_arguments_is_masked():
    secrets = Secrets()
    secrets.add("token", "sk-01234/56789")
    reply = secrets.clean_reply(Reply("", tool_calls=(ToolCall("send", r'{"key": "sk-01234\/56789"}'),)))
    assert reply.tool_calls == (ToolCall("send", '{"key": "***"}'),)


def test_predictions_hold_calls_and_so_do_a_runs_own_records(goldgate, tmp_path):
    rows = [
        {"qid": n, "question": f"Book {n} days.", "expect_calls": [{**BOOK, "arguments": {"days": n}}]} for n in (3, 4)
    ]
    gold = write_rows("gold.jsonl", rows)
    (tmp_path / "calls.csv").write_text(f'qid,answer,tool_calls\n3,,"{[BOOK]}"\n4,,"{[BOOK]}"\n')
    chat = [{"type": "function", "function": {"name": "book", "arguments": '{"days": 3}'}}]
    write_rows("calls.jsonl", [{"qid": n, "answer": None, "tool_calls": chat} for n in (3, 4)])

    def graded(predictions):
        result = goldgate("run", "qa", "--gold", gold, "--predictions", predictions).result
        return result["tools"], result["failed"]

    assert graded("calls.csv") == graded("calls.jsonl") == (0.5, 0)
    assert graded(next(tmp_path.glob("runs/**/records.jsonl"))) == (0.5, 0)
