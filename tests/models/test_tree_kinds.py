"""The recipes beside the forest, against scikit-learn's where the method has one right answer."""

import numpy as np
import pytest
from sklearn import ensemble
from sklearn.metrics import roc_auc_score

from rfcli.data.sample import Sample
from rfcli.errors import InputError
from rfcli.models.kinds.forest import fit_forest
from rfcli.models.settings import ModelSettings
from rfcli.task import ANOMALY, REGRESSION
from tests.trees.cases import assert_same_trees, fit, mixed_sample, sample_of


def smooth(classes, rows=600, seed=0):
    """Values that float32 holds exactly, as scikit-learn rounds to it."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 4)).astype(np.float32).astype(float)
    y = x[:, 0] * x[:, 1] + x[:, 2] + random.normal(0, 0.5, rows)
    return sample_of(x, y.argsort().argsort() * classes // rows if classes else y)


def test_with_a_bin_for_each_value_boosting_is_scikit_learns_exact_one():
    sample = smooth(0)
    sample.x[:] = (4 * sample.x).round()
    shape = {"max_depth": 2, "min_samples_leaf": 20}
    plain = {"max_features": "all", "split_noise": 0, "penalty": 1e-9, "early_stopping": None}
    peer = ensemble.GradientBoostingRegressor(n_estimators=15, **shape).fit(sample.x, sample.y)
    model = fit(sample, kind="boosting", trees=15, **shape, **plain)
    np.testing.assert_allclose(model.predict(sample.x)[:, 0], peer.predict(sample.x), atol=1e-6)


@pytest.mark.parametrize("classes", [0, 3])
def test_boosting_stops_early_on_noise_and_its_first_rounds_are_the_smaller_model(classes):
    sample = mixed_sample(400, classes)
    noise = sample_of(sample.x, np.random.default_rng(1).permutation(sample.y), sample.levels)
    assert fit(noise, kind="boosting", early_stopping=5).tree_count < 15
    assert fit(noise.take(slice(40)), kind="boosting", early_stopping=5).tree_count < 100
    settings = {"kind": "boosting", "early_stopping": None, "sample_fraction": 0.5}
    longer, shorter = fit(sample, jobs=2, trees=8, **settings), fit(sample, trees=3, **settings)
    assert_same_trees(longer.first(3).grown, shorter.grown)
    np.testing.assert_array_equal(longer.staged(sample.x, [3])[0], shorter.predict(sample.x))


@pytest.mark.parametrize("classes", [2, 4])
def test_adaboost_matches_scikit_learn(classes):
    sample = smooth(classes)
    peer = ensemble.AdaBoostClassifier(n_estimators=20, random_state=0).fit(sample.x, sample.y)
    model = fit(sample, kind="adaboost", trees=20)
    np.testing.assert_allclose(model.vote, peer.estimator_weights_)
    np.testing.assert_array_equal(model.predict(sample.x).argmax(axis=1), peer.predict(sample.x))


def test_adaboost_ends_at_a_perfect_tree_and_refuses_a_useless_one():
    assert fit(sample_of([0, 1, 2, 3], [0, 0, 1, 1]), kind="adaboost").tree_count == 1
    with pytest.raises(InputError, match="no better than guessing"):
        fit(sample_of([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]), kind="adaboost")


@pytest.mark.parametrize("classes", [0, 3])
def test_extra_trees_predict_much_as_scikit_learns_do(classes):
    sample, new = smooth(classes), smooth(classes, seed=1)
    kind = ensemble.ExtraTreesClassifier if classes else ensemble.ExtraTreesRegressor
    peer = kind(200, max_features=2, random_state=0).fit(sample.x, sample.y)
    expected = peer.predict_proba(new.x) if classes else peer.predict(new.x)[:, None]
    scores = fit(sample, kind="extra_trees", max_features=2).predict(new.x)
    assert np.corrcoef(scores.ravel(), expected.ravel())[0, 1] > 0.98


def test_isolation_scores_agree_with_scikit_learns_and_find_outliers():
    random = np.random.default_rng(0)
    x = np.vstack([random.normal(size=(980, 3)), random.uniform(-8, 8, (20, 3))])
    labels = (np.arange(1000) >= 980) * 1
    scores = fit(Sample(x, np.zeros(3, int), ANOMALY, labels), kind="isolation").predict(x)[:, 0]
    expected = -ensemble.IsolationForest(n_estimators=200, random_state=0).fit(x).score_samples(x)
    assert np.abs(scores - expected).mean() < 0.02
    assert roc_auc_score(labels, scores) > 0.95


def test_a_forest_too_large_to_hold_is_refused_with_the_estimate():
    sample = sample_of(np.arange(30_000), np.arange(30_000) * 1.0)
    with pytest.raises(InputError, match=r"6,000,000,000 nodes \(126 GB\)"):
        fit(sample, trees=100_000)


def test_the_default_for_quantities_is_not_starved_by_one_strong_feature():
    x = np.random.default_rng(0).uniform(size=(1200, 12))
    y = np.sin(12 * x[:, 0]) * (1 + x[:, 1])
    sample = Sample(x[:600], np.zeros(12, int), REGRESSION, y[:600])

    def r2(rule):
        forest = fit_forest(ModelSettings(trees=40, max_features=rule), sample, seed=0, jobs=1)
        return 1 - np.mean((forest.predict(x[600:])[:, 0] - y[600:]) ** 2) / y[600:].var()

    assert r2("all") - r2("auto") < (r2("all") - r2("third")) / 3
