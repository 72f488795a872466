"""The shortcuts give what predicting the shuffled rows outright would."""

import numpy as np
import pytest

from rfcli.explain import out_of_bag, permutation, rerouting, tree_shuffles
from rfcli.explain.effects import chosen_rows
from rfcli.explain.out_of_bag import per_tree_effects
from rfcli.explain.permutation import permutation_effects
from rfcli.explain.rerouting import Sets
from rfcli.explain.swaps import Swapper
from rfcli.metrics.names import higher_is_better
from rfcli.metrics.scores import score
from rfcli.models.ensemble import Ensemble
from rfcli.models.fitting import train
from rfcli.models.settings import ModelSettings
from tests.explain.cases import out_of_bag_importance
from tests.trees.cases import fit, mixed_sample, sample_of
from tests.trees.sharing import watch_workers

MEMBERS = [[0, 2], [1], [4]]
MODELS = [
    (2, {"trees": 12}),
    (7, {"trees": 12}),
    (0, {"trees": 12}),
    (3, {"trees": 12, "voting": "hard", "class_weight": {"0": 3}}),
    (2, {"trees": 12, "calibration": "platt"}),
    (2, {"kind": "tree"}),
    (0, {"kind": "extra_trees", "trees": 8}),
    (2, {"kind": "boosting", "trees": 6}),
    (3, {"kind": "boosting", "trees": 6}),
    (3, {"kind": "adaboost", "trees": 6}),
    (2, {"kind": "linear"}),
    (3, {"kind": "linear"}),
    (0, {"kind": "linear"}),
    (3, {"kind": "stacking", "models": [{"trees": 4}, "linear"], "folds": 2}),
    (2, {"kind": "sklearn", "trees": 5}),
]


def predictor_for(sample, **settings):
    return train(ModelSettings(**settings), sample, seed=0, jobs=1).predictor


def swapped(x, columns, donor):
    changed = x.copy()
    changed[:, columns] = x[donor][:, columns]
    return changed


@pytest.mark.parametrize(("classes", "settings"), MODELS)
def test_swapped_scores_are_those_of_the_swapped_rows(classes, settings):
    predictor = predictor_for(mixed_sample(200, classes), **settings)
    x = mixed_sample(50, classes, seed=1).x
    x[0, 5] = np.inf
    donors = np.random.default_rng(0).integers(50, size=(16, 50))
    scores = Swapper(predictor, Sets.of(MEMBERS, 6)).scores(x, donors)
    for index, columns in enumerate([*MEMBERS, []]):
        for number, donor in enumerate(donors):
            expected = predictor.scores(swapped(x, columns, donor))
            np.testing.assert_allclose(scores[:, number, index], expected, atol=1e-10)


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_out_of_bag_rises_approach_the_mean_over_all_donors(classes):
    sample = mixed_sample(40, classes)
    forest = fit(sample, trees=4)
    target = np.eye(classes)[sample.y] if classes else sample.y[:, None]
    total, votes = np.zeros((3, 40)), np.zeros(40)
    for number, left_out in enumerate(forest.left_out(range(4))):
        tree, x = Ensemble(forest.trees.part(number, number + 1)), sample.x[left_out]

        def loss(x, tree=tree, left_out=left_out):
            return ((tree.predict(x) - target[left_out]) ** 2).sum(axis=1) / (1 + (classes == 2))

        for index, columns in enumerate(MEMBERS):
            donors = [np.roll(np.arange(len(x)), turn) for turn in range(1, len(x))]
            mean = np.mean([loss(swapped(x, columns, donor)) for donor in donors], axis=0)
            total[index, left_out] += mean - loss(x)
        votes += left_out
    rows = chosen_rows(sample, "all", 0)
    effects = per_tree_effects(
        forest, sample, rows, Sets.of(MEMBERS, 6), repeats=1600, seed=0, jobs=1
    )
    assert sorted(effects.row) == np.flatnonzero(votes).tolist()
    expected = total[:, effects.row] / votes[effects.row]
    np.testing.assert_allclose(effects.rise, expected, atol=0.06 * np.abs(expected).max())


@pytest.mark.parametrize(
    ("classes", "metric"),
    [(2, "brier"), (3, "brier"), (2, "accuracy"), (2, "roc_auc"), (3, "f1"), (0, "r2"), (0, "mae")],
)
def test_the_mean_rise_is_the_change_in_the_metric(classes, metric):
    predictor = predictor_for(mixed_sample(300, classes), trees=15)
    test = mixed_sample(30, classes, seed=1, weight=np.linspace(0.5, 2, 30))

    def quality(x):
        options = {"weight": test.weight, "names": [metric]}
        value = score(test.task, test.y, predictor.scores(x), **options)[metric]
        return value if higher_is_better(metric) else -value

    turns = [np.roll(np.arange(30), turn) for turn in range(1, 30)]
    drops = quality(test.x) - np.array([quality(swapped(test.x, [0, 2], turn)) for turn in turns])
    effects = permutation_effects(
        predictor, test, np.arange(30), Sets.of([[0, 2]], 6),
        repeats=400, seed=0, jobs=1, metric=metric,
    )  # fmt: skip
    assert effects.importance(test).value[0] == pytest.approx(drops.mean(), abs=drops.std() / 5)


def test_shuffling_within_stretches_of_rows_gives_the_same_rises(monkeypatch):
    sample = mixed_sample(800, 0)
    arguments = fit(sample, trees=6), sample, chosen_rows(sample, "all", 0), Sets.singles(6)
    whole = per_tree_effects(*arguments, repeats=64, seed=0, jobs=1)
    monkeypatch.setattr(tree_shuffles, "FEWEST_ROWS", 200)
    monkeypatch.setattr(rerouting, "PAIRS_AT_ONCE", 70)
    parts = per_tree_effects(*arguments, repeats=64, seed=0, jobs=1)
    assert np.corrcoef(whole.rise.ravel(), parts.rise.ravel())[0, 1] > 0.95
    np.testing.assert_allclose(parts.rise.mean(axis=1), whole.rise.mean(axis=1), atol=0.1)


def test_jobs_change_no_bit(monkeypatch):
    monkeypatch.setattr(permutation, "_ROWS_AT_ONCE", 100)
    shufflers = watch_workers(monkeypatch, out_of_bag)
    sample = mixed_sample(2500, 0)
    predictor, rows = predictor_for(sample, trees=80, max_depth=6), chosen_rows(sample, "all", 0)
    for measure, model in ((permutation_effects, predictor), (per_tree_effects, predictor.model)):
        one, three = (
            measure(model, sample, rows, Sets.singles(6), repeats=3, seed=0, jobs=jobs)
            for jobs in (1, 3)
        )
        np.testing.assert_array_equal(one.rise, three.rise)
    assert shufflers


def test_sets_measured_a_few_at_a_time_give_the_same_result(monkeypatch):
    sample = mixed_sample(100, 3)
    arguments = predictor_for(sample, trees=5), sample, np.arange(100), Sets.singles(6)
    whole = permutation_effects(*arguments, repeats=20, seed=0, jobs=1)
    monkeypatch.setattr(permutation, "_SCORES_AT_ONCE", 12_000)
    in_parts = permutation_effects(*arguments, repeats=20, seed=0, jobs=1)
    np.testing.assert_allclose(whole.rise, in_parts.rise, atol=1e-15)


def test_trees_without_a_split_give_zero():
    sample = sample_of(np.ones((20, 2)), np.arange(20) % 2)
    found = out_of_bag_importance(fit(sample, trees=3), sample)
    assert found.value.tolist() == found.high.tolist() == [0, 0]
