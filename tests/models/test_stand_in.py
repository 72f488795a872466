"""Changing the import from scikit-learn's forests to ours is enough."""

import inspect

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import sparse
from sklearn import ensemble, tree
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import rfcli
from rfcli import InputError, RandomForestClassifier, RandomForestRegressor
from tests.models.samples import mixed

NAMES = [f + j for f in ("RandomForest", "ExtraTrees") for j in ("Classifier", "Regressor")]
X, Y = mixed("regression").x.round(1), mixed("regression").y  # Thresholds meet rounded values.
LABELS = np.array(list("abc"))[np.digitize(Y, [-0.7, 0.7])]


def fitted(name, **parameters):
    forest = getattr(rfcli, name)(6, random_state=0, **parameters)
    return forest.fit(X, LABELS if "Class" in name else Y)


def scores(forest, x=X):
    return getattr(forest, "predict_proba", forest.predict)(x)


@pytest.mark.parametrize("name", NAMES)
def test_every_parameter_has_scikit_learns_default_and_is_described(name):
    ours, theirs = getattr(rfcli, name), getattr(ensemble, name)
    assert ours().get_params() == theirs().get_params()
    assert all(f"\n    {key} : " in ours.__doc__ for key in inspect.signature(ours).parameters)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("min_weight_fraction_leaf", 0.1),
        ("monotonic_cst", [1, 0, 0]),
        ("criterion", "poisson"),
        ("ccp_alpha", "cv"),
        ("min_impurity_decrease", -1),
        ("max_leaf_nodes", 1),
        ("verbose", "yes"),
    ],
)
def test_other_values_are_refused_by_name(name, value):
    with pytest.raises(InputError, match=f"^{name}="):
        fitted("RandomForestRegressor", **{name: value})


@pytest.mark.parametrize(
    "limit", [{"max_leaf_nodes": 8}, {"ccp_alpha": 0.05}, {"min_impurity_decrease": 0.05}]
)
def test_the_limits_act(limit):
    trees = fitted("RandomForestRegressor", **limit).estimators_
    assert all(2 < each.get_n_leaves() < 16 for each in trees)


def test_only_verbose_prints(capsys):
    fitted("RandomForestRegressor", verbose=0)
    assert capsys.readouterr() == ("", "")
    fitted("RandomForestRegressor", verbose=1)
    assert "6 of 6 trees" in capsys.readouterr().err


def test_a_warm_start_ends_where_one_fit_does():
    forest = RandomForestClassifier(2, random_state=0, warm_start=True, oob_score=True)
    assert len(forest.fit(X, LABELS).estimators_) == 2
    assert len(forest.set_params(n_estimators=6).fit(X, LABELS).estimators_) == 6
    whole = fitted("RandomForestClassifier", oob_score=True)
    assert np.array_equal(scores(forest), scores(whole)) and forest.oob_score_ == whole.oob_score_
    with pytest.warns(UserWarning, match="no trees"):
        forest.fit(X, LABELS)
    with pytest.raises(InputError, match="n_estimators=3"):
        forest.set_params(n_estimators=3).fit(X, LABELS)
    with pytest.raises(InputError, match="classes"):
        forest.set_params(n_estimators=8).fit(X, Y > 0)
    with pytest.raises(InputError, match="oob_score"):
        forest.fit(X[:100], LABELS[:100])
    forest.set_params(oob_score=False).fit(X[:100], LABELS[:100])
    assert np.array_equal(forest.apply(X)[:, :6], whole.apply(X))
    np.testing.assert_allclose(scores(forest.to_sklearn()), scores(forest))


def test_sparse_input_within_its_limit():
    codes = np.random.default_rng(0).integers(12, size=(200, 2))
    pipelines = [
        make_pipeline(encoder, RandomForestRegressor(5, random_state=0)).fit(codes, Y)
        for encoder in (OneHotEncoder(), OneHotEncoder(sparse_output=False))
    ]
    assert np.array_equal(*(each.predict(codes) for each in pipelines))
    with pytest.raises(InputError, match="250,000,000 cells"):
        RandomForestRegressor().fit(sparse.csr_matrix((200, 2_000_000)), Y)


def test_weights_are_routed():
    weight, forest = np.where(Y > 0, 5.0, 1.0), RandomForestRegressor(3, random_state=0)
    with sklearn.config_context(enable_metadata_routing=True):
        with pytest.raises(ValueError, match="set_fit_request"):
            cross_validate(forest, X, Y, params={"sample_weight": weight})
        forest.set_fit_request(sample_weight="w").set_score_request(sample_weight=True)
        search = GridSearchCV(make_pipeline(forest), {}, cv=2).fit(X, Y, w=weight)
    assert np.isfinite(search.best_score_)
    assert np.array_equal(search.predict(X), clone(forest).fit(X, Y, weight).predict(X))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NAMES)
def test_the_export_is_the_same_forest(name):
    forest = fitted(name, min_samples_leaf=2)
    theirs = forest.to_sklearn()
    assert type(theirs) is getattr(ensemble, name)
    np.testing.assert_allclose(scores(theirs), scores(forest), atol=1e-12)
    np.testing.assert_allclose(theirs.feature_importances_, forest.feature_importances_)
    assert np.array_equal(theirs.apply(X), forest.apply(X))
    whole = np.nan_to_num(X)
    (paths, starts), expected = forest.decision_path(whole), theirs.decision_path(whole)
    assert (paths != expected[0]).nnz == 0 and np.array_equal(starts, expected[1])
    assert "feature_0" in tree.export_text(forest.estimators_[0])


@pytest.mark.parametrize("precision", [np.float64, np.float32])
def test_new_values_halfway_between_known_ones_keep_their_side(precision):
    x = (np.arange(400) / 100).astype(precision)[:, None]
    forest = RandomForestRegressor(1, bootstrap=False).fit(x[::2], Y)
    assert np.array_equal(forest.to_sklearn().apply(x), forest.apply(x))


@pytest.mark.parametrize("criterion", ["squared_error", "gini", "entropy"])
def test_exported_nodes_have_scikit_learns_counts_and_impurities(criterion):
    name, y = (NAMES[1], Y) if criterion == "squared_error" else (NAMES[0], LABELS)
    shared = {"max_depth": 2, "max_features": None, "bootstrap": False, "criterion": criterion}
    ours, theirs = (
        getattr(home, name)(1, random_state=0, **shared).fit(X, y).estimators_[0].tree_
        for home in (rfcli, ensemble)
    )
    for field in ("impurity", "n_node_samples", "weighted_n_node_samples"):
        np.testing.assert_allclose(*(np.sort(getattr(each, field)) for each in (ours, theirs)))


def test_the_export_says_what_it_cannot_hold():
    weighted = fitted("RandomForestClassifier", class_weight="balanced")
    with pytest.raises(InputError, match="class_weight"):
        weighted.to_sklearn()
    assert len(weighted.estimators_) == 6
    texts = RandomForestRegressor(2).fit(pd.DataFrame({"label": LABELS}), Y)
    with pytest.raises(InputError, match="text"):
        texts.to_sklearn()
    assert not hasattr(texts, "estimators_")
    with pytest.warns(UserWarning, match="float32"):
        RandomForestRegressor(2).fit(1.7e9 + np.arange(200)[:, None], Y).to_sklearn()


@pytest.mark.parametrize("y", [Y, LABELS], ids=["quantity", "classes"])
def test_shap_values_add_up_by_column(y):
    frame = pd.DataFrame({"a": X[:, 0], "day": pd.date_range("2020-01-01", periods=200)})
    estimator = RandomForestRegressor if y is Y else RandomForestClassifier
    forest = estimator(4, random_state=0).fit(frame, y)
    values = forest.shap_values(frame)
    assert values.shape[:2] == (200, 2)
    total = values.sum(axis=1) + forest.expected_value_
    np.testing.assert_allclose(total, scores(forest, frame), atol=1e-9)


def test_quantiles_and_proximities_come_from_shared_leaves():
    x = np.random.default_rng(0).uniform(size=(400, 2))
    y = np.random.default_rng(1).normal(size=400) * (1 + 4 * (x[:, 0] > 0.5))
    forest = RandomForestRegressor(n_estimators=30, min_samples_leaf=20, random_state=0).fit(x, y)
    high, low = forest.predict_quantiles([[0.2, 0.5], [0.8, 0.5]], [0.9, 0.1]).T
    assert 0 < 2 * (high - low)[0] < (high - low)[1]
    leaves = forest.apply(x[:9])
    assert np.allclose(forest.proximity(x[:9]), (leaves[:, None] == leaves).mean(axis=2))
    with pytest.raises(ValueError, match="from 0 to 1"):
        forest.predict_quantiles(x, [50])


def test_a_warm_start_on_other_rows_has_no_out_of_bag_score():
    forest = fitted("RandomForestRegressor", warm_start=True, oob_score=True)
    with pytest.raises(InputError, match="keep the rows"):
        forest.set_params(n_estimators=7).fit(X[::-1], Y[::-1])


def test_edge_cases_follow_scikit_learn():
    forest = fitted("RandomForestRegressor", max_features=99)
    assert np.array_equal(forest.predict(X), fitted("RandomForestRegressor").predict(X))
    assert forest.score(X[:5], np.zeros(5)) == 0
    for name, value in {"oob_score": "no", "warm_start": "no", "n_jobs": 0}.items():
        with pytest.raises(InputError, match=name):
            fitted("RandomForestRegressor", **{name: value})


def test_every_kind_of_blank_is_a_blank():
    frame = pd.DataFrame(X[:, :2], columns=["a", "b"])
    forest = RandomForestRegressor(3, random_state=0).fit(frame, Y)
    blank = forest.predict(pd.DataFrame({"a": [pd.NA], "b": [0]}))
    assert blank == forest.predict(pd.DataFrame({"a": [np.nan], "b": [0]}))
    with pytest.raises(InputError, match="dates"):
        forest.predict(frame.assign(b=pd.Timestamp("2020")))
    with pytest.raises(InputError, match="y contains NaN"):
        forest.fit(X[:2], np.array([1, "NaT"], "timedelta64[D]"))
