"""The demo follows its conversations by their history, and calls its tool."""

import pytest

from goldgate.demo.bundled import answer
from goldgate.demo.files import demo_file
from goldgate.gold.corpus import read_corpus
from goldgate.gold.lint import check_gold

GOLD = demo_file("conversations.jsonl")


def after(*said):
    *earlier, question = said
    history = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(earlier)]
    return answer(question, {}, {"history": history})


@pytest.mark.parametrize(("asset", "flow"), [("P-401", "220 m3/h"), ("the firewater pump", "340 m3/h")])
def test_the_history_decides_what_a_follow_up_means(asset, flow):
    assert flow in after(f"What does {asset} do?", "It pumps.", "What is its rated flow?")["answer_json"]["claim"]
    assert flow in after("What is the rated flow of P-102?", "30", f"And {asset}?")["answer_json"]["claim"]
    assert flow not in after("And how much is its rated flow at most?")["answer_json"]["claim"]


def test_it_calls_its_tool_only_when_asked_and_only_for_a_known_asset():
    (call,) = after("What does the kettle burn?", "Gas.", "Open a work order for it, not urgent.")["tool_calls"]
    assert call == {"name": "raise_work_order", "arguments": {"asset": "B-501", "priority": "routine"}}
    assert not after("Open a work order for it.")["tool_calls"]
    assert "tool_calls" not in after("Who may raise a work order for B-501?")


def test_the_set_is_sound():
    checked = check_gold(GOLD, {}, read_corpus(demo_file("corpus.jsonl")))
    assert (checked.errors, [text for text in checked.warnings if "which asset" not in text]) == ((), [])


def test_it_passes_its_conversations_with_no_target_named(goldgate):
    result = goldgate("run", "qa", "--gold", GOLD).result
    assert (result["pass"], result["accuracy"], result["tools"], result["conditions"]["demo"]) == (True, 1, 1, True)
