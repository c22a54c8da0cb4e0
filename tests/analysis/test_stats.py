"""Against values that textbooks work out."""

import pytest

from pytest_xrepotest.analysis import stats


@pytest.mark.parametrize(
    ("passes", "tasks", "interval"), [(81, 263, (25.53, 36.62)), (0, 20, (0, 16.11)), (1, 29, (0.61, 17.18))]
)
def test_wilson_intervals_are_newcombes(passes, tasks, interval):
    found = stats.estimate([100.0] * passes + [0.0] * (tasks - passes))
    assert found.interval == pytest.approx(interval, abs=0.005)


def test_students_interval():
    # The mean is 30, its standard error the root of 50, and t for four degrees of freedom 2.776.
    assert stats.estimate([10, 20, 30, 40, 50]).interval == pytest.approx((10.37, 49.63), abs=0.005)


@pytest.mark.parametrize(
    ("won", "lost", "p"), [(5, 0, 2 / 32), (9, 1, 22 / 1024), (6, 16, 0.0525), (4, 4, 1), (0, 0, 1)]
)
def test_mcnemars_exact_test_is_twice_the_binomial_tail(won, lost, p):
    assert stats.mcnemar(won, lost) == pytest.approx(p, abs=5e-5)


def test_wilcoxons_test_of_six_gains():
    assert stats.paired_test([10] * 6, [11, 12, 13, 14, 15, 16]) == ("Wilcoxon signed-rank", pytest.approx(2 / 64))


def test_fishers_tea_tasting():
    assert stats.unpaired_test([100, 100, 100, 0], [100, 0, 0, 0]) == pytest.approx(34 / 70)


def test_benjamini_and_hochbergs_own_example_rejects_four():
    p = [
        0.0001,
        0.0004,
        0.0019,
        0.0095,
        0.0201,
        0.0278,
        0.0298,
        0.0344,
        0.0459,
        0.324,
        0.4262,
        0.5719,
        0.6528,
        0.759,
        1,
    ]
    assert [each < 0.05 for each in stats.corrected(p)] == [True] * 4 + [False] * 11


def test_anscombes_first_set():
    x, y = [10, 8, 13, 9, 11, 14, 6, 4, 12, 7, 5], [8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26, 10.84, 4.82, 5.68]
    assert stats.correlations(x, y) == pytest.approx([0.816, 0.818, 0.636], abs=0.001)


def test_the_bootstrap_is_seeded_near_the_normal_interval_and_wider_by_cluster():
    values = [100.0] * 200 + [0.0] * 200
    assert stats.bootstrap(values, 1) == stats.bootstrap(values, 1) == pytest.approx((45.1, 54.9), abs=0.3)
    assert stats.bootstrap(values, 1, [at // 100 for at in range(400)]) == (0, 100)
    assert stats.bootstrap(values, 1, ["one"] * 400) is None
