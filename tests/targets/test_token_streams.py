"""Each way in which a model server's stream can give a wrong number, on both transports."""

import contextlib
import json

import pytest

from calling import SHARED
from goldgate.load.open_loop import ask
from goldgate.targets.engines.config import EngineConfig
from goldgate.targets.engines.prompt import Prompt
from goldgate.targets.engines.registry import find_engine
from goldgate.targets.engines.replies import _Size, with_times
from goldgate.targets.engines.server import Servers
from model_server import delta, model_serving, usage

DONE = b"data: [DONE]\n\n"
STOP = delta(finish="stop")
ERROR = {"error": {"message": "out of memory"}}


@pytest.fixture(params=["selector", "urllib"])
def stream(request):
    def record_of(reply, engine="openai", text="Hello?"):
        with model_serving(lambda _: reply, {"/api/chat": lambda _: reply}) as server:
            config = EngineConfig(engine, server.url, "tiny", transport=request.param)
            with contextlib.closing(find_engine(engine)(config, Servers())) as target:
                return ask(target, Prompt("1", "", text=text), {}, 30)

    return record_of


def test_a_role_is_not_the_first_token(stream):
    record = stream([delta(role="assistant"), delta(""), 0.03, delta("Hi"), STOP, DONE])
    assert record.data["first_token_ms"] >= 30


@pytest.mark.parametrize(
    ("thoughts", "then"),
    [
        ([delta(reasoning_content="Maybe A.")], "B"),
        ([delta(reasoning="Maybe A.")], "B"),
        ([delta("", reasoning_details=[{"type": "reasoning.text", "text": "Maybe A."}])], "B"),
        ([delta(reasoning_details=[{"type": "reasoning.summary", "summary": "Weighing A."}])], "B"),
        ([delta("<th"), delta("ink>Maybe A.</think>"), delta("\n\n")], "B"),
        ([delta("Maybe A.</thi")], "nk>\nB"),
    ],
)
def test_reasoning_is_timed_apart_and_is_not_the_answer(stream, thoughts, then):
    data = stream([*thoughts, 0.1, delta(then), STOP, DONE]).data
    assert data["text"] == "B"
    assert data["first_token_ms"] < data["first_answer_ms"] >= 100


def test_encrypted_reasoning_is_no_token(stream):
    hidden = delta(reasoning_details=[{"type": "reasoning.encrypted", "data": "gAAAA"}])
    assert stream([hidden, 0.03, delta("Hi"), STOP, DONE]).data["first_token_ms"] >= 30


def test_reasoning_that_never_ends_leaves_no_answer(stream):
    data = stream([delta("<think>The answer is A"), delta(finish="length"), DONE]).data
    assert (data["text"], data["finish_reason"], "first_answer_ms" in data) == ("", "length", False)


@pytest.mark.parametrize("label", ["", "Content-Type: text/plain\r\n", "Content-Type: application/json\r\n"])
def test_a_stream_is_known_without_its_content_type(stream, label):
    events = "".join(f"data: {json.dumps(event)}\n\n" for event in (delta("Hi"), STOP))
    data = stream(f"HTTP/1.0 200 OK\r\n{label}\r\n{events}".encode()).data
    assert (data["text"], "first_token_ms" in data) == ("Hi", True)


def test_content_may_come_in_typed_parts(stream):
    thought, answer = {"type": "thinking", "thinking": [{"text": "A?"}]}, {"type": "text", "text": "B"}
    data = stream([delta([thought]), 0.1, delta([answer]), STOP, DONE]).data
    assert (data["text"], data["first_token_ms"] < data["first_answer_ms"]) == ("B", True)


@pytest.mark.parametrize(("gap", "last"), [(0.00002, 1000), (0.0003, 1029.7)])
def test_a_stream_that_was_held_back_has_no_pace(gap, last):
    stamps = [1 + gap * n for n in range(100)]
    data = with_times({"stamps": stamps, "answer_stamp": 1, "sent": 0, "size": _Size(400, 0, 400)}, timed=True)
    assert (data["first_token_ms"], data["last_token_ms"], any(data["gaps_ms"])) == (1000, last, last > 1000)


def test_a_comment_is_skipped(stream):
    data = stream([b": keep-alive\n\n", 0.02, delta("Hi"), b': {"error": "no"}\n\n', STOP, DONE]).data
    assert (data["text"], data["first_token_ms"] >= 20) == ("Hi", True)


def test_text_is_whole_across_reads(stream):
    events = [delta("caf\u00e9\u2028"), delta(" "), delta("au lait"), STOP]
    raw = "".join(f"data: {json.dumps(event, ensure_ascii=False)}\r\n\r\n" for event in events).encode()
    inside = raw.index("\u00e9".encode()) + 1
    assert stream([raw[:3], 0.005, raw[3:inside], 0.005, raw[inside:]]).data["text"] == "caf\u00e9\u2028 au lait"


def test_tokens_are_counted_by_the_server(stream):
    data = stream([delta("one two three"), delta(" four"), STOP, usage(11, 4), DONE]).data
    assert (data["prompt_tokens"], data["output_tokens"]) == (11, 4)


@pytest.mark.parametrize("told", [[], [usage(0, 0)], [usage("9", True)], [usage(-1, None)]])
def test_without_a_sound_count_there_is_none(stream, told):
    assert not {"prompt_tokens", "output_tokens"} & stream([delta("a"), delta("b"), STOP, *told, DONE]).data.keys()


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        ([delta("Hi"), ERROR], "broken stream"),
        ([delta("Hi"), ERROR, DONE], "broken stream"),
        ([delta("Hi"), STOP, ERROR, DONE], "broken stream"),
        ([delta("Hi"), {"object": "error", "message": "out of memory"}, STOP, DONE], "broken stream"),
        ([delta("Hi"), b"event: error\ndata: out of memory\n\n", STOP, DONE], "broken stream"),
        ([delta("Hi"), delta(finish="abort"), DONE], "broken stream"),
        ([delta("Hi"), DONE], "broken stream"),
        ([delta("Hi")], "broken stream"),
        ([delta("Hi"), *[delta(" Game")] * 31], "repetition"),
        ([delta("Hi"), b'data: {"choi'], "broken stream"),
        ([], "broken stream"),
        ([delta(role="assistant"), STOP, usage(5, 1), DONE], "no text"),
        ([delta("Hi"), STOP, b'data: {"usage": {"completion_tokens": NaN}}\n\n'], "bad reply"),
        ([{"choices": "none"}, STOP], "bad reply"),
        ([delta(["Hi"]), STOP], "bad reply"),
        (ERROR, "error reply"),
        ("<html>Log in</html>", "bad reply"),
        ((500, ERROR), "http 500"),
    ],
)
def test_a_stream_that_went_wrong_fails_and_has_no_times(stream, events, cause):
    record = stream(events)
    assert (record.failure.cause, record.data) == (cause, {})


def test_a_reply_that_is_not_streamed_has_text_and_no_first_token(stream):
    data = stream({"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]}).data
    assert (data["text"], "first_token_ms" in data) == ("Hi", False)


@pytest.mark.parametrize(("counted", "cause"), [(512, "prompt cut"), (931, None)])
def test_a_prompt_that_was_cut_silently_fails(stream, counted, cause):
    failure = stream([delta("Hi"), STOP, usage(counted, 1), DONE], text="word " * 900).failure
    assert (failure and failure.cause) == cause


@pytest.mark.parametrize(
    ("name", "engine", "expected"),
    [
        ("llama.cpp/chat_stream_usage", "llama.cpp", {"text": "The capital of", "server_decode_ms": 31.709}),
        ("llama.cpp/chat_stream_usage", "openai", {"prompt_tokens": 37, "output_tokens": 3, "cached_tokens": 36}),
        ("llama.cpp/wrong_model", "llama.cpp", {"model": "smol"}),
        ("llama.cpp/killed_midstream", "llama.cpp", "broken reply"),
        ("llama.cpp/midstream_kv_0", "llama.cpp", "broken stream"),
        ("llama.cpp/overflow_stream", "llama.cpp", "http 400"),
        ("llama.cpp/loading_chat", "llama.cpp", "http 503"),
        ("ollama/chat_stream_usage", "openai", {"text": "The capital", "output_tokens": 2}),
        ("ollama/runner_killed_v1", "openai", "broken stream"),
        ("ollama/native_chat_cold", "ollama", {"text": "The capital", "server_load_ms": 1005.286955}),
        ("ollama/runner_killed_native", "ollama", "broken stream"),
        ("ollama/native_wrong_model", "ollama", "http 404"),
    ],
)
def test_what_real_servers_sent(stream, name, engine, expected):
    if not (file := SHARED / "wire" / f"{name}.raw").exists():
        pytest.skip("the recorded replies are absent")
    record = stream(file.read_bytes(), engine)
    found = record.failure.cause if record.failure else {key: record.data[key] for key in expected}
    assert found == expected
