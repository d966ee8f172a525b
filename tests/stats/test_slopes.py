import pytest

from goldgate.stats.slopes import fit_slope


def test_a_slope_by_hand():
    # The residuals are 0.3, -0.9, 0.9 and -0.3, so the standard error is sqrt(1.8 / 2 / 5).
    slope = fit_slope([0, 1, 2, 3], [1, 1, 4, 4])
    assert (slope.value, slope.high - slope.value) == pytest.approx((1.2, 4.3027 * 0.18**0.5), abs=1e-4)


def test_unix_times_lose_no_precision():
    assert fit_slope([1.8e9 + n / 4 for n in range(50)], [n / 2 for n in range(50)]).value == pytest.approx(2)


@pytest.mark.parametrize("times", [[], [1, 2, 3], [5, 5, 5, 5]])
def test_too_few_points_have_no_slope(times):
    assert fit_slope(times, times) is None


def test_a_sawtooth_is_not_taken_for_a_trend():
    slope = fit_slope(range(120), [n % 40 for n in range(120)])
    assert slope.low < 0 < slope.value
