import numpy as np
import pytest
from sklearn.model_selection import train_test_split

from rfcli.data.folds import FoldPlan, check_folds
from rfcli.data.sample import Sample
from rfcli.data.splits import holdout
from rfcli.errors import InputError
from rfcli.task import CLASSIFICATION


def sample(y, **per_row):
    return Sample(np.zeros((len(y), 1)), np.zeros(1, int), CLASSIFICATION, np.array(y), **per_row)


@pytest.mark.parametrize("stratify", [True, False])
def test_holdout_picks_scikit_learns_rows(stratify):
    random = np.random.default_rng(0)
    for seed in range(40):
        y = random.integers(0, random.integers(2, 6), random.integers(80, 300))
        test = [0.25, 0.3, 0.1, 17][seed % 4]
        theirs = train_test_split(
            np.arange(len(y)), test_size=test, random_state=seed, stratify=y if stratify else None
        )
        for ours, expected in zip(holdout(sample(y), test, seed, stratify), theirs, strict=True):
            assert ours.tolist() == sorted(expected)


def test_a_class_of_one_row_is_trained_on():
    y = np.array([0] * 20 + [1] * 20 + [2])
    assert all(40 in holdout(sample(y), 0.7, seed)[0] for seed in range(20))


def test_folds_test_each_row_once_with_even_classes():
    y = np.array([0] * 83 + [1] * 12)
    tests = [test for _, test in FoldPlan(0).splits(sample(y))]
    assert sorted(np.concatenate(tests)) == list(range(95))
    assert {len(test) for test in tests} == {19} and {y[test].sum() for test in tests} == {2, 3}


def test_groups_stay_together():
    group = np.random.default_rng(0).integers(0, 30, 200)
    rows = sample(group % 2, group=group)
    for train, test in [holdout(rows, 0.25, 0), *FoldPlan(0, 4).splits(rows)]:
        assert 25 < len(test) < 75 and not set(group[train]) & set(group[test])


def test_test_rows_come_strictly_later():
    time = np.random.default_rng(0).integers(0, 40, 200).astype(float)
    rows = sample(np.arange(200) % 2, time=time)
    for train, test in [holdout(rows, 0.25, 0), *FoldPlan(0, 4).splits(rows)]:
        assert len(test) > 25 and time[train].max() < time[test].min()


def test_groups_and_time_both_hold_or_the_split_is_refused():
    time = np.arange(100.0)
    train, test = holdout(sample([0, 1] * 50, time=time, group=np.arange(100) // 10), 0.25, 0)
    assert (train.max(), test.min()) == (74, 80)
    with pytest.raises(InputError, match=r"both data\.group and data\.time"):
        holdout(sample([0, 1] * 50, time=time, group=np.arange(100) % 5), 0.25, 0)


def test_splits_that_cannot_be_made():
    with pytest.raises(InputError, match="none of the 4 rows"):
        holdout(sample([0, 1, 0, 1]), 4, 0)
    with pytest.raises(InputError, match="at least 3 groups"):
        check_folds(sample([0, 1, 0, 1], group=np.array([0, 0, 1, 1])), 3)
    with pytest.raises(InputError, match="2 different times"):
        holdout(sample([0, 1, 0, 1], time=np.zeros(4)), 0.5, 0)
