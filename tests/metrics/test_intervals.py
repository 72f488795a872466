import numpy as np
import pytest

from rfcli.metrics.estimate import mean_of
from rfcli.metrics.intervals import interval, paired
from rfcli.metrics.scores import estimates
from rfcli.task import CLASSIFICATION
from tests.benchmarks.interval_coverage import CASES, coverage


@pytest.mark.parametrize("case", ["two classes", "groups of five copies", "regression"])
def test_intervals_hold_the_truth_about_95_times_in_100(case):
    # Over 400 test sets the share itself has a standard error of 0.011.
    for name, share in coverage(CASES[case], rows=200, repeats=400, population=50_000).items():
        assert 0.91 <= share <= 0.99, name


def test_a_share_gets_wilsons_interval():
    right = np.arange(1000) < 900
    assert interval("accuracy", mean_of(right)) == pytest.approx((0.8798, 0.9171), abs=2e-4)


def test_a_perfect_score_is_uncertain_by_the_rows_it_rests_on():
    y = (np.arange(100) < 5).astype(int)
    found = estimates(CLASSIFICATION, y, np.eye(2)[y], positive=1)
    assert interval("accuracy", found["accuracy"]) == pytest.approx((0.963, 1), abs=1e-3)
    assert interval("recall", found["recall"]) == pytest.approx((0.566, 1), abs=1e-3)


def test_copies_within_a_group_add_no_certainty():
    errors = np.random.default_rng(0).exponential(size=30)
    group = np.repeat(np.arange(30) * 7, 10)
    assert interval("mae", mean_of(np.repeat(errors, 10)), group) == pytest.approx(
        interval("mae", mean_of(errors))
    )


def test_one_row_or_one_group_gives_no_interval():
    assert np.isnan(interval("mae", mean_of(np.ones(1)))).all()
    assert np.isnan(interval("mae", mean_of(np.arange(5.0)), np.zeros(5, int))).all()


def test_pairing_finds_a_small_steady_difference():
    errors = np.random.default_rng(0).exponential(size=100)
    worse, better = mean_of(errors * 1.02), mean_of(errors)
    assert interval("mae", worse)[0] < better.value
    assert paired("rmse", worse, better)[1] > 0


def test_rows_that_all_agree_still_leave_a_difference_uncertain():
    right, wrong = mean_of(np.ones(20)), mean_of(np.zeros(20))
    assert 0.8 < paired("accuracy", right, wrong)[1] < 0.9
    assert paired("accuracy", right, right)[1] < 0 < paired("accuracy", right, right)[2]
