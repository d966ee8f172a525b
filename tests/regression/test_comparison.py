"""The paired rule and the guard, on sides made by hand."""

import dataclasses
import random

import pytest

from goldgate.checks.precision import precision
from goldgate.checks.under import under
from goldgate.core.errors import InputError
from goldgate.core.figure import Metric
from goldgate.core.findings import Score
from goldgate.core.gates import read_gates
from goldgate.core.record import Record
from goldgate.core.requests import LATENCY
from goldgate.regression.comparison import compare
from goldgate.regression.directions import direction_by_name
from goldgate.regression.guard import ArmFigures
from goldgate.regression.shared_figures import with_times
from goldgate.regression.sides import Request, Side
from goldgate.regression.tolerance import Tolerance, read_tolerance

FIGURES = {figure.name: figure for figure in (precision.figure, under.figure, *LATENCY.values())}


def scored(values, metric="correct", strata=1, arm=""):
    return Side("csv", [Score(f"q{i}", arm, f"s{i % strata}", metric, float(v)) for i, v in enumerate(values)])


def run(n=100, wrong=0, times=None, rps=1, **conditions):
    """The first `wrong` questions are wrong, and precision says so."""
    times = sorted(times or [100] * n)
    metrics = {"precision": Metric.rate(n - wrong, n), **{f"p{q}": Metric.percentile(times, q) for q in (50, 90, 95)}}
    side = scored([i >= wrong for i in range(n)])
    return dataclasses.replace(
        side, figures=FIGURES, cells=[ArmFigures("", rps, metrics, times)], conditions=conditions
    )


def with_metrics(side, **metrics):
    cell = dataclasses.replace(side.cells[0], metrics={**side.cells[0].metrics, **metrics})
    return dataclasses.replace(side, cells=[cell])


def rows(found, key):
    return next(table.rows for table in found.tables if table.key == key)


def outcome(*sides, **how):
    found = compare(*sides, **how)
    failed = any(gate.status == "fail" for gate in found.gate_results)
    assert failed == bool(found.failures)
    return "fail" if failed else "warn" if found.metrics["warnings"].value else "pass"


def spread_times(n, factor=1, seed=0):
    generator = random.Random(seed)
    return [factor * 100 * generator.lognormvariate(0, 0.2) for _ in range(n)]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([1] * 50, [1] * 50, "pass"),
        ([0.5] * 50, [0.49] * 50, "fail"),
        ([1] * 3, [0] * 3, "fail"),
        ([0.3] * 50, [0.1 + 0.2] * 50, "pass"),
        ([0.1 + 0.2] * 50, [0.3] * 50, "pass"),
        ([0] * 50, [1] * 50, "pass"),
        ([1] * 50, [0] * 4 + [1] * 46, "pass"),
        ([1] * 50, [0] * 5 + [1] * 45, "fail"),
        ([1, 0] * 25, [0, 1] * 25, "pass"),
        # Significant, but dz is 0.17.
        ([1] * 1000, [0] * 28 + [1] * 972, "pass"),
    ],
)
def test_the_paired_rule(before, after, expected):
    assert outcome(scored(before), scored(after)) == expected


def test_a_dz_that_is_just_the_limit_counts():
    before, after = scored([0.7] * 49), scored([0.7 - d for d in [-0.1] * 24 + [0.1] + [0.3] * 24])
    assert outcome(before, after, limits=Tolerance(dz=0.5)) == "fail"
    assert outcome(before, after, limits=Tolerance(dz=0.501)) == "pass"


def test_a_broad_drop_is_not_lost_in_small_strata():
    found = compare(scored([1] * 120, strata=20), scored([0] * 20 + [1] * 100, strata=20))
    assert [row["stratum"] for row in rows(found, "paired") if row["regressed"]] == [None]
    assert len(rows(found, "paired")) == 21


def test_a_drop_in_one_stratum_is_not_hidden_by_gains_in_another():
    found = compare(scored([1, 0] * 20, strata=2), scored([0, 1] * 20, strata=2))
    assert [row["stratum"] for row in rows(found, "paired") if row["regressed"]] == ["s0"]


def test_a_question_in_two_strata_counts_once():
    def twice(side):
        return Side("", [*side.scores, *(score._replace(stratum="all") for score in side.scores)])

    found = compare(twice(scored([1] * 20)), twice(scored([0] * 4 + [1] * 16)))
    assert (rows(found, "paired")[0]["n"], found.failures) == (20, [])


def together(*sides):
    return Side("", [score for side in sides for score in side.scores])


def wrong_at(wrong, metric="correct", n=54, **how):
    return scored([i not in wrong for i in range(n)], metric, **how)


def test_arms_share_alpha_unless_their_evidence_is_the_same():
    before = together(*(wrong_at((), arm=arm) for arm in "ab"))
    for second, p_holm in ((range(5), 1 / 32), (range(5, 10), 2 / 32), (range(5, 9), 1 / 32)):
        found = compare(before, together(wrong_at(range(5), arm="a"), wrong_at(second, arm="b")))
        assert (rows(found, "paired")[0]["p"], rows(found, "paired")[0]["p_holm"]) == (1 / 32, p_holm)


@pytest.mark.parametrize("main", ["correct", "accuracy"])
def test_six_newly_wrong_fail_whatever_else_is_tested(main):
    def side(wrong, seed):
        generator = random.Random(seed)
        noisy = (wrong_at(generator.sample(range(54), 27), f"check{i}", strata=7) for i in range(8))
        return dataclasses.replace(run(54), scores=together(wrong_at(wrong, main, strata=7), *noisy).scores)

    found = compare(side((), 1), side(range(6), 2))
    assert len(found.failures) == 1
    assert "went from 1.000 to 0.889: 6 of 54 questions got worse, and none better" in found.failures[0]


def test_a_check_has_all_the_power_while_nothing_else_moves():
    def side(wrong):
        return together(wrong_at((), strata=7), wrong_at(wrong, "grounded", strata=7))

    assert compare(side(()), side(range(5))).failures[0].startswith("grounded went from 1.000 to 0.907: 5 of 54")


def test_a_reason_counts_new_refusals():
    def side(answers):
        return Side("", [Score(f"q{i}", "", "", "correct", float(text == "7"), text) for i, text in enumerate(answers)])

    found = compare(side(["7"] * 20), side(["I don't know."] * 4 + ["8"] * 2 + ["7"] * 14))
    assert found.failures[0].endswith("It now refuses 4 of them.")


def in_clusters(side, size):
    return Side("", [score._replace(cluster=f"c{i // size}") for i, score in enumerate(side.scores)])


@pytest.mark.parametrize(("size", "wrong", "expected"), [(10, 20, "pass"), (10, 50, "fail"), (2, 8, "pass")])
def test_a_cluster_counts_once(size, wrong, expected):
    before, after = wrong_at((), n=100), wrong_at(range(wrong), n=100)
    assert (outcome(before, after), outcome(before, in_clusters(after, size))) == ("fail", expected)
    plain, clustered = (rows(compare(before, side), "paired")[0] for side in (after, in_clusters(after, size)))
    assert (clustered["n"], clustered["clusters"], clustered["change"]) == (100, 100 // size, plain["change"])
    assert clustered["ci95"][0] < plain["ci95"][0]


def repeated(right, replies=3, metric="correct"):
    """The first questions of 60 have this many right replies, and the rest are always right."""
    shares = [n / replies for n in right] + [1] * (60 - len(right))
    shares = [1 - share for share in shares] if metric == "invented" else shares
    return Side("", [score._replace(replies=replies) for score in scored(shares, metric).scores])


@pytest.mark.parametrize("metric", ["correct", "invented"])
@pytest.mark.parametrize(
    ("before", "after", "expected", "broken", "flaky"),
    [
        ([], [0, 0, 0], "fail", 3, 0),
        ([3, 3, 3, *[1, 2] * 4], [0, 0, 0, *[2, 1] * 4], "fail", 3, 8),
        ([3, 3, 3, 0], [0, 0, 0, 3], "fail", 3, 0),
        ([], [0, 0], "pass", 2, 0),
        ([], [2, 1, 2], "pass", 0, 3),
        ([3, 3, 3, 0, 0], [0, 0, 0, 3, 3], "pass", 3, 0),
        # Of so many toss-ups, three look broken by chance.
        ([3, 3, 3, *[1, 2] * 20], [0, 0, 0, *[2, 1] * 20], "pass", 3, 40),
    ],
)
def test_repeats_tell_a_break_from_a_flake(before, after, expected, broken, flaky, metric):
    sides = repeated(before, metric=metric), repeated(after, metric=metric)
    found = compare(*sides)
    assert (outcome(*sides), found.metrics["broken"].value, len(rows(found, "flaky"))) == (expected, broken, flaky)
    assert any(note.startswith("Flaky") and '"q' in note for note in found.notes) == bool(flaky)
    assert all("3 questions went from always right to always wrong" in reason for reason in found.failures)


def test_a_break_needs_repeats_on_both_sides_and_three_clusters():
    after = repeated([0, 0, 0])
    once = compare(repeated([], 1), after)
    assert (once.failures, any("repeats on both" in note for note in once.notes)) == ([], True)
    assert outcome(repeated([]), in_clusters(after, 2)) == "pass"


@pytest.mark.parametrize(
    ("gates", "failed"), [("broken=0", ["broken"]), ("broken=1,got_worse=1", ["got_worse"]), ("broken=off", [])]
)
def test_broken_and_got_worse_can_be_gated(gates, failed):
    found = compare(repeated([]), repeated([0, 2]), gates=read_gates(gates))
    assert [gate.figure.name for gate in found.gate_results if gate.status == "fail"] == failed


def test_answers_that_changed_without_their_grade_come_largest_first():
    def side(*answers):
        return Side("", [Score(f"q{i}", "", "", "correct", float("7" in a), a) for i, a in enumerate(answers)])

    before = side("It is 7.", "It is 7.", "It is 7.", "It is  7.")
    found = compare(before, side("It was 7.", "Going by the manual, it is 7.", "It is 8, or so I hear.", "It is 7."))
    changed = rows(found, "changed_answers")
    assert [(row["qid"], row["words_changed"]) for row in changed] == [("q1", 4), ("q0", 2)]
    assert (changed[1]["baseline_answer"], changed[1]["current_answer"]) == ("It is 7.", "It was 7.")
    start = "As the second chapter of the manual for this pump and its valves says, "
    (shown,) = rows(compare(side(f"{start}it is 7."), side(f"{start}it was 7.")), "shown_changed")
    assert (shown["before"], shown["now"]) == (
        "... its valves says, it is 7.",
        "... its valves says, it was 7.",
    )


@pytest.mark.parametrize(
    ("names", "lower_is_better", "is_guess"),
    [
        ("latency_ms p95 under errorRate WER cost_per_query timeouts total_tokens false_positive_rate", True, False),
        ("Hallucination bias toxicity noise_sensitivity noise_sensitivity(mode=relevant) harmfulness", True, False),
        (
            "correct ndcg_at_10 recall@5 faithfulness answer_relevancy context_precision",
            False,
            False,
        ),
        ("ContextualRecall factual_correctness(mode=f1) semantic_similarity tool_call_accuracy", False, False),
        ("rougeL tokens_per_second", False, False),
        ("refusal_rate accuracy_drop error_recall no_errors context_tokens", True, True),
        ("edits score overlap intersection_over_union not_faithful 品質", False, True),
    ],
)
def test_directions_by_name(names, lower_is_better, is_guess):
    assert {name: direction_by_name(name) for name in names.split()} == dict.fromkeys(
        names.split(), (lower_is_better, is_guess)
    )


def test_a_direction_that_is_not_known_is_a_concern_until_it_is_stated():
    before, after = scored([1] * 9, "edits"), scored([2] * 9, "edits")
    assert [outcome(before, after, **{way: ["edits"]}) for way in ("lower", "higher")] == ["fail", "pass"]
    assert "only a guess" in compare(before, after).concerns[0].text
    assert compare(before, after, higher=["edits"]).concerns == compare(before, before).concerns == []
    with pytest.raises(InputError, match='no metric "edit"'):
        compare(before, after, lower=["edit"])
    with pytest.raises(InputError, match="Keep it in one"):
        compare(before, after, lower=["edits"], higher=["edits"])


def with_slow(slow, ms=1200, seed=1):
    return run(54, times=spread_times(54 - slow, seed=seed) + [ms] * slow)


def as_first_release(side):
    """It blessed the percentiles, and no times."""
    side = with_metrics(side, p99=Metric.percentile(side.cells[0].times, 99))
    return dataclasses.replace(side, cells=[dataclasses.replace(side.cells[0], times=())])


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (with_slow(0, seed=0), with_slow(7), "fail"),
        # A cold start in the baseline hides nothing that is slower still.
        (with_slow(1, 600, seed=0), with_slow(7), "fail"),
        (as_first_release(with_slow(0, seed=0)), with_slow(7), "fail"),
        (as_first_release(with_slow(1, 1300, seed=0)), with_slow(7), "warn"),
        (with_slow(0, seed=0), with_slow(5), "warn"),
        (with_slow(0, seed=0), with_slow(7, 220), "warn"),
        (with_slow(2, 1300, seed=0), with_slow(7), "warn"),
        (run(54, times=[2] * 54), run(54, times=[2] * 47 + [26] * 7), "warn"),
    ],
)
def test_a_much_slower_tail(before, after, expected):
    assert outcome(before, after) == expected
    assert all("7 of 54 requests took over" in reason for reason in compare(before, after).failures)


@pytest.mark.parametrize(("took", "expected"), [(lambda due: 3000 - due, "warn"), (lambda due: 1200, "fail")])
def test_requests_that_one_stall_held_up_count_as_one(took, expected):
    timeline = [(due, took(due) if 1000 <= due < 2600 else 100) for due in range(0, 5400, 100)]
    after = run(54, times=[ms for _, ms in timeline])
    after = dataclasses.replace(after, cells=[dataclasses.replace(after.cells[0], timeline=timeline)])
    assert outcome(run(54), after) == expected


@pytest.mark.parametrize(
    ("before", "after", "both", "paired", "guard"),
    [
        (run(wrong=8), run(wrong=10), "pass", "pass", "pass"),
        (run(wrong=8), run(wrong=11), "warn", "pass", "fail"),
        (run(), run(wrong=20), "fail", "fail", "fail"),
        (run(1000), run(1000, wrong=28), "fail", "pass", "fail"),
        (run(1000, wrong=200), run(1000, wrong=228), "fail", "pass", "fail"),
        (run(times=[100] * 100), run(times=[115] * 100), "pass", "pass", "pass"),
        (run(times=[100] * 100), run(times=[115.01] * 100), "fail", "pass", "fail"),
        (run(times=[0.1] * 100), run(times=[5.1] * 100), "pass", "pass", "pass"),
        (run(times=[1] * 100), run(times=[6.1] * 100), "fail", "pass", "fail"),
        # Too few requests for a bound on p95: two stray ones warn, and a slower system still fails.
        (run(30, times=spread_times(30)), run(30, times=[*spread_times(28), 900, 900]), "warn", "pass", "fail"),
        (run(30, times=spread_times(30)), run(30, times=spread_times(30, 2, 1)), "fail", "pass", "fail"),
        (run(600, times=[100] * 600), run(600, times=[100] * 500 + [900] * 100), "fail", "pass", "fail"),
        (run(hardware="a"), run(times=[900] * 100, hardware="b"), "warn", "pass", "warn"),
        (run(hardware="a"), run(wrong=20, hardware="b"), "fail", "fail", "fail"),
        (run(), with_metrics(run(), precision=Metric(None, 0)), "fail", "pass", "fail"),
    ],
)
def test_the_rules_together_and_alone(before, after, both, paired, guard):
    assert [outcome(before, after, rule=rule) for rule in ("both", "paired", "guard")] == [both, paired, guard]


def test_rounding_to_six_places_does_not_decide():
    assert [outcome(run(150, n), run(150, n + 3), rule="guard") for n in range(6)] == ["pass"] * 6


def test_declared_hardware_outranks_the_machine_that_asked():
    same = {"declared": {"hardware": "one A100"}}
    assert outcome(run(hardware="a", **same), run(times=[900] * 100, hardware="b", **same)) == "fail"
    other = run(times=[900] * 100, hardware="a", declared={"hardware": "a laptop"})
    assert outcome(run(hardware="a", **same), other) == "warn"


def test_a_baseline_without_its_records_can_be_the_slower_side():
    slow = run(times=[900] * 100)
    assert outcome(run(), dataclasses.replace(slow, cells=[dataclasses.replace(slow.cells[0], times=())])) == "fail"


def test_a_rate_is_guarded_if_either_side_gated_it():
    before, after = (with_metrics(run(), under=Metric.rate(n, 200)) for n in (0, 100))
    assert outcome(before, after) == "pass"
    assert outcome(dataclasses.replace(before, gated={"under"}), after) == "fail"


def test_limits_can_be_set_and_turned_off():
    before, after = run(), run(wrong=3, times=[130] * 100)
    for text, expected in [
        ("rate=0.03", "fail"),
        ("p95=0.3", "fail"),
        ("p95=0.3,rate=0.03", "pass"),
        ("p95=off,rate=0.05", "pass"),
        ("p95_ms=30,rate=off", "pass"),
    ]:
        assert outcome(before, after, rule="guard", limits=Tolerance(**read_tolerance(text))) == expected
    assert outcome(run(), run(wrong=4), rule="paired", limits=Tolerance(alpha=0.1)) == "fail"
    assert outcome(run(), run(wrong=4), rule="paired", limits=Tolerance(alpha=1 / 16)) == "pass"


@pytest.mark.parametrize("text", ["p96=1", "p95", "alpha=off", "rate=2", "p95=15", "dz=nan"])
def test_a_wrong_limit_is_refused(text):
    with pytest.raises(ValueError, match="Write"):
        read_tolerance(text)


@pytest.mark.parametrize(
    ("before", "after", "named"),
    [
        (run(gold_sha256="a"), run(gold_sha256="b"), "gold hash: a in the baseline, b now"),
        (run(grader="1"), run(grader="2"), "grader version: 1 in the baseline"),
        (run(settings={"k": 5}), run(settings={"k": 10}), "k: 5 in the baseline, 10 now"),
        (run(settings={"retrieval_only": False}), run(settings={"retrieval_only": True}), "retrieval_only"),
        (scored([1], arm="a"), scored([1], arm="b"), 'arms differ: only the baseline has "a"'),
        (scored([1], "a"), scored([1], "b"), "metrics differ"),
        (run(99), run(100), 'queries differ: only the current run has "q99"'),
        (run(100), run(99), 'queries differ: only the baseline has "q99"'),
        (scored([1, 1]), scored([1, 1], strata=2), 'queries differ.*"q1, metric correct, stratum s0".*s1'),
        (run(rps=1), run(rps=5), "load.*1 rps in the baseline, 5 rps now"),
        (run(settings={"concurrency": 1}), run(settings={"concurrency": 8}), "load.*concurrency 8"),
        (Side("", benchmark="qa"), Side("", benchmark="sweep"), "benchmark: qa"),
        (Side(""), Side(""), "no per-item scores"),
    ],
)
def test_refusals_name_the_difference(before, after, named):
    with pytest.raises(InputError, match=named):
        compare(before, after)


def test_a_score_that_does_not_apply_to_a_reply_may_be_missing_only_in_a_benchmarks_own_run():
    def side(sourced, **conditions):
        return Side("", [*scored([1] * 30).scores, *scored([1] * sourced, "provenance").scores], conditions=conditions)

    found = compare(side(30, goldgate="1"), side(28, goldgate="1"))
    assert ([row["n"] for row in rows(found, "paired")], found.concerns) == ([30, 28], [])
    assert "no score of provenance" in compare(side(30, goldgate="1"), side(0, goldgate="1")).concerns[0].text
    with pytest.raises(InputError, match="q28, metric provenance"):
        compare(side(30), side(28))


def test_answers_can_be_compared_across_loads():
    assert outcome(run(rps=1), run(rps=5), rule="paired") == "pass"
    found = compare(run(rps=1), run(wrong=20, rps=5), limits=Tolerance(p95=None))
    assert [(row["metric"], row["status"]) for row in rows(found, "guard")] == [("precision", "fail")]


def test_what_is_tested_may_differ_and_is_shown():
    found = compare(run(model="small", commit="a" * 40), run(model="large", commit="b" * 40))
    shown = [tuple(row.values()) for row in rows(found, "differences")]
    assert (shown, found.failures) == ([("model", "small", "large"), ("commit", "a" * 12, "b" * 12)], [])


def test_too_few_clusters_to_detect_anything_names_the_column():
    text = compare(run(), in_clusters(run(wrong=40), 50)).concerns[0].text
    assert text.startswith("With 100 questions in 2 clusters") and 'column "cluster"' in text


def test_too_few_questions_to_detect_anything_is_a_concern():
    assert "no drop in correct can be" in compare(scored([1] * 4), scored([1, 0, 0, 0])).concerns[0].text
    assert "smallest drop that 100 questions could detect is about 0.0" in compare(run(), run()).notes[0]


@pytest.mark.parametrize(("lag", "expected"), [(0, "fail"), (100, "fail"), (300, "warn")])
def test_the_time_by_which_the_harness_sent_late_is_not_held_against_the_target(lag, expected):
    times = [ms + 300 for ms in spread_times(100, seed=1)]
    requests = [Request("", Record("q", ts=i, e2e_ms=ms, lag_ms=lag, rps=1)) for i, ms in enumerate(times)]
    after = run(times=times)
    after = dataclasses.replace(after, cells=with_times(after.cells, requests))
    assert outcome(run(times=spread_times(100)), after) == expected


def test_a_drop_that_fails_is_not_also_said_to_be_too_small_to_find():
    found = compare(scored([1] * 4), scored([0] * 4))
    assert found.failures and not found.concerns
