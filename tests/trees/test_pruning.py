"""Pruned trees against scikit-learn's, and pruning in training and in sweeps."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from rfcli import Experiment
from rfcli.analyses.train.pruning import pruning_tables, pruning_texts
from rfcli.data.sample import Sample
from rfcli.models.kinds.forest import fit_forest, grow_forest
from rfcli.models.settings import ModelSettings
from rfcli.task import CLASSIFICATION, REGRESSION
from rfcli.tuning.plan import Point, plan_trials
from tests.figures.inspection import inspect
from tests.models.samples import mixed

CRITERIA = ["squared_error", "gini", "entropy"]


def without_ties(criterion):
    """Unequal weights keep two splits from gaining the same."""
    random = np.random.default_rng(0)
    x = random.normal(size=(400, 4)).astype(np.float32).astype(float)
    y, weight = x[:, 0] + x[:, 1] * x[:, 2] + random.normal(size=400), random.uniform(1, 2, 400)
    # Exact sums, or scikit-learn would split some pure nodes.
    levels, weight = np.zeros(4, int), np.round(weight * 2**16) / 2**16
    if criterion == "squared_error":
        return Sample(x, levels, REGRESSION, y, weight=weight), DecisionTreeRegressor
    y = np.digitize(y, [-0.6, 0.6])
    return Sample(x, levels, CLASSIFICATION, y, tuple("abc"), weight=weight), DecisionTreeClassifier


def assert_same_tree(criterion, leaves=None, penalty=0.0, least=0.0):
    sample, tree = without_ties(criterion)
    shared = {"criterion": criterion, "min_samples_leaf": 4}
    theirs = tree(max_leaf_nodes=leaves, ccp_alpha=penalty, min_impurity_decrease=least, **shared)
    theirs.set_params(random_state=0).fit(sample.x, sample.y, sample.weight)
    settings = ModelSettings(kind="tree", max_leaves=leaves, pruning=penalty, **shared)
    ours = grow_forest(settings, sample, seed=0, jobs=1, least_gain=least)
    ours.validate(4)
    assert len(ours.grown.leaf_weight) == theirs.get_n_leaves()
    expected = getattr(theirs, "predict_proba", theirs.predict)(sample.x)
    np.testing.assert_allclose(ours.predict(sample.x), expected.reshape(400, -1), atol=1e-12)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(
    "limits",
    [
        *({"leaves": leaves} for leaves in (2, 7, 30, 1000)),
        *({"least": least} for least in (0.002, 0.01, 5.0)),
        {"leaves": 25, "penalty": 0.008, "least": 0.004},
    ],
    ids=str,
)
def test_limits_give_scikit_learns_tree(criterion, limits):
    assert_same_tree(criterion, **limits)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_every_penalty_on_scikit_learns_path_gives_its_tree(criterion):
    sample, tree = without_ties(criterion)
    path = tree(criterion=criterion, min_samples_leaf=4, random_state=0)
    for penalty in path.cost_complexity_pruning_path(sample.x, sample.y, sample.weight).ccp_alphas:
        assert_same_tree(criterion, penalty=float(penalty))


def test_each_tree_of_a_forest_is_pruned_on_its_own():
    sample, settings = mixed(), ModelSettings(trees=8, max_leaves=9, pruning=0.004)
    forest = fit_forest(settings, sample, seed=1, jobs=1)
    fewer = fit_forest(settings.updated({"trees": 3}), sample, seed=1, jobs=1)
    assert forest.has_out_of_bag and forest.grown.size.max() == 17
    assert np.array_equal(forest.first(3).predict(sample.x), fewer.predict(sample.x))


def test_folds_prune_noise_away_and_leave_no_out_of_bag_score():
    sample = mixed("regression")
    noise = replace(sample, y=np.random.default_rng(5).normal(size=200))
    settings = ModelSettings(trees=3, pruning="cv")
    signal, none = (fit_forest(settings, rows, seed=1, jobs=1) for rows in (sample, noise))
    assert none.grown.size.mean() < 9 < signal.grown.size.mean()
    assert not signal.has_out_of_bag


@pytest.mark.parametrize(
    ("keys", "fits"),
    [({}, 1), ({"max_leaves": 5}, 2), ({"pruning": 0.01}, 2), ({"pruning": "cv"}, 4)],
)
def test_a_sweep_shares_only_the_fits_that_nest(keys, fits):
    grid = [ModelSettings(trees=t, max_depth=d, **keys) for t in (2, 4) for d in (2, None)]
    assert len(plan_trials([Point(1, "forest", each) for each in grid], 1, 0, set())) == fits


@pytest.mark.parametrize(("pruning", "language"), [("cv", "en"), (0.02, "en"), ("cv", "zh")])
def test_the_curve_marks_the_model_that_was_fitted(pruning, language):
    model = {"kind": "tree", "pruning": pruning}
    study = Experiment("moons", model=model, figures={"language": language}, jobs=1)
    result = study.train()
    result.contents.tables |= pruning_tables(study.session)
    result = replace(result)  # which forgets the names of its tables
    table = result.table("pruning")
    (used,) = table.query("used == 1").itertuples()
    assert used.leaves == len(result.model.model.grown.leaf_weight) < table["leaves"][0]
    assert table["leaves"].is_monotonic_decreasing and table["leaves"].iloc[-1] == 1
    assert pruning != "cv" or used.cv == table["cv"].min()
    (text,) = pruning_texts(table, pruning == "cv", result.say)
    assert f"{used.penalty:.3g}" in text
    if language == "en":
        (plot,) = result.plot("pruning", "pruning", painter="train.figures.pruning.pruning")
        texts, faults = inspect(plot)
        assert "Leaves per tree" in texts and not faults
