import pytest

from goldgate.benchmarks.sweeps.capacity.search import Attempt, Search


def searched(ending, lowest=1, highest=1000):
    search = Search(lowest, highest)
    while attempt := search.next:
        assert lowest <= attempt.rps <= highest and len(search.history) < 60
        search = search.after(attempt, ending(attempt, search))
    return search


@pytest.mark.parametrize("capacity", [1, 1.04, 1.5, 10.2, 37, 101, 512, 999])
def test_it_ends_within_five_percent_with_a_confirmation(capacity):
    search = searched(lambda attempt, _: "held" if attempt.rps <= capacity else "broke")
    assert capacity / 1.05 <= search.best <= capacity
    assert search.history[-1] == (Attempt(search.best, True), "held")


def test_it_never_passes_the_highest_rate():
    search = searched(lambda *_: "held", highest=100)
    assert (search.best, search.ceiling) == (100, None)


def test_it_stops_if_the_first_rate_breaks():
    search = searched(lambda *_: "broke")
    assert (search.best, len(search.history)) == (None, 1)


def test_a_rate_that_holds_only_briefly_is_given_up():
    search = searched(lambda attempt, _: "held" if attempt.rps <= (40 if attempt.confirming else 70) else "broke")
    assert 38 <= search.best <= 40


def test_one_stall_of_the_harness_is_tried_again():
    search = searched(lambda _, so_far: "behind" if len(so_far.history) == 2 else "held")
    assert (search.best, search.ceiling) == (1000, None)
