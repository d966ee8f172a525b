"""Slopes and their intervals against SciPy, and the intervals against series whose true slope is known."""

import pytest

from goldgate.stats.slopes import fit_slope
from goldgate.stats.student import student_95

numpy = pytest.importorskip("numpy")
stats = pytest.importorskip("scipy.stats")
signal = pytest.importorskip("scipy.signal")


@pytest.mark.parametrize("freedom", [1, 2, 2.37, 3, 7.5, 30, 118, 5000, 999_998])
def test_students_t(freedom):
    assert student_95(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-6)


@pytest.mark.parametrize("seed", range(200))
def test_slope_and_interval(seed):
    chance = numpy.random.default_rng(seed)
    n = int(chance.integers(4, 200))
    times = numpy.sort(chance.uniform(0, 3600, n)) + 1.8e9 * (seed % 2)
    noise = signal.lfilter([1], [1, -chance.uniform(-0.5, 0.95)], chance.normal(0, 5, n))
    values = 500 + chance.normal(0, 0.01) * (times - times[0]) + noise
    theirs, ours = stats.linregress(times - times[0], values), fit_slope(times.tolist(), values.tolist())
    residuals = values - theirs.intercept - theirs.slope * (times - times[0])
    alike = max(0, residuals[1:] @ residuals[:-1] / (residuals @ residuals))
    freedom = max(4, n * (1 - alike) / (1 + alike)) - 2
    # With no positive correlation this is exactly SciPy's own interval.
    margin = stats.t.ppf(0.975, freedom) * theirs.stderr * ((n - 2) / freedom) ** 0.5
    assert (ours.low, ours.value, ours.high) == pytest.approx(
        (theirs.slope - margin, theirs.slope, theirs.slope + margin), rel=1e-5, abs=1e-9
    )


@pytest.mark.parametrize(("alike", "least"), [(0, 0.94), (0.5, 0.92), (0.9, 0.88)])
def test_the_interval_covers_the_true_slope(alike, least):
    chance, times = numpy.random.default_rng(0), numpy.arange(100.0)
    series = [3 * times + signal.lfilter([1], [1, -alike], chance.normal(0, 1, 300))[200:] for _ in range(1000)]
    ours = numpy.mean([(fit := fit_slope(times.tolist(), one.tolist())).low <= 3 <= fit.high for one in series])
    plain = numpy.mean([abs((fit := stats.linregress(times, one)).slope - 3) <= 1.9845 * fit.stderr for one in series])
    print(f"lag-1 correlation {alike}: covered {ours:.1%}, textbook interval {plain:.1%}")
    assert max(least, plain) <= ours <= 0.98
