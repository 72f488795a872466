"""Awkward numbers, weights and categories."""

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from rfcli.metrics.scores import score
from rfcli.task import CLASSIFICATION
from tests.benchmarks.categories import accuracies
from tests.trees.cases import fit, mixed_sample, sample_of

BIGGEST = np.finfo(float).max


@pytest.mark.parametrize("kind", ["forest", "extra_trees"])
@pytest.mark.parametrize(
    "low, high",
    [
        (1700000000, 1700000060),
        (1.0, np.nextafter(1.0, 2)),
        (np.nextafter(1.0, 0), 1.0),
        (0.0, 5e-324),
        (-BIGGEST, BIGGEST),
        (1e300, np.inf),
        (-np.inf, -1e300),
        (7, np.nan),
        (np.inf, np.nan),
    ],
)
def test_any_two_values_are_separated(low, high, kind):
    sample = sample_of([low] * 10 + [high] * 10, [0] * 10 + [1] * 10)
    model = fit(sample, kind=kind, trees=5)
    assert (model.predict(sample.x)[:, 1] == sample.y).all()
    threshold = model.trees.threshold[model.trees.jump > 0]
    assert np.isfinite(threshold).all()
    assert np.isnan(high) or ((low <= threshold) & (threshold < high)).all()


@pytest.mark.parametrize("classes", [0, 3])
def test_units_change_no_tree(classes):
    sample = mixed_sample(300, classes)
    x = sample.x * np.where(sample.levels, 1, 2.0**-40)
    scaled = fit(
        sample_of(x, sample.y if classes else sample.y * 2.0**-40, sample.levels), trees=10
    )
    plain = fit(sample, trees=10)
    np.testing.assert_array_equal(scaled.trees.feature, plain.trees.feature)
    np.testing.assert_array_equal(
        scaled.predict(x) * (1 if classes else 2.0**40), plain.predict(sample.x)
    )


@pytest.mark.parametrize("unit", [2.0**-700, 2.0**700])
def test_units_change_no_importance(unit):
    sample = mixed_sample(100, 0)
    scaled = sample_of(sample.x, sample.y * unit, sample.levels)
    np.testing.assert_allclose(fit(scaled, trees=3).mdi(), fit(sample, trees=3).mdi())


@pytest.mark.parametrize("outlier", [1e9, -1e9, 1e100])
def test_one_huge_target_leaves_the_rest_well_fitted(outlier):
    x = np.random.default_rng(0).random((500, 2))
    y = np.append(outlier, np.sin(6 * x[1:, 0]))
    fitted = fit(sample_of(x, y), kind="tree", max_depth=12).predict(x)[:, 0]
    assert np.abs(fitted - y)[1:].mean() < 0.01


@pytest.mark.parametrize("criterion", ["gini", "entropy", "squared_error"])
def test_a_tree_and_its_importances_agree_with_scikit_learn(criterion):
    random = np.random.default_rng(0)
    x, new = random.normal(size=(2, 2000, 4)).astype(np.float32).astype(float)
    y = x[:, 0] * x[:, 1] + x[:, 2] + random.normal(size=2000)
    is_class = criterion != "squared_error"
    y = np.digitize(y, [-1, 1]) if is_class else y
    peer = (DecisionTreeClassifier if is_class else DecisionTreeRegressor)(
        criterion=criterion, max_depth=3
    )
    peer.fit(x, y)
    tree = fit(sample_of(x, y), kind="tree", criterion=criterion, max_depth=3)
    expected = peer.predict_proba(new) if is_class else peer.predict(new)[:, None]
    np.testing.assert_allclose(tree.predict(new), expected)
    np.testing.assert_allclose(tree.mdi(), peer.feature_importances_)


def test_rows_without_an_out_of_bag_vote_are_marked():
    random = np.random.default_rng(0)
    sample = sample_of(random.random((200, 2)), 1000 + random.random(200))
    scores = fit(sample, trees=3).out_of_bag(sample.x)[:, 0]
    assert np.isnan(scores).mean() == pytest.approx(0.632**3, abs=0.08)
    assert np.nanmin(scores) >= 1000


def imbalanced(common, rare, seed):
    y = np.repeat([0, 1], [common, rare])
    return sample_of(np.random.default_rng(seed).normal(size=(len(y), 4)) + 0.7 * y[:, None], y)


def recalls(scores, y):
    return np.array([(scores[y == k].argmax(axis=1) == k).mean() for k in (0, 1)])


@pytest.mark.parametrize("mode", ["balanced", "balanced_subsample"])
def test_balanced_classes_keep_honest_out_of_bag_votes(mode):
    test, gaps = imbalanced(2000, 2000, seed=99), []
    for seed in range(6):
        sample = imbalanced(980, 20, seed)
        model = fit(sample, trees=200, class_weight=mode)
        out_of_bag = model.out_of_bag(sample.x)
        assert not np.isnan(out_of_bag).any()
        held_out = recalls(model.predict(test.x), test.y).mean()
        assert held_out > 0.6
        gaps.append(recalls(out_of_bag, sample.y).mean() - held_out)
    assert abs(np.mean(gaps)) < 0.06


@pytest.mark.parametrize("mode", ["balanced", "balanced_subsample"])
def test_a_class_of_one_row_does_not_starve_the_others(mode):
    x = np.random.default_rng(0).normal(size=(1200, 4))
    y = np.append(3, np.digitize(x[1:, 0], [-0.5, 0.5]))
    model = fit(sample_of(x[:600], y[:600]), trees=100, class_weight=mode)
    assert (
        score(CLASSIFICATION, y[600:], model.predict(x[600:]), names=["accuracy"])["accuracy"]
        > 0.85
    )


def test_pure_leaves_do_not_cancel_weights():
    sample, test = imbalanced(900, 100, seed=0), imbalanced(1000, 1000, seed=1)
    by_row = fit(sample_of(sample.x, sample.y, weight=1.0 + 99 * sample.y), trees=100)
    models = [fit(sample, trees=100), fit(sample, trees=100, class_weight={"1": 100}), by_row]
    plain, *weighted = (recalls(model.predict(test.x), test.y)[1] for model in models)
    assert min(weighted) > plain + 0.3
    assert not np.isnan(by_row.out_of_bag(sample.x)).any()


def test_equal_weights_are_no_weights_and_weightless_rows_are_unseen():
    sample = mixed_sample(200, 0)
    weighted = mixed_sample(200, 0, weight=np.full(200, 0.25))
    np.testing.assert_array_equal(
        fit(weighted, trees=5).predict(sample.x), fit(sample, trees=5).predict(sample.x)
    )
    weighted.weight[:50], weighted.y[:50] = 0, 1e6
    for bootstrap in (True, False):
        assert fit(weighted, trees=5, bootstrap=bootstrap).predict(sample.x).max() < 100


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    "mode",
    [
        {},
        {"bootstrap": False, "sample_fraction": 0.6},
        {"class_weight": "balanced_subsample"},
        {"kind": "extra_trees", "bootstrap": True},
    ],
)
def test_level_orders_leak_nothing_out_of_bag(mode, classes):
    random = np.random.default_rng(0)
    x = np.column_stack([random.integers(100, size=2000), random.random(2000)])
    sample = sample_of(x, random.integers(classes, size=2000), [100, 0])
    hits = fit(sample, trees=40, **mode).out_of_bag(x).argmax(axis=1) == sample.y
    assert hits.mean() == pytest.approx(1 / classes, abs=0.04)


def test_groups_stay_together_in_bags():
    group = np.arange(300) // 3 * 7
    weight = np.random.default_rng(0).random(300)
    for per_row in ({}, {"weight": weight}):
        model = fit(mixed_sample(300, 2, group=group, **per_row), trees=10)
        left_out = model.left_out(range(10)).reshape(10, 100, 3)
        assert (left_out.all(axis=2) == left_out.any(axis=2)).all()
        assert not model.bags.counts(range(10))[left_out.reshape(10, -1)].any()


@pytest.mark.parametrize("classes", [2, 5])
def test_ordering_levels_beats_integer_codes(classes):
    ours, out_of_bag, _, on_codes = accuracies(0, classes, strength=1.5, trees=60)
    assert ours > on_codes + 0.05
    assert out_of_bag == pytest.approx(ours, abs=0.05)
