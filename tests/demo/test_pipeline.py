"""The demo's rules and knobs, on a corpus other than its own."""

import pytest

from goldgate.demo.pipeline import Pipeline
from goldgate.demo.text import sentences, terms
from goldgate.gold.corpus import Document
from goldgate.targets.knobs import BUILTIN

HARBOUR = Pipeline(
    [
        Document("fleet", "Fleet", "F-1 is a ferry, known as the Puffin. F-2 is a ferry. F-3 is a ferry."),
        Document("f1", "Ferry F-1", "It carries 120 passengers. The hull is aluminium."),
        Document("f2", "Ferry F-2", "It carries 300 passengers. The hull is steel."),
        Document("N-1#fares", "Fares", "A return ticket costs 8 crowns."),
        Document("N-2", "New fares for the summer", "This notice supersedes N-1. A return ticket costs 9 crowns."),
        Document("north", "", "The north pier has a lighthouse."),
        Document("south", "", "The south pier has a lighthouse. The harbourmaster paints it."),
    ]
)
WIDE = {"intersect": False, "knee": False}


@pytest.mark.parametrize(
    ("question", "claim", "citations"),
    [
        ("What is the hull of F-2?", "The hull is steel.", ["f2"]),
        ("What is the hull of the Puffin?", "The hull is aluminium.", ["f1"]),
        ("How many passengers does F-2 carry?", "Ferry F-2: It carries 300 passengers.", ["f2"]),
        ("How many pasengers does F-2 carry?", "Ferry F-2: It carries 300 passengers.", ["f2"]),
        ("Does F-1 carry 500 passengers?", "Ferry F-1: It carries 120 passengers.", ["f1"]),
        ("What does a return ticket cost?", "A return ticket costs 9 crowns.", ["N-2"]),
        (
            "Which piers have a lighthouse?",
            "The north pier has a lighthouse. The south pier has a lighthouse.",
            ["north", "south"],
        ),
        ("What is the hull of F-3?", "not in context", []),
        ("What is the top speed of F-1?", "not in context", []),
        ("How old is the lighthouse?", "not in context", []),
        ("Who is it?", "not in context", []),
        ("", "not in context", []),
    ],
)
@pytest.mark.parametrize("knobs", BUILTIN)
def test_answers(question, claim, citations, knobs):
    assert HARBOUR.answer(question, knobs)["answer_json"] == {"claim": claim, "citations": citations}


@pytest.mark.parametrize(
    ("question", "knobs", "retrieved"),
    [
        ("ferry hull", WIDE, 6),
        ("ferry hull", {**WIDE, "intersect": True}, 3),
        ("ferry hull", {**WIDE, "k_lex": 1, "k_sem": 0}, 1),
        ("ferry hull", {**WIDE, "k_lex": 0, "k_sem": 2}, 2),
        ("ferry hull", {**WIDE, "rerank_depth": 1}, 1),
        ("ferry hull", {**WIDE, "knee": True}, 2),
        ("harbormaster", {**WIDE, "k_sem": 1}, 1),
        ("harbormaster", {**WIDE, "k_sem": 1, "intersect": True}, 0),
    ],
)
def test_each_knob_changes_what_is_retrieved(question, knobs, retrieved):
    assert len(HARBOUR.answer(question, knobs)["retrieved_ids"]) == retrieved


def test_max_tokens_cuts_the_answer_and_its_citations():
    reply = HARBOUR.answer("Which piers have a lighthouse?", {"max_tokens": 3})
    assert reply["answer_json"] == {"claim": "The north pier", "citations": ["north"]}


def test_the_reply_has_contexts_and_stage_times_and_ignores_unknown_knobs():
    reply = HARBOUR.answer("What is on the north pier?", {"temperature": 1})
    assert (reply["retrieved_ids"], reply["contexts"]) == (["north"], ["The north pier has a lighthouse."])
    assert list(reply["stage_ms"]) == ["retrieval", "rerank", "llm", "guard"]
    assert reply["provider"] == "extractive"


@pytest.mark.parametrize(
    ("name", "value"), [("k_lex", "40"), ("k_sem", -1), ("rerank_depth", True), ("max_tokens", 0), ("knee", "no")]
)
def test_an_ill_typed_knob_is_named(name, value):
    with pytest.raises(ValueError, match=f'The knob "{name}" is {value!r}. Give'):
        HARBOUR.answer("ferry", {name: value})


def test_sentences_keep_decimals_and_initials_whole():
    assert sentences("J is 1.5 m. Ask J. Watt. Why?\nno") == ["J is 1.5 m.", "Ask J. Watt.", "Why?", "no"]


def test_terms_keep_tags_whole_and_join_word_forms():
    assert terms("the P-101A at 16.2") == ["p-101a", "16.2"]
    assert terms("isolation tripped supplies kept") == terms("isolate trips supply keep")
