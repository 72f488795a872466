from dataclasses import replace

import numpy as np
import pytest
from sklearn.isotonic import IsotonicRegression

from rfcli.metrics.scores import score
from rfcli.models.postprocess.calibration import _fit_polyline, fit_calibrator
from rfcli.models.postprocess.decisions import choose_threshold
from rfcli.task import CLASSIFICATION
from tests.models.samples import fitted, in_time, miscalibration, mixed


def with_random_labels(sample, seed):
    return replace(sample, y=np.random.default_rng([seed, 1]).integers(2, size=len(sample)))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("method", ["platt", "isotonic"])
def test_calibration_repairs_a_timid_forest(method, classes):
    sample, test = mixed(rows=2000, classes=classes), mixed(rows=5000, classes=classes, seed=1)
    predictor = fitted(sample, trees=60, max_depth=2, calibration=method).predictor
    raw, calibrated = predictor.model.predict(test.x), predictor.scores(test.x)
    assert miscalibration(raw, test.y) > 0.1
    assert miscalibration(calibrated, test.y) < miscalibration(raw, test.y) / 2
    np.testing.assert_allclose(calibrated.sum(axis=1), 1)


def test_isotonic_pools_are_those_of_scikit_learn():
    random = np.random.default_rng(0)
    scores, weight = random.random(500).round(2), random.uniform(0.5, 2, 500)
    target = (random.random(500) < scores).astype(float)
    expected = IsotonicRegression().fit(scores, target, weight).predict(scores)
    found = _fit_polyline(scores, target, weight).frequencies[1:-1]
    np.testing.assert_allclose(found, np.unique(expected))


def test_calibration_does_not_undo_class_weights():
    sample = mixed(rows=600)
    plain, weighted = (
        fitted(sample, trees=30, calibration="platt", class_weight=weights).out_of_bag[:, 1].mean()
        for weights in (None, {"q": 10})
    )
    assert weighted > plain + 0.1


@pytest.mark.parametrize("metric", ["accuracy", "balanced_accuracy", "f1", "f2"])
def test_the_threshold_is_the_best_of_all(metric):
    random = np.random.default_rng(0)
    chance = random.random(300) ** 3
    y, scores = (random.random(300) > chance).astype(int), np.column_stack([chance, 1 - chance])

    def merit(cut):
        predicted = np.where(chance >= cut, 0, 1)
        found = score(CLASSIFICATION, y, scores, predicted=predicted, positive=0, names=[metric])
        return found[metric]

    assert merit(choose_threshold(metric, scores, y, None, 0)) == max(map(merit, chance))


def test_a_fixed_threshold_decides():
    predictor = fitted(mixed(), trees=3, threshold=0.2).predictor
    assert predictor.decide(np.array([[0.8, 0.2], [0.9, 0.1]])).tolist() == [1, 0]


def test_out_of_bag_scores_are_not_flattered_by_the_finish():
    honest, flattered = [], []
    for seed in range(20):
        sample = with_random_labels(mixed(rows=60, seed=seed), seed)
        training = fitted(sample, trees=30, calibration="isotonic", threshold="balanced_accuracy")
        predictor = training.predictor
        own = predictor.decide(predictor.calibrator(training.raw_out_of_bag))
        honest.append(np.mean(training.out_of_bag_decisions == sample.y))
        flattered.append(np.mean(own == sample.y))
    assert np.mean(honest) < 0.53 < np.mean(flattered)


@pytest.mark.parametrize(
    ("sample", "settings", "source"),
    [
        (mixed(), {"trees": 10}, "out-of-bag"),
        (mixed(), {"kind": "linear"}, "cross-validated"),
        (in_time(mixed()), {"trees": 10}, "forward-in-time"),
    ],
)
def test_the_rows_behind_the_finish_are_named(sample, settings, source):
    training = fitted(sample, calibration="platt", **settings)
    assert source in training.notes[0]
    assert (training.out_of_bag is not None) == (source == "out-of-bag")


def test_only_numbers_can_be_outside_the_training_range():
    predictor = fitted(mixed(), trees=1).predictor
    outside = predictor.outside(np.array([[0, 99, 0], [-99, np.nan, 3]]))
    assert outside.tolist() == [[False, True, False], [True, False, False]]


def test_calibration_works_with_fewer_than_five_groups():
    sample = replace(mixed(), group=np.arange(200) % 4)
    assert np.isfinite(fitted(sample, trees=40, calibration="platt").out_of_bag).all()
    assert fitted(sample, kind="linear", calibration="platt").predictor.calibrator is not None


@pytest.mark.parametrize("method", ["platt", "isotonic"])
def test_a_calibrator_rises_even_where_the_held_out_scores_fall(method):
    scores, y = np.linspace(0.3, 0.7, 24), np.repeat([1, 0], 12)
    calibrator = fit_calibrator(method, np.column_stack([1 - scores, scores]), y, None)
    every = np.linspace(0, 1, 101)
    assert (np.diff(calibrator(np.column_stack([1 - every, every]))[:, 1]) > 0).all()
