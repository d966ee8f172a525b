"""The tally: from grades to rates, passed questions, misses and scores."""

from goldgate import Failure, Figure, Grade
from goldgate.checks.tally import Tally, scores
from goldgate.core.case import Case

A, B, C = (Case(name, f"{name}?", category=category) for name, category in zip("abc", "xxy"))
GOOD, BAD = Grade(True), Grade(False, "is bad")


def tally_of(*replies, figures=()):
    tally = Tally(figures)
    for case, mark in replies:
        tally.add(case, f"{case.qid}!", {"one": mark})
    return tally


def test_each_question_counts_once_however_often_it_is_asked():
    rate = tally_of((A, GOOD), *[(B, BAD)] * 99).rate("one")
    assert (rate.value, rate.n) == (0.5, 2)


def test_a_reply_that_the_check_does_not_apply_to_is_left_out():
    assert tally_of((A, GOOD), (B, None)).rate("one").n == 1
    assert tally_of((A, None)).rate("one", "no reason").why == "no reason"


def test_where_lower_is_better_the_faults_are_counted():
    tally = tally_of((A, GOOD), (B, GOOD), (C, BAD), figures=[Figure("one", "lower")])
    assert tally.rate("one").value == 0.333333
    assert [score.value for score in scores([tally], ["one"])] == [0, 0, 1]


def test_a_score_that_is_no_grade_is_averaged_and_is_never_a_miss():
    tally = tally_of((A, 0.25), (B, 0.75))
    assert (tally.rate("one").value, list(tally.misses(["one"]))) == (0.5, [])


def test_one_wrong_reply_or_failed_request_keeps_a_question_from_passing():
    tally = tally_of((A, GOOD), (B, GOOD), (B, BAD), (C, GOOD))
    tally.add_failure(C, Failure("timeout", "slow"))
    assert tally.passed(["one"]) == {"a"}
    assert [(miss.qid, miss.kind) for miss in tally.misses(["one"])] == [("b", "one"), ("c", "request failed")]
    assert {name: part.rate("one").value for name, part in tally.by_category().items()} == {"x": 0.75, "y": 1}
