"""Every split is as good as the slow reference's best, and every leaf holds what it should."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rfcli.trees.nodes import leaf_values, node_weights
from rfcli.trees.search import layouts
from tests.trees import reference
from tests.trees.cases import fit, mixed_sample, sample_of

TOLERANCE = 1e-5
"""Of the node's impurity."""


def check_tree(model, sample, tree, criterion, min_leaf):
    trees = model.trees
    weight = model.bags.weights(
        range(tree, tree + 1), None if model.bags.replace else sample.weight
    )[0]
    x, values, weights = (
        reference.as_tree_sees(trees, tree, sample.x),
        leaf_values(trees),
        node_weights(trees),
    )
    for node, _, rows, goes_right in reference.walk(trees, tree, sample.x, np.flatnonzero(weight)):
        y, w = sample.y[rows], weight[rows]
        options = list(reference.all_splits(x[rows], min_leaf))
        assert weights[node] == pytest.approx(w.sum())
        if goes_right is None:
            assert len(set(y)) == 1 or not options
            outputs = np.eye(len(sample.classes))[y] if sample.classes else y[:, None]
            assert values[node] == pytest.approx(np.average(outputs, axis=0, weights=w))
            continue
        assert min(goes_right.sum(), (~goes_right).sum()) >= min_leaf
        best = min(reference.impurity_after(option, y, w, criterion) for option in options)
        shortfall = reference.impurity_after(goes_right, y, w, criterion) - best
        assert shortfall <= TOLERANCE * reference.impurity(y, w, criterion)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 10**6),
    rows=st.integers(2, 30),
    task=st.sampled_from(
        [("gini", 2), ("gini", 8), ("entropy", 2), ("entropy", 4), ("squared_error", 0)]
    ),
    distinct=st.sampled_from([2, 4, 1000]),
    blanks=st.sampled_from([0, 0.3]),
    min_leaf=st.sampled_from([1, 1, 3]),
    bootstrap=st.booleans(),
    weighted=st.booleans(),
)
def test_splits_match_the_reference(
    seed, rows, task, distinct, blanks, min_leaf, bootstrap, weighted
):
    random = np.random.default_rng(seed)
    criterion, classes = task
    x = random.integers(distinct, size=(rows, 3)).astype(float)
    x[:, 2] %= 5
    x[random.random(x.shape) < blanks] = np.nan
    y = random.integers(classes, size=rows) if classes else random.lognormal(size=rows).round(1)
    sample = sample_of(x, y, [0, 0, 5], weight=random.lognormal(size=rows) if weighted else None)
    model = fit(
        sample,
        seed,
        kind="bagging",
        trees=2,
        criterion=criterion,
        min_samples_leaf=min_leaf,
        bootstrap=bootstrap,
    )
    model.validate(3)
    check_tree(model, sample, 1, criterion, min_leaf)


@pytest.mark.parametrize(
    "criterion, classes", [("gini", 2), ("gini", 6), ("entropy", 3), ("squared_error", 0)]
)
def test_splits_match_the_reference_among_thousands_of_nodes(criterion, classes):
    sample = mixed_sample(45, classes)
    model = fit(sample, kind="bagging", trees=600, criterion=criterion)
    for tree in (0, 599):
        check_tree(model, sample, tree, criterion, min_leaf=1)


@pytest.mark.parametrize("draws", range(2, layouts.LONGEST_NETWORK + 3))
def test_short_lists_sort_correctly(draws):
    keys = np.random.default_rng(draws).integers(100, size=(draws, 300))
    expected = np.sort(keys, axis=0)
    layouts.SIDE_BY_SIDE.sort(keys)
    np.testing.assert_array_equal(keys, expected)


def test_a_node_looks_past_constant_candidates():
    x = np.zeros((40, 30))
    x[20:, 17] = 1
    model = fit(sample_of(x, x[:, 17].astype(int)), trees=20, max_features=1)
    assert (model.predict(x).argmax(axis=1) == x[:, 17]).all()
    assert (model.trees.size == 3).all()


def test_a_split_with_no_gain_of_its_own_is_still_made():
    x = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], float)
    assert fit(sample_of(x, [0, 1, 1, 0]), kind="tree").predict(x)[:, 1].tolist() == [0, 1, 1, 0]


def test_size_and_depth_limits_hold():
    sample = mixed_sample(400, 3)
    model = fit(sample, trees=5, max_depth=5, min_samples_split=30, min_samples_leaf=4)
    for tree, counts in enumerate(model.bags.counts(range(5))):
        for _, depth, rows, goes_right in reference.walk(
            model.trees, tree, sample.x, np.flatnonzero(counts)
        ):
            assert depth <= 5
            assert len(rows) >= (4 if goes_right is None else 30)


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("decimals", [1, 9])
def test_a_weak_signal_among_many_rows_gets_its_best_cut(classes, decimals):
    random = np.random.default_rng(0)
    x = random.normal(size=(150_000, 2)).round(decimals)
    y = 0.05 * x[:, 1] + random.lognormal(size=len(x))
    y = y.argsort().argsort() * classes // len(y) if classes else y
    centred = np.eye(classes)[y] if classes else y[:, None].copy()
    centred -= centred.mean(axis=0)

    def gains(column):
        order = column.argsort()
        left = np.flatnonzero(np.diff(column[order])) + 1
        return (centred[order].cumsum(axis=0)[left - 1] ** 2).sum(axis=1) / left / (len(y) - left)

    trees = fit(sample_of(x, y), kind="tree", max_depth=1).trees
    (found,) = gains((x[:, trees.feature[0]] > trees.threshold[0]) * 1)
    assert found >= max(gains(column).max() for column in x.T) * (1 - 1e-3)
