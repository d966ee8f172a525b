"""The tally: from grades to rates, passed questions, misses and scores."""

from goldgate import Failure, Figure, Grade
from goldgate.checks.misses import gold_misses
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
    assert (tally.rate("one").value, list(gold_misses(tally, ["one"]))) == (0.5, [])


def test_one_wrong_reply_or_failed_request_keeps_a_question_from_passing():
    tally = tally_of((A, GOOD), (B, GOOD), (B, BAD), (C, GOOD))
    tally.add_failure(C, Failure("timeout", "slow"))
    assert tally.passed(["one"]) == {"a"}
    assert [(miss.qid, miss.kind) for miss in gold_misses(tally, ["one"])] == [("b", "one"), ("c", "request failed")]
    assert {name: part.rate("one").value for name, part in tally.by_category().items()} == {"x": 0.75, "y": 1}


def clustered(grades, size):
    """One question for each grade, with so many in a cluster."""
    cases = (Case(f"q{number}", "?", cluster=f"c{number // size}") for number in range(len(grades)))
    return tally_of(*zip(cases, grades))


def test_a_cluster_counts_as_one_in_an_interval():
    together, alone = (
        clustered([GOOD] * 80 + [BAD] * 20, 10).rate("one"),
        clustered([GOOD] * 8 + [BAD] * 2, 1).rate("one"),
    )
    assert (together.value, together.n, together.clusters) == (0.8, 100, 10)
    assert (together.ci95, alone.clusters) == (alone.ci95, None)


def test_a_cluster_counts_as_one_in_the_interval_of_a_mean():
    together = clustered([10.0] * 5 + [20.0] * 5 + [60.0] * 5, 5).mean("one", "")
    assert (together.value, together.n, together.clusters) == (30, 15, 3)
    assert together.ci95 == clustered([10.0, 20.0, 60.0], 1).mean("one", "").ci95


def test_a_large_cluster_is_not_worth_as_much_as_its_questions():
    assert clustered([GOOD] * 52, 50).rate("one").clusters == 1
