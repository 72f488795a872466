import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, load_wine
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import rfcli
from rfcli import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from rfcli.models.storage.file import save
from tests.models.samples import fitted, mixed
from tests.running import start_python

# Repeating a row changes which rows a seed draws, so it equals a weight only on average.
EXCEPTIONS = {f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")}
EXCEPTIONS.add("check_class_weight_classifiers")  # It sets min_weight_fraction_leaf.


@pytest.fixture
def frame():
    x = mixed().x
    colour = np.array(["red", "green", "blue", "grey"])[x[:, 2].astype(int)]
    return pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "colour": colour})


@pytest.mark.parametrize(
    "estimator",
    [
        RandomForestClassifier(),
        ExtraTreesClassifier(),
        RandomForestRegressor(5),
        ExtraTreesRegressor(5),
    ],
    ids=repr,
)
def test_scikit_learns_own_checks(estimator):
    with warnings.catch_warnings(action="ignore"):
        results = check_estimator(estimator, on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert len(results) > 40
    assert {name: error for name, error in failed.items() if name not in EXCEPTIONS} == {}


def test_pipelines_and_searches():
    x, y = load_wine(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), RandomForestClassifier(10, random_state=0))
    grid = {"randomforestclassifier__min_samples_leaf": np.array([100, 1])}
    search = GridSearchCV(pipeline, grid, cv=3, scoring="roc_auc_ovr").fit(x, y)
    assert list(search.best_params_.values()) == [1]
    regressor = ExtraTreesRegressor(20, random_state=0)
    assert cross_val_score(regressor, *load_diabetes(return_X_y=True), cv=3).mean() > 0.3


def test_frames_with_text_and_blanks_are_read_by_name(frame):
    y = pd.Series(np.array(["no", "yes"])[mixed().y])
    forest = RandomForestClassifier(40, oob_score=True, random_state=0).fit(frame, y)
    assert forest.feature_names_in_.tolist() == ["a", "b", "colour"]
    assert forest.classes_.tolist() == ["no", "yes"]
    assert 0.75 < forest.oob_score_ < forest.score(frame, y)
    assert forest.feature_importances_.sum() == pytest.approx(1)
    is_red = (frame["colour"] == "red").to_numpy()
    np.testing.assert_array_equal(
        forest.predict_proba(frame.iloc[is_red, ::-1]), forest.predict_proba(frame)[is_red]
    )
    with pytest.raises(rfcli.InputError, match="colour"):
        forest.predict(frame[["a", "b"]])


def test_true_and_false_may_come_again_as_numbers(frame):
    flagged = frame.assign(a=frame["a"] > 0)
    forest = RandomForestClassifier(10, random_state=0).fit(flagged, mixed().y)
    np.testing.assert_array_equal(
        forest.predict_proba(flagged.astype({"a": int})), forest.predict_proba(flagged)
    )


def test_unseen_levels_warn_and_blank_labels_are_refused(frame):
    forest = RandomForestClassifier(10, random_state=0).fit(frame, mixed().y)
    with pytest.warns(UserWarning, match="unseen in training.*'mauve'"):
        forest.predict(frame.assign(colour="mauve"))
    with pytest.raises(ValueError, match="y has blanks"):
        forest.fit(frame[:4], ["a", "b", np.nan, "a"])


def test_frames_of_numbers_are_read_by_name_too(frame):
    numbers = frame[["a", "b"]].convert_dtypes()
    forest = RandomForestRegressor(3).fit(numbers, mixed("regression").y)
    np.testing.assert_array_equal(
        forest.predict(frame.iloc[:, ::-1]), forest.predict(mixed().x[:, :2])
    )
    with pytest.raises(rfcli.InputError, match="lacks the column 'b'"):
        forest.predict(frame[["a"]])


def test_a_date_has_one_importance(frame):
    frame["day"] = pd.date_range("2020-01-01", periods=len(frame), freq="5D")
    forest = RandomForestRegressor(3).fit(frame, frame["day"].dt.day_of_week)
    assert forest.n_features_in_ == len(forest.feature_importances_) == 4
    assert forest.feature_importances_[3] > 0.99


def test_an_estimator_is_the_forest_that_the_command_line_fits(frame):
    sample = mixed("regression")
    forest = RandomForestRegressor(5, max_features=1, n_jobs=2, random_state=1)
    forest.fit(frame[["a", "b"]].assign(colour=sample.x[:, 2]), sample.y)
    sample.levels[:] = 0
    expected = fitted(sample, seed=1, trees=5, max_features=1).predictor.scores(sample.x)
    np.testing.assert_array_equal(forest.predict(sample.x), expected[:, 0])


def test_a_loaded_model_predicts_labels_from_a_frame(frame, tmp_path):
    sample = mixed()
    predictor = fitted(sample, trees=5).predictor
    save(predictor, tmp_path / "model.npz")
    loaded = rfcli.load(str(tmp_path / "model.npz"))
    np.testing.assert_array_equal(loaded.predict_proba(frame), predictor.scores(sample.x))
    assert np.mean(loaded.predict(frame) == np.array(["p", "q"])[sample.y]) > 0.9


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"n_estimators": 0}, "n_estimators=0"),
        ({"max_samples": 500}, "max_samples=500"),
        ({"criterion": "poisson"}, "criterion='poisson'"),
        ({"class_weight": {7: 2}}, "no class 7"),
        ({"oob_score": True, "bootstrap": False}, "bootstrap=True"),
    ],
)
def test_errors_name_the_parameter(params, message):
    with pytest.raises(ValueError, match=message):
        RandomForestClassifier(**{"n_estimators": 2} | params).fit(mixed().x, mixed().y)


def test_arrays_need_neither_scikit_learn_nor_pandas():
    script = (
        "import sys, rfcli; assert 'numpy' not in sys.modules;"
        "rfcli.RandomForestClassifier(2).fit([[0], [1]], [0, 1]).predict([[1]]); rfcli.load;"
        "print(*{'sklearn', 'scipy', 'pandas'} & set(sys.modules))"
    )
    assert start_python("-c", script).communicate() == ("\n", "")


@pytest.mark.parametrize("size", [1e308, 1e-308])
def test_weights_of_any_size_act_as_weights_of_one(size):
    x = np.random.default_rng(0).normal(size=(80, 2))
    huge, plain = (
        RandomForestClassifier(10, oob_score=True, random_state=0).fit(x, x[:, 0] > 0, [each] * 80)
        for each in (size, 1)
    )
    assert np.array_equal(huge.predict_proba(x), plain.predict_proba(x))
    assert huge.oob_score_ == plain.oob_score_ > 0.9


def test_oob_score_may_be_a_function():
    x = np.random.default_rng(0).normal(size=(80, 2))
    forest = RandomForestRegressor(30, oob_score=lambda y, p: np.abs(y - p).max(), random_state=0)
    assert forest.fit(x, x[:, 0]).oob_score_ == np.abs(x[:, 0] - forest.oob_prediction_).max()
    labels = RandomForestClassifier(30, oob_score=lambda y, p: {*y, *p}, random_state=0)
    assert labels.fit(x, np.where(x[:, 0] > 0, "u", "d")).oob_score_ == {"u", "d"}
