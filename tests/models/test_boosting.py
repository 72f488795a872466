"""The histogram grower, and the boosting over it."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from rfcli.data.folds import FoldPlan
from rfcli.trees.histogram import grower
from rfcli.trees.histogram.assembly import assemble
from rfcli.trees.histogram.bins import make_bins
from rfcli.trees.predict.routing import reached_leaves
from rfcli.trees.validity import validate
from tests.trees.cases import assert_same_trees, fit, mixed_sample, sample_of

PLAIN = {"kind": "boosting", "early_stopping": None, "max_features": "all", "split_noise": 0}


def test_a_column_of_mostly_zeros_spends_its_bins_on_the_other_values():
    x = np.r_[np.zeros(900), np.arange(1.0, 101)][:, None]
    assert len(make_bins(x, np.zeros(1, int), 32)) >= 24


@settings(max_examples=40, derandomize=True, deadline=None)
@given(seed=st.integers(0, 10**6), rows=st.integers(1, 300), depth=st.sampled_from([1, 3, None]))
def test_the_stored_trees_route_rows_as_the_grower_did(seed, rows, depth):
    sample, random = mixed_sample(rows, 0, seed), np.random.default_rng(seed)
    sample.x[: rows // 20, 5] = np.inf
    bins, counted = make_bins(sample.x, sample.levels, 16), random.random((3, rows)) < 0.8
    growing = grower.HistogramGrower(bins, grower.Growth(depth, 2, 3, 4, 0.1, 0.6), seed)
    gradient, curvature = (counted * sample.y).astype("f4"), counted.astype("f4")
    nodes, leaf = growing.grow(0, gradient, curvature, counted)
    trees = assemble([nodes], bins, np.ones(3, bool), 1)
    validate(trees, 6)
    routed = trees.entry_value[reached_leaves(trees, sample.x)]
    np.testing.assert_array_equal(routed, nodes.value[leaf])
    assert (trees.leaf_weight[np.repeat(trees.size > 1, (trees.size + 1) // 2)] >= 3).all()


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_at_equal_settings_it_is_scikit_learns_binned_boosting(classes):
    sample = mixed_sample(1500, classes, weight=np.tile([0.5, 1.5], 750))
    sample = replace(sample, x=sample.x.round(1), levels=0 * sample.levels)
    equal = {"max_depth": 3, "min_samples_leaf": 10, "max_bins": 255}
    ours = fit(sample, trees=15, penalty=1e-3, **equal, **PLAIN).predict(sample.x)[:, -1]
    build = HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor
    rate = 0.1 * (1 - 1 / classes) if classes > 2 else 0.1  # Ours shortens the step itself.
    theirs = build(max_iter=15, learning_rate=rate, l2_regularization=1e-3, **equal)
    theirs.fit(sample.x, sample.y, sample_weight=sample.weight)
    expected = theirs.predict_proba(sample.x)[:, -1] if classes else theirs.predict(sample.x)
    assert np.abs(ours - expected).mean() < 0.01 * expected.std()


def test_trees_do_not_depend_on_those_that_grow_beside_them(monkeypatch):
    sample = mixed_sample(300, 3)
    together = fit(sample, kind="boosting", trees=6).grown
    monkeypatch.setattr(grower, "HISTOGRAM_ROWS", 1)
    assert_same_trees(together, fit(sample, kind="boosting", trees=6).grown)


def test_a_folds_own_targets_have_no_say_in_its_scores():
    """Not through the order of a category's levels either."""
    sample = mixed_sample(400, 0)
    held = FoldPlan(0).splits(sample)[0][1]
    y = sample.y.copy()
    y[held] = y[held[::-1]]
    first, second = (fit(own, kind="boosting", trees=5) for own in (sample, replace(sample, y=y)))
    np.testing.assert_allclose(first.validation[held], second.validation[held], atol=1e-5)
    assert (first.per_round, first.tree_count) == (5, 5)


def test_a_category_of_noise_costs_little_and_one_of_signal_is_found():
    random = np.random.default_rng(0)
    x = np.column_stack([random.normal(size=4000), random.integers(100, size=(4000, 2))])
    effect = random.normal(size=100)[x[:, 1].astype(int)]
    sample = sample_of(x, x[:, 0] + effect + random.normal(0, 0.5, 4000), [0, 100, 100])
    model = fit(sample.take(slice(3000)), kind="boosting")
    assert np.mean((model.predict(x[3000:])[:, 0] - sample.y[3000:]) ** 2) < 0.33


def test_under_time_the_latest_rows_say_when_to_stop_and_are_then_learned_from():
    x = np.arange(400.0)
    sample = sample_of(x, (x > 100) + 5.0 * (x > 380), time=x)
    model = fit(sample, kind="boosting")
    assert np.flatnonzero(~np.isnan(model.validation[:, 0])).tolist() == list(range(340, 400))
    assert model.per_round == 1 and model.predict(np.array([[395.0]]))[0, 0] > 4


def test_the_penalty_shrinks_a_leaf_towards_zero():
    sample = sample_of(np.repeat([0, 1], 20), np.repeat([-1.0, 1.0], 20))
    model = fit(sample, trees=1, learning_rate=1, penalty=20, **PLAIN)
    np.testing.assert_allclose(model.predict(np.array([[0.0], [1.0]]))[:, 0], [-0.5, 0.5])
