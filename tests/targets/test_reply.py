"""Reading a reply through a mapping."""

import pytest

from goldgate.core.options import nested
from goldgate.core.record import Reply, RequestFailed
from goldgate.targets.mapping import ReplyMapping
from goldgate.targets.reply import decode_reply, read_reply

mapping = nested(ReplyMapping, "reply")
FLAT = {"claim": "a", "citations": "c", "retrieved_ids": "r"}


def read(value, **settings):
    return read_reply(value, mapping({**FLAT, **settings}))


def test_the_standard_shape():
    value = {
        "answer_json": {"claim": "16.2 bar", "citations": [{"id": "d1"}, "d1", 7.0]},
        "retrieved_ids": [" d1", 7],
        "stage_ms": {"llm": 300, "guard": 0.5, "cached": True, "note": "x", "odd": -1},
        "provider": "local",
        "contexts": ["text", None],
        "error": None,
    }
    expected = Reply("16.2 bar", ("d1", "7"), ("d1", "7"), False, {"llm": 300, "guard": 0.5}, "local", ("text",))
    assert read_reply(value, ReplyMapping()) == expected


@pytest.mark.parametrize(
    ("value", "settings", "expected"),
    [
        ({"a": 8443, "c": "d1", "r": []}, {}, Reply("8443", ("d1",))),
        ({"a": ["one", "two"], "c": "", "r": []}, {}, Reply("one\ntwo")),
        ({"a": "x"}, {"retrieved_ids": "off"}, Reply("x", retrieved_ids=None)),
        ({"a": "Not in context."}, {}, Reply("Not in context.", refused=True)),
        ({"a": None, "ok": False}, {"refused": "not ok"}, Reply("not in context", refused=True)),
        ({"a": "x", "r": [], "error": 0.1}, {"error": False}, Reply("x")),
    ],
)
def test_other_shapes(value, settings, expected):
    assert read(value, **settings) == expected


@pytest.mark.parametrize(
    ("claim", "text", "citations"),
    [
        ("16.2 bar [2].", "16.2 bar.", ("d2",)),
        ("A [1][3], b [1, 2].", "A, b.", ("d1", "d3", "d2")),
        ("A [1-3]", "A", ("d1", "d2", "d3")),
        ("A[^2] b [1](http://x.invalid/5)", "A b", ("d2", "d1")),
        ("A [d3]", "A", ("d3",)),
        ("A [5] [0]", "A", ("[5]", "[0]")),
        ("In [1998] it [sic] rose", "In [1998] it [sic] rose", ()),
    ],
)
def test_inline_citations(claim, text, citations):
    reply = read({"a": claim, "r": ["d1", "d2", "d3"]}, inline_citations=True)
    assert (reply.claim, reply.citations) == (text, citations)


def test_inline_numbers_count_in_the_citations_where_there_are_some():
    assert read({"a": "A [1]", "c": ["d2"], "r": ["d1", "d2"]}, inline_citations=True).citations == ("d2",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("Bad gateway", "not JSON: Bad gateway"),
        ("[" * 100_000, "nested"),
        ("[]", "the reply is a list"),
        ('{"answer": "x"}', "its keys are answer"),
        ('{"a": {"text": "x"}, "r": []}', "set reply.claim"),
        ('{"a": true, "r": []}', "not text"),
        ('{"a": " ", "r": []}', "is empty"),
        ('{"a": "x"}', "set reply.retrieved_ids"),
        ('{"a": "x", "r": [{"name": "d1"}]}', "point reply.retrieved_ids"),
        ('{"a": "x", "r": ["d1", ""]}', "point reply.retrieved_ids"),
        ('{"a": "x", "r": [], "deep": [-Infinity]}', "NaN"),
        ('{"a": 1e999, "r": []}', "NaN"),
        ('{"a": "x", "r": [], "stage_ms": {"llm": 1e999}}', "NaN"),
        ('{"a": "x", "r": [], "error": {"code": 5}}', 'error reply: {"code": 5}'),
    ],
    ids=lambda value: value[:40],
)
def test_what_does_not_fit_is_a_failure(text, message):
    with pytest.raises(RequestFailed) as caught:
        read(decode_reply(text))
    assert message in str(caught.value.failure)


def test_the_word_nan_in_an_answer_is_text():
    assert read(decode_reply('{"a": "NaN or Infinity", "r": []}')).claim == "NaN or Infinity"


def test_an_empty_phrase_makes_an_empty_or_null_answer_a_refusal_but_not_a_missing_one():
    assert [read({"a": claim, "r": []}, refusal_phrases=[""]).refused for claim in ("", None, "8")] == [
        True,
        True,
        False,
    ]
    for value, phrases in (({}, [""]), ({"a": None}, ["no idea"])):
        with pytest.raises(RequestFailed, match="no answer at a"):
            read(value, refusal_phrases=phrases)
