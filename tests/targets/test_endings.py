"""An answer that the service itself broke off is a failed request, whole or streamed."""

import pytest

import protocol_replies as replies
from goldgate.core.record import RequestFailed
from goldgate.targets.body import read_text
from targets.asking import settings


def read(protocol, shape, *ending, text="It is 1001."):
    mapping = settings(reply={"protocol": protocol, "retrieved_ids": "off"}).reply
    return read_text(mapping, None, shape(text, "", *ending)[1].decode())


@pytest.mark.parametrize(
    ("protocol", "shape", "ending"),
    [
        ("openai-chat", replies.openai_chat_stream, ["abort"]),
        ("openai-chat", replies.openai_chat_stream, ["content_filter"]),
        ("openai-chat", replies.openai_chat, ["content_filter"]),
        ("openai-responses", replies.responses_stream, ["failed"]),
        ("openai-responses", replies.responses_stream, ["incomplete", "content_filter"]),
        ("openai-responses", replies.responses, ["cancelled"]),
        ("gemini", replies.gemini_stream, ["SAFETY"]),
        ("gemini", replies.gemini, ["RECITATION"]),
    ],
)
def test_it_fails(protocol, shape, ending):
    with pytest.raises(RequestFailed) as caught:
        read(protocol, shape, *ending)
    assert caught.value.failure.cause == "stopped early" and ending[-1].lower() in caught.value.failure.detail


def test_a_stream_that_lacks_its_last_event_fails():
    mapping = settings(reply={"protocol": "openai-responses"}).reply
    body = replies.responses_stream("It is 1001.", "")[1].decode().partition("event: response.completed")[0]
    with pytest.raises(RequestFailed, match="ended without"):
        read_text(mapping, None, body)


def test_a_limit_that_leaves_no_answer_is_named():
    with pytest.raises(RequestFailed, match="token limit"):
        read("anthropic", replies.anthropic_stream, "max_tokens", text="")


@pytest.mark.parametrize("shape", [replies.anthropic, replies.anthropic_stream])
def test_the_stop_reason_refusal_is_a_refusal(shape):
    assert read("anthropic", shape, "refusal", text="").refused


@pytest.mark.parametrize(
    ("protocol", "shape", "ending"),
    [
        ("openai-chat", replies.openai_chat, ["length"]),
        ("openai-chat", replies.openai_chat_stream, ["length"]),
        ("openai-responses", replies.responses, ["incomplete", "max_output_tokens"]),
        ("openai-responses", replies.responses_stream, ["incomplete", "max_output_tokens"]),
        ("anthropic", replies.anthropic, ["max_tokens"]),
        ("gemini", replies.gemini_stream, ["MAX_TOKENS"]),
        ("ollama", replies.ollama_stream, ["length"]),
    ],
)
def test_an_answer_at_the_token_limit_is_kept_and_marked(protocol, shape, ending):
    reply = read(protocol, shape, *ending)
    assert (reply.claim, reply.cut_off, read(protocol, shape).cut_off) == ("It is 1001.", True, False)
