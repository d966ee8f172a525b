"""What is asked, in which order, and when."""

import statistics
from collections import Counter

import pytest

from goldgate.core.case import Case
from goldgate.load.order import balanced_order
from goldgate.load.schedule import Step, rounds_for
from goldgate.load.shard import Shard

CASES = [
    Case(str(n), "Which?", answerable=n < 160, category="rare" if n < 40 else "usual", must_pass=n in (77, 99, 111))
    for n in range(200)
]
KNOBS = [{"v": 1}, {"v": 2}, {"v": 3}]


@pytest.mark.parametrize("seed", range(5))
def test_the_order_opens_with_each_answerability_then_must_pass_and_stays_balanced(seed):
    order = balanced_order(CASES, seed)
    assert sorted(order, key=lambda case: int(case.qid)) == CASES
    assert [case.answerable for case in order[:2]] == [True, False]
    assert sum(case.must_pass for case in order[:4]) == 3
    strata = Counter((case.answerable, case.category) for case in order[:50])
    assert strata == pytest.approx({(True, "usual"): 30, (True, "rare"): 10, (False, "usual"): 10}, abs=1)


def test_the_order_follows_the_seed_and_not_the_file():
    assert balanced_order(CASES, 1) == balanced_order(CASES[::-1], 1) != balanced_order(CASES, 2)


@pytest.mark.parametrize(
    ("rps", "seconds", "configurations", "rounds"),
    [(1, None, 3, 60), (1, 30, 3, 10), (1, 31, 3, 11), (0.1, 30, 1, 3), (1, 0.001, 3, 1)],
)
def test_rounds(rps, seconds, configurations, rounds):
    assert rounds_for(rps, seconds, 60, configurations) == rounds


def test_configurations_get_the_same_questions_and_take_turns():
    sends = [(send.at, send.case.qid, send.knobs["v"]) for send in Step(2, 2, CASES, KNOBS)]
    assert sends == [(0, "0", 1), (0.5, "0", 2), (1, "0", 3), (1.5, "1", 2), (2, "1", 3), (2.5, "1", 1)]


def test_poisson_gaps_are_seeded_and_exponential():
    times, again, other = ([send.at for send in Step(100, 5000, CASES, [{}], seed)] for seed in (0, 0, 1))
    gaps = [later - earlier for earlier, later in zip(times, times[1:])]
    assert times == again != other
    assert min(gaps) >= 0
    assert (statistics.mean(gaps), statistics.stdev(gaps)) == pytest.approx((0.01, 0.01), rel=0.05)


@pytest.mark.parametrize("poisson", [None, 3])
def test_shards_are_the_whole_schedule_between_them(poisson):
    shards = [Step(10, 50, CASES, KNOBS, poisson, Shard(n, 3)) for n in (1, 2, 3)]
    joined = sorted((send for shard in shards for send in shard), key=lambda send: send.at)
    assert joined == list(Step(10, 50, CASES, KNOBS, poisson))
    assert [shard.requests for shard in shards] == [len(list(shard)) for shard in shards] == [51, 51, 48]
