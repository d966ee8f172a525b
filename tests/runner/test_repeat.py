"""--repeat asks each question several times, and each still counts once."""

from collections import Counter

import pytest

from calling import gold_rows, item, reply, right, write_rows

QA, SWEEP = ("run", "qa"), ("sweep", "--rps", 500)


class System:
    """Right, but where `faults` has a reply for an item's nth asking."""

    def __init__(self, faults=()):
        self.faults, self.asked = dict(faults), []

    def __call__(self, request):
        self.asked.append(i := item(request))
        return self.faults.get((i, self.asked.count(i))) or right(request)


@pytest.fixture
def five(tmp_path):
    return write_rows(tmp_path / "gold.jsonl", gold_rows(5))


def test_qa_asks_all_before_it_repeats_one_and_lists_each_question_once(goldgate, serve, five):
    system = System(
        {(1, 2): reply("It is 7.", ["d1"]), (2, 1): reply("not in context"), (2, 3): reply("not in context")}
    )
    result = goldgate(*QA, "--gold", five, "--http", serve(system), "--repeat", 3).result
    assert system.asked == system.asked[:5] * 3
    assert (result["samples"], result["metrics"]["accuracy"]["n"], result["accuracy"], result["refused"]) == (
        15,
        5,
        0.8,
        2,
    )
    assert {row["qid"]: row["accuracy"] for row in result["questions"]} == {f"q{i}": i > 2 for i in range(1, 6)}
    missed = sorted((miss["qid"], miss["reason"][-14:]) for miss in result["misses"] if miss["kind"] != "stable")
    assert missed == [("q1", "(1 of 3 times)"), ("q2", "(2 of 3 times)")]
    assert (len(result["refusals"]), result["stable"]) == (2, 0.6)


def test_repeats_of_one_question_may_be_in_flight_together(goldgate, serve, five):
    result = goldgate(*QA, "--gold", five, "--http", serve(right), "--repeat", 3, "--concurrency", 15).result
    assert (result["samples"], result["failed"], result["accuracy"]) == (15, 0, 1)


def test_a_resumed_run_asks_only_the_repeats_that_failed(goldgate, serve, five):
    system = System({(3, 2): (500, "down")})
    call = (*QA, "--gold", five, "--http", serve(system), "--repeat", 3, "--resume")
    assert goldgate(*call).code == 3
    result = goldgate(*call).result
    assert (result["samples"], result["resumed"], result["retried"], system.asked[15:]) == (15, 14, 1, [3])


@pytest.mark.parametrize(
    ("faults", "gates", "is_stopped"),
    [
        ({(i, n): reply("It is 7.", ["d1"]) for i in (1, 2) for n in (1, 2, 3)}, "accuracy=0.8", True),
        ({(5, 1): reply("not in context")}, "refused=1", False),
        # Three wrong replies of the first seven, and yet only one wrong question of five.
        (
            {(1, n): reply("It is 7.", ["d1"]) for n in (1, 2, 3)}
            | {(i, n): (500, "down") for i in (2, 3, 4) for n in (1, 2)},
            "accuracy=0.8",
            False,
        ),
    ],
)
def test_fail_fast_stops_only_a_run_that_would_fail(goldgate, serve, five, faults, gates, is_stopped):
    flags = ("--repeat", 3, "--fail-fast", "--gates", gates, "--max-error-rate", 1)
    result = goldgate(*QA, "--gold", five, "--http", serve(System(faults)), *flags).result
    assert (result["samples"] < 15, result["pass"]) == (is_stopped, not is_stopped)


def test_shards_share_the_repeats_of_a_sweep(goldgate, serve, five):
    system = System({(1, 2): reply("It is 7.", ["d1"])})
    url = serve(system)
    for shard in ("1/2", "2/2"):
        goldgate(*SWEEP, "--gold", five, "--http", url, "--repeat", 4, "--shard", shard, "--runs-dir", "shards")
    result = goldgate("merge", "shards").result
    assert Counter(system.asked) == dict.fromkeys(range(1, 6), 4)
    assert (result["samples"], result["metrics"]["precision"]["n"], result["precision"]) == (20, 4, 15 / 16)


@pytest.mark.parametrize("call", [(*SWEEP, "--duration", 1), (*QA, "--predictions", "answers.jsonl")])
def test_what_cannot_be_repeated_is_refused(goldgate, call):
    done = goldgate(*call, "--repeat", 2)
    assert done.code == 2
    assert "--repeat" in done.said and "Keep one" in done.said
