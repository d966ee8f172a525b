"""The file of stored verdicts, and the key that binds a verdict to one answer."""

import dataclasses
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from goldgate.core.case import Case, ExpectedCall
from goldgate.core.errors import InputError
from goldgate.core.record import Reply, ToolCall
from goldgate.gold.verdicts import Draw, Verdict, add_verdicts, answer_key, read_verdicts

CASE, REPLY = Case("q1", "How long?", must_all=("30 days", "receipt")), Reply("A month.")


@pytest.mark.parametrize(
    ("of_case", "of_reply", "same"),
    [
        ({"qid": "q9", "category": "returns", "must_pass": True}, {}, True),
        ({"must_all": ("receipt", "30 days")}, {}, True),
        ({"gold_citations": ("d1",)}, {"citations": ("d2",), "contexts": ("text",)}, True),
        ({"question": "How long is it?"}, {}, False),
        ({"history": ({"role": "user", "content": "I bought a pump."},)}, {}, False),
        ({"must_all": ("60 days", "receipt")}, {}, False),
        ({"must_not": ("a week",)}, {}, False),
        ({"must_all": (), "answer_any": ("30 days", "receipt")}, {}, False),
        ({"answerable": False}, {}, False),
        ({"expect_calls": (ExpectedCall("lookup", {}),)}, {}, False),
        ({}, {"claim": "A month?"}, False),
        ({}, {"tool_calls": (ToolCall("refund"),)}, False),
    ],
)
def test_a_key_holds_for_one_question_expectation_and_answer(of_case, of_reply, same):
    key = answer_key(dataclasses.replace(CASE, **of_case), dataclasses.replace(REPLY, **of_reply))
    assert (key == answer_key(CASE, REPLY)) is same


def test_a_new_verdict_replaces_only_that_of_the_same_person_or_judge(tmp_path):
    path = tmp_path / "gold.verdicts.jsonl"
    others = [Verdict("b", True, by="Ben", sample=Draw(0, 5)), Verdict("b", None, model="m", prompt="p1")]
    add_verdicts(path, [Verdict("b", True, by="Ana"), Verdict("a", True, model="m", prompt="p2"), *others])
    new = [Verdict("b", False, by="ana", reason="zu spät"), Verdict("a", False, model="m", prompt="p2")]
    add_verdicts(path, new)
    store, lines = read_verdicts(path), path.read_text(encoding="utf-8").splitlines()
    assert {*store.stored} == {*others, *new} and lines == sorted(lines)
    assert (store.disputed, store.agreed("a"), store.draws) == ({"b"}, None, {Draw(0, 5)})


def test_a_changed_verdict_stays_in_its_sample(tmp_path):
    add_verdicts(tmp_path / "v", [Verdict("a", True, by="Ana", sample=Draw(0, 5))])
    add_verdicts(tmp_path / "v", [Verdict("a", False, by="Ana")])
    assert read_verdicts(tmp_path / "v").stored == [Verdict("a", False, by="Ana", sample=Draw(0, 5))]


def test_lines_that_a_merge_joined_are_read_in_any_order(tmp_path):
    ours, theirs, merged = (tmp_path / name for name in "abc")
    shared = Verdict("k1", True, by="Ana")
    add_verdicts(ours, [shared, Verdict("k2", True, by="Ana"), Verdict("k3", False, model="m")])
    add_verdicts(theirs, [shared, Verdict("k2", False, by="Ana"), Verdict("k3", True, model="m")])
    merged.write_bytes(ours.read_bytes() + theirs.read_bytes().replace(b"\n", b"\r\n"))
    store = read_verdicts(merged)
    assert (store.people["k1"], store.disputed, store.of_judge("m", "")["k3"].right) == ([shared], {"k2"}, False)


def test_writers_at_once_lose_nothing(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: add_verdicts(tmp_path / "v", [Verdict(f"k{n}", True, by="Ana")]), range(20)))
    assert len(read_verdicts(tmp_path / "v").stored) == 20


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("<<<<<<< HEAD", "line 1 is the mark of a merge conflict. Keep the lines of both sides"),
        ('{"key": "a", "verdict": "yes", "by": "Ana", "schema": 2}', "Upgrade goldgate"),
        ('{"key": "a", "verdict": "maybe", "by": "Ana", "schema": 1}', "line 1 is not a whole verdict"),
        ('{"key": "a", "verdict": "unsure", "by": "Ana", "schema": 1}', "not a whole verdict"),
        ('{"key": "a", "verdict": "yes", "schema": 1}', "not a whole verdict"),
        ('{"key": "a", "verdict": "yes", "by": "Ana", "sample": {"seed": 0}, "schema": 1}', "not a whole verdict"),
        ('{"key": "a", "verd', "not valid JSON"),
    ],
)
def test_a_damaged_store_is_refused_and_left_as_it_is(tmp_path, line, message):
    (path := tmp_path / "v").write_text(line)
    with pytest.raises(InputError, match=re.escape(message)):
        add_verdicts(path, [Verdict("b", True, by="Ben")])
    assert path.read_text() == line


def test_a_store_that_cannot_be_written_names_the_remedy(tmp_path):
    (tmp_path / "gold").write_text("a file")
    with pytest.raises(InputError, match="--verdict-store"):
        add_verdicts(Path(tmp_path, "gold", "v"), [])
