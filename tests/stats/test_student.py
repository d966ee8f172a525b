import pytest

from goldgate.stats.student import student_95


@pytest.mark.parametrize(("freedom", "quantile"), [(1, 12.7062), (2, 4.3027), (10, 2.2281), (100_000, 1.96)])
def test_students_t_matches_its_tables(freedom, quantile):
    assert student_95(freedom) == pytest.approx(quantile, abs=1e-4)
