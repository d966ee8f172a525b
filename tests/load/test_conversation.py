"""Live conversations on the open-loop schedule, against simulated services."""

import pytest

from goldgate.benchmarks.sweeps._cells.flow import Flow
from goldgate.benchmarks.sweeps.capacity.step import _queue_growth
from goldgate.core.case import Case
from goldgate.core.record import Failure, Record, Reply, ToolCall
from goldgate.load.conversation import Conversation, not_asked
from goldgate.load.open_loop import Clock, open_loop
from goldgate.load.order import asking_order
from goldgate.load.schedule import Step
from goldgate.load.shard import Shard
from simulated import Simulated, tallied

SYSTEM = {"role": "system", "content": "Be brief."}


def talk(name, turns, **last):
    """The last turn gets the further fields."""
    return [
        Case(f"{name}/{turn}", f"Q{turn}", conversation=name, turn=turn, **(last if turn == turns else {}))
        for turn in range(1, turns + 1)
    ]


def run(service, step, pause, timeout=60):
    passes = open_loop(service, step, timeout, Clock(lambda: service.now, lambda: 0), pause)
    return [record for records in passes for record in records]


def test_a_turn_gets_the_replies_before_it_and_the_latest_session():
    conversation = Conversation([Case("c/1", "Q1", conversation="c", turn=1, history=(SYSTEM,)), *talk("c", 4)[1:]])
    made_up = conversation.case.session.made_up
    first = conversation.heard(Record("c/1", reply=Reply("A1", session="s1", cookie="a=1")))
    assert conversation.case.session == (made_up, "s1", "a=1")
    conversation.heard(Record("c/2", reply=Reply("", tool_calls=(ToolCall("book", '{"days":3}'),))))
    failed = conversation.heard(Record("c/3", failure=Failure("timeout", "")))
    assert [one["content"] for one in failed.history] == ["Be brief.", "Q1", "A1", "Q2", 'book({"days":3})']
    assert [one["role"] for one in failed.history] == ["system", *["user", "assistant"] * 2]
    assert (first.history, not_asked(first), not_asked(failed), conversation.case) == ((), 0, 1, None)
    assert Conversation(talk("c", 2)).case.session.made_up != made_up


def test_an_order_keeps_a_conversation_whole_and_asks_early_one_that_must_pass():
    cases = [*(turn for n in range(30) for turn in talk(f"c{n}", 2)), *talk("key", 3, must_pass=True)]
    assert [case.qid for case in asking_order(cases, 0, limit=1)] == ["key/1", "key/2", "key/3"]
    assert [case.turn for case in asking_order(cases, 0)] == [1, 2, 3, *[1, 2] * 30]


@pytest.mark.parametrize(("rounds", "parts"), [(1, 1), (3, 1), (7, 2), (20, 3), (23, 4)])
def test_the_planned_requests_are_those_that_are_sent(rounds, parts):
    cases = [*talk("a", 3), Case("q", "Q"), *talk("b", 2)]
    for number in range(1, parts + 1):
        step = Step(10, rounds, cases, [{"k": 1}, {"k": 2}], shard=Shard(number, parts))
        records = run(Simulated(lambda now: now + 0.01), step, 0)
        assert (len(records), {record.qid for record in records}) == (step.requests, step.asked)
        assert len({(one.asking, one.knobs["k"]) for one in records if one.asking}) == len(
            {one.asking for one in records if one.asking}
        )


def test_conversations_start_on_time_and_a_turn_follows_its_pause():
    service, flow = Simulated(lambda now: now + 0.3), Flow(2)
    records = run(service, Step(2, 20, talk("c", 3), [{}]), pause=1)
    tallied(records, flow)
    assert service.received == pytest.approx(sorted(n / 2 + turn * 1.3 for n in range(20) for turn in range(3)))
    assert {record.e2e_ms for record in records} == {300}
    assert (flow.metrics()["offered_rps"].value, flow.metrics()["achieved_rps"].value) == (2, 2)


def test_a_turn_that_is_sent_late_is_timed_from_when_it_was_due():
    second = run(Simulated(lambda now: now + 0.1, cost=0.5), Step(1, 1, talk("c", 2), [{}]), pause=0.1)[1]
    assert (second.ts, second.lag_ms, second.e2e_ms) == (0.2, 300, 400)


def test_a_conversation_that_times_out_ends_there_and_is_not_achieved():
    service, flow = Simulated(lambda now: now + (99 if len(service.received) == 2 else 0.1)), Flow(0.1)
    records = run(service, Step(0.1, 2, talk("c", 3), [{}]), pause=1, timeout=5)
    tallied(records, flow)
    assert [record.qid for record in records] == ["c/1", "c/2", "c/1", "c/2", "c/3"]
    assert (flow.metrics()["offered_rps"].value, flow.metrics()["achieved_rps"].value) == (0.1, 0.05)


@pytest.mark.parametrize(("serves", "piles_up"), [(100, False), (42, False), (36, True)])
def test_the_rise_to_a_full_load_is_no_queue(serves, piles_up):
    """Five conversations of eight turns start each second, and so make 40 requests."""
    free = [0.0]

    def ends(now):
        free[0] = max(free[0], now) + 1 / serves
        return free[0] + 0.5

    records = run(Simulated(ends), Step(5, 150, talk("c", 8), [{}]), pause=1)
    assert (_queue_growth(records, 1).value > 0.02) == piles_up


def test_a_step_shorter_than_its_conversations_cannot_show_that_there_is_no_queue():
    records = run(Simulated(lambda now: now + 0.5), Step(5, 40, talk("c", 8), [{}]), pause=1)
    assert _queue_growth(records, 1).value is None
