"""Live conversations through every command that asks or grades them."""

import json
from collections import Counter
from pathlib import Path

import pytest

from calling import read_rows, reply, write_rows
from goldgate.load.open_loop import Clock

QA, SWEEP = ("run", "qa"), ("sweep", "--rps", 200, "--turn-pause", 0)
BOTH = pytest.mark.parametrize("command", [QA, SWEEP], ids=["qa", "sweep"])
ASKED = ("What is the code of item {}?", "And its shelf?", "And its weight?")


def fact(i, turn):
    return str(1000 * turn + i)


def conversation(i):
    turns = [
        {"question": question.format(i), "must_all": [fact(i, turn)], "gold_citations": [f"d{i}"]}
        for turn, question in enumerate(ASKED, 1)
    ]
    return {"id": f"c{i}", "turns": turns}


class Assistant:
    """It knows the item only from the history. `faults` has replies, each used once, by item and turn."""

    def __init__(self, faults=()):
        self.faults, self.requests = dict(faults), []

    def __call__(self, request):
        said = [message["content"] for message in request["messages"]]
        i, turn = int(said[0].split()[-1].rstrip("?")), len(said) // 2 + 1
        self.requests.append((i, turn, request["session"], said))
        return self.faults.pop((i, turn), None) or reply(f"It is {fact(i, turn)}.", [f"d{i}"])


@pytest.fixture
def ask(goldgate, serve):
    """Calls a command on four conversations of three turns."""
    write_rows("gold.jsonl", map(conversation, range(1, 5)))
    urls = {}

    def call(system, *arguments):
        url = urls.get(system) or urls.setdefault(system, serve(system))
        request = {"messages": "{{messages}}", "session": "{{session}}"}
        Path("goldgate.yaml").write_text(json.dumps({"gold": "gold.jsonl", "http": url, "request": request}))
        return goldgate(*arguments)

    return call


def by_turn(result):
    return [(row["turn"], row["accuracy"]["value"], row["n"]) for row in result["by_turn"]]


@BOTH
def test_each_asking_has_its_own_session_and_the_replies_so_far(ask, command):
    system = Assistant()
    result = ask(system, *command, "--repeat", 2).result
    assert (result["pass"], result["samples"], result["conversation_accuracy"]) == (True, 24, 1)
    assert list(Counter((i, session) for i, _, session, _ in system.requests).values()) == [3] * 8
    assert len({session for _, _, session, _ in system.requests}) == 8
    assert [ASKED[0].format(2), "It is 1002.", ASKED[1], "It is 2002.", ASKED[2]] in [one[3] for one in system.requests]


@BOTH
def test_a_wrong_turn_counts_once_and_spoils_one_asking_of_its_conversation(ask, goldgate, command):
    wrong = reply("It is 7.", ["d1"])
    flags = ("--repeat", 2, "--gates", "conversation_accuracy=0.9")
    done = ask(Assistant({(1, 3): wrong}), *command, *flags)
    result, metric = done.result, done.result["metrics"]["conversation_accuracy"]
    assert (done.code, metric["value"], metric["n"]) == (1, 7 / 8, 4)
    assert metric["ci95"][0] < 0.5 and "conversation_accuracy is" in result["reasons"][0]
    assert by_turn(result) == [(1, 1, 4), (2, 1, 4), (3, 7 / 8, 4)]
    assert "It is 2001." in json.dumps(result["misses"][0]["history"])
    assert "Every figure is the same" in goldgate("regrade", result["run_id"]).said


@BOTH
def test_after_a_failed_turn_the_rest_are_not_asked_and_do_not_pass(ask, command):
    rows = list(map(conversation, range(1, 5)))
    rows[0]["turns"][2]["must_pass"] = True
    write_rows("gold.jsonl", rows)
    result = ask(Assistant({(1, 1): (500, "down")}), *command, "--repeat", 2, "--max-error-rate", 0.5).result
    assert (result["samples"], result["failed"], result["must_pass_missed"]) == (22, 1, 1)
    assert result["conversation_accuracy"] == 7 / 8
    missed = sorted((miss["qid"], miss["kind"]) for miss in result["misses"])
    assert missed == [("c1/1", "request failed"), ("c1/2", "not asked"), ("c1/3", "not asked")]


def test_a_sweep_with_turns_that_were_not_asked_can_be_merged_and_scored(ask, goldgate):
    system = Assistant({(1, 2): (500, "down")})
    for shard in ("1/2", "2/2"):
        done = ask(system, *SWEEP, "--shard", shard, "--runs-dir", "shards", "--max-error-rate", 0.5, "--warmup", 2)
    assert "The rate counts conversations as they start" in " ".join(done.result["notes"])
    for result in (goldgate("merge", "shards").result, goldgate("score").result):
        assert (result["validity"], result["samples"], result["conversation_accuracy"]) == ("SUSPECT", 11, 0.75)
        assert by_turn(result) == [(1, 1, 4), (2, 1, 3), (3, 1, 3)]


def test_resuming_starts_an_unfinished_conversation_again(ask):
    system = Assistant({(2, 3): (500, "down")})
    call = (*QA, "--resume", "--concurrency", 4)
    assert ask(system, *call).code == 3
    old, system.requests = {one[2] for one in system.requests}, []
    done = ask(system, *call)
    assert [(i, turn) for i, turn, session, _ in system.requests if session not in old] == [(2, 1), (2, 2), (2, 3)]
    assert (done.result["samples"], done.result["resumed"], done.result["conversation_accuracy"]) == (12, 9, 1)
    assert "Starting 1 unfinished conversation again" in done.said


def test_the_pace_holds_between_turns(ask, monkeypatch):
    now, asked_at, system = [0.0], [], Assistant()
    clock = Clock(now=lambda: now[0], sleep=lambda seconds: now.append(now.pop() + seconds))
    monkeypatch.setattr("goldgate.runner.each_case.PACING_CLOCK", clock)
    ask(lambda request: asked_at.append(now[0]) or system(request), *QA, "--pace", 15, "--limit", 2)
    assert asked_at == [0, 15, 30, 45, 60, 75]


def test_a_context_source_never_gets_the_session_that_the_answering_service_gave(goldgate, serve):
    write_rows("gold.jsonl", [{**conversation(1), "context_sources": ["docs"]}])
    system, at_source = Assistant(), []
    request = {"messages": "{{messages}}", "session": "{{session|new}}"}
    source = {
        "http": serve(lambda asked: at_source.append(asked["session"]) or {"contexts": ["-"]}),
        "request": request,
    }
    url = serve(lambda asked: {**system(asked), "thread": "given-by-it"})
    settings = {"http": url, "request": request, "reply": {"session": "thread"}}
    Path("goldgate.yaml").write_text(json.dumps({**settings, "qa": {"context_sources": {"docs": source}}}))
    assert goldgate(*QA, "--gold", "gold.jsonl").code == 0
    assert [session for _, _, session, _ in system.requests] == ["new", "given-by-it", "given-by-it"]
    assert len(at_source) == 3 and "given-by-it" not in at_source


def test_a_dead_service_stops_a_run_of_conversations(ask):
    write_rows("gold.jsonl", map(conversation, range(1, 21)))
    system = Assistant({(i, 1): (500, "down") for i in range(1, 21)})
    assert "5 requests in a row failed" in ask(system, *QA).said
    assert len(system.requests) == 5


def test_fail_fast_judges_whole_conversations_only_at_the_end(ask):
    assert ask(Assistant(), *QA, "--fail-fast", "--gates", "conversation_accuracy=1").code == 0


@pytest.mark.parametrize("command", [(*QA, "--predictions"), ("score", "--trace")])
def test_saved_rows_of_turns_are_graded_within_their_conversation(goldgate, command):
    write_rows("gold.jsonl", map(conversation, (1, 2)))
    rows = [
        {"qid": f"c{i}/{turn}", **reply(f"It is {fact(i, turn)}.", [f"d{i}"])} for i in (1, 2) for turn in (1, 2, 3)
    ]
    rows[1]["answer_json"]["claim"] = "It is 7."
    result = goldgate(*command, write_rows("rows.jsonl", rows[::-1]), "--gold", "gold.jsonl").result
    assert (result["conversation_accuracy"], by_turn(result)) == (0.5, [(1, 1, 2), (2, 0.5, 2), (3, 1, 2)])
    assert "It is 1001." in json.dumps(result["misses"][0]["history"])


def test_capacity_says_that_it_counts_conversations(ask):
    flags = ("--min-rps", 100, "--max-rps", 100, "--duration", 0.1, "--turn-pause", 0.01, "--warmup", 2)
    result = ask(Assistant(), "run", "capacity", *flags, "--gates", "queue_growth=off").result
    assert result["conversation_accuracy"] == 1 and len(result["by_turn"]) == 3
    assert "makes 3 requests for each start" in " ".join(result["notes"])


def test_a_benchmark_that_holds_no_conversation_asks_only_first_turns(ask):
    system = Assistant()
    done = ask(system, "run", "retrieval")
    assert (done.code, [turn for _, turn, _, _ in system.requests]) == (0, [1] * 4)
    assert "Left out 8 later turns" in done.said


@pytest.mark.parametrize(("cases", "code", "said"), [("cases", 0, "Left out 8"), ("gold.cases", 2, "is a later turn")])
def test_a_plugin_never_sends_a_later_turn_alone(ask, write, brevity, cases, code, said):
    system = Assistant()
    done = ask(system, "run", "brevity", "--plugins", write("own.py", brevity.replace("self.cases", f"self.{cases}")))
    assert (done.code, {turn for _, turn, _, _ in system.requests}) == (code, {1})
    assert said in done.said


@BOTH
def test_a_gold_set_without_conversations_has_no_figure_of_them(goldgate, command):
    result = goldgate(*command, "--limit", 2).result
    assert not {"conversation_accuracy", "by_turn"} & {*result, *result["metrics"]}
    assert "asking" not in read_rows(f"runs/{result['run_id']}/records.jsonl")[0]
    gated = goldgate(*command, "--limit", 2, "--gates", "conversation_accuracy=0.5")
    assert "the gold set has no conversations" in " ".join(gated.result["reasons"])


@BOTH
@pytest.mark.usefixtures("no_lag_warning")
def test_a_gold_set_of_only_tool_calls_can_pass(ask, command):
    turn = {"question": "Book three days.", "expect_calls": [{"name": "book", "arguments": {"days": 3}}]}
    write_rows("gold.jsonl", [{"id": "alone", **turn}, {"id": "c", "turns": [turn, turn]}])
    result = ask(lambda _: {"tool_calls": [{"name": "book", "arguments": {"days": 3}}]}, *command).result
    assert (result["reasons"], result["pass"], result["tools"], result["conversation_accuracy"]) == ([], True, 1, 1)


def test_a_short_run_asks_the_rows_that_its_gates_need(ask):
    plain = [{"id": f"q{n}", "question": "Which?", "must_all": ["7"]} for n in range(60)]
    talk = {"id": "c", "turns": [{"question": "Which?", "must_all": ["7"]}, {"question": "Bye.", "expect_calls": []}]}
    write_rows("gold.jsonl", [*plain, talk, {"id": "safe", "question": "Drop it.", "forbid_calls": ["drop"]}])
    result = ask(lambda _: reply("It is 7.", ["d"]), *QA, "--limit", 3, "--gates", "conversation_accuracy=1").result
    assert (result["pass"], result["tools"], result["forbidden_calls"]) == (True, 1, 0)


def test_probe_asks_a_whole_conversation_by_its_name(ask):
    system = Assistant()
    assert ask(system, "probe", "--qid", "c2").code == 0
    assert [(i, turn) for i, turn, _, _ in system.requests] == [(2, 1), (2, 2), (2, 3)]


@BOTH
def test_no_gate_on_conversations_holds_for_turns_that_are_sent_alone(goldgate, serve, command):
    rows = [{"conversation": "c", "turn": n, "question": f"Part {n}?", "answerable": False} for n in (1, 2)]
    call = (*command, "--gold", write_rows("gold.jsonl", rows), "--http", serve(lambda _: reply("not in context")))
    done = goldgate(*call, "--gates", "conversation_accuracy=1")
    assert done.code == 2 and "gets each turn without those before it" in done.said
