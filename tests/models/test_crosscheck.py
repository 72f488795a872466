from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone

from rfcli.models.storage.file import load, save
from tests.models.samples import fitted, mixed


@pytest.mark.parametrize("data", [{"task": "regression"}, {"classes": 3}])
def test_the_saved_forest_answers_as_scikit_learn_does(data, tmp_path):
    sample = mixed(**data)
    predictor = fitted(sample, kind="sklearn", trees=5).predictor
    save(predictor, tmp_path / "model.npz")
    loaded = load(tmp_path / "model.npz")
    trees = loaded.model.trees
    cuts = trees.threshold[(trees.feature == 0) & (trees.threshold < 1e30)]
    x = mixed(rows=2 * len(cuts), seed=1).x
    x[:, 0] = np.concatenate([cuts, np.nextafter(cuts, np.inf)])
    x[:2, :2] = [[np.nan, np.inf], [-np.inf, np.inf]]
    np.testing.assert_allclose(loaded.scores(x), predictor.scores(x), atol=1e-12)


def test_out_of_bag_scores_are_scikit_learns():
    sample = mixed()
    training = fitted(sample, kind="sklearn", trees=25)
    peer = clone(training.predictor.model.forest).set_params(oob_score=True).fit(sample.x, sample.y)
    np.testing.assert_allclose(training.out_of_bag, peer.oob_decision_function_)


def test_bags_that_ignore_groups_are_not_scored():
    sample = replace(mixed(), group=np.arange(200) // 2)
    assert fitted(sample, kind="sklearn", trees=2).out_of_bag is None


def test_a_class_with_no_training_rows_keeps_its_column():
    sample = mixed(classes=3)
    scores = fitted(sample.take(sample.y != 1), kind="sklearn", trees=2).predictor.scores(sample.x)
    assert scores.any(axis=0).tolist() == [True, False, True]
