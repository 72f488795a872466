"""One seed gives one forest, however the work is divided."""

import numpy as np
import pytest

from rfcli.trees import columns
from rfcli.trees.grow import forest
from rfcli.trees.nodes import leaf_values
from tests.trees import reference
from tests.trees.cases import assert_same_trees, fit, mixed_sample, sample_of
from tests.trees.sharing import watch_workers

CASES = [
    (2, {}),
    (5, {}),
    (0, {}),
    (3, {"criterion": "entropy", "min_samples_leaf": 3}),
    (3, {"kind": "extra_trees"}),
    (0, {"kind": "extra_trees", "sample_fraction": 0.5}),
    (2, {"class_weight": "balanced_subsample", "voting": "hard"}),
]


@pytest.mark.parametrize("classes, settings", CASES)
def test_jobs_and_batches_change_no_bit(classes, settings, monkeypatch):
    sample = mixed_sample(700, classes)
    whole = fit(sample, trees=30, **settings)
    growers = watch_workers(monkeypatch, forest)
    monkeypatch.setattr(forest, "SECONDS_WORTH_A_JOB", 1e-9)
    assert_same_trees(whole.grown, fit(sample, jobs=3, trees=30, **settings).grown)
    assert growers
    np.testing.assert_array_equal(whole.predict(sample.x, 1), whole.predict(sample.x, 3))
    np.testing.assert_array_equal(whole.predict(sample.x)[:1], whole.predict(sample.x[:1]))
    monkeypatch.setattr(forest, "ROWS_PER_BATCH", 1)
    assert_same_trees(whole.first(3).grown, fit(sample, trees=3, **settings).grown)


def test_workers_rank_columns_alike(monkeypatch):
    sample = mixed_sample(300, 2)
    alone = fit(sample, trees=3).grown
    rankers = watch_workers(monkeypatch, columns)
    monkeypatch.setattr(columns, "CELLS_IN_CACHE", 600)
    assert_same_trees(alone, fit(sample, jobs=2, trees=3).grown)
    assert rankers


@pytest.mark.parametrize("classes, settings", CASES)
def test_stages_are_the_smaller_and_shallower_forests(classes, settings):
    sample = mixed_sample(300, classes)
    staged = fit(sample, trees=12, **settings).staged(sample.x, [12, 1, 5], max_depth=3)
    for scores, trees in zip(staged, [12, 1, 5], strict=True):
        direct = fit(sample, trees=trees, max_depth=3, **settings).predict(sample.x)
        np.testing.assert_allclose(scores, direct, atol=1e-12)


@pytest.mark.parametrize("classes", [0, 2, 9])
def test_votes_match_a_walk_down_each_tree(classes):
    sample, new = mixed_sample(200, classes), mixed_sample(150, classes, seed=1)
    new.x[::7, 5] = np.nan
    model = fit(sample, trees=8, min_samples_leaf=2)
    values = leaf_values(model.trees)

    def votes(x):
        by_tree = np.empty((8, len(x), values.shape[1]))
        for tree in range(8):
            for node, _, rows, goes_right in reference.walk(
                model.trees, tree, x, np.arange(len(x))
            ):
                if goes_right is None:
                    by_tree[tree, rows] = values[node]
        return by_tree

    np.testing.assert_allclose(model.predict(new.x), votes(new.x).mean(axis=0))
    left_out = (model.bags.counts(range(8)) == 0)[..., None]
    with np.errstate(invalid="ignore"):
        expected = (votes(sample.x) * left_out).sum(axis=0) / left_out.sum(axis=0)
    np.testing.assert_allclose(model.out_of_bag(sample.x), expected)


def test_seeds_differ():
    sample = mixed_sample(100, 0)
    assert not np.array_equal(
        fit(sample, 1, trees=3).predict(sample.x), fit(sample, 2, trees=3).predict(sample.x)
    )


def test_ties_favour_no_column():
    random = np.random.default_rng(0)
    signal = random.normal(size=300)
    sample = sample_of(np.tile(signal[:, None], 5), (signal + random.normal(size=300) > 0) * 1)
    np.testing.assert_allclose(fit(sample, kind="bagging", trees=200).mdi(), 0.2, atol=0.03)
