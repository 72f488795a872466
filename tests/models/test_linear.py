from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

from rfcli.models.kinds.linear import fit_linear
from rfcli.task import REGRESSION
from tests.models.samples import fitted, mixed


def spelled_out(sample, weight):
    """The design matrix, built the plain way."""
    numbers = np.ma.masked_invalid(sample.x[:, :2])
    centre = np.ma.average(numbers, axis=0, weights=weight)
    spread = np.ma.average((numbers - centre) ** 2, axis=0, weights=weight) ** 0.5
    levels = sample.x[:, 2:] == np.arange(4)
    return np.column_stack([((numbers - centre) / spread).filled(0), numbers.mask[:, 1], levels])


@pytest.mark.parametrize("data", [{"task": "regression"}, {"classes": 2}, {"classes": 4}])
def test_it_finds_the_optimum_that_scikit_learn_finds(data):
    weight = np.random.default_rng(0).uniform(0.1, 2, 200)
    sample = replace(mixed(**data), weight=weight * 1000)
    design = spelled_out(sample, weight)
    if sample.task == REGRESSION:
        peer = Ridge().fit(design, sample.y, weight / weight.mean())
        expected = peer.predict(design)[:, None]
    else:
        peer = LogisticRegression(tol=1e-10, max_iter=1000)
        expected = peer.fit(design, sample.y, weight / weight.mean()).predict_proba(design)
    np.testing.assert_allclose(fit_linear(sample, 1).predict(sample.x), expected, atol=1e-5)


@pytest.mark.parametrize("unit", [2.0**-40, 1e300])
def test_units_change_nothing(unit):
    sample = mixed("regression")
    scaled = replace(sample, x=sample.x * [unit, unit, 1], y=sample.y * unit)
    np.testing.assert_allclose(
        fit_linear(scaled, 1).predict(scaled.x) / unit, fit_linear(sample, 1).predict(sample.x)
    )


def test_infinity_is_the_largest_value_and_a_constant_is_ignored():
    sample = mixed()
    sample.x[0, 0], sample.x[:, 1] = np.inf, 0.1
    largest = sample.x[1:, 0].max()
    scores = fit_linear(sample, 1).predict(np.array([[np.inf, 0.1, 0], [largest, 5, 0]]))
    np.testing.assert_allclose(scores[0], scores[1], atol=1e-9)


def test_a_class_with_no_training_rows_gets_no_probability():
    sample = mixed(classes=3)
    scores = fit_linear(sample.take(sample.y != 1), 1).predict(sample.x)
    assert scores[:, 1].max() < 1e-3


def test_coefficients_are_the_positive_classes_log_odds():
    def slope(positive):
        training = fitted(replace(mixed(), positive=positive), kind="linear")
        return next(row for row in training.predictor.coefficients() if row["feature"] == "a")

    assert (slope(1)["output"], slope(0)["output"]) == ("q", "p")
    assert slope(1)["value"] == -slope(0)["value"] > 1


def test_class_weights_raise_that_classes_share():
    sample = mixed()
    plain = fitted(sample, kind="linear").predictor.scores(sample.x)
    weighted = fitted(sample, kind="linear", class_weight={"q": 10}).predictor.scores(sample.x)
    assert weighted[:, 1].mean() > plain[:, 1].mean() + 0.1


def test_contributions_add_up_to_the_prediction():
    sample = mixed(classes=3)
    model = fit_linear(sample, 1)
    margins = model.coefficients[0] + model.contributions(sample.x).sum(axis=1)
    np.testing.assert_allclose(model.inverse_link(margins), model.predict(sample.x))


def test_a_wide_table_has_the_same_optimum():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(30, 90)), np.arange(30) % 3
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    sample = replace(mixed(rows=30, classes=3), x=x, y=y, levels=np.zeros(90, int))
    peer = LogisticRegression(tol=1e-10, max_iter=1000).fit(x, y)
    np.testing.assert_allclose(fit_linear(sample, 1).coefficients[1:].T, peer.coef_, atol=1e-4)
