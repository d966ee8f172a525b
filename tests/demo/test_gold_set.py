"""The demo's gold set is sound, and the demo does on it what the manual says."""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from goldgate.core.record import REFUSAL
from goldgate.demo.bundled import answer
from goldgate.demo.files import demo_file
from goldgate.gold.corpus import read_corpus
from goldgate.grading.answer import grade_answer
from goldgate.targets.knobs import BUILTIN

ROOT = Path(__file__).resolve().parents[2]
GOLD = [json.loads(line) for line in demo_file("gold.jsonl").read_text(encoding="utf-8").splitlines()]
ANSWERABLE = [row for row in GOLD if row["answerable"]]


def states_facts(text, row, fields=("must_all", "answer_any", "must_not")):
    return grade_answer(text, question=row["question"], **{name: row.get(name, ()) for name in fields}).correct


def missed(knobs):
    for row in ANSWERABLE:
        reply = answer(row["question"], knobs, {})["answer_json"]
        if not (states_facts(reply["claim"], row) and set(reply["citations"]) & set(row["gold_citations"])):
            yield row


def test_the_manuals_copy_is_equal():
    assert (ROOT / "ProblemMap/eval/gold.jsonl").read_bytes() == demo_file("gold.jsonl").read_bytes()


def test_a_fifth_is_unanswerable_and_no_category_stands_alone():
    assert len(ANSWERABLE) / len(GOLD) == pytest.approx(0.8, abs=0.03)
    assert min(Counter(row["category"] for row in ANSWERABLE).values()) >= 2


def test_the_cited_passages_state_each_fact_and_the_question_does_not():
    texts = {document.id: f"{document.title}. {document.text}" for document in read_corpus(demo_file("corpus.jsonl"))}
    for row in ANSWERABLE:
        cited = " ".join(texts[name] for name in row["gold_citations"])
        assert states_facts(cited, row, ("must_all", "answer_any")), row["qid"]
        for fact in row.get("must_all", []) + row.get("answer_any", []):
            assert fact.casefold() not in row["question"].casefold(), row["qid"]


@pytest.mark.parametrize("knobs", BUILTIN)
def test_it_refuses_just_the_unanswerable_and_cites_what_it_retrieved(knobs):
    for row in GOLD:
        reply = answer(row["question"], knobs, {})
        citations = reply["answer_json"]["citations"]
        assert (reply["answer_json"]["claim"] != REFUSAL) == bool(citations) == row["answerable"], row["qid"]
        assert set(citations) <= set(reply["retrieved_ids"])
        assert len(citations) <= 10


def test_deeper_configurations_miss_fewer_and_none_misses_a_must_pass():
    middle, shallow, deep = (list(missed(knobs)) for knobs in BUILTIN)
    assert len(deep) < len(middle) < len(shallow) < 0.1 * len(ANSWERABLE)
    assert not [row["qid"] for row in middle + shallow + deep if row.get("must_pass")]


def test_replies_do_not_depend_on_the_hash_seed():
    script = (
        "import json, sys; from goldgate.demo.bundled import answer\n"
        "for question, knobs in json.load(sys.stdin): "
        "print(ascii({**answer(question, knobs, {}), 'stage_ms': None}))"
    )
    asked = json.dumps([(row["question"], knobs) for row in GOLD for knobs in BUILTIN[1:]]).encode()
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "eval")}
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script], input=asked, env={**environment, "PYTHONHASHSEED": seed}
        )
        for seed in ("1", "2")
    )
    assert first.count(b"\n") == 2 * len(GOLD)
    assert first == second
