from dataclasses import replace

import numpy as np

from tests.models.samples import fitted, in_time, mixed


def test_the_head_is_not_fooled_by_a_member_that_memorises():
    training = fitted(mixed("regression", 400), kind="stacking", models=["tree", "linear"])
    weight = {row["feature"]: row["value"] for row in training.predictor.coefficients()}
    assert weight["linear"] > 3 * abs(weight["tree"])


def test_a_stack_is_about_as_good_as_its_best_member():
    sample, test = mixed(classes=3, rows=400), mixed(classes=3, rows=2000, seed=1)

    def accuracy(**settings):
        return np.mean(fitted(sample, **settings).predictor.scores(test.x).argmax(1) == test.y)

    members = [{"kind": "tree", "max_depth": 1}, "linear"]
    assert accuracy(kind="stacking", models=members) > accuracy(kind="linear") - 0.02


def test_with_time_the_earliest_rows_train_only_the_members():
    sample = in_time(replace(mixed("regression"), weight=np.ones(200)))
    scores = fitted(sample, kind="stacking", models=["linear"]).predictor.scores(sample.x)
    assert np.corrcoef(scores[:, 0], sample.y)[0, 1] > 0.85
