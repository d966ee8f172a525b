"""Conversations, clusters and tool calls in gold sets: as they are written, imported and checked."""

import json
import re
from pathlib import Path

import pytest

from goldgate.core.case import ExpectedCall
from goldgate.core.errors import InputError
from goldgate.gold.lint import check_gold
from goldgate.gold.reader import read_gold

ONE, TWO = {"question": "Which port?", "must_all": ["8443"]}, {"question": "And before?", "must_all": ["8080"]}
SYSTEM = {"role": "system", "content": "Be brief."}
CHAT = [
    {"role": "user", "content": "Which port?"},
    {"role": "assistant", "content": "8443"},
    {"role": "user", "content": "And before?"},
    {"role": "assistant", "content": "8080"},
]
BOOK = {"name": "book", "arguments": {"days": 3}}
HEAD = "conversation,turn,question,must_all\n"


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(content, name=None):
        path = Path(name or ("g.csv" if isinstance(content, str) else "g.jsonl"))
        path.write_text(content if isinstance(content, str) else "\n".join(map(json.dumps, content)))
        return path

    return save


@pytest.fixture
def read(save):
    return lambda *content: read_gold(save(*content))


@pytest.fixture
def imported(save, goldgate):
    def imported(content, *flags):
        outcome = goldgate("gold", "import", save(content), "--out", "new.jsonl", "--force", *flags)
        assert outcome.code == 0, outcome.said
        return read_gold(Path("new.jsonl"))

    return imported


def turns(gold):
    return [(case.conversation, case.turn, case.question) for case in gold.cases]


BOTH = [("c", 1, "Which port?"), ("c", 2, "And before?")]


def test_a_turn_inherits_from_its_conversation(read):
    own = {"id": "last", "category": "old", "must_not": "80"}
    talk = {"id": "c", "category": "ports", "must_not": "443", "site": "A", "history": [SYSTEM]}
    first, second = read([{**talk, "turns": [ONE, {**TWO, **own}]}]).cases
    assert (first.qid, first.category, first.must_not, first.history) == ("c/1", "ports", ("443",), (SYSTEM,))
    assert (second.qid, second.category, second.must_not, second.history) == ("last", "old", ("443", "80"), ())
    assert (first.cluster, second.cluster, second.extra["site"]) == ("c", "c", "A")
    assert {case.cluster for case in read([{"cluster": 7, "turns": [ONE, TWO]}]).cases} == {"7"}


@pytest.mark.parametrize(
    "content",
    [
        [[{"id": "c", "turns": [ONE, TWO]}]],
        [[{"id": "c", "Turns": [{"input": "Which port?", "truth": "1"}, {"input": "And before?", "truth": "2"}]}]],
        ["id: c\nturns:\n  - {q: 'Which port?', must_all: a}\n  - {q: 'And before?', must_all: b}\n", "g.yaml"],
        [HEAD + "c,2,And before?,b\nc,1,Which port?,a\n"],
        [HEAD + "c,0.0,Which port?,a\n,1.0,And before?,b\n"],
        ["Conversation ID;Turn no.;Question;Expected answer\nc;1;Which port?;a\nc;2;And before?;b\n"],
    ],
)
def test_the_forms_of_a_conversation(read, content):
    gold = read(*content)
    assert turns(gold) == BOTH
    assert not [note for note in gold.notes if "a conversation" in note or "Not used" in note]


def test_a_table_and_an_import_keep_the_hash_of_the_nested_form(read, imported):
    rows = [{"id": "c", "turns": [ONE, TWO]}]
    table = read("id," + HEAD + "c/1,c,1,Which port?,8443\nc/2,c,2,And before?,8080\n")
    assert table.sha256 == read(rows).sha256 == imported(rows).sha256 != read([{"id": "c", "turns": [TWO, ONE]}]).sha256


def test_further_fields_of_these_names_keep_the_hash_of_the_first_release(read):
    marked = {"conversation": "c", "turn": 1, "cluster": "k", "history": [SYSTEM], "expect_calls": [BOOK]}
    gold = read([{**ONE, **marked}, {**TWO, "turns": [ONE], "expect_calls": [], "history": "old"}])
    assert gold.sha256 == "f669ed671b0db1e644d3b97b3688cf000af95c8a76960469ea27a8ab88dffd04"
    assert gold.cases[0].extra == marked


def test_rows_with_their_own_histories_are_asked_alone(read):
    gold = read([{**ONE, "conversation": "c", "turn": 1}, {**TWO, "conversation": "c", "turn": 2, "history": CHAT[:2]}])
    assert [(case.turn, case.cluster, len(case.history)) for case in gold.cases] == [(0, "c", 0), (0, "c", 2)]


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ({"turns": [ONE, {"question": "Hi"}]}, "line 1, turn 2 has nothing to check"),
        ({"turns": ["Hi"]}, '"turns" is no list of rows'),
        ({"turns": [ONE, {**TWO, "history": CHAT}]}, 'turn 2 has a "history"'),
        ({"q": "?", "expect_calls": [{"name": "f", "args": {}}]}, '"expect_calls" cannot be read. Write a list'),
        ({"q": "?", "expect_calls": [{"name": "f", "arguments": {"x": {"any_of": 3}}}]}, "Write a choice"),
        ({"q": "?", "expect_calls": [BOOK] * 101}, "may expect 100 calls"),
        ({"q": "?", "expect_calls": [], "more_calls": True}, "any reply would pass"),
    ],
)
def test_a_row_that_cannot_be_used(read, row, words):
    with pytest.raises(InputError, match=re.escape(words)):
        read([row])


@pytest.mark.parametrize(
    ("content", "kind", "words"),
    [
        (HEAD + "c,1,A?,x\nc,3,B?,y\n", "warnings", 'lacks the turn before row 3 ("c")'),
        (HEAD + "c,1,A?,x\nc,1,B?,y\n", "errors", "has a turn twice"),
        (HEAD + "c,first,A?,x\nc,next,B?,y\n", "warnings", "asked alone unless"),
        ([{**ONE, "expect_calls": "book"}], "warnings", '"expect_calls" is not used in line 1'),
        ([{**ONE, "expected_tool_calls": [BOOK]}], "warnings", 'Did you mean "expect_calls"'),
        ([{**ONE, "conversation_id": "c", "turn": 1}], "warnings", 'Did you mean "conversation"'),
        ([{**ONE, "history": "User: Hi"}], "warnings", '"history" is not used'),
        ([{**ONE, "turns": [TWO]}], "warnings", "no question of its own"),
        ([{**ONE, "more_calls": True}], "warnings", "do nothing without expect_calls"),
        ([{"q": "?", "expect_calls": [BOOK], "forbid_calls": "bo*"}], "errors", "forbid_calls rules out"),
        (
            [{"q": "A?", "expect_calls": [BOOK]}, {"q": "A?", "expect_calls": []}],
            "warnings",
            "only one of them expects",
        ),
        ([{**TWO, "history": CHAT[:2]}] * 2, "warnings", "much the same"),
    ],
)
def test_gold_check(save, content, kind, words):
    assert [text for text in getattr(check_gold(save(content), {}), kind) if words in text]


def test_the_same_words_in_another_conversation_or_on_purpose_are_no_duplicate(save):
    refused = {"question": TWO["question"], "answerable": False}
    wordings = [{"q": q, "must_all": "Ana", "cluster": "k"} for q in ("Who is the manager?", "Who is manager?")]
    rows = [{"turns": [ONE, TWO]}, {"turns": [ONE, refused]}, {**TWO, "history": CHAT[:2]}, TWO, *wordings]
    checked = check_gold(save([*rows, {**ONE, "history": "asked twice", "turns": 2}]), {})
    assert (checked.errors, checked.warnings) == ((), ())


def test_a_changed_turn_breaks_the_freeze(save, goldgate):
    assert goldgate("gold", "freeze", save([{"id": "c", "turns": [ONE, {**TWO, "expect_calls": [BOOK]}]}])).code == 0
    save([{"id": "c", "turns": [ONE, {**TWO, "expect_calls": [{"name": "book"}]}]}])
    assert goldgate("gold", "verify", "g.jsonl").code == 1
    assert "~ c/2 And before? expect_calls:" in goldgate("gold", "diff", "g.jsonl").said


def test_a_frozen_row_cannot_lose_its_rule_of_no_call(save, goldgate):
    assert goldgate("gold", "freeze", save([{**ONE, "expect_calls": []}])).code == 0
    assert "question 1 has lost" in goldgate("gold", "verify", save([ONE])).said
    assert "expect_calls: (as frozen) -> (none)" in goldgate("gold", "diff", "g.jsonl").said
    assert goldgate("gold", "freeze", "g.jsonl", "--force").code == 0
    assert goldgate("gold", "verify", "g.jsonl").code == 0
    Path("g.jsonl").rename("new.jsonl")
    assert (
        "expect_calls: [] -> (none)" in goldgate("gold", "diff", save([{**ONE, "expect_calls": []}]), "new.jsonl").said
    )


def test_a_cell_of_tools_is_never_taken_for_a_strange_name(read):
    assert [case.expect_calls for case in read([{"input": "Hi", "expected_tools": "N/A"}]).cases] == [()]
    with pytest.raises(InputError, match="Write each call as"):
        read([{"input": "Book it.", "expected_tools": "book(days=3, who=Ana)"}])


def test_map_takes_the_new_fields(imported):
    table = 'Chat,Step,Ask,Tools,Never\nc,1,Which port?,"a, b",drop\nc,2,And before?,none,\n'
    gold = imported(table, "--map", "conversation=Chat,turn=Step,question=Ask,expect_calls=Tools,forbid_calls=Never")
    assert turns(gold) == BOTH
    calls = (ExpectedCall("a", {}), ExpectedCall("b", {}))
    assert [(case.expect_calls, case.forbid_calls) for case in gold.cases] == [(calls, ("drop",)), ((), ())]


OPENAI_CALL = {"id": "1", "type": "function", "function": {"name": "book", "arguments": '{"days": 3}'}}


@pytest.mark.parametrize(
    "row",
    [
        {"input": "Book it.", "expect_calls": [BOOK]},
        {"input": "Book it.", "expected_tools": [{"name": "book", "input_parameters": {"days": 3}}]},
        {"user_input": "Book it.", "reference_tool_calls": [{"name": "book", "args": {"days": 3}}]},
        {"messages": [{"role": "user", "content": "Book it."}, {"role": "assistant", "tool_calls": [OPENAI_CALL]}]},
    ],
)
def test_expected_calls_as_other_tools_write_them(read, row):
    (case,) = read([row]).cases
    assert (case.question, case.expect_calls, case.answerable) == ("Book it.", (ExpectedCall(**BOOK),), True)


SHAREGPT = [{"from": {"user": "human"}.get(one["role"], "gpt"), "value": one["content"]} for one in CHAT]


@pytest.mark.parametrize("row", [CHAT, {"messages": CHAT}, {"turns": CHAT}, {"conversations": SHAREGPT}])
@pytest.mark.parametrize("copies", [1, 2])
def test_a_list_of_messages_is_a_history_or_live_turns(read, imported, row, copies):
    case = read([row] * copies).cases[-1]
    assert (case.history, case.question, case.reference_answers) == (tuple(CHAT[:2]), "And before?", ("8080",))
    live = imported([row] * copies, "--live").cases[:2]
    assert [(one.turn, one.reference_answers, one.history) for one in live] == [(1, ("8443",), ()), (2, ("8080",), ())]


def test_live_turns_keep_the_system_message_and_expect_the_calls(imported):
    used = [{"role": "assistant", "content": None, "tool_calls": [OPENAI_CALL]}, {"role": "tool", "content": "ok"}]
    first, second = imported([{"site": "A", "messages": [SYSTEM, CHAT[0], *used, *CHAT[1:]]}], "--live").cases
    assert (first.history, first.expect_calls, first.has_facts) == ((SYSTEM,), (ExpectedCall(**BOOK),), False)
    assert (second.turn, second.reference_answers, first.extra["site"]) == (2, ("8080",), "A")


def task(turn, label, contexts=()):
    said = [{"speaker": one["role"].replace("assistant", "agent"), "text": one["content"]} for one in CHAT]
    return {
        "task_id": f"c<::>{turn}",
        "conversation_id": "c",
        "turn": str(turn),
        "Collection": "it",
        "input": said[: 2 * turn - 1],
        "targets": [said[2 * turn - 1]],
        "Answerability": [label],
        "contexts": [{"document_id": name, "text": "It is 8443."} for name in contexts],
    }


def test_mtrag(read, imported):
    tasks = [task(1, "PARTIAL", ["d1"]), task(2, "UNANSWERABLE")]
    for gold, numbers, history in ((read(tasks), [0, 0], 2), (imported(tasks, "--live"), [1, 2], 0)):
        first, second = gold.cases
        assert (first.qid, first.reference_answers, first.gold_citations) == ("c<::>1", ("8443",), ("d1",))
        assert (second.answerable, second.cluster, second.category, len(second.history)) == (False, "c", "it", history)
        assert [first.turn, second.turn] == numbers
    assert '"id": "d1"' in Path("new.corpus.jsonl").read_text()
    assert "left out 1 task" in read([tasks[0], task(2, "CONVERSATIONAL")]).notes[-1]
    with pytest.raises(InputError, match="line 2 is no MTRAG task"):
        read([tasks[0], {**tasks[1], "input": []}])
