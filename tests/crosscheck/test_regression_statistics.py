"""The statistics of `compare` against SciPy and statsmodels."""

import itertools
import random

import pytest

from goldgate.core.findings import Score
from goldgate.regression.paired import paired_tests
from goldgate.regression.pairs import Pair
from goldgate.regression.tolerance import Tolerance
from goldgate.stats.change import Spread, at_least_p, combined_p, difference_interval, exceedance_p
from goldgate.stats.proportions import wilson
from goldgate.stats.sign_flips import holm, sign_flip_p

numpy = pytest.importorskip("numpy")
stats = pytest.importorskip("scipy.stats")


def scipy_p(differences, resamples):
    how = {"permutation_type": "samples", "alternative": "greater", "n_resamples": resamples, "random_state": 0}
    return stats.permutation_test((numpy.array(differences, float),), numpy.sum, **how).pvalue


@pytest.mark.parametrize("seed", range(40))
def test_exact_p(seed):
    generator = random.Random(seed)
    draw = [lambda: generator.gauss(0.4, 1), lambda: generator.randint(-2, 3), lambda: generator.randint(-1, 1)]
    differences = [draw[seed % 3]() for _ in range(generator.randint(2, 13))]
    assert sign_flip_p(differences) == pytest.approx(scipy_p(differences, numpy.inf), rel=1e-12)


@pytest.mark.parametrize("seed", range(12))
def test_drawn_p_within_the_error_of_the_draws(seed):
    generator = random.Random(seed)
    differences = [round(generator.gauss(0.15, 1), 1 + seed % 3) for _ in range(generator.randint(30, 300))]
    theirs = scipy_p(differences, 50_000)
    drawn = min(4999, max(1000, 500 / theirs))
    assert sign_flip_p(differences) == pytest.approx(theirs, abs=4 * (theirs * (1 - theirs) / drawn) ** 0.5 + 1 / drawn)


@pytest.mark.parametrize(("worse", "better"), [(30, 12), (400, 380), (0, 50), (2500, 2400)])
def test_right_or_wrong_scores_give_the_exact_mcnemar_test(worse, better):
    theirs = stats.binomtest(worse, worse + better, alternative="greater").pvalue
    assert sign_flip_p([1] * worse + [-1] * better + [0] * 50) == pytest.approx(theirs)


@pytest.mark.parametrize("seed", range(20))
def test_holm(seed):
    multitest = pytest.importorskip("statsmodels.stats.multitest")
    generator = random.Random(seed)
    p_values = [round(generator.random() ** 4, 3) for _ in range(generator.randint(1, 60))]
    assert holm(p_values) == pytest.approx(list(multitest.multipletests(p_values, method="holm")[1]))


@pytest.mark.parametrize("n", [2, 3, 4, 5, 6, 7, 12, 60, 1000])
def test_the_interval_of_a_mean_change(n):
    generator = random.Random(n)
    differences = [generator.gauss(0, 1) for _ in range(n)]
    theirs, spread = stats.ttest_1samp(differences, 0), Spread.of(differences)
    assert spread.ci95 == pytest.approx(tuple(theirs.confidence_interval()), abs=1e-3)
    assert spread.dz == pytest.approx(theirs.statistic / n**0.5)


@pytest.mark.parametrize(("a", "m", "b", "n"), [(45, 47, 38, 47), (0, 13, 3, 13), (900, 1000, 860, 990)])
def test_the_interval_of_a_change_in_a_rate(a, m, b, n):
    proportion = pytest.importorskip("statsmodels.stats.proportion")
    theirs = proportion.confint_proportions_2indep(b, n, a, m, method="newcomb")
    assert difference_interval(a / m, wilson(a, m), b / n, wilson(b, n)) == pytest.approx(theirs)


@pytest.mark.parametrize(("slow", "n", "rank", "others"), [(9, 30, 3, 30), (80, 1000, 51, 1000), (2, 5, 4, 60)])
def test_exceedances_are_beta_binomial(slow, n, rank, others):
    theirs = stats.betabinom.sf(slow - 1, n, rank, others - rank + 1)
    assert exceedance_p(slow, n, rank, others) == pytest.approx(theirs)


@pytest.mark.parametrize(("slow", "n", "others"), [(7, 54, 54), (3, 20, 200), (12, 300, 150)])
def test_requests_slower_than_the_baselines_slowest_give_fishers_exact_test(slow, n, others):
    theirs = stats.fisher_exact([[slow, n - slow], [0, others]], alternative="greater").pvalue
    assert exceedance_p(slow, n, 1, others) == pytest.approx(theirs)


@pytest.mark.parametrize("seed", range(10))
def test_combined_p(seed):
    generator = random.Random(seed)
    p_values = [generator.random() ** 3 for _ in range(generator.randint(1, 300 if seed % 2 else 4))]
    assert combined_p(p_values) == pytest.approx(stats.combine_pvalues(p_values).pvalue)


@pytest.mark.skipif(not hasattr(stats, "poisson_binom"), reason="needs SciPy 1.15")
@pytest.mark.parametrize("seed", range(10))
def test_events_with_their_own_chances(seed):
    generator = random.Random(seed)
    chances = [generator.random() / 4 for _ in range(generator.randint(6, 40))]
    events = generator.randint(1, 6)
    assert at_least_p(events, chances) == pytest.approx(stats.poisson_binom.sf(events - 1, chances))


@pytest.mark.parametrize(("old", "new"), [(3, 3), (2, 5), (10, 4)])
def test_the_chance_of_a_break_is_hypergeometric(old, new):
    for right_before, right_now in itertools.product(range(old + 1), range(new + 1)):
        before, after = (Score("q", "", "", "m", a / n, replies=n) for a, n in ((right_before, old), (right_now, new)))
        right = right_before + right_now
        theirs = stats.hypergeom.pmf(old, old + new, right, old) if right == old else 0
        assert Pair(before, after, 0).chance_of_break(False) == pytest.approx(theirs)


@pytest.mark.parametrize("seed", range(10))
def test_weighted_holm_is_the_closed_test_of_weighted_bonferroni(seed):
    generator = random.Random(seed)
    p_values, weights = ([generator.random() ** 3 + 1e-4 for _ in range(6)] for _ in range(2))
    subsets = [subset for size in range(1, 7) for subset in itertools.combinations(range(6), size)]
    joint = {own: min(p_values[i] / weights[i] for i in own) * sum(weights[i] for i in own) for own in subsets}
    closed = [min(1, max(p for own, p in joint.items() if i in own)) for i in range(6)]
    assert holm(p_values, weights) == pytest.approx(closed)


def as_scores(rows, size=1):
    """A row for each question, with a value for each metric."""
    return [
        Score(f"q{i}", "", f"s{i % 2}", metric, float(value), cluster=f"c{i // size}")
        for i, row in enumerate(rows)
        for metric, value in zip(("correct", "grounded", "tools"), row)
    ]


def test_clusters_are_tested_by_their_means():
    generator = numpy.random.default_rng(0)
    before = generator.random((48, 1))
    after = before - generator.normal(0.1, 0.3, (48, 1))
    whole = paired_tests(as_scores(before, 4), as_scores(after, 4), (), Tolerance())[0]
    means = (before - after).reshape(12, 4).mean(axis=1)
    assert whole.p == pytest.approx(scipy_p(means, numpy.inf))
    assert whole.spread.ci95 == pytest.approx(tuple(stats.ttest_1samp(means, 0).confidence_interval()), abs=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_of_all_the_ways_to_swap_whole_questions_at_most_alpha_are_significant(seed):
    generator = random.Random(seed)
    questions = [[[generator.random() < chance for _ in range(3)] for chance in (0.9, 0.2)] for _ in range(11)]
    alarms = 0
    for swaps in itertools.product((0, 1), repeat=11):
        sides = (as_scores([own[swap ^ side] for own, swap in zip(questions, swaps)]) for side in (0, 1))
        alarms += any(test.significant for test in paired_tests(*sides, (), Tolerance()))
    assert 0 < alarms <= 0.05 * 2**11
