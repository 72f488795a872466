from dataclasses import replace
from itertools import combinations
from math import comb

import numpy as np
import pytest

from rfcli.explain import shap
from rfcli.explain.shap import shap_values
from rfcli.task import ANOMALY
from rfcli.trees.nodes import leaf_values, node_depths, node_weights
from tests.trees.cases import fit, mixed_sample, sample_of


def goes_right(trees, tree, node, row):
    feature = trees.feature[node]
    value = row[feature]
    if np.isnan(value):
        return trees.blank_right[node]
    if trees.levels[feature]:
        value = trees.place[tree, trees.first_level[feature] + int(value)]
    return value > trees.threshold[node]


def brute_force(model, row):
    """Shapley's formula over every subset; an unknown feature sends the row both ways."""
    trees, features = model.trees, range(len(row))
    weight, value = node_weights(trees), leaf_values(trees)

    def expected(tree, node, known):
        left = node + int(trees.jump[node])
        if left == node:
            return value[node]
        if trees.feature[node] in known:
            return expected(tree, left + goes_right(trees, tree, node, row), known)
        return sum(weight[c] / weight[node] * expected(tree, c, known) for c in (left, left + 1))

    worth = {
        frozenset(known): sum(expected(*start, known) for start in enumerate(trees.root[:-1]))
        for size in range(len(row) + 1)
        for known in combinations(features, size)
    }
    values = np.zeros((trees.outputs, len(row)))
    for known, own in worth.items():
        for feature in set(features) - known:
            ways = len(row) * comb(len(row) - 1, len(known))
            values[:, feature] += (worth[known | {feature}] - own) / ways
    return model.base + model.scale * worth[frozenset()], model.scale * values


@pytest.mark.parametrize(
    ("classes", "settings"),
    [
        (0, {"trees": 3}),
        (2, {"trees": 3}),
        (5, {"trees": 3, "voting": "hard"}),
        (3, {"kind": "boosting", "trees": 2}),
        (2, {"kind": "boosting", "trees": 3}),
        (3, {"kind": "adaboost", "trees": 4}),
        (0, {"kind": "extra_trees", "trees": 2, "max_depth": 6}),
        (None, {"kind": "isolation", "trees": 3}),
    ],
)
def test_values_match_brute_force(classes, settings):
    sample = mixed_sample(60, classes or 0, weight=np.linspace(0.5, 2, 60))
    model = fit(replace(sample, task=ANOMALY) if classes is None else sample, **settings)
    x = mixed_sample(5, 0, seed=1).x
    x[0, [0, 2]], x[1, 1] = np.nan, np.nan
    base, values = shap_values(model, x)
    for row, found in zip(x, values, strict=True):
        expected_base, expected = brute_force(model, row)
        np.testing.assert_allclose(base, expected_base, atol=1e-12)
        np.testing.assert_allclose(found, expected, atol=1e-12)
    np.testing.assert_allclose(base + values.sum(axis=2), model.raw(x), atol=1e-12)


def test_values_add_up_in_trees_over_100_deep():
    random = np.random.default_rng(0)
    x = random.random((1000, 100)) * (random.random((1000, 100)) < 0.01)
    model = fit(sample_of(x, random.integers(2, size=1000)), trees=5)
    assert node_depths(model.trees).max() > 100
    base, values = shap_values(model, x[:40])
    np.testing.assert_allclose(base + values.sum(axis=2), model.predict(x[:40]), atol=1e-12)
    assert np.abs(values).max() < 1


def test_jobs_change_no_bit_and_blocks_of_rows_nothing(monkeypatch):
    monkeypatch.setattr(shap, "_NODES_AT_ONCE", 200)
    sample = mixed_sample(100, 3)
    model = fit(sample, trees=9)
    whole = shap_values(model, sample.x[:20])[1]
    np.testing.assert_array_equal(whole, shap_values(model, sample.x[:20], jobs=3)[1])
    np.testing.assert_allclose(whole[7:8], shap_values(model, sample.x[7:8])[1], atol=1e-15)


def test_trees_without_a_split_have_only_a_base():
    model = fit(sample_of(np.ones((10, 2)), np.full(10, 3.0)), trees=2)
    base, values = shap_values(model, np.zeros((2, 2)))
    assert base.tolist() == [3] and not values.any()
