"""The sign-flip test, Holm's adjustment, and the sizes of changes."""

import itertools
import math
import random

import pytest

from goldgate.stats.change import (
    Spread,
    at_least_p,
    combined_p,
    detectable_drop,
    difference_interval,
    exceedance_p,
    interval_p,
)
from goldgate.stats.proportions import wilson
from goldgate.stats.sign_flips import draws_for, holm, sign_flip_p


@pytest.mark.parametrize(
    ("differences", "p"),
    [
        ([], 1),
        ([0, 0, 0], 1),
        ([1, 1, 1, 0, 0], 1 / 8),
        ([1, 1, 1, -1], 5 / 16),
        ([-1, -1], 1),
        ([1] * 100, 2**-100),
        ([3, 2, -1], 2 / 8),
        # 0.1 + 0.2 - 0.3 is a tie, though floats say otherwise.
        ([0.1, 0.2, -0.3], 5 / 8),
    ],
)
def test_exact_p(differences, p):
    assert sign_flip_p(differences) == p


def test_exact_p_counts_every_pattern_of_signs():
    generator = random.Random(1)
    differences = [generator.randint(-5, 9) for _ in range(11)]
    sums = [sum(map(int.__mul__, signs, differences)) for signs in itertools.product((1, -1), repeat=11)]
    assert sign_flip_p(differences) == sum(total >= sum(differences) for total in sums) / 2**11


def test_a_drawn_p_is_seeded_and_free_of_the_order_of_rows():
    generator = random.Random(2)
    differences = [generator.gauss(0.2, 1) for _ in range(300)]
    differences = [d - sum(differences) / 300 + 0.1 for d in differences]
    p = sign_flip_p(differences, seed=1)
    assert p == sign_flip_p(differences[::-1], seed=1) != sign_flip_p(differences, seed=2)
    assert p == pytest.approx(0.5 * math.erfc(sum(differences) / math.hypot(*differences) / 2**0.5), abs=0.012)


@pytest.mark.parametrize("family", [1, 30, 5000])
def test_significance_can_be_reached_in_any_family_and_p_is_never_zero(family):
    p = sign_flip_p([1 + i / 100 for i in range(60)], draws_for(0.05 / family))
    assert 0 < p * family < 0.01


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
    assert holm([0.6, 0.7]) == [1, 1]
    assert holm([0.03, 0.002, 0.04], [6, 1, 1]) == pytest.approx([0.035, 0.016, 0.04])


@pytest.mark.parametrize(
    ("differences", "dz"), [([0, 0], 0), ([0.3 - 0.2, 0.1, 0.8 - 0.7], math.inf), ([-1, -1], -math.inf), ([0, 1, 2], 1)]
)
def test_dz(differences, dz):
    assert Spread.of(differences).dz == dz


def test_intervals():
    assert Spread.of([0, 1, 2]).ci95 == pytest.approx((-1.484, 3.484), abs=0.001)
    assert Spread.of([1]).ci95 is None
    # The first example of Newcombe (1998): 56 of 70 against 48 of 80.
    assert difference_interval(0.6, wilson(48, 80), 0.8, wilson(56, 70)) == pytest.approx((0.0524, 0.3339), abs=1e-4)
    assert interval_p(0.1, (0, 0.3)) == interval_p(-0.1, (-0.3, 0)) == pytest.approx(0.025)


def test_events_that_each_have_their_own_chance():
    assert [at_least_p(events, [0.5, 0.1]) for events in range(4)] == pytest.approx([1, 0.55, 0.05, 0])


def test_tests_together():
    assert [combined_p(ps) for ps in ([], [1, 1], [0.007], [0, 1])] == pytest.approx([1, 1, 0.007, 0])
    assert combined_p([0.1, 0.1]) == pytest.approx(0.01 * (1 + math.log(100)))


def test_exceedance():
    assert exceedance_p(3, 3, 1, 3) == pytest.approx(1 / 20)
    assert exceedance_p(0, 30, 3, 30) == pytest.approx(1)


def test_more_questions_detect_smaller_drops_and_four_detect_none():
    drops = [detectable_drop(Spread(n, 0, 0.3), 1, 0.05, 0.2) for n in (4, 20, 200, 2000)]
    assert drops[0] is None
    assert drops[1] > drops[2] > drops[3] > 0.2 * 0.3
